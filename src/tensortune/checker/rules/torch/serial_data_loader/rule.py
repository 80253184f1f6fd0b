"""A `DataLoader` has no workers, although each item is read or decoded.

## Why it is slow

Without workers, the training process reads and decodes each batch itself, and the model waits.
Workers prepare the next batches meanwhile, on other cores. For data in memory they only add cost.

Measured: two workers loaded decoded images 1.8 times as fast on two cores. For items in memory they
were 30 times slower.

## Slow

```python
class Images(torch.utils.data.Dataset):
    def __getitem__(self, index):
        return np.load(f"images/{index}.npy")

images = torch.utils.data.DataLoader(Images(), batch_size=32)
```

## Fast

```python
class Images(torch.utils.data.Dataset):
    def __getitem__(self, index):
        return np.load(f"images/{index}.npy")

images = torch.utils.data.DataLoader(Images(), batch_size=32, num_workers=2)
```

## Levels

The gain depends on the free cores, and on how long an item takes beside the model's step.

- **Note:** `num_workers` is missing or 0, and the dataset's `__getitem__` reads a file,
  or is that of torchvision's `ImageFolder` or its kin.
- **Dismissed:** the items are not shown to be read or decoded, or are cached; they are moved to
  the GPU, which a worker cannot do; the dataset is iterable, so that each worker would repeat it;
  or it is in a test.

## Fix

`num_workers=2` is added where it is missing. That is always unsafe: workers draw their own random
numbers and, unless they are forked, need the dataset to pickle and the script a `__main__` guard.

There is no fix where a worker is shown to fail: the loader is made at the top of a script without
that guard; it is given a lambda, a local function or an open file; or batches are made on a GPU.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
)
from tensortune.checker.rules.torch.serial_data_loader.dataset_io import has_no_workers, item_reader
from tensortune.checker.rules.torch.serial_data_loader.fix import add_workers
from tensortune.checker.semantic.names import library_calls
from tensortune.checker.semantic.program import Body, Value


def find(body: Body) -> Iterator[Occurrence]:
    for call in library_calls(body, *sorted(torch_api.LOADERS)):
        if has_no_workers(call):
            is_chosen = call.arguments.get(torch_api.WORKERS_POSITION, "num_workers")
            fixer = None if is_chosen or call.arguments.spread else partial(add_workers, call)
            yield Occurrence(Site.of(call), classify(call), [], fixer)


def classify(call: Value) -> Verdict:
    dataset = call.arguments.get(0, "dataset")
    if call.body.file.is_test:
        return dismissed("The loader is a test's")
    reader = item_reader(dataset) if dataset else None
    if reader is None:
        return dismissed("The items are not shown to be read or decoded")
    return note(
        f"The model waits while `{reader}` reads each item, as the loader has no workers",
        "Pass `num_workers`, up to the number of free cores.",
    )


STARTS = mentioning("DataLoader")
RULE = Rule("TT506", "serial-data-loader", __doc__, STARTS, find, torch_api.PACKAGES)
