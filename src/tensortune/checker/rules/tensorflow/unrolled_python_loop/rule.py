"""A long Python loop is unrolled inside a `tf.function`.

## Why it is slow

A loop over a Python value runs while the function is traced, and each pass adds its own nodes. The
graph, and the time to trace and optimise it, grow with the passes. A loop over a tensor becomes one
loop of the graph.

Measured: with 300 passes, the first call was 8.7 times as fast over `tf.range`, with 30 nodes in
place of 902.

## Slow

```python
@tf.function
def simulate(state):
    for _ in range(300):
        state = tf.tanh(state)
    return state
```

## Fast

```python
@tf.function
def simulate(state):
    for _ in tf.range(300):
        state = tf.tanh(state)
    return state
```

The values that a graph's loop carries must keep their shapes and dtypes, and what it collects goes
into a `tf.TensorArray`. Each of its passes costs a little more, above all on a GPU, so unrolling
can pay in a function that is called very often.

## Levels

- **Warning:** the code shows that the body is copied at least 100 times, with the loops around it.
- **Note:** it is copied 20 to 99 times; or a loop statement counts up to a number, or goes over
  Python's or NumPy's data, and the code does not fix the length.
- **Dismissed:** it is shorter; or each pass has its own layer, variable or name.
- **Dismissed:** it counts up to a tensor, which makes it a loop of the graph.

## Fix

`range` becomes `tf.range`. That is always unsafe: the body is traced only once, so draws may
change, and Python's numbers become tensors. It is offered only where the code shows all of this:

- Each variable that the loop carries is set before it, and keeps its shape and dtype.
- The counter only indexes tensors, or goes to ops that take a tensor, such as `tf.cast`.
- The body appends to no list, stores nothing and does not return.
- AutoGraph converts the function, which Keras 3 prevents in a layer's `call`.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.tf_function import creations
from tensortune.checker.frameworks.tensorflow.trace_context import runs_functions_eagerly
from tensortune.checker.loops.loops import Loop, is_over_structure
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
from tensortune.checker.rules.tensorflow.unrolled_python_loop.fix import loop_in_graph
from tensortune.checker.rules.tensorflow.unrolled_python_loop.unrolled_loops import (
    adds_nodes,
    copies,
    has_python_length,
    is_comprehension,
    picks_python_objects,
    stays_in_python,
    traced_loops,
)
from tensortune.checker.semantic.points_to.objects import Holds
from tensortune.checker.semantic.program import Body
from tensortune.checker.semantic.query.memo import memoized
from tensortune.core.results.check import Level

LONG, NOTICEABLE = 100, 20
ADVICE = "Loop over `tf.range(...)` or a tensor, or work on the whole axis at once."


def find(body: Body) -> Iterator[Occurrence]:
    for creation in () if runs_functions_eagerly(body.file) else creations(body):
        link = Link.to("definition", Site.of(creation), "compiled here")
        for loop in traced_loops(creation):
            if verdict := classify(loop):
                if body.file.is_test and verdict.level is not Level.DISMISSED:
                    verdict = dismissed("Only a test is shown to compile this")
                fixer = partial(loop_in_graph, loop)
                yield Occurrence(Site.of_header(loop), verdict, [link], fixer)


@memoized
def classify(loop: Loop) -> Verdict | None:
    count, is_python = copies(loop), has_python_length(loop)
    if (count is None and (not is_python or is_comprehension(loop))) or not adds_nodes(loop):
        return None
    if not stays_in_python(loop):
        return dismissed("The loop goes over a tensor, which makes it a loop of the graph")
    if (count is not None and count < NOTICEABLE) or loop.is_short:
        return dismissed("The loop is short enough to unroll")
    if picks_python_objects(loop) or (count is None and is_over_structure(loop)):
        return dismissed("Each pass is a part of its own, so the loop has to be unrolled")
    if count is not None:
        message = f"Tracing unrolls this loop into {count} copies of its body"
        return warning(message, ADVICE) if count >= LONG else note(message, ADVICE)
    unless = "" if is_python is Holds.MUST else " unless it counts up to a tensor"
    return note(f"Tracing unrolls this loop{unless}, which costs if it is long", ADVICE)


STARTS = mentioning(*tf_api.COMPILER_WORDS)
RULE = Rule("TT303", "unrolled-python-loop", __doc__, STARTS, find, tf_api.PACKAGES)
