"""What the proofs take for granted about the frameworks is true of them."""

import inspect
from operator import attrgetter

import pytest

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.proofs.arrays import CONVERTED_ALIKE
from tensortune.checker.proofs.libraries.registry import FUNCTIONS
from tensortune.checker.proofs.libraries.torch import NEW_RESULTS
from tensortune.checker.proofs.libraries.torch_modules import overrides_module

pytestmark = pytest.mark.framework

UNUSED_BY_MODULE = {"forward", "T_destination", "call_super_init", "dump_patches", "__init__"}


def op_named(name):
    import tensorflow as tf

    homes = [tf, tf.math, tf.compat.v1]
    return next(attrgetter(name)(home) for home in homes if hasattr(home, name.partition(".")[0]))


def applied(name, operand):
    """Call an op with as many copies of an operand as it needs."""
    op = op_named(name)
    parameters = inspect.signature(op).parameters.values()
    others = {"dtype": "float32", "num_buckets": 3, "depth": 3}
    needed = [each.name for each in parameters if each.default is each.empty]
    return op(*(others.get(each, operand) for each in needed))


@pytest.mark.parametrize("name", sorted(fix_safety.KEEPS_SHAPE))
def test_op_keeps_the_shape(name):
    import tensorflow as tf

    value = "1" if name.startswith("strings.") else True if "logical" in name else 0.5
    assert applied(name, tf.fill([2, 4, 3], value)).shape == (2, 4, 3)


@pytest.mark.parametrize("name", sorted(fix_safety.OPS_KEEP_DTYPE - {"reshape", "expand_dims"}))
def test_op_keeps_the_dtype(name):
    import tensorflow as tf

    assert applied(name, tf.ones([2, 2], tf.float64)).dtype == tf.float64


@pytest.mark.parametrize("name", sorted(fix_safety.GIVES_NEW_MEMORY & fix_safety.KEEPS_SHAPE))
def test_new_result_does_not_follow_a_variable(name):
    import tensorflow as tf

    variable = tf.Variable([0.5, 2.0])
    result = applied(name, variable)
    before = result.numpy().tolist()
    variable.assign([3.0, 1.0])
    assert result.numpy().tolist() == before


@pytest.mark.parametrize("name", NEW_RESULTS.split())
def test_torch_result_has_memory_of_its_own(name):
    import torch

    x = torch.rand(2, 2, 2) if name == "bmm" else torch.rand(2, 2)
    calls = {
        "cat": lambda: torch.cat([x]),
        "stack": lambda: torch.stack([x]),
        "where": lambda: torch.where(x > 0, x, x),
        "gather": lambda: x.gather(0, torch.zeros(1, 1, dtype=torch.long)),
        "repeat": lambda: x.repeat(1, 1),
        **dict.fromkeys(["softmax", "log_softmax", "clamp"], lambda: getattr(x, name)(0)),
        **dict.fromkeys("add sub mul div pow matmul mm bmm".split(), lambda: getattr(x, name)(x)),
    }
    result = calls.get(name, lambda: getattr(x, name)())()
    assert result.untyped_storage().data_ptr() != x.untyped_storage().data_ptr()


def test_every_attribute_of_a_module_counts_as_an_override():
    import torch

    devices = {"ipu", "xpu", "mtia"}  # Only the user calls these, and they have no model.
    names = {name for name in dir(torch.nn.Module()) if not overrides_module(name)}
    assert names - devices == UNUSED_BY_MODULE


@pytest.mark.parametrize("name", [n for n in FUNCTIONS if n.startswith(("keras.", "torch.nn."))])
def test_modelled_name_exists(name):
    import keras
    import torch

    package, _, rest = name.partition(".")
    assert callable(attrgetter(rest)({"keras": keras, "torch": torch}[package]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("wanted", "given"),
    [(wanted, each) for wanted, all_ in CONVERTED_ALIKE.items() for each in all_],
)
def test_list_and_array_convert_alike(wanted, given):
    import numpy as np
    import torch

    if given == "bool":
        values = [True, False]
    else:
        limits = np.finfo(given) if "float" in given else np.iinfo(given)
        values = [limits.min, limits.max, 0, 1]
    rows, dtype = [np.array(values, given)] * 2, getattr(torch, wanted)
    assert torch.equal(torch.tensor(rows, dtype=dtype), torch.tensor(np.array(rows), dtype=dtype))
