"""The expressions that a list holds. Unlike a points-to set, they need no known kind."""

from collections.abc import Iterator

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.classes import instance_stores
from tensortune.checker.semantic.containers import mutations
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import CONTAINERS
from tensortune.checker.semantic.names import is_library, library_names
from tensortune.checker.semantic.points_to.objects import Instance, allocations
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.limits import MAX_DEFINITIONS
from tensortune.checker.semantic.query.memo import fixpoint
from tensortune.checker.semantic.stdlib import ADDING_METHODS, words

PICKS = (Tag.ITEM, Tag.UNPACK, Tag.ELEMENT)
SOME_ELEMENTS = words("random.sample random.choices collections.deque")


@fixpoint(())
def expressions(value: Value) -> tuple[Value, ...]:
    """Return the definitions, also through an object's attributes and a container's items."""
    found: list[Value] = []
    for term in definitions(value):
        found += [last for each in _behind(term) for last in expressions(each)] or [term]
    return tuple(MAX_DEFINITIONS.checked(dict.fromkeys(found)))


def _behind(term: Value) -> list[Value]:
    """Return what was stored in the attribute or item that a term reads."""
    if term.tag == Tag.ATTR:
        owners = [pointee for pointee in term.base.points_to if type(pointee) is Instance]
        stored = [s.stored for owner in owners for s in instance_stores(owner, term.identifier)]
        return stored if owners or is_library(term) else _fields(term)
    if term.tag not in PICKS or _is_slice(term):
        return []
    wholes = expressions(term.base)
    return [part for whole in wholes for part in _picked_by(term, whole)]


def _fields(read: Value) -> list[Value]:
    """Return what the named tuples that are read were given for that field."""
    rows = [row for row in expressions(read.base) if row.tag == Tag.CALL]
    given = [
        row.arguments.get(names.index(read.identifier), read.identifier)
        for row in rows
        if read.identifier in (names := _field_names(row))
    ]
    return list(filter(None, given))


def _field_names(row: Value) -> list[str]:
    callee = row.callee
    for maker in definitions(callee) if callee.tag in (Tag.FREE, Tag.CALL) else ():
        is_named = maker.tag == Tag.CALL and maker.callee.name == "namedtuple"
        if is_named and (names := maker.arguments.get(1, "field_names")):
            texts = [str(part.literal) for part in names.operands or [names]]
            return " ".join(texts).replace(",", " ").split()
    return []


def _picked_by(pick: Value, whole: Value) -> list[Value]:
    if not _is_dict(whole):
        return _picked(whole, _position(pick))
    if pick.tag != Tag.ITEM:  # A loop takes the keys.
        return []
    is_computed = pick.key.tag != Tag.CONST
    return _values(whole) if is_computed else _picked(whole, _position(pick))


def _is_dict(whole: Value) -> bool:
    return whole.tag in (Tag.CONTAINER, Tag.COMPREHENSION) and whole.container_type == "dict"


def _values(table: Value) -> list[Value]:
    stored = [change.stored for change in mutations(table) if change.tag == Tag.STORE_ITEM]
    return stored or table.operands[1::2]


def _is_slice(term: Value) -> bool:
    return term.tag == Tag.ITEM and term.key.is_op("slice")


def _position(pick: Value) -> object:
    if pick.tag == Tag.ITEM:
        return pick.key.literal if pick.key.tag == Tag.CONST else None
    return pick.position if pick.tag == Tag.UNPACK else None


def _picked(whole: Value, position: object) -> list[Value]:
    parts = whole.operands
    if whole.tag == Tag.CONTAINER and whole.container_type == "dict":
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return [part for key, part in pairs if key.tag == Tag.CONST and key.literal == position]
    if whole.tag == Tag.CONTAINER and type(position) is int and parts and not mutations(whole):
        is_plain = not any(part.is_op("star") for part in parts)
        return [parts[position]] if is_plain and -len(parts) <= position < len(parts) else []
    return list(_held(whole))


@fixpoint(())
def items(container: Value) -> tuple[Value, ...]:
    """Return what a list, tuple or iterator is made with, or is given later."""
    found = dict.fromkeys(item for whole in expressions(container) for item in _held(whole))
    return tuple(MAX_DEFINITIONS.checked(found))


def _held(whole: Value) -> Iterator[Value]:
    changes = mutations(whole) if allocations(whole, CONTAINERS) else []
    replacements = [change.stored for change in changes if change.tag == Tag.STORE_ITEM]
    yield from replacements or _first_items(whole)
    for change in changes:
        if change.method in ADDING_METHODS and len(change.inputs) > 1:
            yield change.argument(-1)
        elif change.method == "extend" and len(change.inputs) > 1:
            yield from items(change.argument(0))


def _first_items(whole: Value) -> list[Value]:
    if whole.tag in (Tag.CONTAINER, Tag.COMPREHENSION) and whole.container_type != "dict":
        parts = whole.operands
        return [i for p in parts for i in (items(p.inner) if p.is_op("star") else [p])]
    if whole.tag in (Tag.UNPACK, Tag.ITEM) and (rows := _transposed(whole.base)):
        tuples = [term for row in items(rows) for term in expressions(row)]
        return [part for row in tuples for part in _picked(row, _position(whole))]
    if whole.method == "values":
        tables = filter(_is_dict, expressions(whole.receiver))
        return [value for table in tables for value in _values(table)]
    frames = callee_frames(whole, for_result=True) if whole.tag == Tag.CALL else []
    yielded = [each.returned for frame in frames for each in frame.tagged(Tag.YIELD)]
    return yielded or [item for source in sources(whole) for item in items(source)]


def sources(whole: Value) -> list[Value]:
    """Return the iterables whose items a slice, a sum or a copy has."""
    if _is_slice(whole):
        return whole.operands[:1]
    if whole.is_op("+", "*"):
        return whole.operands if allocations(whole, CONTAINERS) else []
    names = library_names(whole.callee) if whole.tag == Tag.CALL else []
    is_copy = any(n in SOME_ELEMENTS or n in whole.program.frameworks.same_elements for n in names)
    return whole.operands[1:2] if is_copy and whole.arguments.positional else []


def _transposed(columns: Value) -> Value | None:
    """Return the `rows` of `zip(*rows)`."""
    if columns.tag != Tag.CALL or len(columns.inputs) != 2:
        return None
    if columns.callee.name in ("list", "tuple"):
        return _transposed(columns.argument(0))
    is_zip = columns.callee.name == "zip" and columns.argument(0).is_op("star")
    return columns.argument(0).inner if is_zip else None
