"""The project's functions that one call of `torch.jit.trace` runs."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    Target,
    callback_targets,
    callee_frames,
    decorator_names,
    element_parameters,
    enter,
    object_targets,
)
from tensortune.checker.semantic.classes import class_members, mro
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import CONTAINERS, Kind
from tensortune.checker.semantic.list_elements import items
from tensortune.checker.semantic.points_to.objects import Allocation, Instance, allocations
from tensortune.checker.semantic.program import Arguments, Body, Frame, Pointee, Value
from tensortune.core.graphs import breadth_first


def is_scripted(function: Body) -> bool:
    """Whether a function keeps its control flow in a trace, as under `@torch.jit.script`."""
    owner = function.owner
    is_module = owner and any(base.endswith("ScriptModule") for base in mro(owner).outside)
    decorators = decorator_names(function)
    return bool(is_module) or not torch_api.UNTRACED_DECORATORS.isdisjoint(decorators)


class TracedCode:
    """Finds the frames that run under one call of `trace` or `trace_module`."""

    def __init__(self, call: Value) -> None:
        self._call = call
        self._traced = call.arguments.get(0, "func", "mod")

    @cached_property
    def starts(self) -> list[tuple[Frame, list[Value]]]:
        """The functions that the examples enter, each with the parameters that get one."""
        call, traced = self._call, self._traced
        if traced is None:
            return []
        given = call.arguments.get(1, "example_inputs", "inputs")
        if call.callee.name == "trace_module":
            found = list(self._methods(traced, given))
        else:
            found = [(target, given) for target in _own_targets(call, traced)]
        starts = [start for target, example in found if (start := self._entered(target, example))]
        return starts + [(frame, element_parameters(frame)) for frame in _layers(call, traced)]

    def _methods(
        self, module: Value, inputs: Value | None
    ) -> Iterator[tuple[Target, Value | None]]:
        """Yield each method that a dict of examples names."""
        dicts = allocations(inputs, (Kind.DICT,)) if inputs else []
        tables = [pointee.site for pointee in dicts if pointee.site]
        parts = [part for table in tables if table.tag == Tag.CONTAINER for part in table.operands]
        examples = {key.literal: part for key, part in zip(parts[::2], parts[1::2], strict=True)}
        for instance in (pointee for pointee in module.points_to if type(pointee) is Instance):
            for name in examples or ["forward"]:
                members = class_members(instance.cls, str(name), exact=instance.exact)
                for method in (pointee for member in members for pointee in member.points_to):
                    yield Target(method, Arguments(), module, instance), examples.get(name)

    def _entered(self, target: Target, example: Value | None) -> tuple[Frame, list[Value]] | None:
        """Enter a function with the examples, so that other parameters keep their defaults."""
        bound = target.arguments._replace(spread=())
        frame = enter(self._call, target._replace(arguments=bound))
        if frame is None:
            return None
        rows = [t for t in definitions(example) if t.tag == Tag.CONTAINER] if example else []
        if len(rows) == 1 and rows[0].container_type == "tuple":
            given = tuple(rows[0].operands)
        else:
            given = (example or self._call,) * len(element_parameters(frame))
        first = (target.receiver is not None) + len(bound.positional)
        frame = enter(self._call, target._replace(arguments=bound.followed_by(Arguments(given))))
        return (frame, frame.tagged(Tag.PARAM)[first : first + len(given)]) if frame else None

    @cached_property
    def _parts(self) -> set[Pointee]:
        """What the traced module is built from. Its class may be built from others elsewhere."""
        parts = list(breadth_first(filter(None, [self._traced]), _built_from))
        return {pointee for part in parts[1:] for pointee in part.points_to}

    def entered(self, call: Value) -> list[Frame]:
        """Return the frames that a call opens, unless its callee may have been scripted."""
        callees = call.callee.points_to if call.tag == Tag.CALL else ()
        chosen = self._parts.intersection(callees) if len(callees) > 1 else set()
        if chosen:
            return [f for f in callee_frames(call) if f.entry and f.entry.instance in chosen]
        makers = [pointee.maker for pointee in callees if type(pointee) is Allocation]
        return [] if torch_api.SCRIPT in makers else callee_frames(call)

    def layers(self, call: Value) -> list[Frame]:
        """Return the frames that a call opens in the layers of an `nn.Sequential`."""
        return list(_layers(call, call.callee)) if call.tag == Tag.CALL else []


def _built_from(module: Value) -> Iterator[Value]:
    for call in (term for term in definitions(module) if term.tag == Tag.CALL):
        if call.method in torch_api.RETURN_THE_MODULE:
            yield call.receiver
        elif any(type(pointee) is Instance for pointee in call.points_to):
            yield from call.argument_values


def _own_targets(call: Value, callee: Value) -> list[Target]:
    found = []
    for target in callback_targets(callee, Arguments(spread=(call,))):
        found += object_targets(target, callee) if type(target.callee) is Instance else [target]
    return found


def _layers(call: Value, module: Value) -> Iterator[Frame]:
    for layer in breadth_first(_chained(module), _chained):
        yield from filter(None, (enter(call, target) for target in _own_targets(call, layer)))


def _chained(module: Value) -> Iterator[Value]:
    """Yield what an `nn.Sequential` is given."""
    for _, site, maker in allocations(module, (Kind.TORCH_MODULE,)):
        if site and site.tag == Tag.CALL and maker == "torch.nn.Sequential":
            yield from (
                part for part in breadth_first(site.argument_values, _held) if not _held(part)
            )


def _held(part: Value) -> Sequence[Value]:
    """Return what is in `*layers`, in a container, or in the pairs of an `OrderedDict`."""
    is_dict = part.tag == Tag.CALL and part.callee.name == "OrderedDict"
    if is_dict or part.is_op("star") or part.tag == Tag.CONTAINER:
        return items(part) or part.operands
    return items(part) if allocations(part, CONTAINERS) else ()
