"""`tf.function`s: where they are made and called, what they trace, and what they take in."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.knowledge import python, tensorflow
from tensortune.checker.knowledge.kinds import Kind
from tensortune.checker.model.callers import calls_around
from tensortune.checker.model.calls import (
    Target,
    argument_for,
    callback_targets,
    decorations,
    enter,
    is_property,
    running,
)
from tensortune.checker.model.classes import owns_variables
from tensortune.checker.model.containers import passes_on
from tensortune.checker.model.loops import Loop, within
from tensortune.checker.model.names import home
from tensortune.checker.model.origins import (
    Class,
    Compiled,
    External,
    Function,
    Holds,
    Module,
    Partial,
    constants,
    external_names,
    is_a,
    present,
)
from tensortune.checker.model.program import Arguments, Body, Frame, Value, remembered
from tensortune.checker.model.reach import traced_frames
from tensortune.checker.model.sessions import api_names
from tensortune.checker.summary import Block, Scope, Tag


@remembered
def creations(body: Body) -> list[Value]:
    """Return the calls that make a `tf.function` from a mention of it in this body."""
    pending = [
        read
        for word in tensorflow.COMPILER_WORDS
        for read in body.frame.named(word, Tag.ATTR, Tag.IMPORT, Tag.FREE)
        if any(tensorflow.api_name(name) in tensorflow.COMPILERS for name in external_names(read))
    ]
    found: dict[Value, None] = {}
    for compiler in pending:
        for call in calls_around(compiler):
            made = [o for o in call.origins if type(o) is Compiled and o.site is call]
            if any(origin.function for origin in made):
                found[call.merged] = None
            elif made and call not in pending:
                pending.append(call)
    return list(found)


def compiled_at(site: Value) -> Compiled | None:
    return next((o for o in site.origins if type(o) is Compiled and o.site is site), None)


def compiled_calls(creation: Value) -> list[Value]:
    calls = dict.fromkeys(call.merged for call in calls_around(creation))
    return [call for call in calls if any(target.compiled for target in running(call))]


def has_signature(compiled: Compiled) -> Holds:
    signature = compiled.options.get(1, "input_signature")
    if signature is None:
        return Holds.SOMETIMES if compiled.options.spread else Holds.NOT_SHOWN
    if constants(signature) == [None]:
        return Holds.NOT_SHOWN
    return Holds.ALWAYS if len(present(signature)) == len(signature.origins) else Holds.SOMETIMES


def is_compiled(frame: Frame) -> Holds:
    """Whether the call that opened the frame goes through a `tf.function`."""
    assert frame.entry is not None
    return Holds.of(
        target.compiled is not None
        for target in running(frame.entry.call)
        if type(target.callee) is Function and target.callee.body is frame.body
    )


def is_traced(body: Body, callers: int = 6) -> Holds:
    """Whether the body runs only while TensorFlow traces it, looking so many callers up."""
    return Holds.of(_tracings(body, callers))


@remembered
def _tracings(body: Body, callers: int) -> tuple[bool, ...]:
    if body.scope != Scope.FUNCTION or callers < 0:
        return (False,)
    decorated = decorations(body)
    found = {type(origin) is Compiled for origin in decorated[-1].origins} if decorated else set()
    if found == {True}:
        return (True,)
    found.discard(False)
    if body.name in tensorflow.TRACED_METHODS and body.owner and owns_variables(body.owner):
        return (True, False)
    for call in calls_around(body.definition):
        is_step = call.method in tensorflow.DATASET_STEPS and is_a(call, (Kind.DATASET,))
        if is_step or tensorflow.COMPILERS.intersection(api_names(call)):
            found.add(True)
        elif tensorflow.GRAPH_CALLBACK_TAKERS.intersection(api_names(call)):
            found.update(_tracings(call.body, callers - 1))
    for call in body.callers or ():
        for target in running(call):
            if type(target.callee) is Function and target.callee.body is body and len(found) < 2:
                found.update((True,) if target.compiled else _tracings(call.body, callers - 1))
    return tuple(found) if found or body.callers else (False,)


def becomes_graph_loop(loop: Loop) -> bool:
    """Whether tracing turns the loop into one of the graph, whose counters are tensors."""
    subject = loop.iterable
    if loop.region and loop.region.kind == Block.WHILE:
        subject = loop.frame.value(loop.region.control)
    if subject is None or loop.region is None:
        return True
    sources = [subject]
    if subject.tag == Tag.CALL and subject.operand(0).name in ("enumerate", "zip", "range"):
        sources += subject.arguments.positional
    kinds = (Kind.TENSOR, Kind.TENSORS, Kind.VARIABLE, Kind.DATASET, Kind.DATA_ITERATOR)
    return any(is_a(source, kinds) for source in sources)


@remembered
def has_unknown_decorator(function: Body) -> bool:
    """Whether a decorator might compile or cache the function without our seeing it."""
    for call in decorations(function):
        decorator = call.operand(0)
        if decorator.tag == Tag.CALL and not compiled_at(call):
            decorator = decorator.operand(0)
        is_accessor = decorator.name in ("setter", "getter", "command")
        compiles = any(type(origin) is Compiled for origin in call.origins)
        if not (is_accessor or compiles or all(map(_is_plain_decorator, decorator.origins))):
            return True
    return False


def _is_plain_decorator(origin: object) -> bool:
    if type(origin) is External:
        package = origin.name.partition(".")[0]
        return origin.name in python.PLAIN_DECORATORS or package in python.PLAIN_DECORATOR_PACKAGES
    if type(origin) is not Function:
        return False
    bodies = [origin.body]
    for body in bodies:
        bodies += [body.file.body(inner.label) for inner in body.frame.tagged(Tag.FUNCTION)]
    return not any(r.kind in (Block.THEN, Block.ELSE) for b in bodies for r in b.code.regions)


class Input(NamedTuple):
    """Something from outside that a compiled function reads."""

    value: Value
    name: str
    captured: bool
    invoked: bool
    """Whether it is called, or has a method called."""
    is_part: bool = False
    """Whether only an item of the value is read."""


def invocations(loop: Loop, creation: Value) -> list[tuple[Value, Target]]:
    """Return the calls in a pass of the function that a site in that pass compiles."""
    found = []
    for reached in calls_around(creation):
        call = reached if loop.path(reached) else within(loop, reached)
        if call is None:
            continue
        called = running(call)
        if tensorflow.GRAPH_CALLBACK_TAKERS.intersection(api_names(call)):
            unknown = Arguments(spread=(call,))
            called = [t for v in call.operands[1:] for t in callback_targets(v, unknown)]
        for target in called:
            if target.compiled and target.compiled.site.merged is creation.merged:
                # Seen from this call alone, the function's captures would lie outside the pass.
                inner = callback_targets(creation, call.arguments) if target.compiled.site is not creation else []
                found += [(call, seen) for seen in inner or [target] if seen.compiled]
    return found


def inputs(call: Value, target: Target) -> Iterator[Input]:
    """Yield the arguments and captures of one call, followed through the functions that it uses."""
    first = enter(call, target)
    if first is None:
        assert target.compiled and target.compiled.function
        function = target.compiled.function
        yield Input(function, function.name or "callable", captured=False, invoked=True)
        yield from (Input(v, v.name or "argument", False, False) for v in target.arguments.values)
        return
    outside: dict[Value, Input] = {}
    frames = traced_frames(first)
    for frame in frames:
        for index in range(len(frame.terms)):
            value = frame.value(index)
            if found := _as_input(value, frame is first, frames, outside):
                outside[value] = found
    yield from (found for found in outside.values() if not _is_code(found.value))


def _as_input(
    value: Value, is_first: bool, frames: list[Frame], outside: dict[Value, Input]
) -> Input | None:
    source: Input | None = None
    name = value.name or ""
    if value.tag == Tag.PARAM:
        if is_first:
            return Input(value, name, False, _is_invoked(value))
        source = outside.get(argument_for(value) or value)
    elif value.tag == Tag.FREE:
        owner = home(value.frame, name)
        if owner not in frames:
            return Input(value, name, True, _is_invoked(value))
        source = next(filter(None, map(outside.get, owner.bound_to(name))), None)
    elif value.tag in (Tag.ATTR, Tag.ITEM, Tag.ELEMENT, Tag.UNPACK):
        source = outside.get(value.operand(0))
        if source and value.tag == Tag.ATTR and _is_data_method(value):
            return None
        if source and value.tag == Tag.ATTR and not source.is_part:
            return Input(value, f"{source.name}.{name}", False, _is_invoked(value))
        source = source and source._replace(is_part=True)
    return source and source._replace(invoked=_is_invoked(value))


def _is_data_method(read: Value) -> bool:
    return read.label in python.PURE_METHODS or read.label in tensorflow.TENSOR_METHODS


def _is_invoked(value: Value, depth: int = 3) -> bool:
    for reader in value.readers:
        if reader.tag == Tag.CALL and reader.inputs[0] == value.index:
            return True
        if reader.tag == Tag.ATTR and reader.inputs[0] == value.index:
            if reader.label in tensorflow.ATTRIBUTE_RESULTS[Kind.OWNER]:
                return True
            if _is_data_method(reader):
                continue
        elif not passes_on(reader, value):
            continue
        if depth and _is_invoked(reader, depth - 1):
            return True
    return False


def _is_project_code(origin: object) -> bool:
    return type(origin) in (Module, Class, Partial) or (
        type(origin) is Function and not is_property(origin.body)
    )


def _is_code(value: Value) -> bool:
    """Whether it is a library, module, class or function, whose own inputs are followed instead."""
    return all(type(origin) is External or _is_project_code(origin) for origin in value.origins)
