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

from tensortune.checker.frameworks.torch.torch_compile import TORCH_COMPILE
from tensortune.checker.rules.shared.recompilation import recompilation_rule

RULE = recompilation_rule("TT503", "recompiling-argument", __doc__, TORCH_COMPILE)
