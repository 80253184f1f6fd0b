"""A loop calls a Keras model's `predict` on one sample or a small batch.

## Why it is slow

`predict` is made for whole datasets. Each call sets up a `tf.data` pipeline, callbacks and a
progress bar, which takes tens of milliseconds, however little there is to compute.

Measured: on one sample, `predict_on_batch` was 134 times as fast in Keras 3, and 7 times in tf-
keras.

## Slow

```python
for image in pixels:
    scores = model.predict(image[np.newaxis])
```

## Fast

```python
scores = model.predict(pixels)
```

Where each input depends on the last result, call `predict_on_batch`, which still returns NumPy
arrays, or the model itself.

## Levels

- **Warning:** each pass predicts at most 128 rows, or reads its result as a single row.
- **Note:** the input changes on each pass, and its size is unknown; or the model's type is.
- **Note:** the loop has under ten passes, sleeps or waits for a person; or it is a `for` loop
  and Keras runs in graph mode, where a call costs far less.
- **Dismissed:** the input is large, is a dataset, has its own `batch_size`, or never changes.
- **Dismissed:** it is a preview, on every so many passes or beside a whole epoch of training; or
  each pass has another model.

## Fix

`predict` becomes `predict_on_batch`.

- **Safe:** the model is made of Keras's own layers with default dtypes, and has a dense,
  convolutional or rescaling one; no layer is added after the first prediction. The input is shown
  to be a NumPy array of 1 to 32 rows, with at least two axes, of float32, float64, int32, int64 or
  uint8. The call is in eager code and in no `try`, and has no other option than `verbose`. Its
  progress bar goes.
- **Unsafe:** the model is loaded, subclassed or compiled with other options; or the input may be a
  Python list, which `predict_on_batch` refuses, have more rows, which `predict` would split, have
  none, which `predict` refuses, or be float16, which `predict` widens.
- **None:** it is such a list; the call has other options; or TensorFlow is 2.0 or 2.1, where
  `predict_on_batch` returns tensors. Nor is there one if the input may be a dataset or a generator.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.models.usage import is_negligible
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.batch_size import is_one_row, max_rows
from tensortune.checker.frameworks.tensorflow.keras import (
    has_several_outputs,
    is_keras_call,
    may_be_keras_call,
)
from tensortune.checker.frameworks.tensorflow.versions import declared_release, runs_keras_graphs
from tensortune.checker.loops.frequency import (
    has_long_sleep,
    has_user_prompt,
    inner_loops,
    is_periodic,
)
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Occurrence,
    Rule,
    Verdict,
    dismissed,
    mentioning,
    note,
    per_repetition,
    warning,
)
from tensortune.checker.rules.tensorflow.predict_in_loop.fix import predict_on_batch
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import calls_named
from tensortune.checker.semantic.points_to.objects import is_a
from tensortune.checker.semantic.program import Body

MAX_SMALL_BATCH, ENOUGH_CALLS = 128, 10
BATCH = "Predict all the inputs in one call"
ADVICE = f"{BATCH}, or call `predict_on_batch`."


def find(body: Body) -> Iterator[Occurrence]:
    for call in calls_named(body, "predict"):
        if is_keras_call(call) or may_be_keras_call(call):
            fix = partial(predict_on_batch, declared_release(body.file))
            yield from per_repetition(call, repetitions(call), classify, fix)


def classify(repetition: Repetition) -> Verdict | None:
    loop, site = repetition
    iteration, given = iteration_of(loop), site.arguments.get(0, "x")
    if given is None or is_a(given, (Kind.DATASET, Kind.STREAM)):
        return dismissed("Each call goes through a whole dataset")
    if not iteration.is_invariant_object(site.receiver):
        return dismissed("Each pass may have another model")
    rows = max_rows(given)
    # `model.predict(x)[0]` suggests one row, unless the 0 picks one of several outputs.
    if rows is None and is_one_row(site) and not has_several_outputs(site.receiver):
        rows = 1
    is_large = rows is not None and rows > MAX_SMALL_BATCH
    # `model.predict(x, batch_size=256)` suggests a large `x`.
    is_split = rows is None and site.arguments.get(1, "batch_size", "steps")
    if is_large or is_split:
        return dismissed("Each call has enough rows to pay for its setup")
    if not rows and iteration.variance(given) is not Variance.VARIANT:
        return dismissed("The input is not shown to be a small part of the data")
    if is_periodic(repetition) or is_negligible(repetition):
        return dismissed("The call is a small part of what the loop does")
    message = "`predict` sets up a whole pipeline on each pass"
    if not is_keras_call(site):
        is_possible = rows and may_be_keras_call(site)
        return note(f"{message}, if this is a Keras model", ADVICE) if is_possible else None
    if runs_keras_graphs(site.body.file):
        if not rows or not loop.iterable or inner_loops(iteration, site):
            return dismissed("In graph mode only batching would help, which is not shown possible")
        return note("`predict` runs the session for few samples on each pass", f"{BATCH}.")
    if not rows:
        return note(f"{message}, which costs if its input is small", ADVICE)
    message += ", for one sample" if rows == 1 else f", for {rows} samples"
    is_short = loop.iterable and (max_length(loop.iterable) or ENOUGH_CALLS) < ENOUGH_CALLS
    if is_short or has_long_sleep(iteration) or has_user_prompt(iteration):
        return note(message, ADVICE)
    return warning(message, ADVICE)


RULE = Rule("TT401", "predict-in-loop", __doc__, mentioning("predict"), find, tf_api.PACKAGES)
