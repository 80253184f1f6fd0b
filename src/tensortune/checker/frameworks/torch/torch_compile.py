"""`torch.compile` as a transform: the changing values that make it compile again.

A number in plain arithmetic, and a tensor's shape, become symbolic after the second compilation.
"""

from collections.abc import Iterator

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.jit import sizes_given
from tensortune.checker.frameworks.torch.modules import is_torch_class
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.loops.accumulators import is_growing_list
from tensortune.checker.loops.cache_keys import Application, CacheMiss, CachingTransform, KeyChange
from tensortune.checker.loops.cardinality import MANY, count_values
from tensortune.checker.loops.invariance import Iteration, Variance, iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.semantic.callers import calls_around
from tensortune.checker.semantic.calls import argument_for, callee_frames, decorator_names
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.names import (
    binding_frame,
    calls_named,
    library_calls,
    library_names,
)
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import Holds, Instance, constants, is_a
from tensortune.checker.semantic.program import Body, Frame, Value
from tensortune.checker.semantic.uses import uses


class TorchCompile(CachingTransform):
    """`torch.compile`, whose guards fail when a Python value that it specialised on changes."""

    parameter = "model"
    words = ("compile",)
    packages = torch_api.PACKAGES

    def is_named(self, name: str) -> bool:
        return name == torch_api.COMPILE

    def applications(self, body: Body) -> Iterator[Application]:
        for call in filter(_is_enabled, library_calls(body, torch_api.COMPILE)):
            site = call if call.arguments.get(0, self.parameter) else [*call.calls, call][0]
            yield Application(site, call, _calls_of(site))
        for call in filter(_is_enabled, filter(_compiles_module, calls_named(body, "compile"))):
            yield Application(call, call, _calls_of(call.receiver))

    def cache_misses(self, application: Application, repetition: Repetition) -> Iterator[CacheMiss]:
        iteration, call = iteration_of(repetition.loop), repetition.site
        is_same = iteration.is_invariant_object(call.callee)
        if is_same and (changes := list(_key_changes(call, application.options, iteration))):
            yield CacheMiss(repetition, changes, application.site)


TORCH_COMPILE = TorchCompile()


def _is_enabled(options: Value) -> bool:
    disabled = options.arguments.get(None, "disable")
    return disabled is None or constants(disabled) == [False]


def _is_static(options: Value) -> bool:
    dynamic = options.arguments.get(None, "dynamic")
    return dynamic is not None and constants(dynamic) == [False]


def _float_fixers(options: Value) -> frozenset[str]:
    """Return the functions whose floats the chosen backend builds in."""
    backend = options.arguments.get(None, "backend")
    name, *others = (constants(backend) or [None]) if backend else ["inductor"]
    return frozenset(() if others else torch_api.FLOAT_FIXING_BACKENDS.get(str(name), ()))


def _calls_of(compiled: Value) -> list[Value]:
    found, function = calls_around(compiled), compiled.defined_function
    if function and function.name == "forward":
        found += function.callers or ()
    calls = (call for call in dict.fromkeys(found) if call.tag == Tag.CALL)
    return [call.merged for call in calls if not call.is_decoration]


def _compiles_module(call: Value) -> bool:
    """Whether it is `module.compile()`."""
    if not call.method or call.arguments.positional or call.is_decoration:
        return False
    has_own_options = torch_api.COMPILE_OPTIONS.issuperset(call.keyword_names)
    pointees = call.receiver.points_to if has_own_options else ()
    return any(type(pointee) is Instance and is_torch_class(pointee.cls) for pointee in pointees)


def _key_changes(call: Value, options: Value, iteration: Iteration) -> Iterator[KeyChange]:
    """Yield the changing Python values that a call of compiled code takes in."""
    for frame in callee_frames(call):
        for parameter in frame.tagged(Tag.PARAM):
            if given := argument_for(parameter):
                yield from _argument(parameter, given, options, iteration)
        is_module = frame.body.name == "forward"
        attributes = [read for read in frame.tagged(Tag.ATTR) if is_module and not read.inputs[0]]
        free = frame.tagged(Tag.FREE)
        outer = [read for read in free if not binding_frame(frame, read.identifier).body.parent]
        for read in (*attributes, *outer):
            is_int = is_a(read, (Kind.INT,)) is Holds.MUST
            if is_int and iteration.identity_variance(read) is Variance.VARIANT:
                use = "a global int is fixed" if read in outer else "a module's int is fixed"
                yield KeyChange(f"`{read.identifier}`", read, count_values(read, iteration), use)


def _argument(
    parameter: Value, given: Value, options: Value, iteration: Iteration
) -> Iterator[KeyChange]:
    name = f"`{parameter.identifier}`"
    if _is_changing_scalar(given, iteration):
        use = _specialising_use(parameter, parameter.frame, options, set())
        yield KeyChange(name, given, count_values(given, iteration), use)
    elif parameter.readers:
        is_list = is_a(given, (Kind.LIST, Kind.TUPLE)) is Holds.MUST
        sizes = _changing_sizes(given, iteration) if is_list or _is_static(options) else []
        use = "its length changes" if is_list else "`dynamic=False` fixes its shape"
        yield from (KeyChange(name, size, count_values(size, iteration), use) for size in sizes)
        if is_growing_list(iteration, given):
            yield KeyChange(name, given, MANY, use, is_scalar=False)


def _is_changing_scalar(value: Value, iteration: Iteration) -> bool:
    return is_a(value, SCALARS) is Holds.MUST and iteration.variance(value) is Variance.VARIANT


def _changing_sizes(value: Value, iteration: Iteration) -> list[Value]:
    """Return the changing numbers that give a list its length, or a tensor its shape."""
    sizes: list[Value] = []
    for term in definitions(value):
        if term.tag == Tag.COMPREHENSION:
            source = term.frame.value(term.body.code.regions[term.loop_number].control)
            is_range = source.tag == Tag.CALL and source.callee.name == "range"
            sizes += source.argument_values if is_range and len(source.inputs) == 2 else ()
        elif term.is_op("*") and is_a(term, CONTAINERS):
            sizes += term.operands
        elif term.tag == Tag.ITEM:
            cuts = [key for key in _parts(term.key) if key.is_op("slice")]
            ends = [[b for b in cut.operands[:2] if b.tag != Tag.CONST] for cut in cuts]
            sizes += [bounds[0] for bounds in ends if len(bounds) == 1]  # Two move together.
        else:
            sizes += [size for given in sizes_given(term) for size in _parts(given)]
    return [size for size in sizes if _is_changing_scalar(size, iteration)]


def _parts(value: Value) -> list[Value]:
    return value.operands if value.tag == Tag.CONTAINER else [value]


def _specialising_use(
    scalar: Value, compiled: Frame, options: Value, seen: set[Value]
) -> str | None:
    """Return, as a phrase, a use that builds a Python value into the compiled code."""
    for reader, value, _ in uses(scalar):
        is_printed = reader.tag == Tag.CALL and reader.callee.name == "print"
        if is_printed or is_dead(reader) or not _is_compiled(reader.frame, compiled):
            continue
        if is_a(scalar, (Kind.STR,)):
            return "it is a string"
        if _is_static(options):
            return "`dynamic=False` fixes its value"
        found = _number_use(reader, value) or _float_use(reader, value, options)
        is_new = not found and reader not in seen
        if is_new and reader.is_op("+", "-", "*", "/") and is_a(reader, SCALARS):
            seen.add(reader)
            found = _specialising_use(reader, compiled, options, seen)
        if found:
            return found
    return None


def _is_compiled(frame: Frame, compiled: Frame) -> bool:
    """Whether compiled code opens a frame, and does not hand it back to Python."""
    while frame is not compiled:
        if frame.entry is None or "disable" in decorator_names(frame.body):
            return False
        frame = frame.entry.call.frame
    return True


def _number_use(reader: Value, value: Value) -> str | None:
    """Describe a use that specialises on a number, such as `range(n)` or `layers[n]`."""
    if reader.tag == Tag.CALL:
        if reader.callee.name == "range":
            return "it is the length of a `range`"
        names = torch_api.NUMBER_FIXERS.intersection(library_names(reader.callee))
        return f"`{min(names)}` builds it in" if names else None
    if reader.is_op("*") and is_a(reader, CONTAINERS):
        return "it is the length of a list"
    if any(r.kind == Block.WHILE for r in reader.body.regions_by_control.get(reader.index, ())):
        is_count = all(is_a(side, (Kind.INT,)) is Holds.MUST for side in reader.operands)
        return "it ends a `while` loop" if is_count else None
    key = reader if reader.is_op("slice") else value
    picks = [item for item in (reader, *reader.readers) if item.tag == Tag.ITEM]
    if any(item.key is key and is_a(item.base, CONTAINERS) for item in picks):
        return "it indexes a Python container"
    return None


def _float_use(reader: Value, value: Value, options: Value) -> str | None:
    """Describe a use that specialises on a float, such as `x.clamp(max=limit)`."""
    if is_a(value, (Kind.FLOAT,)) is not Holds.MUST or not _float_fixers(options):
        return None
    if reader.is_op("**"):
        others = [part for part in reader.operands if part is not value]
        return "it is a power's operand" if any(map(_is_tensor, others)) else None
    name = reader.callee.name if reader.tag == Tag.CALL else None
    if not name or not all(n.startswith("torch.") for n in library_names(reader.callee)):
        return None
    is_alpha = name in torch_api.ALPHA_FIXERS and reader.arguments.get(None, "alpha") is value
    is_fixed = is_alpha or name in _float_fixers(options)
    return f"`{name}` builds it in" if is_fixed else None


def _is_tensor(value: Value) -> bool:
    """Whether it may be a tensor. A function's first argument counts, unless shown a scalar."""
    is_first = value.tag == Tag.PARAM and value.index == bool(value.body.owner)
    return bool(is_a(value, (Kind.TORCH_TENSOR,))) or (is_first and not is_a(value, SCALARS))
