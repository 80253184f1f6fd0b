"""Interpret a TorchScript graph abstractly, on tensors that have shapes but no data."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript import kernels
from tensortune.graph.formats.torch.torchscript.mutation_tracking import MutationTracker
from tensortune.graph.formats.torch.torchscript.values import (
    LARGEST_KNOWN,
    NEVER,
    UNKNOWN,
    Attribute,
    Box,
    Missing,
    Sketch,
    as_meta,
    common,
    is_container,
)

MAX_REPEATS = 20_000
"""Of nodes in loops. After that a loop counts as one with any number of iterations."""
NEEDS_DATA = re.compile(
    r"\bmeta\b|data.dependent|data.independent|output_size|not.?implemented|CPU", re.I
)


def nodes_in(block: Any) -> Iterator[Any]:
    """Yield the nodes of a graph or a block, and those nested in them."""
    for node in block.nodes():
        yield node
        for inner in node.blocks():
            yield from nodes_in(inner)


def attribute_name(node: Any) -> str:
    """Return the attribute's own name. `worker.inline_method` may have put a path in front."""
    return str(node.s("name")).rpartition(".")[2]


class Interpreter:
    """Runs a graph, and notes what holds for each value whenever it is computed."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        nodes = list(nodes_in(graph))
        changed = (node.inputsAt(i) for node in nodes for i in kernels.changed_positions(node))
        self._changing_types = {str(each.type()) for each in changed if is_container(each.type())}
        self.tracker = MutationTracker(self._changing_types)
        fetches = (node for node in nodes if node.kind() == "prim::GetAttr")
        self._changing_attributes = {
            attribute_name(n) for n in fetches if self.may_change(n.output())
        }
        self.set_attributes = {n.s("name") for n in nodes if n.kind() == "prim::SetAttr"}
        self.failure: tuple[Any, str] | None = None
        """The first node that is sure to run and refuses its inputs, with the cause."""
        self.attributes: dict[int, Attribute] = {}
        """What each `prim::GetAttr` finds in the file, by its output's number."""
        self._values: dict[int, Any] = {}
        self._seen: dict[int, Any] = {}
        self._unreached: dict[int, Any] = {}
        self._notes = self._seen
        self._repeats = 0

    def run(self, inputs: Sequence[Any]) -> None:
        with torch.no_grad():
            self._block(self._graph, inputs)

    def seen(self, value: Any) -> Any:
        """Return what held for a value in every iteration."""
        return self._seen.get(value.unique(), self._unreached.get(value.unique(), UNKNOWN))

    def is_reached(self, node: Any) -> bool:
        return all(each.unique() in self._seen for each in node.outputs())

    def may_change(self, value: Any) -> bool:
        """Whether it is a container that is changed, or is handed on to where it might be."""
        return str(value.type()) in self._changing_types and any(
            not user.kind().startswith("aten::")
            or kernels.changed_positions(user)
            or any(is_container(each.type()) for each in user.outputs())
            for user in (use.user for use in value.uses())
        )

    def load(self, value: Any, declared: Any, path: str | None = None) -> Any:
        """Return the stand-in for a constant, or for the attribute at a path."""
        if isinstance(value, torch.Tensor):
            is_small = path is None and value.numel() <= LARGEST_KNOWN
            hollow = as_meta(value)
            return value.clone() if is_small and not isinstance(hollow, Sketch) else hollow
        if isinstance(value, list):
            return self.tracker.box([self.load(x, None, path) for x in value], declared)
        if isinstance(value, tuple):
            return tuple(self.load(each, None, path) for each in value)
        if isinstance(value, torch.ScriptObject):
            return Attribute(value, path or "")
        return value if isinstance(value, int | float | str | torch.device | None) else UNKNOWN

    def _block(self, block: Any, inputs: Sequence[Any]) -> list[Any]:
        self._bind(block.inputs(), inputs)
        for node in block.nodes():
            self._repeats += any(each.unique() in self._values for each in node.outputs())
            try:
                found = self._node(node, self._get(node.inputs()))
            except kernels.Unfit as error:
                found = None
                is_certain = not self.tracker.conditional_since
                if is_certain and not self.failure and not NEEDS_DATA.search(str(error)):
                    self.failure = node, str(error)
            self._bind(node.outputs(), found or [UNKNOWN] * node.outputsSize())
        return self._get(block.outputs())

    def _get(self, values: Any) -> list[Any]:
        return [self.tracker.current(self._values[each.unique()]) for each in values]

    def _bind(self, names: Any, values: Sequence[Any]) -> None:
        for name, value in zip(names, values, strict=True):
            number = name.unique()
            self._values[number] = value
            self._notes[number] = common(
                self._notes.get(number, NEVER), self.tracker.snapshot(value)
            )

    def _node(self, node: Any, inputs: list[Any]) -> list[Any] | None:
        first = inputs[0] if inputs else None
        match node.kind():
            case "prim::Constant":
                return [self.load(constant_of(node), node.output().type())]
            case "prim::Uninitialized":
                return [NEVER]
            case "prim::GetAttr":
                return self._attribute(node, first)
            case "prim::If":
                return self._branch(node, first)
            case "prim::Loop":
                return self._loop(node, inputs[0], inputs[1], inputs[2:])
            case "prim::ListConstruct":
                return [self.tracker.box(inputs, node.output().type())]
            case "prim::DictConstruct" if all(isinstance(key, str | int) for key in inputs[::2]):
                entries = dict(zip(inputs[::2], inputs[1::2], strict=True))
                return [self.tracker.box(entries, node.output().type())]
            case "prim::TupleConstruct":
                return [tuple(inputs)]
            case "prim::ListUnpack" | "prim::TupleUnpack" if isinstance(first, Box | tuple):
                items = first.items if isinstance(first, Box) else first
                return list(items) if len(items) == node.outputsSize() else None
            case "prim::TupleIndex" if isinstance(first, tuple) and isinstance(inputs[1], int):
                return [first[inputs[1]]] if -len(first) <= inputs[1] < len(first) else None
            case "prim::unchecked_cast" | "aten::_unwrap_optional":
                return [NEVER if first is None else first]
            case "aten::__is__" | "aten::__isnot__":
                is_same = self._is_same(node, *inputs)
                return None if is_same is None else [is_same == (node.kind() == "aten::__is__")]
        if self._repeats > 2 * MAX_REPEATS:
            inputs = [UNKNOWN for _ in inputs]
        return kernels.results(node, inputs, self.tracker)

    def _is_same(self, node: Any, first: Any, second: Any) -> bool | None:
        if node.inputsAt(0).unique() == node.inputsAt(1).unique():
            return True
        if isinstance(first, Missing) or isinstance(second, Missing):
            return None
        if first is None or second is None:
            return first is second
        is_sure = isinstance(first, torch.Tensor) and not self.tracker.conditional_since
        return True if is_sure and first is second else None

    def _attribute(self, node: Any, owner: Any) -> list[Any] | None:
        if not isinstance(owner, Attribute):
            return None
        name, declared = attribute_name(node), node.output().type()
        found = Attribute(getattr(owner.value, name, UNKNOWN), f"{owner.path}.{name}".lstrip("."))
        self.attributes[node.output().unique()] = found
        if isinstance(found.value, torch._C.ScriptModule | torch.ScriptObject):
            return None if name in self.set_attributes else [found]
        if name in self.set_attributes or name in self._changing_attributes:
            return None
        return [self.load(found.value, declared, found.path)]

    def _branch(self, node: Any, condition: Any) -> list[Any]:
        then, otherwise = node.blocks()
        if isinstance(condition, bool):
            self._explore_unreached(otherwise if condition else then, [])
            return self._block(then if condition else otherwise, [])
        sides = []
        for block in then, otherwise:
            with self.tracker.conditionally():
                sides.append(self._block(block, []))
        return list(map(self.tracker.either, *sides))

    def _explore_unreached(self, block: Any, inputs: list[Any]) -> None:
        """Give shapes to a block that these inputs do not reach."""
        first = next((value for node in block.nodes() for value in node.outputs()), None)
        if first is None or first.unique() not in self._values:
            notes, self._notes = self._notes, self._unreached
            with self.tracker.conditionally(is_unreached=True):
                self._block(block, inputs)
            self._notes = notes

    def _loop(self, node: Any, most: Any, goes_on: Any, carried: list[Any]) -> list[Any]:
        (body,), iterations = node.blocks(), 0
        while goes_on is True and isinstance(most, int) and iterations < most:
            if self._repeats > MAX_REPEATS:
                break
            goes_on, *carried = self._block(body, [iterations, *carried])
            iterations, self._repeats = iterations + 1, self._repeats + 1
        if goes_on is False or (isinstance(most, int) and iterations >= most):
            if not iterations:
                self._explore_unreached(body, [UNKNOWN, *carried])
            return carried
        # Any number of iterations may follow, so keep only what each leaves as it is.
        start = self.tracker.now()
        while True:
            if self._repeats > 2 * MAX_REPEATS:
                self.tracker.lose_values(*carried)
                carried = [UNKNOWN for _ in carried]
            before = self.tracker.loop_state(carried, start)
            with self.tracker.conditionally():
                after = self._block(body, [UNKNOWN, *carried])[1:]
            carried = list(map(self.tracker.either, carried, after))
            if self.tracker.loop_state(carried, start) == before or self._repeats > 3 * MAX_REPEATS:
                return carried
            self._repeats += 1


def constant_of(node: Any) -> Any:
    try:
        return node.output().toIValue()
    except (RuntimeError, TypeError):  # A function, or another thing that Python has no form for.
        return UNKNOWN
