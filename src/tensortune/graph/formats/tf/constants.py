"""Describe a constant, and read its values if it is small."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from tensortune.graph.formats.tf.attributes import dtype_name, shape_of
from tensortune.graph.formats.tf.shapes.facts import product
from tensortune.graph.inputs import Array
from tensortune.graph.ir import Shape

SMALL = 256
"""In elements."""
FIELDS = {
    **dict.fromkeys(("int8", "uint8", "int16", "uint16", "int32"), "int_val"),
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "float32": "float_val",
    "float64": "double_val",
}


class Constant(NamedTuple):
    """What is known of a `Const`. Only a small one has `content` and `values`."""

    dtype: str | None
    shape: Shape
    content: Hashable | None = None
    values: Array | None = None
    is_filled: bool = False
    """With one value, as by `tf.zeros`."""

    @property
    def is_weight(self) -> bool:
        if self.dtype in ("int8", "uint8"):
            return len(self.shape or ()) > 1
        return "float" in (self.dtype or "") and bool(self.shape) and not self.is_filled


def of_array(dtype: str, shape: Shape, values: Array) -> Constant:
    return Constant(dtype, shape, (dtype, shape, values.tobytes()), values)


def of_node(node: Any) -> Constant:
    """Describe a `Const` node by its `value` attribute."""
    tensor = node.attr["value"].tensor
    dtype, shape = dtype_name(tensor.dtype), shape_of(tensor.tensor_shape)
    count = None if shape is None else product(shape)
    listed = getattr(tensor, FIELDS.get(dtype or "", "half_val"))
    is_filled = len(listed) == 1 and count != 1
    if count is None or count > SMALL or dtype is None:
        return Constant(dtype, shape, is_filled=is_filled)
    if dtype not in FIELDS:
        return Constant(dtype, shape, tensor.SerializeToString(), is_filled=is_filled)
    if len(raw := tensor.tensor_content) == count * np.dtype(dtype).itemsize:
        return of_array(dtype, shape, np.frombuffer(raw, dtype))
    if raw or len(listed) > count:
        return Constant(dtype, shape)
    # The last value stands for all that follow it.
    values = list(listed) + [listed[-1] if listed else 0] * (count - len(listed))
    return of_array(dtype, shape, np.array(values).astype(dtype))._replace(is_filled=is_filled)
