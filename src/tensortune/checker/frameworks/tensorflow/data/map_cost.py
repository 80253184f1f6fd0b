"""What a mapped function does, through the functions that it calls."""

from dataclasses import dataclass

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.catalogue import Op
from tensortune.checker.frameworks.tensorflow.data.op_costs import heavy_work, is_python_callback
from tensortune.checker.frameworks.tensorflow.graph_ops import node_of_target, spell
from tensortune.checker.frontend.ir import MUTATORS, Tag
from tensortune.checker.semantic.calls import (
    Target,
    element_parameters,
    enter,
    object_targets,
    resolve_callees,
)
from tensortune.checker.semantic.containers import elements_of, mutations
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Class,
    External,
    Function,
    Instance,
    Member,
    is_a,
)
from tensortune.checker.semantic.program import Frame, Pointee, Value
from tensortune.checker.semantic.reachability import traced_frames
from tensortune.checker.semantic.stdlib import PURE_METHODS, words
from tensortune.core.graphs import breadth_first

TRACE_TIME_PACKAGES = words("builtins numpy math random os logging absl functools collections")
QUIET_METHODS = PURE_METHODS | MUTATORS | tf_api.TENSOR_METHODS


@dataclass
class Workload:
    """The work that a mapped function does. Each text names the first such thing found."""

    heavy: str | None = None
    state: str | None = None
    callback: str | None = None
    unknown: str | None = None
    ignores_element: bool = False
    is_opaque: bool = False
    """Whether the function itself is unknown."""


def mapped_frame(step: Value, target: Target) -> Frame | None:
    """Return the frame in which a step runs its function, if that is the project's own."""
    if type(target.callee) is Instance:
        methods = object_targets(target, step.arguments.get(0, "map_func", "generator") or step)
        target = methods[0] if len(methods) == 1 else target
    frame = enter(step, target, for_result=True)
    return frame if frame is None or frame.entry else enter(step, target)  # A recursive call.


def is_unused(parameter: Value) -> bool:
    """Whether neither its function nor a nested one reads a parameter."""
    return not parameter.readers and parameter.index not in parameter.body.names_of


def workload(step: Value, target: Target) -> Workload:
    """Collect what a step's function does, through all that it calls."""
    work = Workload()
    first = mapped_frame(step, target)
    if first is None:
        work.is_opaque = node_of_target(target) is None
        _add(work, step, target)
        return work
    work.ignores_element = all(map(is_unused, element_parameters(first)))
    for frame in traced_frames(first):
        for call in frame.tagged(Tag.CALL):
            if not (call.is_decoration or is_dead(call)):
                for called in resolve_callees(call):
                    _add(work, call, called)
        for read in frame.tagged(Tag.FREE):
            if is_a(read, (Kind.VARIABLE,)):
                work.state = work.state or f"reads the variable `{read.identifier}`"
    return work


def _add(work: Workload, call: Value, target: Target) -> None:
    callee = target.callee
    if node := node_of_target(target._replace(compiled=None)):
        if is_python_callback(node.op):
            work.callback = work.callback or node.spelling
        elif _keeps_map_serial(node.op):
            action = "draws random numbers" if node.op.random else "uses state"
            work.state = work.state or f"{action} (`{node.spelling}`)"
        if heavy := heavy_work(node.op):
            work.heavy = work.heavy or f"{heavy} (`{node.spelling}`)"
    elif type(callee) is External:
        if not _runs_at_trace_time(callee.name):
            work.unknown = work.unknown or spell(callee.name)
    elif type(callee) is Allocation and callee.kind is Kind.KERAS_LAYER:
        for layer in layers_of(callee):
            _add_layer(work, layer, call.callee.name or "a layer")
    elif type(callee) is not Function and type(callee) is not Class:
        is_plain = type(callee) is Member and callee.kind in (Kind.STR, Kind.SHAPE, Kind.ARRAY)
        if not is_plain and call.method not in QUIET_METHODS:
            work.unknown = work.unknown or call.callee.name or "a function"


def layers_of(model: Pointee) -> list[Pointee]:
    """Return the layers in a `Sequential` and in those within it; any other thing stands alone."""
    return [layer for layer in breadth_first([model], _listed_layers) if not _listed_layers(layer)]


def _listed_layers(model: Pointee) -> list[Pointee]:
    if type(model) is not Allocation or model.kind is not Kind.KERAS_LAYER or model.site is None:
        return []
    if not (model.maker or "").endswith(".Sequential") or model.site.tag != Tag.CALL:
        return []
    listed = model.site.arguments.get(0, "layers")
    added = [o for change in mutations(model.site) for o in change.argument(-1).points_to]
    return [*(elements_of(listed) if listed else ()), *added]


def _add_layer(work: Workload, layer: Pointee, name: str) -> None:
    kind = (layer.maker or "").rpartition(".")[2] if type(layer) is Allocation else ""
    if kind.startswith("Random") or kind in tf_api.IMAGE_LAYERS:
        work.heavy = work.heavy or f"transforms images (`{kind}`)"
        if kind.startswith("Random"):
            work.state = work.state or f"draws random numbers (`{kind}`)"
    elif kind in tf_api.LOOKUP_LAYERS:
        work.state = work.state or f"uses a table (`{kind}`)"
    elif kind != "Rescaling":
        work.unknown = work.unknown or name


def _keeps_map_serial(op: Op) -> bool:
    return op.random or (
        op.stateful and any(word in op.name.lower() for word in tf_api.SERIAL_STATE)
    )


def _runs_at_trace_time(name: str) -> bool:
    """Whether a library's function runs once, while tracing, and not for each element."""
    api = tf_api.api_name(name)
    if api is None:
        return name.partition(".")[0] in TRACE_TIME_PACKAGES
    return api.endswith(("Feature", "_scope", "device", "Shape", "Spec", "SparseTensor")) or (
        api.startswith(("function", "logging.", "nest.", "control_dependencies", "is_tensor"))
    )
