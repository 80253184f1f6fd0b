"""`torch.tensor` or its kin is given a list of NumPy arrays.

## Why it is slow

PyTorch takes the list for nested sequences, and reads each number through a Python object. One
NumPy array it copies as a block, and NumPy joins the list as fast.

Measured: with `np.array` first, it was 52 times as fast for arrays of 784 numbers, and 6 times for
arrays of 4.

## Slow

```python
images = [np.zeros((28, 28)) for _ in range(64)]
batch = torch.tensor(images)
```

## Fast

```python
images = [np.zeros((28, 28)) for _ in range(64)]
batch = torch.tensor(np.array(images))
```

Do not wrap a list of Python floats: NumPy makes them float64, where PyTorch makes them float32.

## Levels

`as_tensor`, `Tensor`, `FloatTensor` and the other typed constructors count too.

- **Warning:** the list is shown to hold arrays, such as the states of a Gym environment.
- **Note:** it holds a single array that may be flat and small; or it is in a test.
- **Dismissed:** its NumPy values may be scalars, it is not always a list; or a test of its items
  decides whether the call runs.

## Fix

The list is wrapped in `np.array`.

- **Safe:** the arrays are shown to hold numbers, in one dtype and one shape, and none is empty.
  Also, the call names a dtype that takes all their values, or the list is not empty. The call is in
  no `try`.
- **Unsafe:** an empty list, or one of mixed types, would give float64 in place of float32. A value
  out of range would wrap where it raised. Except from `torch.tensor`, the result uses the array's
  memory, and cannot be resized.
- **None:** the list holds tensors, or Python floats without a dtype.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
    warning,
)
from tensortune.checker.rules.torch.tensor_from_array_list.array_ranks import (
    SEQUENCES,
    is_always_sequence,
    item_axes,
)
from tensortune.checker.rules.torch.tensor_from_array_list.fix import wrap_in_array
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import library_calls
from tensortune.checker.semantic.points_to.objects import is_a, kind_of
from tensortune.checker.semantic.program import Body, Value

MAKERS = sorted(torch_api.TENSOR_MAKERS | torch_api.TYPED_TENSOR_MAKERS)
WORDS = dict.fromkeys(name.rpartition(".")[2] for name in MAKERS)
ADVICE = "Join the list with `np.array(...)` first."


def find(body: Body) -> Iterator[Occurrence]:
    for call in library_calls(body, *MAKERS):
        given = call.arguments.get(0, "data")
        is_sequence = given and given.tag != Tag.CONST and is_a(given, SEQUENCES)
        if given and is_sequence and (verdict := classify(call, given)):
            yield Occurrence(Site.of(call), verdict, [], partial(wrap_in_array, call))


def classify(call: Value, given: Value) -> Verdict | None:
    axes = item_axes(given)
    if not axes:
        has_numpy = any(kind_of(pointee) is Kind.ARRAY for pointee in elements_of(given))
        return dismissed("The list's NumPy values may be scalars") if has_numpy else None
    if not is_always_sequence(given, call):
        return dismissed("It is not shown to be a list of arrays on this path")
    message = "The arrays in this list are copied number by number"
    if call.body.file.is_test:
        return note(f"{message}, in a test", ADVICE)
    if axes == 1 and max_length(given) == 1:
        return note(f"{message}, which costs if they are large", ADVICE)
    return warning(message, ADVICE)


STARTS = mentioning(*WORDS)
RULE = Rule("TT504", "tensor-from-array-list", __doc__, STARTS, find, torch_api.PACKAGES)
