"""The values that a model is run on: the user's, or seeded ones."""

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import Array, Given
from tensortune.graph.view import Model, Port

MOST_ELEMENTS = 2**28
SAFE_IDS = ("0", "1")
"""Valid for any table, mask or segment."""


def feeds(model: Model, given: Given) -> dict[str, Array]:
    random = np.random.default_rng(0)
    return {
        port.name: _cast(port, given.sample[port.name])
        if port.name in given.sample
        else _made_up(port, given, random)
        for port in model.inputs
    }


def _dtype(port: Port) -> np.dtype[np.generic] | None:
    """None for text, and for what NumPy lacks, which the runtime's module converts."""
    name = port.tensor.dtype or "float32"
    return np.dtype(name) if name in np.sctypeDict else None


def _cast(port: Port, array: Array) -> Array:
    """NumPy's default types are wider than most models'."""
    dtype = _dtype(port) if port.tensor.dtype else None
    if dtype is None:
        return array
    if array.dtype.kind in "biuf":
        cast = array.astype(dtype)
        if dtype.kind in "fc" or np.array_equal(cast, array):
            return cast
    raise UsageError(f"--inputs: {port.name} holds {array.dtype} values that are not {dtype}.")


def _made_up(port: Port, given: Given, random: np.random.Generator) -> Array:
    elements, dtype = port.tensor.elements, _dtype(port) or np.dtype("float32")
    if elements is None:
        raise UsageError(f"--profile needs the shape of {port.name}: give --input or --inputs.")
    if elements > MOST_ELEMENTS:
        raise UsageError(f"--profile: {port.name} would have over {MOST_ELEMENTS:,} elements.")
    shape = tuple(size or 0 for size in port.tensor.shape or ())
    if port.tensor.dtype == "string":
        return np.full(shape, b"", object)
    specification = given.specifications.get(port.name)
    limits = specification and specification.range
    if dtype.kind in "fc":
        values = random.uniform(*map(float, limits), shape) if limits else random.normal(size=shape)
        return np.asarray(values, dtype)
    try:
        low, high = map(int, limits or SAFE_IDS)
        return np.asarray(random.integers(low, high, shape, dtype, endpoint=True))  # type: ignore[call-overload]
    except ValueError as error:
        raise UsageError(f"--input: the range of {port.name} does not fit {dtype}.") from error
