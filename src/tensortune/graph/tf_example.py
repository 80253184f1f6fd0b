"""Features as arrays, and as the serialised `tf.Example`s that some models take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf.schemas import message
from tensortune.graph.inputs import Array
from tensortune.graph.ir import Model

LISTS = {"int64": "int64_list", "float32": "float_list", "string": "bytes_list"}
PADDING: dict[str, Any] = {"int64": -1, "float32": 0.0, "string": b""}
"""What TensorFlow's feature columns take for a missing value in a dense tensor."""
LONGEST_ENDING = 1024
"""Of zero bytes, which NumPy drops from the end of a string."""


@dataclass(frozen=True)
class Feature:
    """The type and shape with which a model parses one feature."""

    dtype: str
    shape: tuple[int, ...] | None
    """Of one example's value. None for a list of any length, which is a masked array's row."""


def serialised_input(model: Model) -> str | None:
    """Return the input that the features are parsed from, if that is plain."""
    strings = [port.name for port in model.inputs if port.tensor.dtype == "string"]
    return strings[0] if model.features and len(strings) == 1 else None


def features_of(model: Model) -> dict[str, Feature]:
    """Describe what a model parses.

    A sparse feature has indices, values and a shape, and a ragged one values and splits.
    """
    features = {}
    for name, tensors in model.features.items():
        values = tensors[1 if len(tensors) == 3 else 0]
        is_fixed = len(tensors) == 1 and values.shape is not None and None not in values.shape[1:]
        shape = tuple(size or 0 for size in (values.shape or ())[1:]) if is_fixed else None
        features[name] = Feature(values.dtype or "float32", shape)
    return features


def pack(arrays: Mapping[str, Array], features: Mapping[str, Feature]) -> Array:
    """Serialise each row as one example. Masked values are left out."""
    examples = [message("Example") for _ in next(iter(arrays.values()))]
    for name, array in arrays.items():
        for example, row in zip(examples, array, strict=True):
            # An empty list would be an error, where an absent feature takes its default.
            if present := np.ma.compressed(np.ma.atleast_1d(row)).tolist():
                feature = example.features.feature[name]
                getattr(feature, LISTS[features[name].dtype]).value.extend(present)
    return np.array([each.SerializeToString(deterministic=True) for each in examples], object)


def unpack(serialised: Array, features: Mapping[str, Feature]) -> dict[str, Array]:
    """Parse examples into padded arrays, in which what is absent is masked."""
    examples = [_parsed(bytes(each)).features.feature for each in serialised.ravel()]
    arrays: dict[str, Array] = {}
    for name, feature in features.items():
        if {each[name].WhichOneof("kind") for each in examples} - {None, LISTS[feature.dtype]}:
            raise UsageError(f"--inputs: feature {name} must hold {feature.dtype} values.")
        rows = [list(getattr(each[name], LISTS[feature.dtype]).value) for each in examples]
        width = max([1, *map(len, rows)]) if feature.shape is None else math.prod(feature.shape)
        if feature.shape is not None and any(len(row) not in (0, width) for row in rows):
            raise UsageError(f"--inputs: feature {name} must have {width} values in each example.")
        padded = [row + [PADDING[feature.dtype]] * (width - len(row)) for row in rows]
        values = np.array(padded, object if feature.dtype == "string" else feature.dtype)
        absent = np.arange(width) >= np.array(list(map(len, rows)))[:, None]
        shape = (len(rows), *((width,) if feature.shape is None else feature.shape))
        arrays[name] = np.ma.array(values, mask=absent).reshape(shape)
    return arrays


def restored(serialised: Array) -> Array:
    """Give the examples of an .npz file back their last bytes."""
    examples = [_parsed(bytes(each)).SerializeToString() for each in serialised.ravel()]
    return np.array(examples, object).reshape(serialised.shape)


def _parsed(data: bytes) -> Any:
    """Parse an example that may have lost zero bytes at its end.

    It states its own length, so only one number of zeros makes it whole.
    """
    for zeros in range(LONGEST_ENDING):
        try:
            return message("Example").FromString(data + bytes(zeros))
        except DecodeError:
            continue
    raise UsageError("--inputs: the model takes serialised tf.Examples, and these are none.")
