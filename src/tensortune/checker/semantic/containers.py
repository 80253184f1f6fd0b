"""What iterating, indexing and unpacking give."""

from tensortune.checker.frontend.ir import MUTATORS, Tag
from tensortune.checker.semantic.calls import entered
from tensortune.checker.semantic.kinds import CONTAINERS, ITERABLES, Kind
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    UNKNOWN,
    Made,
    constants,
    distinct,
    kind_of,
    union,
)
from tensortune.checker.semantic.points_to.types import ANNOTATED_ELEMENTS, declared
from tensortune.checker.semantic.program import Arguments, Origin, Origins, Value
from tensortune.checker.semantic.query.limits import MAX_ALIASES
from tensortune.checker.semantic.query.memo import remembered, solved
from tensortune.checker.semantic.stdlib import ADDING_METHODS, STRING_SOURCES

ROW = "row"
"""The maker of one tuple of `zip`, `enumerate` or `items`. Its site is that call."""
ARRAY_ROW = "row of an array"
"""The maker of an array's element that no term stands for. Its site is the array."""
GENERATED = "generator function"
DICT_VIEWS = {"keys": 0, "iterkeys": 0, "values": 1, "itervalues": 1}
DICT_ITEMS = ("items", "iteritems")


def elements(origins: Origins, site: Value) -> Origins:
    """Return what iterating gives. `site` makes those elements that no earlier term made."""
    found: list[Origin] = []
    kinds = site.program.frameworks.element_kinds
    for origin in origins:
        if type(origin) is not Made:
            found.append(UNKNOWN)
        elif origin.kind in kinds:
            made_at = origin.site if origin.kind is Kind.RANGE else site
            found.append(Made(kinds[origin.kind], made_at, origin.maker))
        elif origin.kind in ITERABLES and origin.site:
            found += _contents(origin.site, origin.maker, origin.kind is not Kind.DICT)
        elif origin.kind is not Kind.NONE:
            found.append(UNKNOWN)
    return distinct(found)


def elements_of(value: Value) -> Origins:
    origins = value.origins
    if any(kind_of(origin) is Kind.ARRAY for origin in origins):
        rows = Made(Kind.ARRAY, None, ARRAY_ROW)
        origins = tuple(rows if kind_of(origin) is Kind.ARRAY else origin for origin in origins)
    return elements(origins, value)


def dict_parts(dictionary: Value, values: bool) -> Origins:
    found: list[Origin] = []
    for origin in dictionary.origins:
        if type(origin) is Made and origin.kind is Kind.DICT and origin.site:
            found += _contents(origin.site, origin.maker, values)
        else:
            found += elements((origin,), dictionary) if values else ANYTHING
    return distinct(found)


@solved(())
def _contents(site: Value, maker: str | None, values: bool) -> Origins:
    """Return the elements of the container made at a site; of a dict, its keys or its values."""
    found = list(_initial(site, maker, values))
    for change in mutations(site):
        if change.tag == Tag.STORE_ITEM:
            found += change.operand(2 if values else 1).origins
        elif change.method in ADDING_METHODS and len(change.inputs) > 1:
            found += change.operand(-1 if values else 1).origins
        elif change.method == "extend" and len(change.inputs) > 1:
            found += elements_of(change.argument(0))
        elif change.method == "update":
            found.append(UNKNOWN)
    if not found and not (site.inputs and site.tag != Tag.CALL):
        return ANYTHING  # It starts empty, and is filled out of sight.
    return distinct(found)


def _initial(site: Value, maker: str | None, values: bool) -> Origins:
    if maker is None:
        return _written_out(site, values)
    if maker.startswith(ANNOTATED_ELEMENTS):
        return declared(site, maker.removeprefix(ANNOTATED_ELEMENTS)) or ANYTHING
    if maker == ROW:
        return distinct(
            [o for position in range(len(site.inputs) + 1) for o in _row(site, position)]
        )
    if maker == GENERATED:
        frames = entered(site, for_result=True)
        return union(term.returned for frame in frames for term in frame.tagged(Tag.YIELD))
    if maker in DICT_VIEWS:
        return dict_parts(site.receiver, bool(DICT_VIEWS[maker]))
    if maker in (*DICT_ITEMS, "builtins.zip", "builtins.enumerate", "itertools.product"):
        return (Made(Kind.TUPLE, site, ROW),)
    if maker.endswith(STRING_SOURCES) or maker == "split":
        return (Made(Kind.STR, site, maker),)
    if maker == "itertools.count":
        return (Made(Kind.INT, site, maker),)
    if maker == "tolist":
        return (Made(Kind.SCALAR, site, maker),)
    arguments = site.arguments
    if maker in site.program.frameworks.same_elements and (source := arguments.get(0, "iterable")):
        return elements_of(source)
    if maker == "builtins.dict" and values and not (arguments.positional or arguments.spread):
        return union(arguments.values)
    return ANYTHING if arguments.values else ()


def _written_out(site: Value, values: bool) -> Origins:
    parts = site.operands
    if site.tag in (Tag.DISPLAY, Tag.GATHER):
        if site.container_type == "dict":
            parts = parts[values::2]
        found: list[Origin] = []
        for part in parts:
            found += elements_of(part.inner) if part.is_op("star") else part.origins
        return distinct(found)
    if site.tag == Tag.ITEM or site.is_op("*"):
        return elements_of(parts[0])
    if site.is_op("+"):
        return distinct([origin for part in parts for origin in elements_of(part)])
    return ANYTHING


def _row(call: Value, position: int) -> Origins:
    if call.method in DICT_ITEMS:
        return dict_parts(call.receiver, bool(position)) if position < 2 else ()
    sources = call.arguments.positional
    if call.arguments.spread:
        return ANYTHING
    if any(type(o) is Made and o.maker == "builtins.enumerate" for o in call.origins):
        if position == 0:
            return (Made(Kind.INT, call, "builtins.enumerate"),)
        position -= 1
    return elements_of(sources[position]) if position < len(sources) else ()


def item(base: Value, keys: list[object] | None, site: Value) -> Origins:
    """Return what `base[key]` gives for any of the keys, or for any key at all."""
    found: list[Origin] = []
    for origin in base.origins:
        if type(origin) is not Made or origin.kind not in CONTAINERS or not origin.site:
            found += elements((origin,), site)
        elif origin.maker == ROW and keys and all(type(key) is int and key >= 0 for key in keys):
            found += [o for key in keys if isinstance(key, int) for o in _row(origin.site, key)]
        elif keys and (picked := _picked(origin.site, keys)):
            found += union(picked)
        else:
            found += _contents(origin.site, origin.maker, True)
    return distinct(found)


def result_of_get(call: Value, mapping: Value, arguments: Arguments) -> Origins | None:
    """Return what `mapping.get(key, fallback)` gives."""
    if not arguments.positional:
        return None
    key, *fallback = arguments.positional
    return distinct([*item(mapping, constants(key), call), *union(fallback)])


def _picked(site: Value, keys: list[object]) -> list[Value]:
    if site.tag != Tag.DISPLAY or any(part.is_op("star") for part in site.operands):
        return []
    parts, changes = site.operands, mutations(site)
    if site.container_type != "dict":
        fits = not changes and all(type(k) is int and -len(parts) <= k < len(parts) for k in keys)
        return [parts[key] for key in keys if isinstance(key, int)] if fits else []
    pairs = list(zip(parts[::2], parts[1::2], strict=True))
    pairs += [(c.key, c.stored) for c in changes if c.tag == Tag.STORE_ITEM]
    return [value for key, value in pairs if key.tag != Tag.CONST or key.literal in keys]


def subscript(value: Value) -> Origins:
    if len(value.inputs) == 3:
        return value.stored.origins
    base, key = value.operands
    if not key.is_op("slice"):
        known = any(type(o) is Made and o.kind in CONTAINERS for o in base.origins)
        return item(base, constants(key) if known else None, value)
    kinds = [origin.kind if type(origin) is Made else None for origin in base.origins]
    return distinct([Made(kind, value) if kind else UNKNOWN for kind in kinds])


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
    return reader.tag in (Tag.JOIN, Tag.CARRIED, Tag.ANNOTATED) or reader.is_op("and", "or")


@remembered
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


@remembered
def mutations(container: Value) -> list[Value]:
    """Return the changes to a container where it is made, and under its names in that file."""
    found = list(changes_in_place(container))
    body, held = container.body, aliases(container)
    names = [(n, Tag.FREE) for alias in held for n in body.names_of.get(alias.index, ())]
    for alias in held:
        stores = [
            r for r in alias.readers if r.tag == Tag.STORE_ATTR and r.inputs[0] != alias.index
        ]
        names += [(store.identifier, Tag.ATTR) for store in stores]
    for name, tag in names:
        for other in body.file.mentioning(name):
            if tag == Tag.FREE or other.owner is body.owner:
                found += [
                    c for read in other.frame.named(name, tag) for c in changes_in_place(read)
                ]
    return list(dict.fromkeys(found))
