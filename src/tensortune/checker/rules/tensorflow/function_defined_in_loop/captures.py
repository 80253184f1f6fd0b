"""What a compiled function takes from outside: its arguments and captures."""

from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Iteration, Variance
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.calls import Target, argument_for, enter, is_property
from tensortune.checker.semantic.containers import passes_on
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import binding_frame
from tensortune.checker.semantic.points_to.objects import (
    Class,
    External,
    Function,
    Module,
    Partial,
    allocations,
)
from tensortune.checker.semantic.program import Body, Frame, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.reachability import traced_frames
from tensortune.core.graphs import breadth_first

PARTS = (Tag.ATTR, Tag.ITEM, Tag.ELEMENT, Tag.UNPACK)


class Input(NamedTuple):
    """Something from outside that a compiled function reads."""

    value: Value
    name: str
    captured: bool
    invoked: bool
    """Whether it is called, or has a method called."""
    is_part: bool = False
    """Whether only an item of the value is read."""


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
    frames: set[Frame] = set()
    for frame in traced_frames(first):
        frames.add(frame)
        for value in map(frame.value, _from_outside(frame.body)):
            if found := _as_input(value, frame is first, frames, outside):
                outside[value] = found
                if not _is_code(found.value):
                    yield found


@memoized
def _from_outside(body: Body) -> list[int]:
    """Return the parameters and outer names, and the terms that are taken from them."""
    found: dict[int, None] = {}
    for index, (tag, operands, _, _) in enumerate(body.code.terms):
        if tag in (Tag.PARAM, Tag.FREE) or (tag in PARTS and operands[0] in found):
            found[index] = None
    return list(found)


def _as_input(
    value: Value, is_first: bool, frames: set[Frame], outside: dict[Value, Input]
) -> Input | None:
    """Return the input that a term reads or is a part of, given those found so far."""
    source: Input | None = None
    name = value.name or ""
    if value.tag == Tag.PARAM:
        if is_first:
            return Input(value, name, False, _is_invoked(value))
        source = outside.get(argument_for(value) or value)
    elif value.tag == Tag.FREE:
        owner = binding_frame(value.frame, name)
        if owner not in frames:
            return Input(value, name, True, _is_invoked(value))
        source = next(filter(None, map(outside.get, owner.bound_to(name))), None)
    elif value.tag in PARTS:
        source = outside.get(value.base)
        if source and value.tag == Tag.ATTR and _is_data_method(value):
            return None
        if source and value.tag == Tag.ATTR and not source.is_part:
            return Input(value, f"{source.name}.{name}", False, _is_invoked(value))
        source = source and source._replace(is_part=True)
    return source and source._replace(invoked=_is_invoked(value))


def _is_data_method(read: Value) -> bool:
    return read.identifier in stdlib.PURE_METHODS or read.identifier in tf_api.TENSOR_METHODS


def _is_invoked(value: Value) -> bool:
    return _is_term_invoked(value.merged)


@memoized
def _is_term_invoked(value: Value) -> bool:
    """Whether a value is used like a model: `model(x)`, `model.encode(x)` or `model.weights`."""
    return any(
        reader.tag == Tag.CALL or (reader.tag == Tag.ATTR and reader.identifier in tf_api.WEIGHTS)
        for holder in breadth_first([value], _holders_and_attributes)
        for reader in holder.readers
        if reader.inputs[0] == holder.index
    )


def _holders_and_attributes(value: Value) -> Iterator[Value]:
    for reader in value.readers:
        is_attribute = reader.tag == Tag.ATTR and reader.inputs[0] == value.index
        is_followed = not _is_data_method(reader) if is_attribute else passes_on(reader, value)
        if is_followed:
            yield reader


def _is_code(value: Value) -> bool:
    """Whether it is a library, module, class or function, whose own inputs are followed instead."""
    return all(
        type(pointee) in (External, Module, Class, Partial)
        or (type(pointee) is Function and not is_property(pointee.body))
        for pointee in value.points_to
    )


def shapes_the_trace(found: Input, iteration: Iteration) -> bool:
    """Whether a changing input is a count that Python needs, or a tensor of a changing shape.

    For example:

        for n in sizes:
            tf.function(step)(tf.zeros([n, 8]))
    """
    for pointee in allocations(found.value, (Kind.TENSOR, Kind.ARRAY)):
        if pointee.site and (pointee.maker or "").endswith(tf_api.SHAPE_TAKERS):
            shape = pointee.site.arguments.get(0, "shape")
            if shape and iteration.variance(shape) is Variance.VARIANT:
                return True
    return found.captured and any(
        (reader.tag == Tag.CALL and reader.callee.name == "range")
        or (reader.is_op("*") and any(part.tag == Tag.CONTAINER for part in reader.operands))
        for reader in found.value.readers
    )
