"""The branches and loops of traced PyTorch code that depend on its inputs."""

from collections.abc import Hashable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Block, Exit, Region, Tag
from tensortune.checker.rules.torch.traced_control_flow.traced_code import TracedCode, is_scripted
from tensortune.checker.semantic.calls import (
    argument_for,
    call_context_key,
    callee_frames,
    element_parameters,
    is_variadic,
)
from tensortune.checker.semantic.definitions import definitions, results
from tensortune.checker.semantic.kinds import CONTAINERS, Kind
from tensortune.checker.semantic.path_conditions import guards, is_dead, is_ruled_out
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Bound,
    Holds,
    allocations,
    constants,
    is_a,
    non_none,
)
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.query.limits import MAX_FRAMES
from tensortune.checker.semantic.reachability import project_calls

EFFECTS = (Tag.STORE_ATTR, Tag.STORE_NAME, Tag.STORE_ITEM, Tag.RETURN, Tag.YIELD)
COUNTERS = ("builtins.range", "builtins.enumerate")


class Dependence(IntEnum):
    """How much of the traced inputs a value depends on: `x.shape[0]` on `SHAPE`, `x.sum()` on
    `VALUE`.
    """

    NONE = 0
    SHAPE = 1
    VALUE = 2


class Frozen(NamedTuple):
    """A branch or loop of which a trace keeps what the example did."""

    frame: Frame
    region: Region
    dependence: Dependence


def frozen_by_trace(call: Value) -> Frozen | None:
    """Return the first branch or loop that depends on values, or else on sizes."""
    return max(_Trace(TracedCode(call)).frozen(), key=lambda each: each.dependence, default=None)


class _Trace:
    """A taint analysis from the example inputs to the tests and loop counts of traced code."""

    def __init__(self, code: TracedCode) -> None:
        self._code = code
        self._frames = [frame for frame, _ in code.starts]
        self._inputs = {parameter for _, inputs in code.starts for parameter in inputs}
        self._known: dict[Value, Dependence] = {}
        self._visits: set[Hashable] = set()

    def frozen(self) -> Iterator[Frozen]:
        for frame in MAX_FRAMES.checked(self._frames):
            if not is_scripted(frame.body):
                for call in project_calls(frame):
                    self._enter_callees(call)
                yield from self._regions(frame)

    def _enter_callees(self, call: Value) -> None:
        """Queue the functions that a call passes an input to, once for each context."""
        if self._max(call.argument_values) and _is_traced(call):
            layers = self._code.layers(call)
            self._inputs.update(p for frame in layers for p in element_parameters(frame))
            given = tuple(map(self.of, call.argument_values))
            for frame in (*self._code.entered(call), *layers):
                instance = frame.entry and frame.entry.instance
                visit = (frame.body, instance, call_context_key(call), given)
                if visit not in self._visits:
                    self._visits.add(visit)
                    self._frames.append(frame)

    def _regions(self, frame: Frame) -> Iterator[Frozen]:
        for region in frame.body.code.regions:
            if region.kind <= Block.ELSE:
                control = frame.value(region.control)
                is_for = region.kind == Block.FOR
                dependence = self._of_count(control) if is_for else self._of_test(control)
                if dependence and _is_reached(frame, region) and _decides_the_graph(frame, region):
                    yield Frozen(frame, region, dependence)

    def _of_count(self, iterable: Value) -> Dependence:
        """Return what the number of elements depends on, as in `range(x.shape[0])`."""
        name = iterable.callee.name if iterable.tag == Tag.CALL else None
        if name in ("range", "trange", "arange"):
            return self._max(iterable.argument_values)
        if name in ("enumerate", "reversed", "zip", "list", "tqdm"):
            return max(map(self._of_count, iterable.arguments.positional), default=Dependence.NONE)
        is_sized = name in ("unbind", "tolist") or self._is_tensor(iterable)
        return min(self.of(iterable), Dependence.SHAPE) if is_sized else Dependence.NONE

    def _of_test(self, test: Value) -> Dependence:
        if test.is_op("not", "and", "or"):
            parts = test.operands
            is_fixed = is_ruled_out(test, True) or is_ruled_out(test, False)
            is_off = test.is_op("and") and any(_is_off(part, True) for part in parts)
            if is_fixed or is_off or any(map(_asks_about_tracing, parts)):
                return Dependence.NONE
            return max(map(self._of_test, parts))
        is_container = is_a(test, CONTAINERS) or (test.tag == Tag.PARAM and is_variadic(test))
        return Dependence.NONE if is_container else self.of(test)

    def _is_tensor(self, value: Value) -> bool:
        """Whether it is a tensor, and no list of them, whose length is part of the signature."""
        if is_a(value, CONTAINERS) or (value.tag == Tag.PARAM and is_variadic(value)):
            return False
        if value.tag == Tag.CALL and value.callee.name in torch_api.SPLITTERS:
            return False
        reads = [reader.identifier for reader in value.readers if reader.tag == Tag.ATTR]
        if value in self._inputs or not torch_api.SIZE_READS.isdisjoint(reads):
            return True
        given = argument_for(value) if value.tag == Tag.PARAM else None
        return self._is_tensor(given) if given else is_a(value, (Kind.TORCH_TENSOR,)) is Holds.MUST

    def of(self, value: Value) -> Dependence:
        if value in self._inputs:
            return Dependence.VALUE
        if value not in self._known:
            self._known[value] = Dependence.NONE
            if value.tag == Tag.LOOP_PHI:  # What the iterations compute from it must see its start.
                self._known[value] = self._max(value.operands[:1])
            found = self._computed(value)
            is_picked = found and value.tag in (Tag.ELEMENT, Tag.UNPACK, Tag.ITEM)
            self._known[value] = Dependence.NONE if is_picked and _is_label(value) else found
        return self._known[value]

    def _max(self, values: Iterable[Value | None]) -> Dependence:
        return max(map(self.of, filter(None, values)), default=Dependence.NONE)

    def _computed(self, value: Value) -> Dependence:
        if value.tag == Tag.PARAM:
            return self._max([argument_for(value)])
        is_static = value.tag == Tag.ATTR and value.identifier in torch_api.STATIC_READS
        if is_static or value.is_op("is", "is not") or _is_layer_width(value):
            return Dependence.NONE
        if value.is_op("in", "not in"):
            return self.of(value.left)
        if value.tag == Tag.ATTR and value.identifier in torch_api.SIZE_READS:
            return min(self.of(value.base), Dependence.SHAPE)
        if value.tag == Tag.ITEM and is_a(value.base, CONTAINERS):
            return self.of(value.base)
        if value.tag == Tag.UNPACK:
            return self._of_unpacked(value)
        return self._of_call(value) if value.tag == Tag.CALL else self._max(value.operands)

    def _of_unpacked(self, value: Value) -> Dependence:
        whole, position = value.base, value.position
        rows = whole.iterable if whole.tag == Tag.ELEMENT else whole
        if rows is not whole and rows.tag == Tag.CALL and rows.callee.name == "zip":
            return self._max([rows.arguments.get(position)])
        parts = definitions(value) if self.of(whole) else []
        return self.of(whole) if parts == [value] else self._max(parts)

    def _of_call(self, call: Value) -> Dependence:
        name = call.callee.name
        if name in torch_api.STATIC_READS:
            return Dependence.NONE
        if name == "len" and len(call.inputs) == 2:
            return self._of_count(call.argument(0))
        if name in torch_api.TAKE_TYPE:
            is_new = name.startswith("new_")
            return self._max(call.operands[1:] if is_new else call.operands[:1])
        given = self._max(call.operands)
        if name in torch_api.SIZE_READS or name in torch_api.TAKE_SHAPE:
            return min(given, Dependence.SHAPE)
        return self._max(results(call)) if given and callee_frames(call) else given


def _is_layer_width(size: Value) -> bool:
    """Whether it is the last size of what may come from a dense layer, which no input changes.

    For example:

        hidden = self.linear(x)
        for i in range(hidden.shape[-1]): ...
    """
    if size.tag not in (Tag.ITEM, Tag.CALL) or len(size.inputs) != 2:
        return False
    read, axis = size.operands
    if read.tag != Tag.ATTR or read.identifier not in torch_api.SIZE_READS or axis.literal != -1:
        return False
    pending, seen = [read.base], set[Value]()
    while pending:  # Depth first: a first operand is mostly the data.
        seen.add(term := pending.pop())
        if term.tag == Tag.CALL and _may_be_dense(term.callee):
            return True
        given = argument_for(term) if term.tag == Tag.PARAM else None
        earlier = [given] if given else term.operands
        pending += [each for each in reversed(earlier) if each not in seen]
    return False


def _may_be_dense(layer: Value) -> bool:
    """Whether it may be a dense layer. The project's submodules count: most end in one."""
    makers = {o.maker for o in allocations(layer, (Kind.TORCH_MODULE,)) if o.maker}
    if makers:
        return not torch_api.DENSE_LAYERS.isdisjoint(makers)
    is_part = layer.tag == Tag.ATTR and bool(layer.body.owner) and not layer.inputs[0]
    return is_part and not any(type(pointee) is Bound for pointee in layer.points_to)


def _is_label(part: Value) -> bool:
    """Whether a part of a container is a literal, a key or a position, rather than its data."""
    pointees = non_none(part)
    return bool(pointees) and all(
        type(pointee) is Allocation
        and (pointee.maker in COUNTERS or (pointee.site and pointee.site.tag == Tag.CONST))
        for pointee in pointees
    )


def _asks_about_tracing(test: Value) -> bool:
    if test.is_op("not"):
        return _asks_about_tracing(test.inner)
    return test.tag == Tag.CALL and test.callee.name in torch_api.TRACING_TESTS


def _is_off(test: Value, wanted: bool) -> bool:
    """Whether a module's flag, such as `self.training`, is against a branch.

    Nearly every trace is made for inference.
    """
    if test.tag != Tag.ATTR:
        return False
    flags = [False] if test.identifier == "training" else constants(test)
    return flags is not None and all(bool(flag) != wanted for flag in flags)


def _is_traced(site: Value) -> bool:
    """Whether a site runs while tracing, unlike one under `if not torch.jit.is_tracing():`."""
    is_avoided = any(_asks_about_tracing(g.test) or _is_off(*g) for g in guards(site))
    return not is_avoided and not is_dead(site)


def _is_reached(frame: Frame, region: Region) -> bool:
    """Whether tracing gets to a branch or loop."""
    if region.first < region.end and region.kind <= Block.WHILE:
        return _is_traced(frame.value(region.first))
    if not _is_traced(frame.value(region.control)):
        return False
    # A test may be computed before the branches that its own lies in.
    outer = frame.body.code.regions[region.parent] if region.parent >= 0 else None
    return outer is None or outer.first == outer.end or _is_traced(frame.value(outer.first))


def _decides_the_graph(frame: Frame, region: Region) -> bool:
    """Whether a branch or loop does more than check, print or warn.

    This one does not:

        if x.isnan().any():
            raise ValueError
    """
    if region.kind > Block.WHILE:
        arms = frame.body.regions_by_control[region.control]
        if any(arm.exit == Exit.RAISE for arm in arms):
            return False
        if any(j.test_index == region.control and j.readers for j in frame.tagged(Tag.PHI)):
            return True
    terms = map(frame.value, range(region.first, region.end))
    return bool(region.exit) or any(_outlasts(term, region) for term in terms)


def _outlasts(term: Value, region: Region) -> bool:
    """Whether a term has an effect, or a result that is read after its region."""
    if term.tag in EFFECTS:
        return True
    if term.tag == Tag.CALL and not term.readers:
        return term.callee.name not in (*torch_api.ONLY_SHOW, "warn")
    if term.tag in (Tag.FREE, Tag.CONST):  # One term stands for all their reads.
        return False
    later = [reader for reader in term.readers if reader.index >= region.end]
    return any(reader.tag != Tag.PHI or reader.readers for reader in later)
