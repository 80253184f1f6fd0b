"""Points-to sets of containers' elements, and the aliases and mutations of a container."""

from tensortune.checker.frontend.ir import MUTATORS, Tag
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.kinds import CONTAINERS, ITERABLES, Kind
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Allocation,
    constants,
    distinct,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import ANNOTATED_ELEMENTS, declared
from tensortune.checker.semantic.program import Arguments, Pointee, PointsToSet, Value
from tensortune.checker.semantic.query.limits import MAX_ALIASES
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.checker.semantic.stdlib import ADDING_METHODS, STRING_SOURCES

ROW = "row"
"""The maker of one tuple of `zip`, `enumerate` or `items`. Its site is that call."""
ARRAY_ROW = "row of an array"
"""The maker of an array's element that no term stands for. Its site is the array."""
GENERATED = "generator function"
"""The maker of a generator of the project's own. Its site is the call."""
DICT_VIEWS = {"keys": False, "iterkeys": False, "values": True, "itervalues": True}
"""Whether each view gives the values, or else the keys."""
DICT_ITEMS = ("items", "iteritems")


def elements(pointees: PointsToSet, site: Value) -> PointsToSet:
    """Return what iterating gives. `site` makes those elements that no earlier term made."""
    found: list[Pointee] = []
    kinds = site.program.frameworks.element_kinds
    for pointee in pointees:
        if type(pointee) is not Allocation:
            found.append(UNKNOWN)
        elif pointee.kind in kinds:
            made_at = pointee.site if pointee.kind is Kind.RANGE else site
            found.append(Allocation(kinds[pointee.kind], made_at, pointee.maker))
        elif pointee.kind in ITERABLES and pointee.site:
            found += _contents(pointee.site, pointee.maker, pointee.kind is not Kind.DICT)
        elif pointee.kind is not Kind.NONE:
            found.append(UNKNOWN)
    return distinct(found)


def elements_of(value: Value) -> PointsToSet:
    """Return what iterating over a value gives."""
    pointees = value.points_to
    if any(kind_of(pointee) is Kind.ARRAY for pointee in pointees):
        rows = Allocation(Kind.ARRAY, None, ARRAY_ROW)
        pointees = tuple(rows if kind_of(each) is Kind.ARRAY else each for each in pointees)
    return elements(pointees, value)


def dict_parts(dictionary: Value, values: bool) -> PointsToSet:
    """Return the points-to set of a dict's values, or else of its keys."""
    found: list[Pointee] = []
    for pointee in dictionary.points_to:
        if type(pointee) is Allocation and pointee.kind is Kind.DICT and pointee.site:
            found += _contents(pointee.site, pointee.maker, values)
        else:
            found += elements((pointee,), dictionary) if values else ANYTHING
    return distinct(found)


@fixpoint(())
def _contents(site: Value, maker: str | None, values: bool) -> PointsToSet:
    """Return the elements of the container made at a site; of a dict, its keys or its values."""
    found = list(_initial(site, maker, values))
    for change in mutations(site):
        if change.tag == Tag.STORE_ITEM:
            found += change.operand(2 if values else 1).points_to
        elif change.method in ADDING_METHODS and len(change.inputs) > 1:
            found += change.operand(-1 if values else 1).points_to
        elif change.method == "extend" and len(change.inputs) > 1:
            found += elements_of(change.argument(0))
        elif change.method == "update":
            found.append(UNKNOWN)
    if not found and not (site.inputs and site.tag != Tag.CALL):
        return ANYTHING  # It starts empty, and is filled out of sight.
    return distinct(found)


def _initial(site: Value, maker: str | None, values: bool) -> PointsToSet:
    """Return the elements that a container has when it is made."""
    if maker is None:
        return _written_out(site, values)
    if maker.startswith(ANNOTATED_ELEMENTS):
        return declared(site, maker.removeprefix(ANNOTATED_ELEMENTS)) or ANYTHING
    if maker == ROW:
        positions = range(len(site.inputs) + 1)
        return distinct([pointee for position in positions for pointee in _row(site, position)])
    if maker == GENERATED:
        frames = callee_frames(site, for_result=True)
        return union(term.returned for frame in frames for term in frame.tagged(Tag.YIELD))
    if maker in DICT_VIEWS:
        return dict_parts(site.receiver, DICT_VIEWS[maker])
    if maker in (*DICT_ITEMS, "builtins.zip", "builtins.enumerate", "itertools.product"):
        return (Allocation(Kind.TUPLE, site, ROW),)
    if maker.endswith(STRING_SOURCES) or maker == "split":
        return (Allocation(Kind.STR, site, maker),)
    if maker == "itertools.count":
        return (Allocation(Kind.INT, site, maker),)
    if maker == "tolist":
        return (Allocation(Kind.SCALAR, site, maker),)
    arguments = site.arguments
    if maker in site.program.frameworks.same_elements and (source := arguments.get(0, "iterable")):
        return elements_of(source)
    if maker == "builtins.dict" and values and not (arguments.positional or arguments.spread):
        return union(arguments.values)
    return ANYTHING if arguments.values else ()


def _written_out(site: Value, values: bool) -> PointsToSet:
    """Return the elements of a literal, a comprehension, a slice, `a + b` or `a * n`."""
    parts = site.operands
    if site.tag in (Tag.CONTAINER, Tag.COMPREHENSION):
        if site.container_type == "dict":
            parts = parts[1::2] if values else parts[::2]
        found: list[Pointee] = []
        for part in parts:
            found += elements_of(part.inner) if part.is_op("star") else part.points_to
        return distinct(found)
    if site.tag == Tag.ITEM or site.is_op("*"):
        return elements_of(parts[0])
    if site.is_op("+"):
        return distinct([pointee for part in parts for pointee in elements_of(part)])
    return ANYTHING


def _row(call: Value, position: int) -> PointsToSet:
    """Return one position of the tuples that `zip`, `enumerate` or `items` gives."""
    if call.method in DICT_ITEMS:
        return dict_parts(call.receiver, bool(position)) if position < 2 else ()
    sources = call.arguments.positional
    if call.arguments.spread:
        return ANYTHING
    if any(type(o) is Allocation and o.maker == "builtins.enumerate" for o in call.points_to):
        if position == 0:
            return (Allocation(Kind.INT, call, "builtins.enumerate"),)
        position -= 1
    return elements_of(sources[position]) if position < len(sources) else ()


def item(base: Value, keys: list[object] | None, site: Value) -> PointsToSet:
    """Return what `base[key]` gives for any of the keys, or for any key at all."""
    found: list[Pointee] = []
    for pointee in base.points_to:
        if type(pointee) is not Allocation or pointee.kind not in CONTAINERS or not pointee.site:
            found += elements((pointee,), site)
        elif pointee.maker == ROW and keys and all(type(key) is int and key >= 0 for key in keys):
            found += [o for key in keys if isinstance(key, int) for o in _row(pointee.site, key)]
        elif keys and (picked := _picked(pointee.site, keys)):
            found += union(picked)
        else:
            found += _contents(pointee.site, pointee.maker, True)
    return distinct(found)


def result_of_get(call: Value, mapping: Value, arguments: Arguments) -> PointsToSet | None:
    """Return what `mapping.get(key, fallback)` gives."""
    if not arguments.positional:
        return None
    key, *fallback = arguments.positional
    return distinct([*item(mapping, constants(key), call), *union(fallback)])


def _picked(site: Value, keys: list[object]) -> list[Value]:
    """Return what a literal container holds under these keys; nothing if that is not shown."""
    if site.tag != Tag.CONTAINER or any(part.is_op("star") for part in site.operands):
        return []
    parts, changes = site.operands, mutations(site)
    if site.container_type != "dict":
        fits = not changes and all(type(k) is int and -len(parts) <= k < len(parts) for k in keys)
        return [parts[key] for key in keys if isinstance(key, int)] if fits else []
    pairs = list(zip(parts[::2], parts[1::2], strict=True))
    pairs += [(c.key, c.stored) for c in changes if c.tag == Tag.STORE_ITEM]
    return [value for key, value in pairs if key.tag != Tag.CONST or key.literal in keys]


def subscript(value: Value) -> PointsToSet:
    """Return the points-to set of an ITEM."""
    if len(value.inputs) == 3:
        return value.stored.points_to
    base, key = value.operands
    if not key.is_op("slice"):
        known = any(type(o) is Allocation and o.kind in CONTAINERS for o in base.points_to)
        return item(base, constants(key) if known else None, value)
    kinds = [pointee.kind if type(pointee) is Allocation else None for pointee in base.points_to]
    return distinct([Allocation(kind, value) if kind else UNKNOWN for kind in kinds])


def aliases(value: Value) -> list[Value]:
    """Return the value, and the later terms of its body that may be the same object."""
    found = {value: None}
    pending = [value]
    while pending:
        MAX_ALIASES.check(len(found))
        current = pending.pop()
        for reader in current.live_readers:
            if reader not in found and passes_on(reader, current):
                found[reader] = None
                pending.append(reader)
    return list(found)


def passes_on(reader: Value, value: Value) -> bool:
    """Whether a term may simply be one of its operands."""
    if reader.tag in (Tag.ATTR, Tag.ITEM):
        stored = 1 if reader.tag == Tag.ATTR else 2
        return len(reader.inputs) > stored and reader.inputs[stored] == value.index
    return reader.tag in (Tag.PHI, Tag.LOOP_PHI, Tag.ANNOTATED) or reader.is_op("and", "or")


@memoized
def changes_in_place(value: Value) -> list[Value]:
    """Return the item stores and mutating calls on the value in its own body."""
    found = []
    for alias in aliases(value):
        for reader in alias.readers:
            if reader.inputs[0] != alias.index:
                continue
            if reader.tag == Tag.STORE_ITEM:
                found.append(reader)
            elif reader.tag == Tag.ATTR and reader.identifier in MUTATORS:
                found += [call for call in reader.readers if call.method == reader.identifier]
    return found


@memoized
def mutations(container: Value) -> list[Value]:
    """Return the changes to a container where it is made, and under its names in that file."""
    found = list(changes_in_place(container))
    body, held = container.body, aliases(container)
    names = [(n, Tag.FREE) for alias in held for n in body.names_of.get(alias.index, ())]
    for alias in held:
        for reader in alias.readers:
            if reader.tag == Tag.STORE_ATTR and reader.inputs[0] != alias.index:
                names.append((reader.identifier, Tag.ATTR))
    for name, tag in names:
        for other in body.file.mentioning(name):
            if tag == Tag.FREE or other.owner is body.owner:
                for read in other.frame.named(name, tag):
                    found += changes_in_place(read)
    return list(dict.fromkeys(found))
