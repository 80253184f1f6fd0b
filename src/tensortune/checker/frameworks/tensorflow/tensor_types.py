"""Symbolic shapes and dtypes, which show that two tensors agree even where neither is spelt out."""

from collections.abc import Collection, Hashable, Iterable

from tensortune.checker.frameworks.tensorflow import op_shapes
from tensortune.checker.frameworks.tensorflow.data.vectorization import is_scalar
from tensortune.checker.frameworks.tensorflow.dtypes import dtype_of
from tensortune.checker.frameworks.tensorflow.fix_safety import is_among
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, node_of
from tensortune.checker.frameworks.tensorflow.op_shapes import ARITHMETIC, COMPARISONS
from tensortune.checker.frameworks.tensorflow.ranks import rank_of
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import argument_for
from tensortune.checker.semantic.definitions import results
from tensortune.checker.semantic.kinds import NUMBERS, Kind
from tensortune.checker.semantic.list_elements import expressions
from tensortune.checker.semantic.points_to.objects import Holds, constants, is_a
from tensortune.checker.semantic.program import Value

Shape = tuple[Hashable, ...] | Value
"""A size for each axis, as a number or a symbol. If the rank is unknown, a term that has it."""


def _alternatives(value: Value) -> list[Value]:
    """Return the terms, one step back, of which a value is one."""
    if value.tag in (Tag.PHI, Tag.ANNOTATED):
        return value.operands
    if value.tag == Tag.PARAM and (given := argument_for(value)):
        return [given]
    if value.tag in (Tag.PARAM, Tag.FREE, Tag.ATTR, Tag.UNPACK):
        return [term for term in expressions(value) if term is not value]
    return [value.receiver] if value.method == "write" else results(value)


def _operands(node: Node) -> list[Value]:
    """Return the tensors that an element-wise op combines."""
    given = [*node.arguments.positional, *(v for n, v in node.arguments.keywords if n != "name")]
    return given if op_shapes.broadcasts(node.op) else given[:1]


def _keeps_shape(node: Node) -> bool:
    is_elementwise = op_shapes.is_unary(node.op) or op_shapes.broadcasts(node.op)
    return is_elementwise or is_among(node.op, op_shapes.NORMALISERS)


def _size(value: Value) -> Hashable:
    numbers = constants(value) or []
    return numbers[0] if len(numbers) == 1 else value


class Shapes:
    """Infers symbolic shapes. Two values whose shapes compare equal have one shape at run time."""

    def __init__(self, steady: Collection[Value] = ()) -> None:
        """Assume that the `steady` variables of a loop keep the shape that they start with."""
        self._steady = steady
        self._known: dict[Value, Shape] = {}

    def of(self, value: Value) -> Shape:
        if value not in self._known:
            self._known[value] = value  # Unknown, for a term that depends on itself.
            shape = self.of(value.initial) if value in self._steady else self._inferred(value)
            self._known[value] = value if shape is None else shape
        return self._known[value]

    def rank(self, value: Value) -> int | None:
        shape = self.of(value)
        return len(shape) if isinstance(shape, tuple) else None

    def _common(self, values: Iterable[Value]) -> Shape | None:
        shapes = set(map(self.of, values))
        return shapes.pop() if len(shapes) == 1 else None

    def _inferred(self, value: Value) -> Shape | None:
        if value.is_op(*ARITHMETIC, *COMPARISONS):
            return self._broadcast(value.operands)
        if value.is_op("@"):
            return self._product(value.operands)
        if value.tag == Tag.CONTAINER and value.container_type in ("list", "tuple"):
            row = self._common(value.operands)
            return (len(value.inputs), *row) if isinstance(row, tuple) else None
        if value.tag == Tag.CALL and (node := node_of(value)):
            return self._of_op(value, node)
        if value.tag == Tag.ITEM and (shape := self._of_item(value)) is not None:
            return shape
        if earlier := _alternatives(value):
            return self._common(earlier)
        rank = 0 if value.tag != Tag.LOOP_PHI and is_scalar(value) else rank_of(value)
        return None if rank is None else tuple((value, axis) for axis in range(rank))

    def _broadcast(self, operands: list[Value]) -> Shape | None:
        shapes = set(map(self.of, operands)) - {()}
        if len(shapes) < 2:
            return next(iter(shapes), ())
        spelt = sorted((shape for shape in shapes if isinstance(shape, tuple)), key=len)
        fits = all(spelt[-1][-len(shape) :] == shape for shape in spelt)
        return spelt[-1] if len(spelt) == len(shapes) and fits else None

    def _product(self, operands: list[Value]) -> Shape | None:
        match list(map(self.of, operands)):
            case [(*rows, _), (_, columns)] if rows:
                return (*rows, columns)
        return None

    def _of_item(self, item: Value) -> Shape | None:
        shape, key = self.of(item.base), item.key
        keys = key.operands if key.tag == Tag.CONTAINER else [key]
        picks = [is_a(each, (Kind.INT,)) is Holds.MUST for each in keys]
        spans = [k.is_op("slice") and all(constants(b) == [None] for b in k.operands) for k in keys]
        if not isinstance(shape, tuple) or not all(map(max, picks, spans)):
            return None
        return tuple(size for axis, size in enumerate(shape) if picks[axis : axis + 1] != [True])

    def _of_op(self, call: Value, node: Node) -> Shape | None:
        op, arguments = node.op, node.arguments
        first = next(iter(arguments.values), None)
        if first is None or arguments.spread:
            return None
        if _keeps_shape(node) or is_among(op, op_shapes.FROM_VALUE):
            return None if arguments.get(None, "shape") else self._broadcast(_operands(node))
        if is_among(op, op_shapes.REDUCTIONS) and len(arguments.values) == 1:
            return ()
        if op.name == "matmul":
            return self._product(arguments.values)
        if is_among(op, op_shapes.FROM_SHAPE):
            return self._spelt(arguments.get(0, "shape", "dims") or first)
        return (call,) if is_among(op, op_shapes.VECTORS) else None

    def _spelt(self, shape: Value) -> Shape | None:
        """Return the shape that an argument such as `[n, 3]` or `tf.shape(x)` stands for."""
        if shape.tag == Tag.ATTR and shape.identifier == "shape":
            return self.of(shape.base)
        if shape.tag == Tag.CALL and shape.callee.name == "shape" and len(shape.inputs) == 2:
            return self.of(shape.argument(0))
        if shape.tag != Tag.CONTAINER or any(size.is_op("star") for size in shape.operands):
            return (shape.literal,) if shape.tag == Tag.CONST else None
        return tuple(map(_size, shape.operands))


def have_one_dtype(values: Iterable[Value]) -> bool:
    """Whether some values are shown to have the same dtype, even if that is not known.

    TensorFlow promotes nothing, so the operands of most ops have the dtype of the result.
    """
    known: dict[Value, set[Hashable]] = {}
    sets = [_dtype_peers(value, known) for value in values]
    return not sets or bool(set.intersection(*sets))


def _dtype_peers(value: Value, known: dict[Value, set[Hashable]]) -> set[Hashable]:
    """Return the terms that are shown to have a value's dtype and, if it is spelt out, its name."""
    if value not in known:
        peers = known[value] = {value, dtype_of(value) or value}
        if earlier := _alternatives(value):
            peers |= set.intersection(*(_dtype_peers(each, known) for each in earlier))
        for operand in _dtype_sources(value):
            # A Python number takes the dtype of whatever it meets.
            if operand.tag in (Tag.OP, Tag.LOOP_PHI) or is_a(operand, NUMBERS) is not Holds.MUST:
                peers |= _dtype_peers(operand, known)
    return known[value]


def _dtype_sources(value: Value) -> list[Value]:
    if value.is_op(*ARITHMETIC, "@"):
        is_int_division = value.is_op("/") and "int" in (dtype_of(value.left) or "")
        return [] if is_int_division else value.operands
    node = node_of(value) if value.tag == Tag.CALL else None
    if node is None or is_among(node.op, op_shapes.NEW_DTYPE) or node.arguments.get(None, "dtype"):
        return value.operands[:1] if value.tag == Tag.ITEM else []
    if node.op.name == "matmul":
        return list(node.arguments.positional[:2])
    is_kept = _keeps_shape(node) or is_among(node.op, op_shapes.REDUCTIONS)
    first = 1 if node.op.name == "where" else 0  # Its condition is boolean.
    return _operands(node)[first:] if is_kept else []
