"""Call resolution: what a call runs, the frame that it opens, and how its arguments are bound."""

from collections.abc import Hashable
from typing import NamedTuple

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.classes import class_members, model_classes
from tensortune.checker.semantic.names import assigned_values, binding_frame, is_library
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Bound,
    Class,
    Compiled,
    Function,
    Instance,
    Partial,
)
from tensortune.checker.semantic.program import Arguments, Body, Entry, Frame, Pointee, Value
from tensortune.checker.semantic.query.limits import MAX_TARGETS
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.core.graphs import breadth_first

WRAPPERS = (Bound, Partial, Compiled)
CONTEXT_BUDGET = 256
"""How many ways through the calls behind one result are told apart by their arguments.

Past that a function is still searched whole, but once for all calls, with unknown arguments.
"""
MANY_TARGETS = 16
"""A call that may run more functions is not shown to run any one. Its result counts as unknown."""


class Target(NamedTuple):
    """One thing that a call may run, with partials and wrappers taken off."""

    callee: Pointee
    arguments: Arguments
    receiver: Value | None = None
    instance: Pointee | None = None
    compiled: Compiled | None = None
    mapped: bool = False


def targets(call: Value) -> list[Target]:
    """Return what a call's callee may be. `resolve_callees` also looks behind those."""
    arguments = call.arguments
    if arguments.spread:
        arguments = _expand_spread(arguments)
    found: list[Target] = []
    for pointee in call.callee.points_to:
        if type(pointee) in WRAPPERS:
            _unwrap(Target(pointee, arguments), found)
        else:
            found.append(Target(pointee, arguments))
    return found


def _expand_spread(arguments: Arguments) -> Arguments:
    """Replace `*args` and `**kwargs` by what they hold, where all of it is known."""
    positional, keywords = list(arguments.positional), list(arguments.keywords)
    for spread in arguments.spread:
        is_star = spread.is_op("star")
        held = _held_arguments(spread.inner if is_star else spread)
        if held is None or held.spread or (held.keywords if is_star else held.positional):
            return arguments
        positional += held.positional
        keywords += held.keywords
    return Arguments(tuple(positional), tuple(keywords))


@memoized
def _held_arguments(packed: Value) -> Arguments | None:
    """Return the arguments in a tuple or dict that is spread, if all of them are known."""
    if packed.tag == Tag.FREE:
        bound = assigned_values(binding_frame(packed.frame, packed.identifier), packed.identifier)
        packed = bound[0] if len(bound) == 1 else packed
    if any(reader.tag in (Tag.ATTR, Tag.STORE_ITEM) for reader in packed.readers):
        return None  # It may be changed first.
    entry = packed.frame.entry
    if packed.tag == Tag.PARAM and is_variadic(packed) and entry:
        return variadic_arguments(packed, entry.arguments, entry.receiver is not None)
    parts = packed.operands
    if packed.tag != Tag.CONTAINER or any(part.is_op("star") for part in parts):
        return None
    if packed.container_type != "dict":
        return Arguments(tuple(parts))
    named = tuple((key.literal, value) for key, value in zip(parts[::2], parts[1::2], strict=True))
    return Arguments((), named) if all(key.tag == Tag.CONST for key in parts[::2]) else None


def callback_targets(function: Value, arguments: Arguments, mapped: bool = False) -> list[Target]:
    """Return what runs when a library calls the function that it was given."""
    found: list[Target] = []
    for pointee in function.points_to:
        _unwrap(Target(pointee, arguments, mapped=mapped), found)
    return found


def _unwrap(target: Target, found: list[Target], outer: tuple[Pointee, ...] = ()) -> None:
    """Add to `found` the targets behind bound methods, partials and compiled functions."""
    callee = target.callee
    if type(callee) is Bound:
        function, receiver, instance = callee
        inner = [Target(function, target.arguments, receiver, instance, *target[4:])]
    elif type(callee) is Partial:
        arguments = callee.arguments.followed_by(target.arguments)
        inner = [target._replace(callee=o, arguments=arguments) for o in callee.function.points_to]
    elif type(callee) is Compiled and callee.function:
        compiled = target.compiled or callee
        inner = [target._replace(callee=o, compiled=compiled) for o in callee.function.points_to]
    else:
        found.append(target)
        return
    for step in inner:
        # After `self.f = partial(self.f, x)`, a wrapper may seem to wrap itself.
        if callee not in outer:
            MAX_TARGETS.check(len(found) + 1)
            _unwrap(step, found, (*outer, callee))
        else:
            found.append(step._replace(callee=UNKNOWN))


def may_enter(call: Value) -> bool:
    """Whether the project may define the callee. Asking this first spares tracing a receiver."""
    name, body = call.method, call.body
    if name is None or name in body.file.group.defined:
        return True
    return name in body.program.frameworks.callback_words


@fixpoint([])
def resolve_callees(call: Value) -> list[Target]:
    """Return the targets, but look through constructors, callable objects and callbacks."""
    if call.tag == Tag.ATTR:
        return _property_targets(call)
    found = []
    for target in targets(call):
        inner = None if type(target.callee) is Function else _indirect(call, target)
        found += inner or [target]
    return found


def targets_into(call: Value, function: Body) -> list[Target]:
    """Return the ways in which a call runs one function."""
    return _targets_by_function(call).get(function, [])


@fixpoint({})
def _targets_by_function(call: Value) -> dict[Body, list[Target]]:
    found: dict[Body, list[Target]] = {}
    for target in resolve_callees(call):
        if type(target.callee) is Function:
            found.setdefault(target.callee.body, []).append(target)
    return found


def _indirect(call: Value, target: Target) -> list[Target]:
    """Return what runs behind a class, a callable object, or a library that calls back."""
    callee, arguments = target.callee, target.arguments
    if type(callee) is Class:
        return _method(target, Instance(callee.body, True), "__init__", call)
    if type(callee) is Instance:
        return object_targets(target, call.callee)
    callback = call.program.frameworks.callback(call, callee, arguments)
    if callback is None:
        return []
    given = (
        Arguments(spread=(call,)) if callback.is_mapped else _tuple_arguments(callback.arguments)
    )
    return callback_targets(callback.function, given, callback.is_mapped)


def object_targets(target: Target, receiver: Value) -> list[Target]:
    """Return the method that runs when one of the project's objects is called."""
    instance = target.callee
    assert type(instance) is Instance
    found = _method(target, instance, "__call__", receiver)
    if not found and (bases := model_classes(instance.cls)):
        return _method(target, instance, bases[0].call_method, receiver)
    return found


def _tuple_arguments(packed: Value | None) -> Arguments:
    return Arguments() if packed is None else _held_arguments(packed) or Arguments(spread=(packed,))


def _method(target: Target, instance: Instance, name: str, receiver: Value) -> list[Target]:
    found: list[Target] = []
    for value in class_members(instance.cls, name, exact=instance.exact):
        for pointee in value.points_to:
            bound = target._replace(callee=pointee, receiver=receiver, instance=instance)
            _unwrap(bound, found)
    return found


def _property_targets(read: Value) -> list[Target]:
    base, found = read.base, []
    for instance in base.points_to:
        if type(instance) is Instance:
            found += [
                target
                for target in _method(Target(UNKNOWN, Arguments()), instance, read.identifier, base)
                if type(target.callee) is Function and is_property(target.callee.body)
            ]
    return found


def decorations(function: Body) -> list[Value]:
    """Return the calls of a definition's decorators, innermost first."""
    definition = function.definition
    frame, index, found = definition.frame, definition.index + 1, []
    while index < len(frame.terms) and frame.value(index).is_decoration:
        found.append(frame.value(index))
        index += 1
    return found


@memoized
def decorator_names(function: Body) -> list[str]:
    """Return the last name that each decorator is spelt with."""
    names = []
    for call in decorations(function):
        decorator = call.callee
        while decorator.tag == Tag.CALL and not decorator.is_decoration:
            decorator = decorator.callee
        while decorator.tag == Tag.CALL:
            decorator = decorator.decorated
        if decorator.tag == Tag.FUNCTION:
            names.append(function.file.body(decorator.body_number).name)
        else:
            names.append(decorator.name or "")
    return names


def is_property(function: Body) -> bool:
    return any("property" in name for name in decorator_names(function))


def enter(call: Value, target: Target, *, for_result: bool = False) -> Frame | None:
    """Return the frame that a call opens, if the target is one of the project's functions.

    Frames that are opened `for_result` nest as deeply as the calls do. So each multiplies an
    estimate of their number, and past `CONTEXT_BUDGET`, or on recursion, the context-insensitive
    frame is used.
    """
    callee = target.callee
    if type(callee) is not Function:
        return None
    if not for_result:
        return _frame(call, target, 0)
    outer = call.frame.contexts
    contexts = (outer * _calls_behind_result(call.body) if outer else 1) * _fan_out(call) ** 2
    frame = call.frame
    while frame.contexts and frame.entry and contexts <= CONTEXT_BUDGET:
        if frame.body is callee.body:  # A wrapper of several functions is not yet recursive.
            is_same = (callee.closure, target.instance) == (frame.closure, frame.entry.instance)
            contexts *= CONTEXT_BUDGET + 1 if is_same else 2
        frame = frame.entry.call.frame
    if contexts > CONTEXT_BUDGET:
        return context_insensitive_frame(callee.body)
    return _frame(call, target, contexts)


def _fan_out(call: Value) -> int:
    callees = call.callee.points_to if call.tag == Tag.CALL else ()
    if len(callees) == 1 or len(callees) > MANY_TARGETS:
        return len(callees)
    return max(sum(type(callee) in (Function, Bound, Instance) for callee in callees), 1)


@memoized
def _calls_behind_result(function: Body) -> int:
    """Count the calls of the project's code that a result is computed from, as at least one.

    Results that branch at every level take exponential time. The product of these counts bounds
    that time, and unlike a count of the frames so far, does not depend on what was asked before.
    """
    terms, frame = function.code.terms, function.frame
    ends = [*function.by_tag.get(Tag.RETURN, ()), *function.by_tag.get(Tag.YIELD, ())]
    behind = breadth_first(ends, lambda index: terms[index][1])
    calls = [frame.value(index) for index in behind if terms[index][0] == Tag.CALL]
    return sum(may_enter(call) and not is_library(call.callee.root) for call in calls) or 1


@memoized
def _frame(call: Value, target: Target, contexts: int) -> Frame:
    callee, arguments, receiver, instance, compiled, mapped = target
    assert type(callee) is Function
    entry = Entry(call, arguments, callee.closure, receiver, instance, compiled, mapped)
    return Frame(callee.body, entry, contexts)


@memoized
def context_insensitive_frame(function: Body) -> Frame:
    """Return the frame, shared by all calls, in which the parameters may be anything."""
    return Frame(function, None, CONTEXT_BUDGET + 1)


def call_context_key(call: Value) -> Hashable:
    """Return a key that is equal for calls with the same arguments in the same branch."""
    place = call.body.innermost_regions[call.index]
    return call.body, place, call.subject.root.index, call.label, *call.inputs[1:]


def callee_frames(call: Value, *, for_result: bool = False) -> list[Frame]:
    """Return the frames that a call opens in the project's functions; see `enter`."""
    if not may_enter(call):
        return []
    frames = [enter(call, target, for_result=for_result) for target in resolve_callees(call)]
    return [frame for frame in frames if frame]


def has_many_targets(call: Value) -> bool:
    return len(resolve_callees(call)) > MANY_TARGETS


def frames_into(call: Value, function: Body) -> list[Frame]:
    """Return the frames that a call opens in one function."""
    targets = targets_into(call, function) if may_enter(call) else []
    return [_frame(call, target, 0) for target in targets]


def passed_argument(parameter: Value, arguments: Arguments, bound: bool) -> Value | None:
    """Return the argument that a call gives for a named parameter."""
    position = parameter.index - bound
    by_position = position >= 0 and parameter.index < parameter.body.code.positional
    return arguments.get(position if by_position else None, parameter.identifier)


def variadic_arguments(parameter: Value, arguments: Arguments, bound: bool) -> Arguments:
    """Return the arguments that `*args` or `**kwargs` collects."""
    code = parameter.body.code
    if parameter.index == code.star:
        named_count = max(code.positional - bound, 0)
        return Arguments(arguments.positional[named_count:], (), arguments.spread)
    named = {term[2] for term in code.terms[: code.parameters]}
    others = tuple(pair for pair in arguments.keywords if pair[0] not in named)
    return Arguments((), others, arguments.spread)


def is_variadic(parameter: Value) -> bool:
    return parameter.index in (parameter.body.code.star, parameter.body.code.double_star)


def default_of(parameter: Value) -> Value | None:
    """Return a parameter's default, as the frame that defined the function sees it."""
    closure = parameter.frame.closure
    assert closure is not None
    definition = closure.value(parameter.body.definition.index)
    if parameter.index in definition.with_defaults:
        return definition.operand(definition.with_defaults.index(parameter.index))
    return None


def argument_for(parameter: Value) -> Value | None:
    """Return what a parameter is in an entered frame: the receiver, an argument or the default."""
    entry = parameter.frame.entry
    if entry is None or is_variadic(parameter):
        return None
    bound = entry.receiver is not None
    if bound and parameter.index == 0:
        return entry.receiver
    argument = passed_argument(parameter, entry.arguments, bound)
    if argument or not entry.arguments.spread:
        return argument or default_of(parameter)
    # What a library passes to a callback is data, so a flag keeps its default.
    flag = default_of(parameter) if entry.call in entry.arguments.spread else None
    return flag if flag and flag.tag == Tag.CONST and type(flag.literal) is bool else None


def element_parameters(frame: Frame) -> list[Value]:
    """Return the parameters of a callback that the library fills, as with a dataset's element."""
    entry, code = frame.entry, frame.body.code
    assert entry is not None
    given = {name for name, _ in entry.arguments.keywords}
    first = (entry.receiver is not None) + len(entry.arguments.positional)
    remaining = frame.tagged(Tag.PARAM)[first : code.positional]
    free = [parameter for parameter in remaining if parameter.identifier not in given]
    with_default = frame.body.definition.with_defaults
    required = [p for p in free if p.index not in with_default]
    return (required or free[:1]) + ([frame.value(code.star)] if code.star >= 0 else [])
