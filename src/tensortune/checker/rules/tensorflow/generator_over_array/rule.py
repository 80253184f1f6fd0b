"""`from_generator` hands out data that is already in memory.

## Why it is slow

Each element goes through a Python callback, under the interpreter's lock, and is converted and
checked on its own. `from_tensor_slices` converts the arrays once, and slices them without Python.

Measured: 10,000 rows came 78 times as fast from `from_tensor_slices`.

## Slow

```python
def images():
    for image in pixels:
        yield image

dataset = tf.data.Dataset.from_generator(images, output_signature=tf.TensorSpec([28, 28], tf.uint8))
```

## Fast

```python
dataset = tf.data.Dataset.from_tensor_slices(pixels)
```

`from_tensor_slices` keeps the arrays' dtypes, where the generator cast to those that it declares.
It also holds a copy of them, and in graph mode that copy must stay under 2 GB.

## Levels

- **Warning:** the generator only yields the rows of arrays, of tensors, or of lists of numbers,
  strings or arrays of one declared shape, at most with a cast.
- **Note:** it yields whole batches of them, so the cost is paid once per batch.
- **Dismissed:** it computes, filters or slides a window; or its data is mapped from a file, changes
  later, may have rows of several lengths, or is not shown to be in memory.
"""

from collections.abc import Iterator

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.rules.api import (
    Link,
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
    warning,
)
from tensortune.checker.rules.tensorflow.generator_over_array.generators import (
    RowGenerator,
    may_have_ragged_rows,
    row_generators,
)
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.program import Body, Value

ADVICE = "Use `tf.data.Dataset.from_tensor_slices` on the arrays."


def find(body: Body) -> Iterator[Occurrence]:
    for call in calls_named(body, "from_generator"):
        if api_names(call):
            found = row_generators(call)
            links = [Link.to_definition(each.frame.body, "the generator") for each in found]
            yield Occurrence(Site.of(call), classify(call, found), links)


def classify(call: Value, found: list[RowGenerator]) -> Verdict:
    if not found:
        return dismissed("The generator is not shown to only hand out fixed data that is in memory")
    if call.body.file.is_test:
        return dismissed("The dataset is a test's")
    if any(each.gives_batches for each in found):
        return note("Each batch of data that is already in memory goes through Python", ADVICE)
    if may_have_ragged_rows(call, found):
        return dismissed("The rows may have several lengths")
    return warning("Each row of data that is already in memory goes through Python", ADVICE)


RULE = Rule(
    "TT204", "generator-over-array", __doc__, mentioning("from_generator"), find, tf_api.PACKAGES
)
