"""ONNX's types and stored tensors, and what is known of each value in a graph."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onnx import AttributeProto, SparseTensorProto, TensorProto, TypeProto, helper, numpy_helper

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import beside, require_size
from tensortune.graph.ir import DeclaredShape, Origin, Shape, Tensor

SMALL = 1024
"""In elements. Only tensors up to this size are ever read or worked out."""
NUMPY_NAMES = {"float": "float32", "double": "float64", "float4e2m1": "float4"}
DTYPES = {
    code: "float8" if name.startswith("FLOAT8") else NUMPY_NAMES.get(name.lower(), name.lower())
    for name, code in TensorProto.DataType.items()
    if code
}
UNKNOWN = TypeProto()
NUMERIC = (AttributeProto.FLOAT, AttributeProto.FLOATS, AttributeProto.INTS)
LITERALS = {
    "value_int": TensorProto.INT64,
    "value_float": TensorProto.FLOAT,
    "value_string": TensorProto.STRING,
}


class DamagedError(Exception):
    """The file breaks a rule of the format. The reader adds the file's name."""


@dataclass(slots=True, eq=False)
class Value:
    """A tensor of the file, with what inference has found out about it."""

    name: str
    origin: Origin = Origin.COMPUTED
    type: TypeProto = field(default_factory=lambda: UNKNOWN)
    """Never changed in place, since values share it."""
    data: TensorProto | None = None
    """If it is small, and follows from constants and shapes alone."""
    declared: TypeProto | None = None
    """What the file says, perhaps for other inputs."""

    @property
    def shape(self) -> Shape:
        return shape_of(self.type)

    @property
    def code(self) -> int:
        return self.type.tensor_type.elem_type

    def numbers(self) -> list[float] | None:
        return None if self.data is None else numpy_helper.to_array(self.data).ravel().tolist()


def numbers_in(data: TensorProto) -> Any:
    return None if data.data_type == TensorProto.STRING else numpy_helper.to_array(data)


def text(name: str | bytes) -> str:
    """Return a name, and refuse one that is not UTF-8."""
    if isinstance(name, bytes):  # Protobuf hands over what it cannot decode.
        raise DamagedError(f"the name {name[:60]!r} is not UTF-8")
    return name


def typed(code: int, shape: Shape) -> TypeProto:
    """Return the tensor type with this element type and shape."""
    return helper.make_tensor_type_proto(code, shape) if code in DTYPES else UNKNOWN


def dtype_of(type_: TypeProto) -> str | None:
    kind = type_.WhichOneof("value")
    if kind == "tensor_type":
        return DTYPES.get(type_.tensor_type.elem_type)
    return kind.removesuffix("_type") if kind else None


def declared_shape(type_: TypeProto) -> DeclaredShape:
    """Return a type's shape with the names of its free axes, which `shape_of` drops."""
    if not type_.tensor_type.HasField("shape"):
        return None
    sizes = type_.tensor_type.shape.dim
    names = [text(size.dim_param) for size in sizes]
    return tuple(
        size.dim_value
        if size.HasField("dim_value") and size.dim_value >= 0
        else (name if name not in ("", "?", "None", "-1") else None)  # These tie no axes together.
        for size, name in zip(sizes, names, strict=True)
    )


def shape_of(type_: TypeProto) -> Shape:
    if not type_.tensor_type.HasField("shape"):
        return None
    return tuple(
        size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None
        for size in type_.tensor_type.shape.dim
    )


def elements(shape: Shape) -> int | None:
    return Tensor("", None, shape).elements


def is_fixed(shape: DeclaredShape) -> bool:
    return shape is not None and all(isinstance(size, int) for size in shape)


def is_small(shape: Shape) -> bool:
    return (count := elements(shape)) is not None and count <= SMALL


def attribute_value(attribute: AttributeProto) -> Any:
    is_plain = attribute.type and not attribute.ref_attr_name
    return helper.get_attribute_value(attribute) if is_plain else None


def literal(name: str, attribute: AttributeProto) -> TensorProto | SparseTensorProto:
    """Return what a `Constant` node holds."""
    value = attribute_value(attribute)
    if isinstance(value, TensorProto | SparseTensorProto):
        return value
    try:
        code = LITERALS[name.removesuffix("s")]
        if isinstance(value, list):
            return helper.make_tensor("", code, [len(value)], value)
        return helper.make_tensor("", code, [], [value])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise DamagedError(f"a Constant node has a wrong {name}") from error


class Store:
    """The model's stored values, and the files that hold some of them."""

    def __init__(self, model: Path) -> None:
        self.values: list[Value] = []
        self._model = model
        self._ends: dict[str, int] = {}

    def add(self, value: Value, stored: TensorProto | SparseTensorProto) -> None:
        is_dense = isinstance(stored, TensorProto)
        parts = [stored] if isinstance(stored, TensorProto) else [stored.values, stored.indices]
        if parts[0].data_type not in DTYPES or any(size < 0 for size in stored.dims):
            raise DamagedError(f"the tensor {value.name} has no valid type or shape")
        value.type = typed(parts[0].data_type, tuple(stored.dims))
        self.values.append(value)
        for part in parts:
            if part.data_location == TensorProto.EXTERNAL:
                self._note_file(value.name, part)
            elif is_dense and is_small(value.shape):
                try:  # Equal values then have equal bytes, however they were written.
                    value.data = numpy_helper.from_array(numpy_helper.to_array(part))
                except (ValueError, TypeError) as error:
                    if part.data_type != TensorProto.STRING:  # Text need not be UTF-8.
                        raise DamagedError(f"the data of {value.name} does not fit it") from error

    def _note_file(self, name: str, stored: TensorProto) -> None:
        entries = {entry.key: text(entry.value) for entry in stored.external_data}
        numbers = [entries.get(key) or "0" for key in ("offset", "length")]
        location = entries.get("location")
        if not location or not all(each.isdecimal() and len(each) < 20 for each in numbers):
            raise DamagedError(f"the tensor {name} has no valid place in an external file")
        offset, length = map(int, numbers)
        needed = Tensor(name, DTYPES.get(stored.data_type), tuple(stored.dims)).bytes or 0
        self._ends[location] = max(self._ends.get(location, 0), offset + max(length, needed))

    def check_files(self) -> None:
        for location, end in self._ends.items():
            try:
                require_size(beside(self._model, location), end)
            except (OSError, RuntimeError) as error:  # A name too long, or a loop of links.
                raise UsageError(f"Cannot read the weights of {self._model}: {error}.") from error
