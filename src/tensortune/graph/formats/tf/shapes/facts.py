"""What shape inference knows of a tensor, and the helpers that its rules are written with."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensortune.graph.ir import Shape, common_shape

Size = int | None
Sizes = tuple[Size, ...]


class Fact(NamedTuple):
    """What is known of one tensor. None stands for unknown."""

    shape: Shape = None
    values: Sizes | None = None
    """Of a small integer tensor, flattened."""
    dtype: str | None = None
    items: Shape = None
    """Of a list of tensors: its length, and then what holds for the shape of every item."""
    written: Shape = None
    """Of a list: the shape of one item. To be stacked, all must have it."""


UNKNOWN = Fact()
MAX_VALUES = 256


@dataclass(slots=True)
class Call:
    """An operator with the facts of its inputs, as a rule sees it.

    Its methods raise `LookupError` for what is not known, which ends the rule.
    """

    op: str
    attrs: dict[str, Any]
    inputs: list[Fact]
    outputs: int

    def shape(self, index: int = 0) -> Sizes:
        if (shape := self.inputs[index].shape) is None:
            raise LookupError
        return shape

    def values(self, index: int) -> Sizes:
        """Return a scalar's or a vector's values, each of which may be unknown."""
        if (values := self.inputs[index].values) is not None:
            return values
        if (count := product(self.shape(index))) is None or count > MAX_VALUES:
            raise LookupError
        return (None,) * count

    def sizes(self, index: int) -> Sizes:
        """As `values`, but negative ones are unknown."""
        return tuple(None if size is None or size < 0 else size for size in self.values(index))

    def known(self, index: int) -> tuple[int, ...]:
        """As `values`, if all of them are known."""
        if None in (values := self.values(index)):
            raise LookupError
        return tuple(value or 0 for value in values)


Rule = Callable[[Call], Fact | list[Fact]]
RULES: dict[str, Rule] = {}


def rule(ops: str) -> Callable[[Rule], Rule]:
    """Register the decorated function as the shape rule of these operators."""

    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops.split(), function))
        return function

    return register


def vector(values: Iterable[Size]) -> Fact:
    values = tuple(values)
    return Fact((len(values),), values)


def product(sizes: Sequence[Size]) -> Size:
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def total(sizes: Sequence[Size]) -> Size:
    return None if None in sizes else sum(size or 0 for size in sizes)


def quotient(size: Size, by: Size) -> Size:
    return size // by if size is not None and by else None


def axis_of(axis: int, rank: int) -> int:
    return range(rank)[axis]


def replaced(shape: Sizes, axis: int, *sizes: Size) -> Sizes:
    """Put any number of sizes in the place of one axis."""
    axis = axis_of(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def inserted(shape: Sizes, axis: int, size: Size) -> Sizes:
    axis = axis_of(axis, len(shape) + 1)
    return (*shape[:axis], size, *shape[axis:])


def merged(*shapes: Shape) -> Shape:
    """Return all that is known of one shape. Where they disagree, the earlier is right."""
    best: Shape = None
    for shape in shapes:
        if best is None:
            best = shape
        elif shape is not None and None in best and len(shape) == len(best):
            pairs = list(zip(best, shape, strict=True))
            if all(one == other or None in (one, other) for one, other in pairs):
                best = tuple(other if one is None else one for one, other in pairs)
    return best


def either(first: Fact, second: Fact) -> Fact:
    """Return what holds whichever of the two a tensor is."""
    return Fact(
        common_shape(first.shape, second.shape),
        common_shape(first.values, second.values) if first.shape == second.shape else None,
        first.dtype,
        common_shape(first.items, second.items),
        common_shape(first.written, second.written),
    )


def broadcast(*shapes: Sizes) -> Sizes:
    rank = max(map(len, shapes))
    result: list[Size] = []
    for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        fixed = set(sizes) - {1, None}
        if len(fixed) > 1:
            raise ValueError
        result.append(fixed.pop() if fixed else None if None in sizes else 1)
    return tuple(result)
