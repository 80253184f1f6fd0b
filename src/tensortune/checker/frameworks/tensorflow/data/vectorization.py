"""Whether a mapped function gives the same result on a whole batch.

It follows each component of the element through the function, and checks every op on the way.
"""

from collections.abc import Hashable
from enum import IntEnum
from typing import NamedTuple

from tensortune.checker.frameworks.numpy import numpy_api
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.catalogue import short_name
from tensortune.checker.frameworks.tensorflow.data.batch_rules import (
    KERAS_TWINS,
    Batching,
    OnBatch,
    on_batch,
)
from tensortune.checker.frameworks.tensorflow.data.map_cost import is_unused, mapped_frame
from tensortune.checker.frameworks.tensorflow.data.pipeline import (
    has_ragged_elements,
    has_uniform_elements,
    mapped_functions,
)
from tensortune.checker.frameworks.tensorflow.data.producers import count_components
from tensortune.checker.frameworks.tensorflow.graph_ops import Node, node_of_target, spell
from tensortune.checker.frameworks.tensorflow.ranks import holds_single_images
from tensortune.checker.frameworks.tensorflow.tf_api import api_name
from tensortune.checker.frameworks.tensorflow.tf_function import has_signature
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic.calls import (
    Target,
    argument_for,
    default_of,
    element_parameters,
    enter,
    is_variadic,
    resolve_callees,
    variadic_arguments,
)
from tensortune.checker.semantic.constant_ints import integers
from tensortune.checker.semantic.containers import dict_parts
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.names import binding_frame
from tensortune.checker.semantic.path_conditions import is_dead
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Compiled,
    External,
    Holds,
    allocations,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Arguments, Frame, Value
from tensortune.checker.semantic.query.limits import MAX_FRAMES
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.checker.semantic.stdlib import words
from tensortune.core.graphs import breadth_first

Components = frozenset[Hashable]
"""Symbols for the parts of an element, such as the `image` and `label` of a mapped function."""
NOTHING: Components = frozenset()
STRUCTURE_METHODS = words("get pop copy items values update append setdefault")
STRUCTURE_FUNCTIONS = words("dict list tuple zip", "builtins.")
TYPE_FUNCTIONS = words("isinstance type hasattr print", "builtins.")
JOINING = ("stack", "concat")
RESIZE = "image.resize"
KEEP_IMAGES = (RESIZE, "cast", "image.convert_image_dtype")
CONSTANT_OUTPUT = "a constant output would come once per batch"


class Swap(IntEnum):
    """What batching first does to the result, from best to worst."""

    SAME = 0
    NEEDS_BATCH_PARSER = 1
    COMPUTES_NOTHING = 2
    RESTS_ON_SHAPES = 3
    UNKNOWN = 4
    DIFFERS = 5


class Outcome(NamedTuple):
    """What batching first does to the result, with the reason as a clause for the message."""

    swap: Swap
    reason: str = ""


@memoized
def outcome_of_swap(step: Value) -> Outcome:
    """Return what it would do to the result if `batch` came before a `map`."""
    if has_ragged_elements(step.receiver):
        return Outcome(Swap.DIFFERS, "its elements would become ragged")
    return propagate(step)[0].worst


@memoized
def propagate(step: Value) -> list["BatchPropagator"]:
    """Analyse each function that a step may map. The one with the worst outcome comes first."""
    found = [BatchPropagator(step, target) for target in mapped_functions(step)]
    return sorted(found, key=lambda each: -each.worst.swap)


def node_or_twin(target: Target) -> Node | None:
    """Return the op that a call builds, or the one that a Keras op behaves like."""
    callee = target.callee
    if type(callee) is External and (twin := KERAS_TWINS.get(api_name(callee.name) or "")):
        node = node_of_target(target._replace(callee=External(twin)))
        return node and node._replace(spelling=spell(callee.name))
    return node_of_target(target)


def _frame_with_defaults(step: Value, target: Target) -> Frame | None:
    """Enter the function with the defaults that no component is shown to replace."""
    frame = mapped_frame(step, target)
    if frame is None or frame.entry is None:
        return frame
    code, taken = frame.body.code, element_parameters(frame)
    is_counted = taken and code.star < 0 and count_components(step.receiver) == len(taken)
    later = frame.tagged(Tag.PARAM)[taken[-1].index + 1 if is_counted else code.positional :]
    kept = tuple(
        (parameter.identifier, value)
        for parameter in later
        if not target.arguments.get(None, parameter.identifier) and (value := default_of(parameter))
    )
    if not kept or target.arguments.spread != (step,):
        return frame
    arguments = target.arguments.followed_by(Arguments(keywords=kept))
    return mapped_frame(step, target._replace(arguments=arguments))


@fixpoint(False)
def is_scalar(value: Value) -> bool:
    """Whether a value is shown to have no axes, as `255.0`, `tf.constant(2)` and `x.mean()` are."""
    pointees = non_none(value)
    return bool(pointees) and all(_is_scalar_pointee(pointee) for pointee in pointees)


def _is_scalar_pointee(pointee: object) -> bool:
    if type(pointee) is not Allocation:
        return False
    if pointee.kind in SCALARS:
        return True
    site = pointee.site
    if site is None:
        return False
    if site.tag == Tag.OP:
        return all(is_scalar(operand) for operand in site.operands)
    if site.tag == Tag.CALL and pointee.kind is Kind.ARRAY and site.method in numpy_api.STATISTICS:
        is_method = pointee.maker == site.method  # `x.mean()`, and not `np.mean(x)`.
        inputs = [site.receiver, *site.argument_values] if is_method else site.argument_values
        return len(inputs) == 1 and is_a(inputs[0], (Kind.ARRAY,)) is Holds.MUST
    if site.tag != Tag.CALL or (pointee.maker or "").rpartition(".")[2] not in tf_api.SCALAR_MAKERS:
        return False
    given = site.arguments.get(0)
    return bool(given and is_scalar(given)) and not site.arguments.get(2, "shape")


class BatchPropagator:
    """Follows an element's components through a mapped function, and keeps the worst outcome."""

    def __init__(self, step: Value, target: Target) -> None:
        self.step = step
        self.frame = _frame_with_defaults(step, target)
        self.held: dict[Value, Components] = {}
        """The components of the element that each term is computed from."""
        self.records: set[Value] = set()
        """The dicts that a record parser gives."""
        self.scanned: dict[Frame, None] = {}
        self.ops: list[tuple[Value, Node]] = []
        """Those that the element goes through."""
        self.worst = Outcome(Swap.SAME)
        self.computes = False
        if self.frame:
            self._map_function(self.frame)
        elif node := node_or_twin(target):  # As in `map(tf.square)`.
            self.held[step] = frozenset({0})
            given = node.arguments._replace(spread=()).followed_by(Arguments((step,)))
            self._op(step, node._replace(arguments=given))
        else:
            self._lower(Swap.UNKNOWN, "the function is not known")

    def _lower(self, swap: Swap, reason: str) -> None:
        """Record an outcome, if it is worse than all so far."""
        if swap > self.worst.swap:
            self.worst = Outcome(swap, reason)

    def of(self, *values: Value) -> Components:
        """Return the components that some terms are computed from."""
        return NOTHING.union(*[self.held.get(value, NOTHING) for value in values])

    def _map_function(self, frame: Frame) -> None:
        parameters = element_parameters(frame)
        self.held.update({parameter: frozenset({parameter}) for parameter in parameters})
        self._scan(frame)
        for result in frame.tagged(Tag.RETURN):
            if not is_dead(result):
                self._outputs(result.returned)
        if any(map(is_unused, parameters)):
            self._needs_uniform_source("it drops a component, whose length may vary")
        if not self.computes:
            self._lower(Swap.COMPUTES_NOTHING, "")

    def _outputs(self, result: Value) -> None:
        if not all(map(self.of, _leaves(result))):
            self._lower(Swap.DIFFERS, CONSTANT_OUTPUT)
        for part in breadth_first(_parts(result), _parts):
            self._as_tensor(part)

    def _as_tensor(self, value: Value) -> None:
        if self.of(value) and is_a(value, (Kind.LIST,)):
            self._lower(Swap.DIFFERS, "a list of tensors is stacked along the batch's axis")

    def _needs_uniform_source(self, reason: str) -> None:
        if not has_uniform_elements(self.step.receiver):
            self._lower(Swap.RESTS_ON_SHAPES, reason)

    def _scan(self, frame: Frame) -> None:
        """Propagate components through a function; twice if it has a loop, for the back edges."""
        self.scanned[frame] = None
        compiled = frame.entry.compiled if frame.entry else None
        if type(compiled) is Compiled and has_signature(compiled):
            self._lower(Swap.UNKNOWN, f"the signature of `{frame.body.name}` may not fit a batch")
        regions = frame.body.code.regions
        for _ in range(2 if any(region.kind <= Block.WHILE for region in regions) else 1):
            for value in map(frame.value, range(len(frame.terms))):
                if value.tag == Tag.FREE or not (regions and is_dead(value)):
                    self.held[value] = self.of(value) | self._components(value)
        for region in regions:
            is_test = region.kind in (Block.WHILE, Block.THEN, Block.ELSE)
            if is_test and self.of(frame.value(region.control)):
                self._lower(Swap.DIFFERS, "it branches on the element")

    def _components(self, value: Value) -> Components:
        """Return the components that a term is computed from, and check the term."""
        tag, operands = value.tag, value.operands
        if tag == Tag.CALL:
            return self._call(value)
        if tag == Tag.PARAM:
            return self._parameter(value)
        if tag == Tag.FREE:
            return self.of(*binding_frame(value.frame, value.identifier).bound_to(value.identifier))
        if tag == Tag.FUNCTION:  # It may capture any of them.
            captured = [value.frame.value(index) for index in value.body.names_of]
            return self.of(*captured)
        components = self.of(*operands)
        if not components:
            return NOTHING
        if tag == Tag.OP:
            return self._operator(value)
        if tag == Tag.ATTR:
            return self._attribute(value)
        if tag == Tag.ITEM:
            return self._item(value)
        if tag == Tag.UNPACK:
            return frozenset({(components, value.position)})
        if tag == Tag.ELEMENT and not self.is_structure(operands[0]):
            self._lower(Swap.UNKNOWN, "it loops over the element")
        elif tag == Tag.STORE_ITEM:
            if not self.of(operands[2]) and operands[2].tag != Tag.OPAQUE:  # Not a `del`.
                self._lower(Swap.DIFFERS, CONSTANT_OUTPUT)
            self.held[operands[0]] = components
        elif tag in (Tag.STORE_ATTR, Tag.STORE_NAME, Tag.OPAQUE, Tag.YIELD, Tag.ENTER):
            self._lower(Swap.UNKNOWN, "the element goes where it cannot be followed")
        if self.records.intersection(operands) and tag in (Tag.PHI, Tag.LOOP_PHI):
            self.records.add(value)
        return components

    def _parameter(self, parameter: Value) -> Components:
        entry = parameter.frame.entry
        if entry is None or entry.call is self.step:
            return NOTHING
        argument = argument_for(parameter)
        if argument in self.records:
            self.records.add(parameter)
        if is_variadic(parameter):
            bound = entry.receiver is not None
            return self.of(*variadic_arguments(parameter, entry.arguments, bound).values)
        if argument is None and self.of(*entry.arguments.spread):
            return frozenset({parameter})
        return self.of(argument) if argument else NOTHING

    def is_structure(self, value: Value) -> bool:
        """Whether it is a Python container of tensors."""
        if value in self.records or value.method in STRUCTURE_METHODS - {"get", "pop"}:
            return True
        if value.tag == Tag.PARAM and is_variadic(value):
            return True
        return is_a(value, CONTAINERS | {Kind.STREAM}) is Holds.MUST

    def _holds_structure(self, operand: Value) -> bool:
        """Whether it is a container of components, as in `(image,) + rest`."""
        return bool(self.of(operand)) and self.is_structure(operand)

    def _operator(self, value: Value) -> Components:
        if value.is_op("is", "is not", "in", "not in"):
            return NOTHING
        if value.is_op("@", "slice", "format"):
            self._lower(Swap.UNKNOWN, f"it applies `{value.symbol}` to the element")
        elif not value.is_op("star") and not any(map(self._holds_structure, value.operands)):
            self._broadcast(value.operands)
        return self.of(*value.operands)

    def _broadcast(self, operands: list[Value]) -> None:
        self.computes = True
        if len(self.of(*operands)) > 1 and sum(map(bool, map(self.of, operands))) > 1:
            self._lower(Swap.RESTS_ON_SHAPES, "it combines components, which must have equal ranks")
        for operand in operands:
            if not self.of(operand) and not is_scalar(operand):
                name = f"`{operand.name}`" if operand.name else "an operand"
                self._lower(Swap.RESTS_ON_SHAPES, f"{name} is not shown to be a scalar")

    def _attribute(self, read: Value) -> Components:
        if read.identifier in ("dtype", "keys"):
            return NOTHING
        if read.identifier in ("shape", "get_shape", "set_shape"):
            self._lower(Swap.DIFFERS, "it uses the element's shape, which a batch changes")
        elif read.identifier not in STRUCTURE_METHODS and len(read.inputs) == 1:
            self._lower(Swap.UNKNOWN, f"it uses `{read.identifier}` of the element")
        return self.of(*read.operands)

    def _item(self, value: Value) -> Components:
        base, key, *stored = value.operands
        if stored:
            return self.of(stored[0])
        if self.is_structure(base) or is_a(key, (Kind.STR,)):
            return frozenset({(self.of(base), key.literal if key.tag == Tag.CONST else key)})
        parts = key.operands if key.tag == Tag.CONTAINER else [key]
        if not (parts and parts[0].is_op("...")) or self.of(key):
            self._lower(Swap.DIFFERS, "it indexes the first axis, which would be the batch's")
        self.computes = True
        self._needs_uniform_source("it slices elements, whose lengths may vary")
        return frozenset({value})

    def _call(self, call: Value) -> Components:
        found = NOTHING
        for target in resolve_callees(call):
            found |= self._target(call, target)
        return found

    def _target(self, call: Value, target: Target) -> Components:
        callee, given = target.callee, self.of(*target.arguments.values)
        if node := node_or_twin(target._replace(compiled=None)):
            return self._op(call, node)
        frame = enter(call, target, for_result=True)
        if frame and frame.entry:
            MAX_FRAMES.check(len(self.scanned) + 1)
            self._scan(frame)
            results = [result.returned for result in frame.tagged(Tag.RETURN)]
            if self.records.intersection(results):
                self.records.add(call)
            return self.of(*results)
        name = callee.name if type(callee) is External else None
        if name in TYPE_FUNCTIONS:
            return NOTHING
        if call.method in STRUCTURE_METHODS and self._holds_components(call.receiver):
            self.held[call.receiver] = self.of(call.receiver) | given
            return frozenset({call}) if call.method in ("get", "pop") else self.of(call.receiver)
        if name in STRUCTURE_FUNCTIONS:
            return given
        if type(callee) is Allocation and (callee.maker or "").endswith(".Rescaling"):
            self.computes = True
            return given
        touched = given | self.of(call.callee)
        if touched or (frame and not frame.entry):
            spelling = spell(name) if name else call.callee.name or "a function"
            self._lower(Swap.UNKNOWN, f"what `{spelling}` does to a batch is not known")
        return touched

    def _holds_components(self, receiver: Value) -> bool:
        return bool(self.of(receiver)) or is_a(receiver, CONTAINERS) is Holds.MUST

    def _op(self, call: Value, node: Node) -> Components:
        spelling, op, arguments, _ = node
        given = self.of(*arguments.values)
        batching = Batching(OnBatch.SAME) if op.name == "lookup" else on_batch(op)
        if op.random and not (given and batching and batching.effect is OnBatch.SAME):
            self._lower(Swap.DIFFERS, f"`{spelling}` would draw once per batch, or fail on one")
        elif not given:
            if op.stateful:
                self._lower(Swap.UNKNOWN, f"`{spelling}` would run once per batch")
            return NOTHING
        elif batching is None or arguments.spread:
            self._lower(Swap.UNKNOWN, f"what `{spelling}` does to a batch is not known")
        else:
            self.computes = True
            self.ops.append((call, node))
            return self._measured_op(call, node, batching) or given
        return given | {call}

    def _measured_op(self, call: Value, node: Node, batching: Batching) -> Components:
        """Check an op against `batch_rules`. Return new components if it changes the rank."""
        spelling, op, arguments, _ = node
        effect = batching.effect
        tensors = [*arguments.positional, *(v for n, v in arguments.keywords if n != "name")]
        if op.name not in JOINING:
            for tensor in tensors:
                self._as_tensor(tensor)
                if self.of(tensor) and tensor.tag == Tag.CONTAINER:
                    self._lower(Swap.DIFFERS, f"`{spelling}` would stack along the batch's axis")
        if effect is OnBatch.FAILS:
            self._lower(Swap.DIFFERS, f"`{spelling}` does not take a batch")
        elif effect is OnBatch.DIFFERS or (op.name == "where" and len(tensors) < 3):
            self._lower(Swap.DIFFERS, f"`{spelling}` gives another result on a batch")
        elif effect is OnBatch.BROADCASTS:
            self._broadcast(tensors)
        elif sum(map(bool, map(self.of, tensors))) > 1 or (
            arguments.positional and not self.of(tensors[0])
        ):
            self._lower(Swap.DIFFERS, f"`{spelling}` takes a setting from the element")
        elif effect is OnBatch.NEEDS_EQUAL_SHAPES:
            if op.name != RESIZE or not self._is_single_image(arguments.get(0, "images")):
                self._lower(Swap.RESTS_ON_SHAPES, f"`{spelling}` needs elements of one shape")
        elif effect is OnBatch.SAME_ON_LAST_AXES:
            self._axis_op(node, batching)
            return frozenset({call})
        elif effect in (OnBatch.PARSES_RECORD, OnBatch.ACCEPTS_RECORDS):
            self.records.add(call)
            if effect is OnBatch.PARSES_RECORD:
                self._lower(Swap.NEEDS_BATCH_PARSER, "")
            if not _has_fixed_lengths(arguments.get(1, "features")):
                self._lower(
                    Swap.RESTS_ON_SHAPES, "the features are not shown to have fixed lengths"
                )
        return NOTHING

    def _is_single_image(self, value: Value | None) -> bool:
        """Whether a value is a component of rank 3, at most scaled, cast or resized.

        A batch of videos, of rank 5, cannot be resized.
        """
        components = element_parameters(self.frame) if self.frame and self.frame.entry else []
        while value and value not in components:
            nodes = [node for call, node in self.ops if call is value]
            if value.tag == Tag.PARAM:
                value = argument_for(value)
            elif value.is_op("+", "-", "*", "/") and all(map(is_scalar, value.operands[1:])):
                value = value.left
            elif len(nodes) == 1 and nodes[0].op.name in KEEP_IMAGES:
                value = nodes[0].arguments.get(0)
            else:
                return False
        if value is None or is_variadic(value):
            return False
        return holds_single_images(self.step.receiver, components.index(value))

    def _axis_op(self, node: Node, batching: Batching) -> None:
        """Check that an op counts its axes from the end, as `tf.reduce_sum(x, axis=-1)` does."""
        spelling, op, arguments, _ = node
        axis = arguments.get(batching.axis_position, "axis", "dim", "reduction_indices")
        parts = [] if axis is None else axis.operands if axis.tag == Tag.CONTAINER else [axis]
        axes = [integers(part) for part in parts]
        if None in axes:
            self._lower(Swap.UNKNOWN, f"the axis of `{spelling}` is not known")
        elif not (all(max(a or [0]) < 0 for a in axes) if axes else batching.last_axis_by_default):
            self._lower(Swap.DIFFERS, f"`{spelling}` would take in the batch's axis")
        elif op.name in JOINING:
            parts = [part for joined in arguments.values[:1] for part in _leaves(joined)]
            if not all(map(self.of, parts)):
                self._lower(Swap.DIFFERS, f"`{spelling}` joins a constant, which has no batch axis")
            self._broadcast(parts)
        elif op.name not in ("expand_dims", "one_hot", "nn.softmax", "nn.log_softmax", "squeeze"):
            self._needs_uniform_source(f"`{spelling}` may hide lengths that vary")


def _parts(value: Value) -> list[Value]:
    """Return what a list, tuple or dict is written out with."""
    parts: list[Value] = []
    for _, site, maker in allocations(value, CONTAINERS):
        if site and site.tag == Tag.CONTAINER:
            parts += site.operands[1::2] if site.container_type == "dict" else site.operands
        elif site and maker == "builtins.dict":
            parts += site.arguments.values
    return parts


def _leaves(value: Value) -> list[Value]:
    return [part for part in breadth_first([value], _parts) if not _parts(part)]


def _has_fixed_lengths(features: Value | None) -> bool:
    described = dict_parts(features, values=True) if features else ()
    return bool(described) and all(
        type(pointee) is Allocation
        and (short_name(pointee.maker or "") or "").endswith("FixedLenFeature")
        for pointee in described
    )
