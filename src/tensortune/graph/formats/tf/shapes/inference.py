"""Apply the shape rules in topological order, and to a loop until they reach a fixpoint."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce

from tensortune.graph.formats.tf.attributes import MAX_AXES, decode, dtype_name
from tensortune.graph.formats.tf.constants import Constant
from tensortune.graph.formats.tf.frames import SWITCHES
from tensortune.graph.formats.tf.functions import WHILES
from tensortune.graph.formats.tf.inliner import MERGES
from tensortune.graph.formats.tf.ops import Body, Op, Ref, ordered
from tensortune.graph.formats.tf.roles import VARIABLES
from tensortune.graph.formats.tf.shapes import arithmetic, arrays, lists, sparse
from tensortune.graph.formats.tf.shapes.facts import (
    MAX_VALUES,
    RULES,
    UNKNOWN,
    Call,
    Fact,
    Sizes,
    either,
    merged,
    product,
)
from tensortune.graph.ir import Shape

RULE_MODULES = (arithmetic, arrays, lists, sparse)
"""Importing them fills `RULES`."""
NOT_KNOWN = (LookupError, ValueError, TypeError, AttributeError, ArithmeticError)
"""A rule lacks a fact, or its node has inputs or attributes that TensorFlow would refuse."""
RANGES = {"int32": range(-(2**31), 2**31), "int64": range(-(2**63), 2**63), "bool": range(2)}
MAX_ITERATIONS = 4
DEEPEST_SETTLED_LOOP = 3
"""Sweeps multiply from one loop to the next within it. Deeper ones carry unknown shapes."""


class Inference:
    """Holds the facts of all tensors, once `run` has been given the top graph."""

    def __init__(self, inputs: Mapping[Op, Shape], constants: Mapping[Op, Constant]) -> None:
        self._inputs, self._constants = inputs, constants
        self._facts: dict[Ref, Fact] = {}
        self._orders: dict[Body, list[Op]] = {}
        self._carried: dict[Op, Fact] = {}
        self._loops = 0

    def fact(self, ref: Ref) -> Fact:
        return self._facts.get(ref, UNKNOWN)

    def call(self, op: Op) -> Call:
        return Call(op.type, op.attrs, list(map(self.fact, op.inputs)), len(op.dtypes))

    def run(self, body: Body, arguments: list[Fact]) -> list[Fact]:
        """Infer the facts within a body, and return those of its outputs."""
        if body not in self._orders:
            self._orders[body] = ordered(body.ops)
        for argument, fact in zip(body.arguments, arguments, strict=False):
            self._record(argument, [fact])
        merges = [op for op in body.ops if op.returning]

        def iterate(carried: list[Fact]) -> list[Fact]:
            self._carried.update(zip(merges, carried, strict=False))
            for op in self._orders[body]:
                self._record(op, self._apply(op))
            return [reduce(either, map(self.fact, op.returning)) for op in merges]

        if merges:
            for op in merges:
                self._carried.pop(op, None)
            self._settle(iterate, [], len(merges))
        else:
            iterate([])
        return list(map(self.fact, body.outputs))

    def _settle(
        self, iterate: Callable[[list[Fact]], list[Fact]], carried: list[Fact], count: int
    ) -> list[Fact]:
        """Widen a loop's carried facts until they are stable, or else give them up."""
        self._loops += 1
        for _ in range(MAX_ITERATIONS if self._loops <= DEEPEST_SETTLED_LOOP else 0):
            results = iterate(carried)
            widened = list(map(_widened, carried or results, results))
            if widened == carried:
                break
            carried = widened
        else:
            carried = [UNKNOWN] * count
            iterate(carried)
        self._loops -= 1
        return carried

    def _apply(self, op: Op) -> list[Fact]:
        if op in self._constants:
            return [_of_constant(self._constants[op])]
        if op in self._inputs:
            return [Fact(self._inputs[op])]
        if op.type in VARIABLES:
            shape = op.attrs.get("shape")
            return [Fact(as_shape(shape), dtype=dtype_name(op.attrs.get("dtype")))]
        call = self.call(op)
        if op.bodies:
            return self._enter(op, call.inputs)
        if op.type in SWITCHES:
            return call.inputs[:1] * call.outputs
        if op.type in MERGES and call.inputs:
            fact = reduce(either, call.inputs)
            return [_widened(fact, self._carried.get(op, fact)), Fact(())]
        with suppress(*NOT_KNOWN):
            results = RULES[op.type](call)
            return results if isinstance(results, list) else [results]
        return []

    def _enter(self, op: Op, inputs: list[Fact]) -> list[Fact]:
        if op.proto is None:
            for body in op.bodies:
                self.run(body, [])
            return list(map(self.fact, op.exports))
        if op.type not in WHILES:
            results = [self.run(body, inputs[1:]) for body in op.bodies]
            return [reduce(either, each) for each in zip(*results, strict=False)]
        condition, body = op.bodies
        carried = self._settle(lambda facts: self.run(body, facts), inputs, len(inputs))
        self.run(condition, carried)
        return carried

    def _record(self, op: Op, results: list[Fact]) -> None:
        """Store an op's results, filled in from the shapes that the file declares."""
        declared = None
        for index, dtype in enumerate(op.dtypes):
            fact = results[index] if index < len(results) else UNKNOWN
            shape = as_shape(fact.shape)
            # What a file declares of a handle is not its variable's shape.
            if (shape is None or None in shape) and dtype != "resource":
                declared = _declared(op) if declared is None else declared
                shape = merged(shape, *map(as_shape, declared[index : index + 1]))
            if dtype in ("resource", None):
                dtype = fact.dtype or dtype
            values = None if fact.values is None else _fitting(fact.values, dtype, shape)
            self._facts[op, index] = Fact(shape, values, dtype, fact.items, fact.written)


def as_shape(shape: object) -> Shape:
    """Return a valid shape, or None.

    Sizes that no tensor can have come from a damaged file, or from inputs that do not fit.
    """
    if not isinstance(shape, tuple) or len(shape) > MAX_AXES:
        return None
    sizes = tuple(size if isinstance(size, int) and size >= 0 else None for size in shape)
    return sizes if (product([size for size in sizes if size]) or 0) in RANGES["int64"] else None


def _fitting(values: Sizes, dtype: str | None, shape: Shape) -> Sizes | None:
    """Forget the values that overflow their type."""
    if dtype not in RANGES or shape is None or not product(shape) == len(values) <= MAX_VALUES:
        return None
    return tuple(int(v) if v is not None and v in RANGES[dtype] else None for v in values)


def _declared(op: Op) -> tuple[object, ...]:
    if op.proto is None or "_output_shapes" not in op.proto.attr:
        return ()
    shapes = decode(op.proto.attr["_output_shapes"])
    return shapes if isinstance(shapes, tuple) and len(shapes) == len(op.dtypes) else ()


def _of_constant(constant: Constant) -> Fact:
    values = constant.values if constant.dtype in RANGES else None
    return Fact(constant.shape, None if values is None else tuple(values.tolist()), constant.dtype)


def _widened(before: Fact, after: Fact) -> Fact:
    return either(before, after)._replace(written=after.written)
