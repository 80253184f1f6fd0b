"""Turn TensorFlow's attributes, types and shapes into plain values."""

from typing import Any

from tensortune.graph.ir import Shape

DTYPES = dict(
    enumerate(
        """float32 float64 int32 uint8 int16 int8 string complex64 int64 bool int8 uint8 int32
        bfloat16 int16 uint16 uint16 complex128 float16 resource variant uint32 uint64 float8 float8
        float8 float8 float8 int4 uint4 int2 uint2 float4""".split(),
        start=1,
    )
)
"""By their numbers in `DataType`. A quantised type has the name of the integer that holds it."""
REFERENCE = 100
"""Added to the number of a type, for a reference to a TensorFlow 1 variable."""
MAX_AXES = 254


def dtype_name(number: object) -> str | None:
    return DTYPES.get(number % REFERENCE) if isinstance(number, int) else None


def shape_of(proto: Any) -> Shape:
    """Convert a `TensorShapeProto`. Grappler leaves sizes below -1, which are unknown too."""
    if proto.unknown_rank or len(proto.dim) > MAX_AXES:
        return None
    return tuple(axis.size if axis.size >= 0 else None for axis in proto.dim)


def decode(value: Any) -> Any:
    """Return an `AttrValue` as something hashable. A function gives its name."""
    kind = value.WhichOneof("value")
    if kind != "list":
        return _item(kind, getattr(value, kind)) if kind else ()
    fields = value.list.ListFields()
    return tuple(_item(field.name, item) for field, items in fields for item in items)


def _item(kind: str, item: Any) -> Any:
    if kind == "s":
        return item.decode("latin-1")
    if kind == "shape":
        return shape_of(item)
    if kind == "func":
        return item.name
    return item.SerializeToString() if kind == "tensor" else item
