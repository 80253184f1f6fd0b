"""The values that TT503 takes to recompile, against `torch.compile`."""

import math

import pytest

from tensortune.checker.frameworks.torch import torch_api as known

pytestmark = pytest.mark.framework

FLOATS, INTS = [0.1, 0.2, 0.3], [2, 3, 4]
FLOAT_USES = {
    **{name: f"x.{name}(v)" for name in "clamp clamp_ clamp_min clamp_max clip pow".split()},
    **{name: f"x.{name}(x * 2, v)" for name in ("lerp", "lerp_")},
    **{name: f"x.{name}(x, x, value=v)" for name in "addcmul addcmul_ addcdiv addcdiv_".split()},
    **{name: f"x.{name}(x * 2, alpha=v)" for name in "add add_ sub sub_".split()},
    "_foreach_add_": "torch._foreach_add_([x], [x * 2], alpha=v)",
    "dropout": "F.dropout(x, v)",
    "full": "x + torch.full((4,), v)",
    "full_like": "x + torch.full_like(x, v)",
    "tensor": "x + torch.tensor(v)",
    "masked_fill": "x.masked_fill(x > 0, v)",
    "hardtanh": "F.hardtanh(x, 0.0, v)",
    "leaky_relu": "F.leaky_relu(x, v)",
}


def recompiles(use, values, backend="inductor", **options):
    """Whether the third value is compiled too. `use` reads it as `v`, `held` or `module.held`."""
    import torch
    from torch._dynamo.backends.common import aot_autograd
    from torch._dynamo.eval_frame import _debug_get_cache_entry_list
    from torch._inductor.decomposition import select_decomp_table

    if backend == "inductor":  # Its front half, which settles the guards and needs no compiler.
        table = select_decomp_table()
        backend = aot_autograd(fw_compiler=lambda graph, _: graph.forward, decompositions=table)
    module = torch.nn.Module()
    names = {"torch": torch, "F": torch.nn.functional, "math": math, "module": module}
    function = eval(f"lambda x, v: {use}", names)
    torch.compiler.reset()
    compiled = torch.compile(function, backend=backend, **options)
    for value in values:
        names["held"] = module.held = value
        compiled(torch.ones(4), value)
    return len(_debug_get_cache_entry_list(function.__code__)) == len(values)


@pytest.mark.parametrize(
    "name", sorted(FLOAT_USES.keys() | known.FLOAT_FIXERS | known.ALPHA_FIXERS)
)
@pytest.mark.parametrize("backend", known.FLOAT_FIXING_BACKENDS)
def test_table_of_floats(backend, name):
    is_listed = name in known.FLOAT_FIXING_BACKENDS[backend] | known.ALPHA_FIXERS
    assert recompiles(FLOAT_USES[name], FLOATS, backend) == is_listed


@pytest.mark.parametrize(
    ("use", "values"),
    [
        ("x**v", FLOATS),
        *((f"x * {name}(v)", FLOATS) for name in sorted(known.NUMBER_FIXERS)),
        ("x * len(v)", ["a", "b", "c"]),
        ("x + sum(v)", [[1] * length for length in INTS]),
        ("[x + i for i in range(v)]", INTS),
        ("torch.cat([x] * v)", INTS),
        ("x * [5, 6, 7, 8, 9][v]", INTS),
        ("torch.cat([x, x, x, x, x][:v])", INTS),
        ("x * held", INTS),
        ("x * module.held", INTS),
    ],
)
def test_value_is_built_in(use, values):
    assert recompiles(use, values)


@pytest.mark.parametrize(
    ("use", "values"),
    [("x * v", INTS), ("x * v", FLOATS), ("x[:v] + 1", INTS), ("F.elu(x, alpha=v)", FLOATS)],
)
def test_value_becomes_symbolic_unless_that_is_forbidden(use, values):
    assert not recompiles(use, values)
    assert recompiles(use, values, dynamic=False)
