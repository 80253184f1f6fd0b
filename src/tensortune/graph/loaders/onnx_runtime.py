"""Run an onnxruntime session on arrays, also of the types that its Python API does not convert."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto
from onnxruntime import OrtValue

from tensortune.graph.inputs import BFLOAT16, Array

BFLOAT16_TENSOR = "tensor(bfloat16)"


def bound_run(
    session: Any, outputs: Sequence[str], feeds: Mapping[str, Array]
) -> Callable[[], list[Any]]:
    """Return a function that runs the session. The inputs are converted first, and so not timed."""
    types = {port.name: port.type for port in (*session.get_inputs(), *session.get_outputs())}
    values = {
        name: bfloat16_value(array) if types.get(name) == BFLOAT16_TENSOR else _with_text(array)
        for name, array in feeds.items()
    }
    if BFLOAT16_TENSOR not in map(types.get, outputs):
        return partial(session.run, list(outputs), values)
    values = {
        name: each if isinstance(each, OrtValue) else OrtValue.ortvalue_from_numpy(each)
        for name, each in values.items()
    }
    return lambda: list(map(_array, session.run_with_ort_values(list(outputs), values)))


def bfloat16_value(array: Array) -> Any:
    bits = array.astype(BFLOAT16, order="C").view(np.uint16)
    return OrtValue.ortvalue_from_numpy_with_onnx_type(bits, TensorProto.BFLOAT16)


def _array(value: Any) -> Any:
    if value.data_type() != BFLOAT16_TENSOR:
        return value.numpy()
    stored = ctypes.string_at(value.data_ptr(), math.prod(value.shape()) * BFLOAT16.itemsize)
    return np.frombuffer(stored, BFLOAT16).reshape(value.shape())


def _with_text(array: Array) -> Array:
    """Decode an array of bytes, of which onnxruntime would take the `repr`."""
    if array.dtype != object:
        return array
    return np.array([each.decode() for each in array.flat], object).reshape(array.shape)
