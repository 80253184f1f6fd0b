"""Dtype and shape inference for plain data, which the models of NumPy and TensorFlow share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from tensortune.checker.proofs.events import Call
from tensortune.checker.proofs.libraries.namespaces import DTYPES, dtype_named
from tensortune.checker.proofs.libraries.registry import require
from tensortune.checker.proofs.machine import Machine, NotUnderstoodError, length_of, shape_of
from tensortune.checker.proofs.values import (
    CONTAINERS,
    FIXED,
    INT32_BITS,
    INT64_BITS,
    KEYS,
    SEQUENCES,
    UNKNOWN,
    VARIES,
    Atom,
    Kind,
    Library,
    Object,
    Scalar,
    Shape,
    Value,
    constant,
    is_scalar,
    join,
    only,
)

MAX_RANK, MAX_AXIS = 8, 10**9
"""A loop may add or lengthen axes without end. Beyond these, a shape counts as unknown."""
PYTHON_TYPES = {Library(f"builtins.{name}"): name for name in ("bool", "int", "float")}


def leaves(
    machine: Machine, values: Iterable[Value], kinds: Collection[Kind], or_unknown: bool = False
) -> list[Object]:
    """Return the objects of these kinds in the values, also within containers.

    Anything else that they hold must be a scalar or a dtype, or the call is not understood.
    """
    found: dict[Object, None] = {}
    pending = [atom for value in values for atom in value]
    for atom in pending:
        if type(atom) is Object and atom not in found:
            found[atom] = None
            if atom.kind in (*CONTAINERS, Kind.VIEW):
                pending += (*machine.contents(atom), *atom.field(KEYS))
            else:
                require(atom.kind in kinds)
        elif type(atom) is Library:
            require(dtype_named(atom.name) or atom in PYTHON_TYPES)
        elif atom is UNKNOWN:
            require(or_unknown)
    return [each for each in found if each.kind in kinds]


def operands(machine: Machine, call: Call, *kinds: Kind) -> list[Object]:
    """Return the objects of these kinds in a call's arguments. It must have no `*` or `out=`."""
    require(call.spread is None and "out" not in dict(call.keywords))
    return leaves(machine, call.values(), kinds)


class Facts(NamedTuple):
    """The element types and the shape of a value as it is converted to one array."""

    types: frozenset[str | None]
    """Its arrays' dtypes, and for Python's scalars `bool`, `int`, `long`, `float` or `str`."""
    shape: Shape | None


def facts_of(machine: Machine, value: Value, around: tuple[Object, ...] = ()) -> Facts:
    each = [_facts(machine, atom, around) for atom in value]
    types = frozenset[str | None]().union(*(facts.types for facts in each))
    return Facts(types, common_shape([facts.shape for facts in each]))


def _facts(machine: Machine, atom: Atom, around: tuple[Object, ...]) -> Facts:
    if type(atom) is Scalar:
        name = atom.type.__name__
        if name == "int" and atom.bits > INT32_BITS:
            name = "long" if atom.bits <= INT64_BITS else "huge"
        return Facts(frozenset([name]), ())
    if type(atom) is not Object or atom in around or atom.kind is Kind.DICT:
        return Facts(frozenset(["object"]), None)
    if atom.kind in (*SEQUENCES, Kind.VIEW):
        types, shape = facts_of(machine, machine.contents(atom), (*around, atom))
        length = length_of((atom,))
        types |= set() if length else {None}  # Without items, it becomes an array of floats.
        return Facts(types, None if shape is None else capped((length, *shape)))
    is_changeable = atom.kind is Kind.ARRAY and atom.escape
    return Facts(frozenset([None if is_changeable else atom.dtype]), shape_of(atom))


def has_float(machine: Machine, value: Value, depth: int = MAX_RANK) -> bool:
    """Whether nested lists of Python's numbers always hold a float."""
    items = machine.positions(value) if depth else None
    return is_scalar(value, float) or any(has_float(machine, i, depth - 1) for i in items or ())


def capped(shape: Iterable[int | None]) -> Shape | None:
    """Return a shape, with what exceeds the limits made unknown."""
    axes = tuple(None if length and length > MAX_AXIS else length for length in shape)
    return axes if len(axes) <= MAX_RANK else None


def common_shape(shapes: Sequence[Shape | None]) -> Shape | None:
    """Return the shape that covers all of these, if they have one rank."""
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or only(map(len, known)) is None:
        return None
    return tuple(only(lengths) for lengths in zip(*known, strict=True))


def broadcast(shapes: Sequence[Shape | None]) -> Shape | None:
    known = [shape[::-1] for shape in shapes if shape is not None]
    if len(known) < len(shapes):
        return None
    axes = [set(lengths) - {1} or {1} for lengths in zip_longest(*known, fillvalue=1)]
    return tuple(only(lengths) for lengths in axes)[::-1]


def dtype_given(value: Value | None, python: dict[str, str]) -> str | None:
    """Return the dtype that an argument always names. `python` says what `float` and `int` mean."""

    def named(atom: Atom) -> str | None:
        if type(atom) is Library:
            return python.get(PYTHON_TYPES.get(atom, "")) or dtype_named(atom.name)
        return atom.value if type(atom) is Scalar and atom.value in DTYPES else None

    return only(map(named, value or ()))


def integers(machine: Machine, value: Value | None) -> Shape | None:
    """Return one int, or a list of them, as a shape."""
    parts = [value] if value and is_scalar(value) else machine.positions(value or ())
    if parts is None or not all(is_scalar(part, int, type(None)) for part in parts):
        return None
    return capped(None if constant(part) is VARIES else constant(part) for part in parts)


def range_length(call: Call) -> int | None:
    """Return the length of a range that is given only a whole number to stop at."""
    is_alone = len(call.args) == 1 and all(name == "dtype" for name, _ in call.keywords)
    stop = constant(call.args[0]) if is_alone else None
    is_whole = isinstance(stop, int | float) and 0 <= stop <= MAX_AXIS and stop == int(stop)
    return int(stop or 0) if is_whole else None


def reshaped(old: Shape | None, new: Shape | None) -> Shape | None:
    """Return the shape after `reshape`. An axis of negative length takes what is left."""
    if new is None or min((length or 0 for length in new), default=0) >= 0:
        return new
    new = tuple(-1 if length and length < 0 else length for length in new)
    total, taken = _size(old), _size([length for length in new if length != -1])
    left = total // taken if total is not None and taken else None
    return capped(left if length == -1 else length for length in new)


def _size(shape: Sequence[int | None] | None) -> int | None:
    size = 1
    for length in (None,) if shape is None else shape:
        if length is None or length == FIXED:
            return None
        size *= length
    return size


def expanded(shape: Shape | None, axis: object, length: int | None = 1) -> Shape | None:
    """Return the shape after inserting an axis, as `expand_dims` does."""
    if shape is None or type(axis) is not int or not -len(shape) - 1 <= axis <= len(shape):
        return None
    at = axis % (len(shape) + 1)
    return capped((*shape[:at], length, *shape[at:]))


def subscripts(machine: Machine, key: Value) -> list[Value]:
    """Return the indices of `x[key]`, one for each item of a tuple."""
    is_tuple = any(type(atom) is Object and atom.kind is Kind.TUPLE for atom in key)
    return (machine.positions(key) if is_tuple else None) or [key]


def indexed(shape: Shape | None, parts: list[Value]) -> Shape | None:
    """Return the shape after indexing with ints, slices, None and an ellipsis."""
    types = [only(atom.type if type(atom) is Scalar else None for atom in part) for part in parts]
    taking = sum(kind in (int, slice) for kind in types)
    if shape is None or taking > len(shape) or not {*types} <= {int, slice, type(None), type(...)}:
        return None
    axes: Iterator[int | None] = iter(shape)
    found: list[int | None] = []
    for kind, part in zip(types, parts, strict=True):
        if kind is int:
            next(axes, None)
        elif kind is slice:
            found.append(_sliced(next(axes, None), constant(part)))
        elif kind is type(None):
            found.append(1)
        else:
            found += [next(axes, None) for _ in range(len(shape) - taking)]
    return capped((*found, *axes))


def _sliced(length: int | None, bounds: Any) -> int | None:
    if length is None or bounds is VARIES or bounds[2] == 0:
        return None
    return FIXED if length == FIXED else len(range(length)[slice(*bounds)])


def map_structure(
    machine: Machine,
    value: Value,
    convert: Callable[[Atom, tuple[object, ...]], Value],
    containers: Collection[Kind] = CONTAINERS,
    place: tuple[object, ...] = (),
    around: tuple[Object, ...] = (),
) -> Value:
    """Copy nested containers, with each leaf converted. `convert` is told the leaf's place."""
    results = []
    for atom in value:
        if type(atom) is not Object or atom.kind not in containers:
            results.append(convert(atom, place))
            continue
        if atom in around or len(around) > MAX_RANK:
            raise NotUnderstoodError
        machine.contents(atom)
        role = (place, tuple(atom.fields))
        copy = machine.new(atom.kind, None, shape_of(atom), atom.traits, role)
        copy.is_mutated |= atom.is_mutated
        for key, held in list(atom.fields.items()):
            inner = (*place, key), (*around, atom)
            new = held if key is KEYS else map_structure(machine, held, convert, containers, *inner)
            machine.store(copy, key, new)
        results.append((copy,))
    return join(*results)
