"""A loop traces, scripts or compiles the same PyTorch module on each pass.

## Why it is slow

Tracing runs the module several times and builds a graph; scripting compiles its source. The result
then needs a few runs of its own to be optimised. All of that is lost when the next pass starts
over.

Measured: 50 passes ran 37 times as fast with one trace, 28 times with one script, and 2.5 times
with one `torch.compile`.

## Slow

```python
for batch, _ in loader:
    traced = torch.jit.trace(network, batch)
    scores = traced(batch)
```

## Fast

```python
traced = torch.jit.trace(network, torch.zeros(1, 784))
for batch, _ in loader:
    scores = traced(batch)
```

A traced or scripted module shares its weights with the original, so it follows their updates.

## Levels

- **Warning:** each pass traces or scripts the same module, or a function that it defines anew. A
  web handler counts as a loop.
- **Note:** `torch.compile`, which finds its earlier work again and costs only a new wrapper.
- **Dismissed:** each pass has another module, checkpoint, setting or example shape; the result is
  saved, or only inspected; it is frozen between training steps; or it is `script` of the same
  function, which PyTorch caches.

## Fix

The call moves to just before its loop, if both are in one function and it uses nothing of the pass.
That is always unsafe: a trace or a script keeps the Python values that it saw.

There is no fix if the call stands in a `try`, in a `with` other than `no_grad`, or under a test of
its inputs; or if an earlier statement of the pass may prepare one, as `model.cuda()` does.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.models.usage import training_calls
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.jit import (
    ResultUse,
    has_example_per_size,
    is_defined_in,
    is_moved_anew,
    is_same_code,
    jitted,
    result_uses,
)
from tensortune.checker.loops.invariance import iteration_of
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
from tensortune.checker.rules.shared.hoist_model import hoist_setup
from tensortune.checker.semantic.names import library_calls
from tensortune.checker.semantic.points_to.objects import Function
from tensortune.checker.semantic.program import Body

JITS = (*sorted(torch_api.TRACERS), torch_api.SCRIPT, torch_api.COMPILE)
ADVICE = "Do it once, before the loop, and call the result in each pass."


def find(body: Body) -> Iterator[Occurrence]:
    for call in library_calls(body, *JITS):
        # In `@torch.compile(mode=...)`, a second call is the one that takes the function.
        applied = call.calls
        site = call if jitted(call) or not applied else applied[0]
        found = repetitions(site, with_handlers=True)
        yield from per_repetition(site, found, partial(classify, call.callee.name), hoist_setup)


def classify(jit: str | None, repetition: Repetition) -> Verdict:
    loop, site = repetition
    iteration, subject = iteration_of(loop), jitted(site)
    if subject is None or not is_same_code(iteration, subject):
        return dismissed("Each pass may have another module or function")
    if is_moved_anew(iteration, site):
        return dismissed("Each pass has another device or dtype")
    is_function = all(type(pointee) is Function for pointee in subject.points_to)
    if jit == "script" and is_function and not is_defined_in(iteration, subject):
        return dismissed("PyTorch caches the script of a function")
    if jit == "trace" and has_example_per_size(iteration, site):
        return dismissed("Each pass traces for another shape")
    done = result_uses(site)
    if ResultUse.SAVED in done or (ResultUse.HANDED_ON in done and ResultUse.RUN not in done):
        return dismissed("The result is exported or inspected")
    if ResultUse.FROZEN in done and training_calls(iteration):
        return dismissed("A frozen module does not follow the training")
    if jit == "compile":
        return note("`torch.compile` wraps the same code again on each pass", ADVICE)
    verb = "scripted" if jit == "script" else "traced"
    return warning(f"The same code is {verb} again on each pass", ADVICE)


STARTS = mentioning("trace", "trace_module", "script", "compile")
RULE = Rule("TT502", "jit-in-loop", __doc__, STARTS, find, torch_api.PACKAGES)
