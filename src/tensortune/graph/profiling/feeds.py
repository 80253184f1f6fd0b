"""The values that a model is profiled on: the user's, or seeded ones."""

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import (
    MAX_ELEMENTS,
    Array,
    InputOptions,
    cast,
    numpy_type,
    random_numbers,
)
from tensortune.graph.ir import Model, Port, Tensor
from tensortune.graph.tf_example import features_of, pack, restored, serialised_input


def feeds(model: Model, given: InputOptions) -> dict[str, Array]:
    random = np.random.default_rng(0)
    serialised = serialised_input(model)

    def values(port: Port) -> Array:
        if port.name in given.sample:
            array = cast(port.name, port.tensor.dtype, given.sample[port.name])
            return restored(array) if port.name == serialised else array
        array = _made_up(port, given, random)
        return _examples(model, array.size, random) if port.name == serialised else array

    return {port.name: values(port) for port in model.inputs}


def _examples(model: Model, count: int, random: np.random.Generator) -> Array:
    features = features_of(model)
    shapes = {name: (count, *(each.shape or (1,))) for name, each in features.items()}
    tensors = [Tensor(name, features[name].dtype, shape) for name, shape in shapes.items()]
    return pack(
        {t.name: _made_up(Port(t.name, t, None), InputOptions(), random) for t in tensors}, features
    )


def _made_up(port: Port, given: InputOptions, random: np.random.Generator) -> Array:
    elements, dtype = port.tensor.elements, numpy_type(port.tensor.dtype) or np.dtype("float32")
    if elements is None:
        raise UsageError(f"--profile needs the shape of {port.name}: give --input or --inputs.")
    if elements > MAX_ELEMENTS:
        raise UsageError(f"--profile: {port.name} would have over {MAX_ELEMENTS:,} elements.")
    shape = tuple(size or 0 for size in port.tensor.shape or ())
    if port.tensor.dtype == "string":
        return np.full(shape, b"", object)
    specification = given.specifications.get(port.name)
    try:
        return random_numbers(dtype, shape, specification.range if specification else None, random)
    except ValueError as error:
        raise UsageError(f"--input: the range of {port.name} does not fit {dtype}.") from error
