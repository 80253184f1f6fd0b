"""Where a value goes: through names, attributes, containers, arguments and returns."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from tensortune.checker.knowledge.kinds import ITERABLES
from tensortune.checker.knowledge.python import ADDING_METHODS, SAME_ELEMENTS
from tensortune.checker.model.calls import argument_for, entered, has_receiver, is_property
from tensortune.checker.model.classes import family_of
from tensortune.checker.model.containers import passes_on
from tensortune.checker.model.limits import MAX_HOLDERS, MAX_NESTING
from tensortune.checker.model.memo import remembered, solved
from tensortune.checker.model.names import NAMED, home, library_names, may_be_import
from tensortune.checker.model.origins import (
    UNKNOWN,
    Compiled,
    Instance,
    Made,
    Partial,
    identity,
)
from tensortune.checker.model.program import Body, Group, Value
from tensortune.checker.summary import Scope, Tag

ANY_KEY = None
GLOBALS, OTHER_OBJECTS = "globals", "other objects"


class Use(NamedTuple):
    """A term that does something with a value, other than passing it on."""

    reader: Value
    value: Value
    """The operand that holds it there."""
    ordered: bool
    """False if it went through an attribute or outer variable that is set more than once."""

    @property
    def is_call(self) -> bool:
        return self.reader.tag == Tag.CALL and self.reader.inputs[0] == self.value.index


class _Holder(NamedTuple):
    value: Value
    keys: tuple[object, ...] = ()
    """Where in the value, a container, the one that we follow lies. The outermost key is last."""
    ordered: bool = True
    wrapper: Value | None = None
    """The last decoration, partial or compiled function that was made of the one that we follow."""


def uses(start: Value, *, through_wrappers: bool = False) -> list[Use]:
    """Return the uses of a value. Wrappers are partials and compiled functions made of it."""
    return _follow(start, through_wrappers, None)[1]


def holders(start: Value, is_closed: Callable[[Value], bool] | None = None) -> list[Value]:
    """Return the terms that are a value, or contain it. A closed call is not looked into."""
    return list(dict.fromkeys(holder.value for holder in _follow(start, False, is_closed)[0]))


def _follow(
    start: Value, through_wrappers: bool, is_closed: Callable[[Value], bool] | None
) -> tuple[list[_Holder], list[Use]]:
    found: list[Use] = []
    pending = [_Holder(start)]
    seen = set(pending)
    for holder in MAX_HOLDERS.checked(pending):
        MAX_NESTING.check(len(holder.keys))
        for step in _steps(holder, start, through_wrappers, is_closed):
            if type(step) is Use:
                found.append(step)
            elif type(step) is _Holder and step not in seen:
                seen.add(step)
                pending.append(step)
    return pending, found


def _steps(
    holder: _Holder, start: Value, through_wrappers: bool, is_closed: Callable[[Value], bool] | None
) -> Iterator[_Holder | Use]:
    value, keys, ordered, wrapper = holder
    for name in value.body.names_of.get(value.index, ()):
        for read in _reads_of_variable(holder, start, value.body, name):
            yield _Holder(read, keys, ordered, wrapper)
    for reader in value.readers:
        if is_closed and reader.tag == Tag.CALL and is_closed(reader):
            continue
        onward = list(_onward(holder, start, reader, through_wrappers))
        yield from onward
        if not onward and (reader.tag == Tag.CALL or not keys):
            yield Use(reader, value, ordered)


def _onward(
    holder: _Holder, start: Value, reader: Value, through_wrappers: bool
) -> Iterator[_Holder]:
    value, keys, ordered, wrapper = holder
    tag, is_first = reader.tag, reader.inputs[0] == value.index
    if passes_on(reader, value) or tag == Tag.ENTER:
        yield _Holder(reader, keys, ordered, wrapper)
    elif tag == Tag.RETURN:
        for call in _waiting_for(reader):
            yield _Holder(call, keys, ordered, wrapper)
    elif tag == Tag.STORE_ATTR and not is_first:
        classes = [o.cls for o in reader.operand(0).origins if type(o) is Instance]
        for read in _reads(holder, start, reader.label, classes):
            if read.tag == Tag.ATTR and len(read.inputs) == 1 and not _precedes(read, reader):
                is_only_store = len(read.origins) <= len(value.origins) + 1
                yield _Holder(read, keys, ordered and is_only_store, wrapper)
    elif tag == Tag.STORE_NAME:
        owner = home(reader.frame, reader.label).body
        for read in _reads_of_variable(holder, start, owner, reader.label):
            if not _precedes(read, reader):
                yield _Holder(read, keys, False, wrapper)
    elif tag == Tag.CALL and not is_first:
        yield from _through_call(holder, reader, through_wrappers)
    else:
        yield from _through_container(holder, reader)


def _precedes(read: Value, store: Value) -> bool:
    return read.body is store.body and read.index < store.index


def _waiting_for(result: Value) -> list[Value]:
    entry = result.frame.entry
    return [entry.call] if entry else list(result.body.callers or ())


def _through_call(holder: _Holder, call: Value, through_wrappers: bool) -> Iterator[_Holder]:
    value, keys, ordered, wrapper = holder
    if call.is_decoration:
        yield _Holder(call, keys, ordered, call)
    if call.method in ADDING_METHODS and (stored := list(_into(holder, call.receiver, ANY_KEY))):
        yield from stored
        return
    names = library_names(call.operand(0))
    if keys and SAME_ELEMENTS.intersection(names):
        yield _Holder(call, keys, ordered, wrapper)
    elif keys and {"builtins.zip", "builtins.enumerate"}.intersection(names):
        yield _Holder(call, (*keys[:-1], ANY_KEY, ANY_KEY), ordered, wrapper)
    frames = entered(call, for_result=True)
    for frame in frames:
        for parameter in frame.tagged(Tag.PARAM):
            if argument_for(parameter) is value:
                yield _Holder(parameter, keys, ordered, wrapper)
    if through_wrappers and not frames and not keys and (names or not call.method):
        wrapped = [o.function for o in call.origins if type(o) is Partial or type(o) is Compiled]
        if value in wrapped:
            yield _Holder(call, keys, ordered, call)


def _through_container(holder: _Holder, reader: Value) -> Iterator[_Holder]:
    value, keys, ordered, wrapper = holder
    tag, position = reader.tag, list(reader.inputs).index(value.index)
    if tag in (Tag.DISPLAY, Tag.GATHER):
        key: object = position if tag == Tag.DISPLAY else ANY_KEY
        if reader.label == "dict":
            key = _key(reader.operand(position - 1))
        yield _Holder(reader, (*keys, key), ordered, wrapper)
    elif tag == Tag.STORE_ITEM and position == 2:
        yield from _into(holder, reader.operand(0), _key(reader.operand(1)))
    elif keys and position == 0:
        if tag == Tag.ELEMENT:
            yield _Holder(reader, keys[:-1], ordered, wrapper)
        elif tag == Tag.UNPACK or (tag == Tag.ITEM and len(reader.inputs) == 2):
            key = reader.label if tag == Tag.UNPACK else _key(reader.operand(1))
            if ANY_KEY in (key, keys[-1]) or key == keys[-1]:
                yield _Holder(reader, keys[:-1], ordered and keys[-1] is not ANY_KEY, wrapper)
        elif tag == Tag.ATTR and reader.label in ("values", "get", "items", "pop"):
            inner = {"values": keys, "items": (*keys[:-1], 1, ANY_KEY)}.get(reader.label, keys[:-1])
            yield from (
                _Holder(call, inner, False, wrapper) for call in reader.readers if call.method
            )


def _key(key: Value) -> object:
    return key.label if key.tag == Tag.CONST else ANY_KEY


def _into(holder: _Holder, container: Value, key: object) -> Iterator[_Holder]:
    """Follow a value that is put into a container from where that container was made."""
    for origin in container.origins:
        site = origin.site if type(origin) is Made else None
        if site and site.tag == Tag.DISPLAY:
            yield _Holder(site, (*holder.keys, key), False, holder.wrapper)


def _reads_of_variable(holder: _Holder, start: Value, owner: Body, name: str) -> list[Value]:
    if owner.scope == Scope.CLASS:
        return [] if _is_property(holder.value) else _reads(holder, start, name, [owner])
    if owner.scope == Scope.MODULE:
        return _reads(holder, start, name, None)
    return [
        read
        for body in owner.file.mentioning(name)
        if _encloses(owner, body)
        for read in body.frame.named(name, Tag.FREE)
        if home(body.frame, name).body is owner
    ]


def _is_property(value: Value) -> bool:
    function = value.defined_function
    return function is not None and is_property(function)


def _encloses(outer: Body, inner: Body | None) -> bool:
    while inner and inner is not outer:
        inner = inner.parent
    return inner is outer


def _reads(holder: _Holder, start: Value, name: str, classes: list[Body] | None) -> list[Value]:
    """Return the reads that may give this value, of a global or an attribute of these classes."""
    group = holder.value.body.file.group
    keys = _identities(holder, start) if group.files_mentioning(name) else []
    if not keys:
        return []
    tables = [_reads_through(group, name, GLOBALS if classes is None else OTHER_OBJECTS)]
    if classes:
        by_receiver = _reads_by_receiver(group, name, True)
        family = dict.fromkeys(each for cls in classes for each in family_of(cls))
        tables += [_reads_through(group, name, cls) for cls in family if cls in by_receiver]
    return [read for table in tables for key in keys for read in table.get(key, ())]


def _identities(holder: _Holder, start: Value) -> list[Hashable]:
    """Of all that a term may be, return what stands for the value that we follow."""
    origins = holder.value.origins
    if holder.keys:
        return [identity(o) for o in origins if type(o) is Made and o.kind in ITERABLES]
    own = (holder.wrapper or start).origins
    identities = {identity(origin) for origin in own if origin != UNKNOWN}
    is_data = any(type(origin) is Made or origin == UNKNOWN for origin in own)
    found = [
        identity(o) for o in origins if (is_data and type(o) is Made) or identity(o) in identities
    ]
    return list(dict.fromkeys(found))


@remembered
def _reads_by_receiver(
    group: Group, name: str, are_attributes: bool
) -> dict[Hashable, list[Value]]:
    """Sort the reads of a name. Those through `self` go by their class, as most are unrelated."""
    found: dict[Hashable, list[Value]] = {}
    for body in group.mentioning(name):
        if are_attributes:
            for read in body.frame.named(name, Tag.ATTR):
                is_own = body.owner and not read.inputs[0] and has_receiver(body)
                found.setdefault(body.owner if is_own else OTHER_OBJECTS, []).append(read)
        else:
            found.setdefault(GLOBALS, []).extend(
                filter(may_be_import, body.frame.named(name, *NAMED))
            )
    return found


@solved({})
def _reads_through(group: Group, name: str, receiver: Hashable) -> dict[Hashable, list[Value]]:
    """Return some reads of a name, by the identity of each thing that they may give."""
    found: dict[Hashable, list[Value]] = {}
    for read in _reads_by_receiver(group, name, receiver != GLOBALS).get(receiver, ()):
        for key in dict.fromkeys(map(identity, read.origins)):
            found.setdefault(key, []).append(read)
    return found
