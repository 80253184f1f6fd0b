"""A small tensor language, so that the fused columns are written once for TensorFlow and ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tensortune.graph.inputs import Array


class Backend(Protocol):
    """Adds constants and operators to one runtime's graph."""

    def constant(self, array: Array) -> Any: ...

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> Any:
        """Add an ONNX operator, or one of these, which each runtime spells out.

        `AddUp` and `Quotient`: see `Value`.
        `Fingerprint`: FarmHash's `Fingerprint64` of each decimal in a vector.
        `SumRows(table, ids, owners, count=)`: [rows, count, size] from ids of [slots, rows].
        `Tally(weights, ids, depth=)`: [rows, depth] from two of [rows, slots].
        """


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of a backend, with operators.

    An operand may be anything that NumPy takes, and gets this dtype.

    Integers wrap around, so int64 also holds unsigned words: older versions of onnxruntime have
    hardly any arithmetic for uint64.
    """

    backend: Backend
    tensor: Any
    dtype: str

    def constant(self, value: Any, dtype: str | None = None) -> "Value":
        if isinstance(value, Value):
            return value
        dtype = dtype or self.dtype
        try:
            array = np.asarray(value, dtype)
        except OverflowError:
            array = np.asarray(value, "uint64").astype(dtype)
        return Value(self.backend, self.backend.constant(array), dtype)

    def apply(
        self, operator: str, *others: Any, gives: str | None = None, **attributes: Any
    ) -> "Value":
        inputs = [self.constant(other).tensor for other in others]
        tensor = self.backend.apply(operator, self.tensor, *inputs, **attributes)
        return Value(self.backend, tensor, gives or self.dtype)

    def _indexed(self, operator: str, *indices: Any, **attributes: Any) -> "Value":
        return self.apply(operator, *(self.constant(i, "int64") for i in indices), **attributes)

    def _unsigned(self, operator: str, other: Any, **attributes: Any) -> "Value":
        other = other.cast("uint64") if isinstance(other, Value) else other
        return self.cast("uint64").apply(operator, other, **attributes).cast("int64")

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.apply("Div", other)

    def __floordiv__(self, other: Any) -> "Value":
        """For integers that are not negative."""
        return self.apply("Quotient", other)

    def __mod__(self, other: Any) -> "Value":
        return self._unsigned("Mod", other)

    def __xor__(self, other: Any) -> "Value":
        return self.apply("BitwiseXor", other)

    def __and__(self, other: Any) -> "Value":
        return self.apply("And" if self.dtype == "bool" else "BitwiseAnd", other)

    def __invert__(self) -> "Value":
        return self.apply("Not")

    def __rshift__(self, other: Any) -> "Value":
        return self._unsigned("BitShift", other, direction="RIGHT")

    def __lshift__(self, bits: int) -> "Value":
        return self * (1 << bits)

    def __lt__(self, other: Any) -> "Value":
        return self.apply("Less", other, gives="bool")

    def __gt__(self, other: Any) -> "Value":
        return self.apply("Greater", other, gives="bool")

    def equals(self, other: Any) -> "Value":
        return self.apply("Equal", other, gives="bool")

    def cast(self, dtype: str) -> "Value":
        return self if dtype == self.dtype else self.apply("Cast", gives=dtype, to=dtype)

    def where(self, condition: "Value", otherwise: Any) -> "Value":
        other = self.constant(otherwise)
        if self.dtype == "float32":
            return condition.apply("Where", self, other, gives=self.dtype)
        # onnxruntime's Where is slower than this.
        return (self - other) * condition.cast(self.dtype) + other

    def gather(self, indices: Any) -> "Value":
        """Index the first axis. An index past the end raises an error; none may be negative."""
        return self._indexed("Gather", indices)

    def look_up(self, table: Any) -> "Value":
        """Return the entries of a vector at this vector of indices."""
        return self.constant(table).apply("GatherElements", self)

    def shape(self) -> "Value":
        return self.apply("Shape", gives="int64")

    def reshape(self, shape: Any) -> "Value":
        return self._indexed("Reshape", shape, allowzero=1)

    def unsqueeze(self, axis: int) -> "Value":
        return self._indexed("Unsqueeze", [axis])

    def transpose(self, *axes: int) -> "Value":
        return self.apply("Transpose", perm=axes or (1, 0))

    def sum(self, axis: int) -> "Value":
        return self._indexed("ReduceSum", [axis], keepdims=0)

    def add_up(self, places: "Value", count: Any) -> "Value":
        """Add each slice along the first axis to its place, among `count`, a vector of one."""
        return self._indexed("AddUp", places, count)

    def count_up(self) -> "Value":
        """Return the range from 0 to just below this tensor's only element."""
        return self.constant(0).apply("Range", self.reshape([]), 1)

    def slice(self, start: Any, end: Any) -> "Value":
        """Slice the first axis. Both bounds are vectors of one element."""
        return self._indexed("Slice", start, end)


def concat(values: Sequence[Value], axis: int = 0) -> Value:
    first, *others = values
    return first.apply("Concat", *others, axis=axis) if others else first
