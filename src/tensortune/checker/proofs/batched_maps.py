"""The proof that a mapped function gives for a batch what it gave for each element."""

import ast
from collections.abc import Collection

from tensortune.checker.frameworks.tensorflow import fix_safety
from tensortune.checker.frameworks.tensorflow.catalogue import Op, find_op
from tensortune.checker.frameworks.tensorflow.data.batch_rules import OnBatch, on_batch
from tensortune.checker.proofs.events import Call, Effect, Event
from tensortune.checker.proofs.execution import Execution, require, require_none
from tensortune.checker.proofs.libraries.registry import ARITHMETIC, COMPARISONS
from tensortune.checker.proofs.libraries.shapes import dtype_given
from tensortune.checker.proofs.libraries.tensor_facts import (
    PYTHON_DTYPES,
    argument,
    is_among,
    last_axis,
)
from tensortune.checker.proofs.libraries.tf_function import PLACEHOLDER
from tensortune.checker.proofs.machine import shape_of
from tensortune.checker.proofs.values import (
    CONTAINERS,
    FIXED,
    KEYS,
    SEQUENCES,
    Atom,
    Kind,
    Object,
    Value,
    constant,
    held_by,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
    only,
)

OPERATORS = f"{ARITHMETIC} {COMPARISONS}".split()
TOTAL_OPERATORS = f"+ - * / neg {COMPARISONS}".split()
"""These raise no error for any values."""
SUM_OPERATORS, PRODUCT_OPERATORS = ("+", "-"), ("*", "/")
PRECISE_OPERATORS = (*PRODUCT_OPERATORS, "neg", "__getitem__")
ADDS_AN_AXIS = ("expand_dims", "stack", "one_hot")

MAX_RANK = 4
"""Kernels that broadcast, slice or take an axis may refuse more than one further axis."""
ALWAYS_DERIVED = "no output is a constant, which would come once per batch"
SAME_ON_BATCH = "it does the same for a batch"
LAST_BIT = "no result rests on the last bit of a float"


def require_same_on_batch(
    run: Execution,
    trace: Event,
    parsers: Collection[ast.AST],
    downstream: Collection[Object],
    is_first: bool,
) -> bool:
    """Require that a traced map function treats each row of a batch as it did an element.

    Return whether some op may fail on an element. `downstream` datasets take its results.

        dataset.map(lambda x: x / 255).batch(32)
    """
    for part in trace.operands:
        require(part.kind is Kind.TENSOR, "the elements are neither ragged nor sparse")
        is_uniform = part.shape is not None and None not in part.shape
        require(is_uniform or not is_first, "all elements have one shape before the map")
    for event in run.events(trace.inner, Effect.INSPECT):
        require(event.name in ("==", "!=") and not run.has(Effect.GRAPH_MODE), at=event.node)
    ops = run.events(trace.inner, Effect.COMPUTE)
    rows = _Rows(set(run.derived(trace.operands, lambda event: event.time in trace.inner)))
    for output in _leaves(trace.result):
        require(output in rows.derived, ALWAYS_DERIVED)
    on_rows = [event for event in ops if not rows.derived.isdisjoint(event.operands)]
    for event in (each for each in ops if rows.derived.isdisjoint(each.operands)):
        require(rows.derived.isdisjoint(objects(event.result)), ALWAYS_DERIVED, event.node)
    for event in on_rows:
        is_allowed = event.name != PLACEHOLDER and event.call and rows.allow(event.call)
        require(is_allowed, SAME_ON_BATCH, event.node)
        is_single = event.name.endswith("parse_single_example")
        require(event.node in parsers or not is_single, SAME_ON_BATCH, event.node)
    affected = _require_precision(run, _rounded(on_rows), trace.inner)
    if not affected.isdisjoint(held_by(trace.result)):
        for later in run.events(run.whole, Effect.TRACE):
            if later.call and any(each in downstream for each in objects(later.call.args[0])):
                _require_precision(run, later.operands, later.inner)
    return not all(is_among(event, fix_safety.NEVER_FAILS, TOTAL_OPERATORS) for event in on_rows)


def _rounded(ops: list[Event]) -> list[Object]:
    """Return the results that a batch may round otherwise."""
    require_none(_regrouped(ops, fix_safety.SUMS, SUM_OPERATORS), LAST_BIT)
    inexact = [event for event in ops if not _is_exact(event)]
    inexact += _regrouped(ops, fix_safety.PRODUCTS, PRODUCT_OPERATORS)
    return [made for event in inexact for made in objects(event.result)]


def _is_exact(event: Event) -> bool:
    """Whether an op gives the same bits, however many values it computes at once."""
    if op := find_op(event.name):
        is_listed = fix_safety.is_among(op, fix_safety.EXACT)
        return is_listed or op.name.startswith(fix_safety.EXACT_PREFIXES)
    return not event.name.endswith("**") or _is_integer(event)


def _is_integer(event: Event) -> bool:
    return all("int" in (each.dtype or "") for each in objects(event.result))


def _regrouped(ops: list[Event], group: frozenset[str], operators: Collection[str]) -> list[Event]:
    """Return the links of a chain of floats, which TensorFlow may order by their static shapes.

    It merges Python's numbers, whatever the shape of the one tensor beside them.
    """
    links = [each for each in ops if is_among(each, group, operators) and not _is_integer(each)]
    makers = {made: event for event in links for made in objects(event.result)}
    return [
        event
        for event in links
        if any(
            _has_two_tensors(event) or _has_two_tensors(makers[each])
            for each in event.operands
            if each in makers
        )
    ]


def _has_two_tensors(event: Event) -> bool:
    return not (event.call and any(map(is_scalar, event.call.args)))


def _require_precision(run: Execution, rounded: Collection[Object], times: range) -> set[Object]:
    """Require that no op magnifies a last-bit change in these. Return all that it reaches."""
    affected = set(run.derived(rounded, lambda event: event.time in times))
    for event in run.events(times, Effect.COMPUTE):
        is_widened = event.name.endswith(".cast") and all(
            each.dtype in ("float32", "float64") for each in objects(event.result)
        )
        is_precise = is_widened or is_among(event, fix_safety.KEEPS_PRECISION, PRECISE_OPERATORS)
        require(is_precise or affected.isdisjoint(event.operands), LAST_BIT, event.node)
    return affected


def _leaves(value: Value) -> list[Atom]:
    """Return the items of nested containers."""
    holders = [each for each in held_by(value) if each.kind in CONTAINERS]
    held = [items for each in holders for key, items in each.fields.items() if key is not KEYS]
    return [atom for atom in join(value, *held) if atom not in holders]


class _Rows:
    """The tensors that are computed from an element. Each will gain a leading axis."""

    def __init__(self, derived: set[Object]) -> None:
        self.derived = derived

    def _is_row(self, value: Value) -> bool:
        return is_kind(value, Kind.TENSOR) and self.derived.issuperset(objects(value))

    def _is_setting(self, value: Value) -> bool:
        """Whether a value is independent of the element."""
        return self.derived.isdisjoint(held_by(value))

    def _are_scalars(self, values: Collection[Value]) -> bool:
        return all(self._is_setting(value) and _rank(value) == 0 for value in values)

    def allow(self, call: Call) -> bool:
        """Whether a call keeps the rows of a batch apart, and treats each as it did an element."""
        op = find_op(call.name)
        given = self.derived.intersection(held_by(join(*call.values())))
        if any(len(each.shape or ()) > MAX_RANK for each in given):
            return False
        if op:
            return bool(call.args) and self._allow_op(op, call)
        if call.name.startswith(("<table>.", "<layer>.")):
            return self._is_row(call.args[1]) if len(call.args) == 2 else False
        if call.word == "__getitem__":
            return self._allow_index(*call.args)
        if call.word in ("==", "!="):  # Where the shapes do not broadcast, these give one False.
            rows = [value for value in call.args if self._is_row(value)]
            shape = only(each.shape for each in objects(*rows))
            others = [value for value in call.args if value not in rows]
            is_same = shape is not None and not {None, FIXED} & set(shape)
            return self._are_scalars(others) if others else is_same
        return call.word in OPERATORS and self._broadcast(call.args)

    def _broadcast(self, operands: Collection[Value]) -> bool:
        """Whether the operands broadcast alike once the rows have a batch axis.

        The other operands meet only the last axes, and rows meet rows of the same rank.
        """
        rows = [value for value in operands if self._is_row(value)]
        others = [value for value in operands if value not in rows]
        if len(rows) == 1 and self._are_scalars(others):
            return True
        rank, ranks = only(map(_rank, rows)), [_rank(value) for value in others]
        is_lower = rank is not None and all(each is not None and each <= rank for each in ranks)
        return is_lower and all(map(self._is_setting, others))

    def _allow_index(self, row: Value, key: Value) -> bool:
        """Whether a subscript picks only among the last axes, as `row[..., 0]` does."""
        is_tuple = len(key) == 1 and is_kind(key, Kind.TUPLE)
        first, *rest = objects(key)[0].fields.values() if is_tuple else [key]
        taking = sum(part != literal(None) for part in rest)
        rank = _rank(row)
        is_last_axes = constant(first) is ... and rank is not None and taking <= rank
        return self._is_row(row) and is_last_axes and not any(map(objects, rest))

    def _allow_elementwise(self, op: Op, args: tuple[Value, ...], first: Value) -> bool:
        others = [value for value in args if not self._is_row(value)]
        # TensorFlow 1's `where` takes scalars only beside a scalar.
        has_scalar_row = not all(_rank(value) for value in args if value not in others)
        if op.name == "where" and (len(args) != 3 or (others and has_scalar_row)):
            return False
        is_first = op.name != "clip_by_value" or self._is_row(first)
        return is_first and self._are_scalars(others) and self._broadcast(args)

    def _allow_op(self, op: Op, call: Call) -> bool:
        known, (first, *settings) = on_batch(op), call.values()
        effect, rank = known.effect if known else None, _rank(first)
        if fix_safety.is_among(op, fix_safety.NOT_ONE_TO_ONE):
            return False
        if effect is OnBatch.BROADCASTS:
            return not call.keywords and self._allow_elementwise(op, call.args, first)
        if op.name in ("concat", "stack"):
            lists = objects(first) if is_kind(first, *SEQUENCES) else ()
            first = join(*(item for each in lists for item in each.fields.values()))
            rank = _rank(first)
        if not self._is_row(first) or not all(map(self._is_setting, settings)):
            return False
        if effect in (OnBatch.PARSES_RECORD, OnBatch.ACCEPTS_RECORDS):
            return rank == 0
        if op.name == "image.resize":
            return rank == 3
        if not self._are_scalars(settings):
            return False
        if effect is OnBatch.SAME_ON_LAST_AXES:
            axis = last_axis(op, call)
            new_axes = 1 if op.name in ADDS_AN_AXIS else 0
            return axis is not None and rank is not None and -axis <= rank + new_axes
        if fix_safety.is_among(op, fix_safety.CONVERSIONS):
            return _converts_alike(call)
        return effect is OnBatch.SAME and (rank == 3 or not op.name.startswith("image."))


def _rank(value: Value) -> int | None:
    """Return the rank that a value always has.

    A scalar or a dtype has rank 0. That of a list is not known.
    """
    return only(map(_atom_rank, value))


def _atom_rank(atom: Atom) -> int | None:
    if type(atom) is not Object or "dtype" in atom.traits:
        return 0
    shape = shape_of(atom) if atom.kind in (Kind.TENSOR, Kind.ARRAY) else None
    return None if shape is None else len(shape)


def _converts_alike(call: Call) -> bool:
    """Whether a conversion to another dtype gives the same for any length of tensor.

    A float beyond a narrow int's range wraps or saturates, by the length of its tensor.

    So does NaN if the others are clipped first. Only as a uint8 is it zero either way.
    """
    is_saturated = argument(call, 2, "saturate") == literal(True)
    wanted = dtype_given(argument(call, 1, "dtype"), PYTHON_DTYPES)
    return (is_saturated and wanted == "uint8") or wanted in fix_safety.WIDE_DTYPES
