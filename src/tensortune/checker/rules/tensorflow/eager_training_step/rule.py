"""A training step with a `GradientTape` is repeated, and never compiled.

## Why it is slow

Eager code dispatches each op, forward and backward, from Python. Under `tf.function` the step is
traced once, and then runs as one optimised graph. The smaller the ops, the more that gains.

Measured: 1,000 steps of a small model ran 2.9 times as fast when compiled, the trace included.

## Slow

```python
def train_step(batch):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(batch))
    gradients = tape.gradient(loss, model.trainable_variables)
    optimizer.apply_gradients(zip(gradients, model.trainable_variables))

for batch in batches:
    train_step(batch)
```

## Fast

```python
@tf.function
def train_step(batch):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(batch))
    gradients = tape.gradient(loss, model.trainable_variables)
    optimizer.apply_gradients(zip(gradients, model.trainable_variables))

for batch in batches:
    train_step(batch)
```

## Levels

The *step* is the function that holds the tape and the update of the weights or, where they stand in
the loop itself, the code from one to the other.

- **Warning:** every call in the step is known, and nothing in it needs eager mode. In a project
  without layers of its own, a model or loss that is only passed in counts as Keras's.
- **Note:** it calls `numpy`, prints, stores or runs unknown code; or it takes a Python value or an
  optimizer that changes, which would retrace.
- **Note:** a part of it is compiled already; or it runs under 50 times.
- **Dismissed:** it is compiled on some path, or by Keras; it updates no weights; or the code builds
  a graph, as under TensorFlow 1.
- **Dismissed:** an option asks for eager mode, or only a test repeats the step.

## Fix

A step that is a function of its own, and needs no eager mode, gets `@tf.function`. That is always
unsafe: seeded draws change, and what it captures from Python is frozen.

There is no fix where the compiled step would raise: it is given several optimizers, parsed options,
or an array that may be float64 and meets a tensor without a cast; or it asserts on a tensor.
"""

from collections.abc import Iterator

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.frameworks.tensorflow.keras_backend import GRAPH_MODE_SWITCHES
from tensortune.checker.frameworks.tensorflow.trace_context import (
    is_compiled,
    is_traced,
    runs_functions_eagerly,
)
from tensortune.checker.frameworks.tensorflow.versions import release_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Site,
    Verdict,
    dismissed,
    mentioning,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.rules.tensorflow.eager_training_step.fix import compile_step
from tensortune.checker.rules.tensorflow.eager_training_step.gradient_tape import (
    is_eager_by_choice,
    is_taped,
    last_update,
    obstacle,
)
from tensortune.checker.semantic.calls import decorations
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.program import Body

ENOUGH_STEPS = 50
ADVICE = "Put the step into a function of its own, and decorate that with `@tf.function`."


def find(body: Body) -> Iterator[Occurrence]:
    file, tapes = body.file, list(filter(api_names, calls_named(body, "GradientTape")))
    # The tapes of one `with` line record one step.
    for tape in {Site.of(tape).span[0]: tape for tape in reversed(tapes)}.values():
        if is_traced(body) and not is_called_directly(body):
            yield Occurrence(Site.of(tape), dismissed("The step is compiled"), [])
        elif release_of(file).is_before(2, 0) or is_mentioned_with(file, GRAPH_MODE_SWITCHES):
            yield Occurrence(Site.of(tape), dismissed("The step builds a graph"), [])
        else:
            yield from per_repetition(tape, repetitions(tape), classify, compile_step)


def is_called_directly(body: Body) -> bool:
    """Whether it is a model's `train_step` that the project calls, as in `model.train_step(x)`.

    Keras compiles that method in `fit`, but not for a loop that calls it.
    """
    return body.name == "train_step" and bool(body.owner and body.callers) and not decorations(body)


def classify(repetition: Repetition) -> Verdict:
    loop, tape = repetition
    frames, update = repetition.frames, last_update(tape)
    if is_traced(loop.frame.body) or any(map(is_compiled, frames)):
        return dismissed("The step is compiled")
    if any(has_unknown_decorator(frame.body) for frame in frames):
        return dismissed("The step may be compiled by a decorator")
    file = loop.frame.body.file
    if file.is_test or runs_functions_eagerly(file) or is_eager_by_choice(repetition):
        return dismissed("The step is eager on purpose, or for a test")
    if is_taped(repetition):
        return dismissed("The tape lies within another, whose step it is a part of")
    if not update or not loop.path(update):
        return dismissed("No update of weights is shown to follow")
    message = "This training step runs op by op, as nothing compiles it"
    if reason := obstacle(repetition, update):
        return note(f"{message}; {reason}", ADVICE)
    is_short = loop.iterable and (max_length(loop.iterable) or ENOUGH_STEPS) < ENOUGH_STEPS
    if is_short and all(other.loop == loop for other in repetitions(tape.merged)):
        return note(f"{message}; so few steps may not pay for a trace", ADVICE)
    return warning(message, ADVICE)


RULE = Rule(
    "TT304", "eager-training-step", __doc__, mentioning("GradientTape"), find, tf_api.PACKAGES
)
