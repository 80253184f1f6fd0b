"""Fold the small constants and shapes that a column's operators pass around."""

import math
import operator
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import INTEGERS, Size, Term

LONGEST = 8
ARITHMETIC = {
    "AddV2": operator.add,
    "Sub": operator.sub,
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
}


def fold(term: Term) -> Any:
    """Return a term's value as a scalar or a tuple of them, or None if it has no such value."""
    match term:
        case Term("Const", _) if term.dtype in (*INTEGERS, "float32", "bool", "string"):
            tensor = term.node.attr["value"].tensor
            sizes = [dim.size for dim in tensor.tensor_shape.dim]
            if len(sizes) < 2 and math.prod(sizes) <= LONGEST:
                value = tf.make_ndarray(tensor).tolist()
                return tuple(value) if sizes else value
        case Term("Shape", [Term(shape=shape)]):
            return shape
        case Term("Cast", [tuple(sizes)]):
            cast = tuple(_cast(each, term.dtype) for each in sizes)
            return None if None in cast else cast
        case Term("Cast", [value]):
            return _cast(value, term.dtype)
        case Term("Pack", parts) if all(isinstance(each, int | Size) for each in parts):
            return tuple(parts)
        case Term("ExpandDims", [int(value), 0]):
            return (value,)
        case Term("Fill", [(int(count),), int(value)]) if 0 <= count <= LONGEST:
            return (value,) * count
        case Term("ConcatV2", [*parts, 0]) if all(isinstance(each, tuple) for each in parts):
            return sum(parts, ()) if sum(map(len, parts)) <= LONGEST else None
        case Term("Prod", [(size,), (0,) | 0]):
            return size
        case Term("GatherV2", [tuple(sizes), int(at), 0]) if 0 <= at < len(sizes):
            return sizes[at]
        case Term("Slice", [tuple(sizes), (int(start),), (int(count),)]):
            end = len(sizes) if count == -1 else start + count
            return sizes[start:end] if 0 <= start <= end <= len(sizes) else None
        case Term("StridedSlice", [tuple(sizes), (int(start),), (int(end),), (1,), dict(masks)]):
            if masks == {"shrink_axis_mask": 1} and 0 <= start == end - 1 < len(sizes):
                return sizes[start]
            if masks == {"begin_mask": 1}:
                return sizes[:end]
        case Term(kind, [int(a), int(b)]) if kind in ARITHMETIC and b > 0:
            return _cast(ARITHMETIC[kind](a, b), term.dtype)
    return None


def _cast(value: Any, dtype: str) -> Any:
    """Cast a value only where that keeps it. Sizes are taken to fit int32, as in TensorFlow."""
    if dtype not in INTEGERS:
        return None
    if isinstance(value, int | float) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
        return int(value) if value == int(value) else None
    return value if isinstance(value, Size) else None
