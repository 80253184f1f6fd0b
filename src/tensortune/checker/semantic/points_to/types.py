"""The kinds that literals, operators and annotations give."""

from collections.abc import Iterable

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.kinds import GRAPH_VALUES, NUMBERS, Kind
from tensortune.checker.semantic.names import resolve_dotted
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Allocation,
    Class,
    External,
    Instance,
    distinct,
    kind_of,
    union,
)
from tensortune.checker.semantic.program import Pointee, PointsToSet, Value
from tensortune.checker.semantic.stdlib import ANNOTATIONS, SEQUENCE_ANNOTATIONS

LITERALS = {type(None): Kind.NONE, bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT, str: Kind.STR}
COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
TESTS = frozenset({"not", "is", "is not", "in", "not in"})
ANNOTATED_ELEMENTS = "annotation:"
"""Prefixes the maker of a container whose elements an annotation names."""


def literal(value: Value) -> PointsToSet:
    return (Allocation(LITERALS[type(value.literal)], value),)


def operation(value: Value) -> PointsToSet:
    """Return the points-to set of an OP."""
    symbol = value.symbol
    if symbol in TESTS:
        return (Allocation(Kind.BOOL, value),)
    if symbol == "format":
        return (Allocation(Kind.STR, value),)
    if symbol in ("and", "or"):
        return union(value.operands)
    if symbol in ("slice", "star", "..."):
        return ANYTHING
    return arithmetic(value, symbol, map(_of_operand, value.operands))


def _of_operand(operand: Value) -> PointsToSet:
    """Return an operand's pointees. An unknown parameter is an int if a `range` takes it.

    def run(steps):
        for step in range(steps): ...
    """
    pointees = operand.points_to
    if operand.tag == Tag.PARAM and pointees == ANYTHING:
        callees = (r.callee for r in operand.readers if r.tag == Tag.CALL)
        if any(callee.tag == Tag.FREE and callee.identifier == "range" for callee in callees):
            return (Allocation(Kind.INT, operand),)
    return pointees


def arithmetic(site: Value, symbol: str, operands: Iterable[PointsToSet]) -> PointsToSet:
    """Return the kinds that an operator gives. It gives a Python value only if all operands are."""
    kinds: list[Kind | None] | None = None
    for pointees in operands:
        right: list[Kind | None]
        right = [kind for kind in dict.fromkeys(map(kind_of, pointees)) if kind is not Kind.NONE]
        if kinds is None:
            kinds = right
        else:
            kinds = list(dict.fromkeys(_combine(symbol, a, b) for a in kinds for b in right))
        if kinds == [Kind.TORCH_TENSOR]:
            break
        if len(kinds) == 1 and kinds[0] in GRAPH_VALUES - {Kind.TENSORS}:
            return (Allocation(Kind.TENSOR, site),)
    maker = symbol if site.tag == Tag.CALL else None
    return tuple(Allocation(kind, site, maker) if kind else UNKNOWN for kind in kinds or ())


def _combine(symbol: str, left: Kind | None, right: Kind | None) -> Kind | None:
    if left is Kind.STR and symbol in ("%", "+", "*") and right is not Kind.TENSOR:
        return Kind.STR if symbol == "%" or right is not None else None
    if left in (Kind.LIST, Kind.TUPLE) and symbol in ("+", "*") and right is not Kind.TENSOR:
        return Kind.ARRAY if right is Kind.ARRAY else left
    if Kind.TORCH_TENSOR in (left, right):
        return Kind.TORCH_TENSOR
    if Kind.TENSORS in (left, right) and symbol in ("+", "*"):
        return Kind.TENSORS
    if left in GRAPH_VALUES or right in GRAPH_VALUES:
        return Kind.TENSOR
    if left in NUMBERS and right in NUMBERS:
        if symbol in COMPARISONS:
            return Kind.BOOL
        if symbol == "/" or Kind.FLOAT in (left, right):
            return Kind.FLOAT
        return Kind.SCALAR if Kind.SCALAR in (left, right) else Kind.INT
    if {left, right} <= NUMBERS | {Kind.ARRAY}:
        return Kind.ARRAY
    return Kind.BOOL if symbol in COMPARISONS and Kind.STR in (left, right) else None


def declared(site: Value, annotation: str) -> PointsToSet:
    """Return what an annotation in the site's body says; nothing if it names no known type."""
    name, _, element = annotation.partition("[")
    if name.rpartition(".")[2] in SEQUENCE_ANNOTATIONS:
        return (Allocation(Kind.LIST, site, ANNOTATED_ELEMENTS + element[:-1]),) if element else ()
    found: list[Pointee] = []
    for pointee in resolve_dotted(site.frame, name):
        if type(pointee) is Class:
            found.append(Instance(pointee.body, False))
        elif type(pointee) is External:
            result_kind = site.program.frameworks.result_kind
            if kind := ANNOTATIONS.get(pointee.name) or result_kind(pointee.name):
                found.append(Allocation(kind, site))
    return distinct(found)


def refine(pointees: PointsToSet, site: Value, annotation: str | None) -> PointsToSet:
    """Replace the unknown pointee by what an annotation says, if there is one."""
    if annotation and UNKNOWN in pointees and (named := declared(site, annotation)):
        return distinct([*(pointee for pointee in pointees if pointee != UNKNOWN), *named])
    return pointees
