"""`torch.jit.trace` is given code that branches or loops on a tensor's values or shape.

## Why it is wrong

A trace records the ops that one example runs, and no `if`, `while` or `for`. Any other input then
takes the example's branch and makes its number of passes, and gets a wrong result. For a loop over
`range(x.shape[0])`, PyTorch does not even warn.

Measured: a traced branch gave wrong results for 5 of 10 inputs, and a traced loop over a size for
9. Scripted, neither gave any.

## Slow

```python
def flip_negative(x):
    if x.sum() < 0:
        return -x
    return x

traced = torch.jit.trace(flip_negative, torch.ones(3))
```

## Fast

```python
def flip_negative(x):
    if x.sum() < 0:
        return -x
    return x

scripted = torch.jit.script(flip_negative)
```

It is enough to script the submodule that branches, and trace the rest.

## Levels

The inputs are followed through the project's functions, submodules and `nn.Sequential`s.

- **Warning:** a branch or loop depends on the values or the sizes of an input. For sizes, the trace
  stays right for inputs of the example's shape.
- **Note:** the same, in a test.
- **Dismissed:** it depends only on rank, dtype, device, a layer's width, flags or `None`; it only
  raises or prints; it is scripted, or under `is_tracing()` or `self.training`; or the traced code
  is a library's.

## Fix

`trace` becomes `script`, without the examples. That is always unsafe: it changes the results for
other inputs, as it should.

Scripting accepts only a part of Python, so the fix is offered only if the function, or the module
with all its submodules, passes a check of its types. That knows the common tensor ops and layers,
numbers, shapes, tuples and lists of tensors. It refuses all else, such as `*args`, a global number,
a variable that changes its type, or a number for a parameter without an annotation.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Block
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
from tensortune.checker.rules.torch.traced_control_flow.fix import script_instead
from tensortune.checker.rules.torch.traced_control_flow.input_taint import (
    Dependence,
    Frozen,
    frozen_by_trace,
)
from tensortune.checker.semantic.names import library_calls
from tensortune.checker.semantic.program import Body, Value

ADVICE = (
    "Use `torch.jit.script` for the part that branches or loops, or write it with `torch.where`."
)


def find(body: Body) -> Iterator[Occurrence]:
    for call in library_calls(body, *sorted(torch_api.TRACERS)):
        frozen = frozen_by_trace(call)
        links = []
        if frozen:
            where = frozen.region.line, frozen.region.column
            links.append(Link("definition", frozen.frame.body, *where, "the trace fixes this"))
        fixer = partial(script_instead, call)
        yield Occurrence(Site.of(call), classify(call, frozen), links, fixer)


def classify(call: Value, frozen: Frozen | None) -> Verdict:
    if not frozen:
        return dismissed("No branch or loop is shown to depend on the inputs")
    frame, region, dependence = frozen
    what = "a loop" if region.kind <= Block.WHILE else "a branch"
    is_value = dependence is Dependence.VALUE
    cause, others = ("values", "other inputs") if is_value else ("shape", "other shapes")
    message = f"The trace fixes {what} in `{frame.body.name}` that depends on a tensor's {cause}"
    if call.body.file.is_test:
        return note(f"{message}, in a test", ADVICE)
    return warning(f"{message}, so {others} can get wrong results", ADVICE)


STARTS = mentioning("trace", "trace_module")
RULE = Rule("TT501", "traced-control-flow", __doc__, STARTS, find, torch_api.PACKAGES)
