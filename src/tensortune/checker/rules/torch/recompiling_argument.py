"""A loop gives code under `torch.compile` a changing value that makes it compile again.

## Why it is slow

The compiler builds some Python values into its code, and compiles again for each new one. After
eight times it gives up and runs the function eagerly, or raises under `fullgraph=True`. Numbers in
plain arithmetic, and the shapes of tensors, become symbolic after the second time, and do no harm.

Measured: 20 calls took one compilation in place of eight, and ran 7 to 8 times as fast, on a
backend that generates no code.

## Slow

```python
@torch.compile
def squash(x, limit):
    return x.clamp(max=limit)

for step in range(100):
    squash(torch.ones(8), 0.01 * step)
```

## Fast

```python
@torch.compile
def squash(x, limit):
    return x.clamp(max=limit)

for step in range(100):
    squash(torch.ones(8), torch.tensor(0.01 * step))
```

## Levels

Only the uses that were measured to recompile count:

| Value | Use |
|---|---|
| A string, or a list whose length changes | Any |
| An int | The length of a `range`, `while` or list; an index or slice of a Python container |
| A float, with `inductor` or `aot_eager` | `clamp`, `**`, `dropout`, `full`, `alpha=` and such |
| Any number | `math.exp`, `math.log` |
| An int that is a global, or an attribute of the module | Any |
| Any number or tensor size, with `dynamic=False` | Any |

- **Warning:** such a value is shown to change on more than eight passes.
- **Note:** how many values it takes is unknown, or is five to eight.
- **Dismissed:** it has no such use, or takes under five values.
"""

from collections.abc import Iterator
from functools import partial

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.torch_compile import Compilation, compilations, specialised
from tensortune.checker.loops.invariance import pass_of
from tensortune.checker.loops.loops import Repetition, repetitions
from tensortune.checker.rules.api import (
    Link,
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
from tensortune.checker.semantic.constant_ints import FEW
from tensortune.checker.semantic.program import Body
from tensortune.checker.semantic.project import Project

RECOMPILE_LIMIT = 8
ADVICE = "Pass a tensor, or keep the code that uses the value outside the compiled function."


def find(project: Project, body: Body) -> Iterator[Occurrence]:
    for compilation in compilations(body):
        link = Link.to("definition", Site.of(compilation.site), "compiled here")
        for call in compilation.calls:
            for found in per_repetition(call, repetitions(call), partial(judge, compilation)):
                yield found._replace(related=[link, *found.related])


def judge(compilation: Compilation, repetition: Repetition) -> Verdict | None:
    loop, site = repetition
    if not pass_of(loop).outlives(site.operand(0)):
        return None
    varying = list(specialised(site, compilation, pass_of(loop)))
    if not varying:
        return None
    many = [each for each in varying if each.use and (each.values is None or each.values >= FEW)]
    if not many:
        return dismissed(f"`{varying[0].name}` takes few values, or is not shown to recompile")
    worst = max(many, key=lambda each: each.values or 0)
    message = f"Each new `{worst.name}` forces a new compilation, as {worst.use}"
    return (
        warning(message, ADVICE) if (worst.values or 0) > RECOMPILE_LIMIT else note(message, ADVICE)
    )


STARTS = mentioning("compile")
RULE = Rule("TT503", "recompiling-argument", __doc__, STARTS, find, packages=torch_api.PACKAGES)
