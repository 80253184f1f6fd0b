"""A loop grows a tensor or an array by joining a part to it on each pass.

## Why it is slow

`concat`, `cat` and NumPy's `append` copy all that they are given into a new array. Each pass copies
what all earlier passes made, so the time grows with the square of the passes.

Measured: joining 300 parts once was 47 times as fast in TensorFlow, 99 in NumPy and 118 in PyTorch.

## Slow

```python
scores = tf.zeros([0, 10])
for batch in batches:
    scores = tf.concat([scores, model(batch)], axis=0)
```

## Fast

```python
parts = [model(batch) for batch in batches]
scores = tf.concat(parts, axis=0)
```

In a loop of a graph, write the parts to a `tf.TensorArray`.

## Levels

The whole may be a variable, an attribute or a global, and the loop may be in a caller.

- **Warning:** a pass only adds to the whole, or asks its size.
- **Note:** the loop is shown to have under 10 passes; it fills something up to a size; only
  every so many passes add a part; or some passes start the whole anew.
- **Note:** it is not shown to be long, and it goes over layers, heads or scales; puts one
  minibatch or a picture of samples together; or is part of a model and goes over neither a sequence
  nor a batch.
- **Dismissed:** the pass reads the whole, as decoding a sequence does; or the loop has under five
  passes.

## Fix

The parts go into a list, which is joined once after the loop, if the statement stands in the loop's
own function and nothing else in the loop names the whole.

- **Safe:** all parts are TensorFlow's tensors in eager code, and share no memory with anything that
  changes. The whole loop is understood, has no `return`, and is under no tape or `try`.
- **Unsafe:** variables, arrays and PyTorch's tensors, which a later pass may change in place.
- **None:** the start may be `None` or unset, or the join stands in a `try`.
"""

from collections.abc import Iterable, Iterator

from tensortune.checker.frameworks.models import model_api
from tensortune.checker.frameworks.tensorflow.keras import owns_variables
from tensortune.checker.frameworks.torch.modules import is_torch_class
from tensortune.checker.frontend.ir import Scope
from tensortune.checker.loops.accumulators import (
    JOINERS,
    accumulator,
    is_filling_buffer,
    is_over_data,
    is_read_whole,
    is_restarted,
    joined_parts,
    may_be_carried,
    may_be_kept,
    may_keep_results,
)
from tensortune.checker.loops.frequency import is_periodic
from tensortune.checker.loops.loops import Loop, Repetition, is_over_structure, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Verdict,
    dismissed,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.rules.common.concat_in_loop.fix import collect_parts
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.names import calls_named, library_names
from tensortune.checker.semantic.program import Body, Group, Value

MANY_ITERATIONS = 10
ADVICE = "Append the parts to a list, and join them once after the loop."


def starts(group: Group) -> Iterable[Body]:
    """Return the bodies that may keep the result of a join. `append` counts only with NumPy."""
    return dict.fromkeys(
        body
        for name in sorted(JOINERS)
        for file in group.files_mentioning(name)
        if name != "append" or "numpy" in file.packages
        for body in file.mentioning(name)
        if may_keep_results(body)
    )


def find(body: Body) -> Iterator[Occurrence]:
    for call in calls_named(body, *sorted(JOINERS)):
        if may_be_kept(call) and is_joiner(call):
            yield from per_repetition(call, repetitions(call), classify, collect_parts)


def is_joiner(call: Value) -> bool:
    """Whether it is an array library's function, and not a layer such as `layers.concatenate`."""
    names = library_names(call.callee)
    return any(
        name.startswith(model_api.ARRAY_LIBRARIES) and ".layers." not in name for name in names
    )


def classify(repetition: Repetition) -> Verdict | None:
    loop, site = repetition
    wholes = (accumulator(loop, part, site) for part in joined_parts(site) if may_be_carried(part))
    whole = next(filter(None, wholes), None)
    if whole is None:
        return None
    if is_read_whole(loop, whole, site):
        return dismissed("Each pass needs the whole, so the parts cannot wait in a list")
    subject = f"`{whole.name}`" if whole.name else "the result"
    message = f"Each pass copies all of {subject} to add one part"
    count = max_length(loop.iterable) if loop.iterable else None
    # `for head in self.heads:` is as short as the model is small.
    is_inner = is_in_model(loop.frame.body) and not is_over_data(loop)
    is_structure = count is None and (is_inner or is_over_structure(loop) or is_small_job(loop))
    is_occasional = count is None and is_periodic(repetition)
    if is_structure or is_occasional or is_filling_buffer(repetition) or is_restarted(loop, whole):
        return note(f"{message}, which costs if there are many", ADVICE)
    if count is not None and count < MANY_ITERATIONS:
        return note(f"{message}, though there are only {count}", ADVICE)
    return warning(message, ADVICE)


def is_small_job(loop: Loop) -> bool:
    """Whether its function puts one minibatch together, or a picture of some samples."""
    body = loop.frame.body
    is_function = body.scope == Scope.FUNCTION
    is_picture = is_function and not model_api.PICTURE_MAKERS.isdisjoint(body.by_name)
    return is_picture or "minibatch" in body.name.lower().replace("_", "")


def is_in_model(body: Body) -> bool:
    """Whether it is a method that builds or runs a Keras layer or a PyTorch module."""
    is_layer = body.owner and (owns_variables(body.owner) or is_torch_class(body.owner))
    return bool(is_layer) and body.name in ("__init__", "build", "call", "forward", "__call__")


RULE = Rule("TT103", "concat-in-loop", __doc__, starts, find, model_api.PACKAGES)
