"""A loop calls a `tf.function` with a Python value or object that changes.

## Why it is slow

A Python value is built into the trace, so each new value costs a new trace, and the old ones stay
in memory. Tensors of one shape and dtype share a trace, and so do NumPy values.
`reduce_retracing=True` does not help, and it makes no difference whether the function reads the
argument. A function or plain object is told apart by its identity, and a list by its length.

Measured: 50 training steps ran 24 times as fast with a tensor for the step counter, and 27 times
with one lambda in place of a new one each.

## Slow

```python
@tf.function
def train_step(batch, step): ...

for step, batch in enumerate(batches):
    train_step(batch, step)
```

## Fast

```python
@tf.function
def train_step(batch, step): ...

for step, batch in enumerate(batches):
    train_step(batch, tf.constant(step, tf.int64))
```

Give the dtype that the function needs: a summary's step is `tf.int64`, and a factor has the dtype
of what it scales. A value that indexes a list or selects code in Python cannot become a tensor.

## Levels

Only values that are shown to be Python's own count, also inside a list, tuple or dict.

- **Warning:** the argument takes many values, and the same `tf.function` receives them.
- **Warning:** it is a function, partial or plain object that each pass makes anew for its call, or
  a list that each pass adds to. So is `model.loss`, written in the loop: each read binds anew.
- **Note:** the number of values is unknown, as with a length or a rate that changes now and then.
- **Note:** the loop is itself traced, so the cost is paid once.
- **Note:** only on some paths is the function compiled, is the value Python's, or is there no
  signature.
- **Dismissed:** an `input_signature` turns the value into a tensor.
- **Dismissed:** it takes under five values: a boolean, a small remainder, a short list.
- **Dismissed:** the file turns on `run_functions_eagerly`.

## Fix

The argument is wrapped in `tf.constant`, with the dtype that its uses show.

- **Safe:** the number is only cast, compared, multiplied, subtracted from an argument or a
  variable, or added to ints, and no other arithmetic adjoins that. Also, one trace can stand for
  all: tracing has no effect in Python, draws nothing, captures nothing that changes, and is passed
  no variable.
- **Unsafe:** the dtype is a guess; the value is tested, passed on, or computed with in Python; or
  gradients are taken through it. So it is in longer arithmetic, such as `exp(x) - n` or `x * n +
  y`: TensorFlow rewrites that around a constant, which changes its rounding.
- **None:** some use is not shown to take a tensor of that dtype, such as an index into a list.
"""

from functools import partial

from tensortune.checker.edits.plan import Fixer
from tensortune.checker.frameworks.tensorflow.tf_function import has_signature
from tensortune.checker.frameworks.tensorflow.trace_cache import TF_FUNCTION
from tensortune.checker.frameworks.tensorflow.trace_context import (
    is_compiled,
    is_traced,
    runs_functions_eagerly,
)
from tensortune.checker.loops.cache_keys import CacheMiss, KeyChange
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.rare_guards import is_cached, runs_on_few_iterations
from tensortune.checker.rules.api import Verdict, dismissed, note, warning
from tensortune.checker.rules.shared.recompilation import recompilation_rule
from tensortune.checker.rules.tensorflow.varying_python_argument.fix import pass_tensors
from tensortune.checker.semantic.calls import resolve_callees
from tensortune.checker.semantic.kinds import SCALARS
from tensortune.checker.semantic.points_to.objects import Holds, is_a


def describe(varying: list[KeyChange]) -> str:
    return " and ".join(dict.fromkeys(argument.description for argument in varying))


def fixer(miss: CacheMiss) -> Fixer | None:
    """Return the fix, if eager code makes the call and all that changes is Python scalars."""
    (loop, site), changes, _, target = miss
    is_eager = is_traced(loop.frame.body) is not Holds.MUST
    if not (target and is_eager and all(change.is_scalar for change in changes)):
        return None
    return partial(pass_tensors, site, target, [c.value for c in changes if c.misses_often])


def classify(miss: CacheMiss) -> Verdict:
    repetition, varying, _, target = miss
    loop, site = repetition
    iteration = iteration_of(loop)
    assert target and target.compiled
    signature = has_signature(target.compiled)
    if signature is Holds.MUST:
        return dismissed(f"The input signature turns {describe(varying)} into a tensor")
    if runs_functions_eagerly(loop.frame.body.file):
        return dismissed("`run_functions_eagerly` turns tracing off")
    many = [argument for argument in varying if argument.misses_often]
    cached, singled_out = is_cached(iteration, site), runs_on_few_iterations(iteration, site)
    if not many:
        return dismissed(f"Only a few values of {describe(varying)} occur, each traced once")
    if loop.is_short or Holds.MUST in (cached, singled_out):
        return dismissed(f"Only a few passes reach this call with {describe(varying)}")
    message = f"Each new value of {describe(many)} forces a new trace"
    advice = "Pass a tensor, such as `tf.constant(value, dtype)`, or give an `input_signature`."
    if not any(argument.is_scalar for argument in many):
        advice = "Make the object once, and pass what changes as tensors."
    traced = is_traced(loop.frame.body)
    if traced is Holds.MUST:
        return note(f"{message}, but only while the loop itself is traced", advice)
    if cached or singled_out or all(argument.values is None for argument in many):
        return note(f"{message}, which costs if there are many", advice)
    is_always_compiled = all(other.compiled for other in resolve_callees(site))
    may_get_tensors = signature or traced or any(map(is_compiled, repetition.frames))
    counted = [argument for argument in many if argument.values]
    is_python = any(not a.is_scalar or is_a(a.value, SCALARS) is Holds.MUST for a in counted)
    if is_always_compiled and is_python and not may_get_tensors:
        return warning(message, advice)
    return note(f"{message}, on some paths", advice)


RULE = recompilation_rule("TT302", "varying-python-argument", __doc__, TF_FUNCTION, classify, fixer)
