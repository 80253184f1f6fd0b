"""The interpreter's abstract values: the points-to set, or the scalars, of an expression."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple, TypeVar

from tensortune.core.graphs import breadth_first

Item = TypeVar("Item")
Shape = tuple[int | None, ...]
"""An axis of unknown length is None."""
FIXED = -1
"""The length of an axis that is not known, but the same for all elements of a dataset."""


class Marker(Enum):
    """The atoms and field keys that stand for no particular object."""

    UNKNOWN = "any object at all"
    UNBOUND = "a variable that may have no value yet"
    VARIES = "the value of a scalar that is no constant"
    KEYS = "the field that holds a dictionary's keys"
    ITEMS = "the field that holds the items whose index or key is not known"


UNKNOWN, UNBOUND, VARIES, KEYS, ITEMS = Marker
INT32_BITS, INT64_BITS, UNLIMITED_BITS = 31, 63, 1000


class Kind(Enum):
    """The abstract type of an object. Its methods' models are registered as `<value>.name`."""

    SCOPE = "scope"
    """The variables of a module, a class or one call of a function."""
    FUNCTION = "function"
    PARTIAL = "partial"
    """Also a bound method."""
    CLASS = "class"
    INSTANCE = "instance"
    SUPER = "super"
    LIST = "list"
    TUPLE = "tuple"
    DICT = "dict"
    VIEW = "view"
    """A range, or the keys, values or items of a dictionary."""
    ITERATOR = "iterator"
    PARSER = "parser"
    ARRAY = "array"
    TENSOR = "tensor"
    """A dense tensor of TensorFlow."""
    COMPOSITE = "composite"
    """Any immutable result of a TensorFlow op: it may be ragged, sparse or an operation."""
    VARIABLE = "variable"
    SPEC = "spec"
    """A description of tensors, which cannot change."""
    TABLE = "table"
    DATASET = "dataset"
    DATA_ITERATOR = "data iterator"
    COMPILED = "tf.function"
    SESSION = "session"
    TAPE = "tape"
    LAYER = "layer"
    """One of Keras's own layers, or a model made of them."""
    LAYER_OUTPUT = "layer output"
    TORCH = "torch tensor"
    MODULE = "torch module"
    """One of PyTorch's own layers or losses."""
    OPTIMIZER = "optimizer"
    TORCH_DATASET = "torch dataset"
    LOADER = "loader"
    CHECKPOINT = "checkpoint"
    """What unpickling gives: it may be an instance of any of the program's classes."""
    GRAD_MODE = "grad mode"


SEQUENCES = (Kind.LIST, Kind.TUPLE)
CONTAINERS = (*SEQUENCES, Kind.DICT)
HAS_NAMES = (Kind.SCOPE, Kind.INSTANCE)
"""The kinds whose fields are variables or attributes, each of which changes on its own."""
TF_VALUES = (Kind.TENSOR, Kind.COMPOSITE, Kind.VARIABLE)


class Scalar(NamedTuple):
    """None, Ellipsis, a number, a string, bytes or a slice."""

    type: type
    value: Any = VARIES
    bits: int = UNLIMITED_BITS
    """A number's magnitude is at most 2 to this power."""
    is_natural: bool = False
    """Whether it is a number that is never negative."""


class Library(NamedTuple):
    """A module, class, function or constant of a library."""

    name: str


@dataclasses.dataclass(eq=False, slots=True)
class Object:
    """Stands for all the objects that one expression makes in one calling context."""

    kind: Kind
    node: ast.AST
    """The allocation site."""
    dtype: str | None = None
    shape: Shape | None = None
    """A container's shape is its length, until it is mutated."""
    traits: frozenset[str] = frozenset()
    """Further facts, whose meaning the models of its kind define."""
    fields: dict[Hashable, Value] = dataclasses.field(default_factory=dict)
    """All that its attributes or items ever hold."""
    is_mutated: bool = False
    escape: ast.AST | None = None
    """Where it first reaches code that is not understood, which may then do anything to it."""
    viewed: dict[Object, None] = dataclasses.field(default_factory=dict)
    """The objects whose memory it may use."""
    aliases: dict[Object, None] = dataclasses.field(default_factory=dict)
    """Those, and the ones that may use its own."""

    def __repr__(self) -> str:
        return f"<{self.kind.value} of line {getattr(self.node, 'lineno', 0)}>"

    def field(self, key: Hashable) -> Value:
        return self.fields.get(key, ())


Atom = Marker | Scalar | Library | Object
Value = tuple[Atom, ...]
"""Any one of these. It is empty where nothing is ever computed."""

ANYTHING: Value = (UNKNOWN,)
NONE: Value = (Scalar(type(None), None),)
BOOL: Value = (Scalar(bool, VARIES, 1, True),)
COUNT: Value = (Scalar(int, VARIES, INT32_BITS, True),)
INT: Value = (Scalar(int),)
FLOAT: Value = (Scalar(float),)
STR: Value = (Scalar(str),)


def literal(value: object) -> Value:
    """Return the abstract value of a Python constant."""
    if not isinstance(value, int | float) or (isinstance(value, float) and not isfinite(value)):
        return (Scalar(type(value), value),)
    bits = int(value).bit_length()  # The class of 63 bits leaves room to count on.
    return (Scalar(type(value), value, bits + (bits == INT64_BITS), value >= 0),)


def varying(kind: type, bits: int, is_natural: bool = False) -> Scalar:
    """Return a scalar that is no constant.

    Sizes are rounded up to a few classes, so that a loop soon stops changing them.
    """
    fitting = (size for size in (1, INT32_BITS, INT64_BITS) if bits <= size)
    return Scalar(kind, VARIES, next(fitting, UNLIMITED_BITS), is_natural)


def join(*values: Value) -> Value:
    """Return what may be any of them. Two constants of one type become a varying scalar."""
    atoms: dict[Hashable, Atom] = {}
    for atom in chain(*values):
        if type(atom) is Scalar:
            other = atoms.get(atom.type, atom)
            assert type(other) is Scalar
            is_same = other == atom and repr(other.value) == repr(atom.value)  # Zero has a sign.
            bounds = max(atom.bits, other.bits), atom.is_natural and other.is_natural
            atoms[atom.type] = atom if is_same else varying(atom.type, *bounds)
        else:
            atoms[atom] = atom
    return tuple(atoms.values())


def objects(*values: Value) -> tuple[Object, ...]:
    """Return the heap objects that any of these values may be."""
    return tuple(atom for atom in chain(*values) if type(atom) is Object)


def is_kind(value: Value, *kinds: Kind) -> bool:
    """Whether it is always an object of one of these kinds."""
    return bool(value) and all(type(atom) is Object and atom.kind in kinds for atom in value)


def is_scalar(value: Value, *types: type) -> bool:
    """Whether it is always a scalar, of one of these types if any are given."""
    return bool(value) and all(
        type(atom) is Scalar and (not types or atom.type in types) for atom in value
    )


def constant(value: Value) -> Any:
    """Return the one scalar that it always is, or else `VARIES`."""
    return value[0].value if len(value) == 1 and type(value[0]) is Scalar else VARIES


def bits_of(value: Value, kind: type = int) -> int:
    """Return the bound on the magnitude of a value's numbers of one type."""
    return max((a.bits for a in value if type(a) is Scalar and a.type is kind), default=1)


def only(found: Iterable[Item]) -> Item | None:
    """Return what all of them are, if they agree."""
    distinct = set(found)
    return distinct.pop() if len(distinct) == 1 else None


def closure(start: Iterable[Object], step: Callable[[Object], Iterable[Object]]) -> list[Object]:
    """Return the objects that any number of steps lead to, with those at the start."""
    return list(breadth_first(start, step))


def held_by(value: Value) -> list[Object]:
    """Return the objects that a value is or contains."""
    return closure(objects(value), lambda holder: objects(*holder.fields.values()))


def bases_of(views: Iterable[Object]) -> list[Object]:
    """Return these objects, and all whose memory they may use."""
    return closure(views, lambda view: view.viewed)
