"""The abstract values of the column matcher: what is known of a tensor, short of being a column.

A tensor's *meaning* is a number or a tuple of them, where `Size`s may stand in, or one of the
classes here. A plain `Term` says only which operator made it from what, so that a later rule can
match several operators at once.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Dense,
    Embedding,
    Slots,
    Sparse,
)

INTEGERS = ("int32", "int64")


@dataclass(frozen=True)
class Size:
    """A size that only a run tells: a tensor's along an axis, or the number of a layout's slots."""

    of: "str | Layout"
    axis: int = 0


Sizes = tuple[int | Size, ...]


@dataclass(eq=False, repr=False)
class Term:
    """One output of an operator, with the meanings of its inputs."""

    __match_args__ = ("kind", "inputs")

    kind: str
    """The operator, with `:index` for a later output, and after `^` if it waits for something."""
    inputs: list[Any]
    """Meanings. A dict follows if any attributes are not at their defaults, so that a pattern which
    does not expect them fails."""
    node: Any
    index: int
    dtype: str
    shape: Sizes | None
    is_source: bool
    """Whether a fused lookup may read it: it follows from inputs, always, and from no column."""
    shape_tensor: str | None = field(default=None, kw_only=True)
    """One that holds its shape as int64."""
    table: Any = field(default=None, kw_only=True)
    """The array of a weight, or the `Table` of a hash table."""

    @property
    def tensor(self) -> str:
        return f"{self.node.name}:{self.index}"

    def fields(self, shape: Sizes) -> tuple[str, list[Any], Any, int, str, Sizes, bool]:
        """Return the arguments that make this term anew, as a subclass that knows more."""
        return self.kind, self.inputs, self.node, self.index, self.dtype, shape, self.is_source


@dataclass(frozen=True)
class Layout:
    """Which slots of a [batch, width] grid are present. They are listed row by row."""

    origin: Literal["dense", "parsed", "crossed"]
    key: Any
    """The mask's term, the parsed values' tensor or the cross's node. None if all are present."""
    sizes: Sizes
    tensors: tuple[str, str] | None = field(default=None, compare=False)
    """Its indices and shape in the graph, before any test."""
    tests: tuple[tuple[str, Slots], ...] = ()
    """The comparisons with 0 that its slots have passed."""
    is_filled: bool = False
    """Whether each empty row has been given a slot, of id 0 and weight 1."""

    @property
    def is_plain(self) -> bool:
        return not self.tests and not self.is_filled

    def pairs_with(self, other: "Layout") -> bool:
        """Whether the other's values can be weights for these slots."""
        fixed = [(a, b) for a, b in zip(self.sizes, other.sizes, strict=True) if type(a) is type(b)]
        agree = all(a == b or isinstance(a, Size) for a, b in fixed)
        return (
            agree and self.is_plain and other.is_plain and self.origin == other.origin != "crossed"
        )


@dataclass(frozen=True)
class Indices:
    """The indices of a sparse tensor, as [slots, 2]."""

    layout: Layout


@dataclass(frozen=True)
class Segments:
    """Each slot's row, as [slots]."""

    layout: Layout


@dataclass(frozen=True)
class WasEmpty:
    """Which rows of a layout had to be filled, as [batch]."""

    layout: Layout


@dataclass(eq=False, repr=False)
class Values(Term):
    """The values of a sparse tensor, as [slots]."""

    __match_args__ = ("layout", "slots")

    layout: Layout
    slots: Slots | None
    """None for what no form holds, such as strings."""


@dataclass(eq=False, repr=False)
class Combined(Term):
    """An embedding, but for the rows that were filled and the tests that it needs."""

    __match_args__ = ("column", "layout")

    column: Embedding
    layout: Layout


@dataclass(eq=False, repr=False)
class Whole(Term):
    """A finished column."""

    __match_args__ = ("column",)

    column: Column


def values(term: Term, layout: Layout, slots: Slots | None = None) -> Values:
    """Return a term as the values of a layout.

    Numbers that no form explains are a source: TensorFlow goes on computing them.
    """
    is_number = term.dtype in (*INTEGERS, "float32")
    if slots is None and is_number and term.is_source and layout.is_plain and layout.tensors:
        slots = Sparse(layout.tensors[0], term.tensor, layout.tensors[1], term.dtype)
    return Values(*term.fields((Size(layout),)), layout, slots)


def dense(meaning: Any, dtypes: tuple[str, ...], missing: float | None = None) -> Dense | None:
    """Return a matrix of one of these types as a column's source, if a fused lookup may read it."""
    match meaning:
        case Term(is_source=True, shape=(_, width)) if meaning.dtype in dtypes:
            fixed = width if isinstance(width, int) else None
            return Dense(meaning.tensor, meaning.dtype, fixed, missing)
    return None


def fits_pattern(meaning: Any, pattern: Any) -> bool:
    """Whether a meaning fits a pattern, such as `["Less", ids, 0]`.

    In a pattern, a list is an operator and its inputs. Anything else stands for itself.
    """
    if not isinstance(pattern, list):
        return bool(meaning == pattern)
    kind, *inputs = pattern
    if not isinstance(meaning, Term) or (meaning.kind, len(meaning.inputs)) != (kind, len(inputs)):
        return False
    return all(map(fits_pattern, meaning.inputs, inputs))
