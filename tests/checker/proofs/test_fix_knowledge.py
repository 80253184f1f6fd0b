"""The argument positions and default dtypes that fixes rely on are the libraries' own."""

import inspect
from operator import attrgetter

import pytest

from tensortune.checker.frameworks.tensorflow.fix_safety import (
    DTYPE_POSITIONS,
    FLOAT_BY_DEFAULT,
    SEED_POSITIONS,
)

pytestmark = pytest.mark.framework


def position_of(parameter, function):
    return list(inspect.signature(function).parameters).index(parameter)


def tensorflow_functions(name):
    import tensorflow as tf

    homes = [tf, tf.random, tf.compat.v1, tf.compat.v1.random]
    return [getattr(home, name) for home in homes if hasattr(home, name)]


@pytest.mark.parametrize(("name", "position"), sorted(SEED_POSITIONS.items()))
def test_seed_position(name, position):
    import tensorflow as tf

    assert {position_of("seed", attrgetter(name)(api)) for api in (tf, tf.compat.v1)} == {position}


@pytest.mark.parametrize(("name", "position"), sorted(DTYPE_POSITIONS.items()))
def test_dtype_position(name, position):
    import numpy as np

    found = {position_of("dtype", function) for function in tensorflow_functions(name)}
    # NumPy's functions are built in, and not all of them have a signature.
    function, data = getattr(np, name, None), [2]
    if name == "astype":
        function, data = np.ones(2).astype, None
    if function:
        made = function(*[data] * position, np.int8)
        found.add(position if made.dtype == np.int8 else None)
    assert found == {position}


@pytest.mark.parametrize("name", sorted(FLOAT_BY_DEFAULT))
def test_default_dtype(name):
    import numpy as np

    size = 2 if name == "eye" else [2]
    tensors = [function(size) for function in tensorflow_functions(name)]
    arrays = [getattr(home, name)(2) for home in (np, np.random) if hasattr(home, name)]
    assert tensors or arrays
    assert all(tensor.dtype.name == "float32" for tensor in tensors)
    assert all(np.asarray(array).dtype.name == "float64" for array in arrays)
