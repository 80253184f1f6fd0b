"""What is known of a TorchScript value: itself, a `meta` tensor, a `Sketch`, or nothing."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import torch

from tensortune.graph.formats.torch.calls import is_contiguous
from tensortune.graph.ir import Shape, common_shape

LARGEST_KNOWN = 64
"""Tracing computes sizes with small tensors, so the values of those are followed."""
CONTAINERS = ("ListType", "TupleType", "DictType")


class Missing(Enum):
    """Stands for a value of which nothing is known."""

    UNKNOWN = auto()
    NEVER = auto()
    """Of a side that raises an error, and so gives no result."""


UNKNOWN, NEVER = Missing.UNKNOWN, Missing.NEVER


@dataclass(frozen=True, slots=True)
class Sketch:
    """A tensor without its values. Operators do not run on one."""

    dtype: str | None
    shape: Shape
    is_scattered: bool = False


@dataclass(eq=False, slots=True)
class Box:
    """A list or a dictionary. Its items are good until one of its type changes unforeseeably."""

    items: Any
    type: str
    born: int


@dataclass(frozen=True, slots=True)
class Attribute:
    """A module, or another object, that the model holds."""

    value: Any
    path: str


def dtype_name(dtype: object) -> str:
    name = str(dtype).removeprefix("torch.")
    if name.startswith("float8"):
        return "float8"
    return {"qint8": "int8", "quint8": "uint8", "qint32": "int32"}.get(name, name)


def sketch(tensor: Any) -> Sketch:
    if tensor.is_nested:
        return Sketch(dtype_name(tensor.dtype), None)
    is_strided = tensor.layout is torch.strided
    is_scattered = is_strided and not is_contiguous(tensor.shape, tensor.stride())
    return Sketch(dtype_name(tensor.dtype), tuple(tensor.shape), is_scattered)


def as_meta(tensor: Any) -> Any:
    """Return a tensor like this one without data, or a `Sketch` if its layout has no such form."""
    if tensor.is_quantized or tensor.is_nested or tensor.layout is not torch.strided:
        return sketch(tensor)
    if tensor.is_meta:
        return tensor
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


def common(first: Any, second: Any) -> Any:
    """Return what is true of both. Neither holds a tensor or a `Box`."""
    if first is NEVER or second is NEVER:
        return second if first is NEVER else first
    if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
        return tuple(map(common, first, second))
    if isinstance(first, Sketch) and isinstance(second, Sketch) and first != second:
        shape = common_shape(first.shape, second.shape)
        return Sketch(first.dtype if first.dtype == second.dtype else None, shape)
    if isinstance(first, Attribute):
        return first if isinstance(second, Attribute) and first.path == second.path else UNKNOWN
    return first if type(first) is type(second) and first == second else UNKNOWN


def is_container(declared: Any) -> bool:
    if declared.kind() in ("OptionalType", "UnionType"):
        return any(map(is_container, declared.containedTypes()))
    return declared.kind() in (*CONTAINERS, "AnyType", "ClassType", "InterfaceType")
