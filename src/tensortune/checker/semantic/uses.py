"""Def-use and escape analysis: follow a value through names, fields, containers and calls."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from tensortune.checker.frontend.ir import Scope, Tag
from tensortune.checker.semantic.calls import (
    argument_for,
    callee_frames,
    context_insensitive_frame,
    is_property,
    is_variadic,
    passed_argument,
    resolve_callees,
)
from tensortune.checker.semantic.containers import aliases, passes_on
from tensortune.checker.semantic.kinds import ITERABLES
from tensortune.checker.semantic.names import binding_frame, library_names, may_be_import
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Allocation,
    Compiled,
    Function,
    Instance,
    Partial,
    identity,
)
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.query.limits import MAX_NESTING, MAX_USES
from tensortune.checker.semantic.query.memo import fixpoint
from tensortune.checker.semantic.reads import Reads, attribute_reads, global_reads
from tensortune.checker.semantic.stdlib import ADDING_METHODS

ANY_KEY = None
INSPECTING = (
    "inspect.",
    "typing.get_",
    *(f"builtins.{name}" for name in "isinstance issubclass hasattr getattr print type".split()),
)
"""How the names of the functions start that neither call nor keep their argument."""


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
    """A term that is the value which we follow, or contains it."""

    value: Value
    keys: tuple[object, ...] = ()
    """Where in the value, a container, the one that we follow lies. The outermost key is last."""
    ordered: bool = True
    wrapper: Value | None = None
    """The last decoration, partial or compiled function that was made of the one that we follow."""


def uses(
    start: Value,
    *,
    through_wrappers: bool = False,
    is_closed: Callable[[Value], bool] | None = None,
) -> list[Use]:
    """Return the uses of a value, in any body.

    With `through_wrappers`, also those of the partials and compiled functions that are made of it.
    A reader for which `is_closed` holds is passed over.
    """
    return _follow(start, through_wrappers, is_closed)[1]


def aliases_and_containers(
    start: Value, is_closed: Callable[[Value], bool] | None = None
) -> list[Value]:
    """Return the terms that are a value, or contain it. A closed reader is passed over."""
    return list(dict.fromkeys(holder.value for holder in _follow(start, False, is_closed)[0]))


def _follow(
    start: Value, through_wrappers: bool, is_closed: Callable[[Value], bool] | None
) -> tuple[list[_Holder], list[Use]]:
    found: list[Use] = []
    pending = [_Holder(start)]
    seen = set(pending)
    for holder in pending:
        MAX_NESTING.check(len(holder.keys))
        for step in _steps(holder, start, through_wrappers, is_closed):
            if type(step) is Use:
                found.append(step)
            elif type(step) is _Holder and step not in seen:
                seen.add(step)
                pending.append(step)
                MAX_USES.check(len(pending))
    return pending, found


def _steps(
    holder: _Holder, start: Value, through_wrappers: bool, is_closed: Callable[[Value], bool] | None
) -> Iterator[_Holder | Use]:
    """Yield the next holders after one, and the uses that it has itself."""
    value, keys, ordered, wrapper = holder
    for name in value.body.names_of.get(value.index, ()):
        for read in _reads_of_variable(holder, start, value.body, name):
            yield _Holder(read, keys, ordered, wrapper)
    for reader in value.live_readers:
        if is_closed and is_closed(reader):
            continue
        onward = list(_onward(holder, start, reader, through_wrappers))
        yield from onward
        if not onward and (reader.tag == Tag.CALL or not keys):
            yield Use(reader, value, ordered)


def _onward(
    holder: _Holder, start: Value, reader: Value, through_wrappers: bool
) -> Iterator[_Holder]:
    """Yield the holders to which one reader passes the value on."""
    value, keys, ordered, wrapper = holder
    tag, is_first = reader.tag, reader.inputs[0] == value.index
    if passes_on(reader, value) or tag == Tag.ENTER:
        yield _Holder(reader, keys, ordered, wrapper)
    elif tag == Tag.RETURN:
        for call in _calls_receiving(reader):
            yield _Holder(call, keys, ordered, wrapper)
    elif tag == Tag.STORE_ATTR and not is_first:
        classes = [o.cls for o in reader.base.points_to if type(o) is Instance]
        tables = attribute_reads(reader.body.file.group, reader.identifier, classes)
        for read in _reads(holder, start, reader.identifier, tables):
            if read.tag == Tag.ATTR and len(read.inputs) == 1 and not _precedes(read, reader):
                is_only_store = len(read.points_to) <= len(value.points_to) + 1
                yield _Holder(read, keys, ordered and is_only_store, wrapper)
    elif tag == Tag.STORE_NAME:
        owner = binding_frame(reader.frame, reader.identifier).body
        for read in _reads_of_variable(holder, start, owner, reader.identifier):
            if not _precedes(read, reader):
                yield _Holder(read, keys, False, wrapper)
    elif tag == Tag.CALL and not is_first:
        yield from _through_call(holder, reader, through_wrappers)
    else:
        yield from _through_container(holder, reader)


def _precedes(read: Value, store: Value) -> bool:
    return read.body is store.body and read.index < store.index


def _calls_receiving(result: Value) -> list[Value]:
    entry = result.frame.entry
    return [entry.call] if entry else list(result.body.callers or ())


def _through_call(holder: _Holder, call: Value, through_wrappers: bool) -> Iterator[_Holder]:
    value, keys, ordered, wrapper = holder
    if call.is_decoration:
        yield _Holder(call, keys, ordered, call)
    if call.method in ADDING_METHODS and (stored := list(_into(holder, call.receiver, ANY_KEY))):
        yield from stored
        return
    names = library_names(call.callee)
    if keys and call.program.frameworks.same_elements.intersection(names):
        yield _Holder(call, keys, ordered, wrapper)
    elif keys and {"builtins.zip", "builtins.enumerate"}.intersection(names):
        yield _Holder(call, (*keys[:-1], ANY_KEY, ANY_KEY), ordered, wrapper)
    if through_wrappers and not keys and _only_inspects(call, value):
        return
    frames = callee_frames(call, for_result=True)
    for frame in frames:
        for parameter in frame.tagged(Tag.PARAM):
            if argument_for(parameter) is value:
                yield _Holder(parameter, keys, ordered, wrapper)
    if through_wrappers and not frames and not keys and (names or not call.method):
        wrapped = [o.function for o in call.points_to if type(o) is Partial or type(o) is Compiled]
        if value in wrapped:
            yield _Holder(call, keys, ordered, call)


def _only_inspects(call: Value, value: Value) -> bool:
    """Whether a call is shown neither to call an argument, nor to keep it, nor to give it back."""
    names = library_names(call.callee)
    if names:
        return all(name.startswith(INSPECTING) for name in names)
    targets = resolve_callees(call) if may_be_import(call.callee) else []
    for callee, arguments, receiver, *_ in targets:
        if type(callee) is not Function or arguments.spread:
            return False
        parameters = context_insensitive_frame(callee.body).tagged(Tag.PARAM)
        is_bound = receiver is not None
        takers = [p for p in parameters if passed_argument(p, arguments, is_bound) is value]
        if not takers or not all(not is_variadic(p) and _is_only_inspected(p) for p in takers):
            return False
    return bool(targets)


@fixpoint(True)
def _is_only_inspected(parameter: Value) -> bool:
    """Whether a function only looks at a parameter, and neither calls nor keeps it.

    Each decorated function goes through the same helpers, so their answer is shared.
    """
    return all(
        alias.index not in alias.body.names_of
        and all(_looks_at(reader, alias) for reader in alias.readers)
        for alias in aliases(parameter)
    )


def _looks_at(reader: Value, value: Value) -> bool:
    is_first = reader.inputs[0] == value.index
    if reader.tag == Tag.CALL:
        return not is_first and _only_inspects(reader, value)
    if reader.tag == Tag.STORE_ATTR:
        return is_first
    return reader.tag in (Tag.ATTR, Tag.OP) or passes_on(reader, value)


def _through_container(holder: _Holder, reader: Value) -> Iterator[_Holder]:
    value, keys, ordered, wrapper = holder
    tag, position = reader.tag, list(reader.inputs).index(value.index)
    if tag in (Tag.CONTAINER, Tag.COMPREHENSION):
        key: object = position if tag == Tag.CONTAINER else ANY_KEY
        if reader.container_type == "dict":
            key = _key(reader.operand(position - 1))
        yield _Holder(reader, (*keys, key), ordered, wrapper)
    elif tag == Tag.STORE_ITEM and position == 2:
        yield from _into(holder, reader.base, _key(reader.key))
    elif keys and position == 0:
        if tag == Tag.ELEMENT:
            yield _Holder(reader, keys[:-1], ordered, wrapper)
        elif tag == Tag.UNPACK or (tag == Tag.ITEM and len(reader.inputs) == 2):
            key = reader.position if tag == Tag.UNPACK else _key(reader.key)
            if ANY_KEY in (key, keys[-1]) or key == keys[-1]:
                yield _Holder(reader, keys[:-1], ordered and keys[-1] is not ANY_KEY, wrapper)
        elif tag == Tag.ATTR and reader.identifier in ("values", "get", "items", "pop"):
            in_views = {"values": keys, "items": (*keys[:-1], 1, ANY_KEY)}
            inner = in_views.get(reader.identifier, keys[:-1])
            yield from (_Holder(c, inner, False, wrapper) for c in reader.readers if c.method)


def _key(key: Value) -> object:
    return key.literal if key.tag == Tag.CONST else ANY_KEY


def _into(holder: _Holder, container: Value, key: object) -> Iterator[_Holder]:
    """Follow a value that is put into a container from where that container was made."""
    for pointee in container.points_to:
        site = pointee.site if type(pointee) is Allocation else None
        if site and site.tag == Tag.CONTAINER:
            yield _Holder(site, (*holder.keys, key), False, holder.wrapper)


def _reads_of_variable(holder: _Holder, start: Value, owner: Body, name: str) -> list[Value]:
    if owner.scope == Scope.CLASS:
        if (function := holder.value.defined_function) and is_property(function):
            return []
        return _reads(holder, start, name, attribute_reads(owner.file.group, name, [owner]))
    if owner.scope == Scope.MODULE:
        return _reads(holder, start, name, global_reads(owner.file, name))
    return [
        read
        for body in owner.file.mentioning(name)
        if _encloses(owner, body)
        for read in body.frame.named(name, Tag.FREE)
        if binding_frame(body.frame, name).body is owner
    ]


def _encloses(outer: Body, inner: Body | None) -> bool:
    while inner and inner is not outer:
        inner = inner.parent
    return inner is outer


def _reads(holder: _Holder, start: Value, name: str, tables: Iterator[Reads]) -> list[Value]:
    """Return those reads of a name that may give the value."""
    keys = _identities(holder, start) if name in holder.value.body.file.group.names else []
    if not keys:
        return []
    return [read for table in tables for key in keys for read in table.get(key, ())]


def _identities(holder: _Holder, start: Value) -> list[Hashable]:
    """Of all that a term may be, return what stands for the value that we follow."""
    pointees = holder.value.points_to
    if holder.keys:
        return [identity(o) for o in pointees if type(o) is Allocation and o.kind in ITERABLES]
    own = (holder.wrapper or start).points_to
    identities = {identity(pointee) for pointee in own if pointee != UNKNOWN}
    is_data = any(type(pointee) is Allocation or pointee == UNKNOWN for pointee in own)
    found = [
        identity(o)
        for o in pointees
        if (is_data and type(o) is Allocation) or identity(o) in identities
    ]
    return list(dict.fromkeys(found))
