"""The nodes of a `model.json`, with the shapes that they have on one sample."""

import base64
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from tensortune.core.graphs import reachable
from tensortune.graph.formats.tf.references import node_name, tensor_name
from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tfjs.model_json import Json, Weight

Shape = tuple[int, ...]


def as_image(shape: Shape) -> Shape:
    """Give a shape of two to four axes all four: batch, height, width and channels."""
    return (shape[0], *(1, 1, *shape[1:])[-3:])


@dataclass(frozen=True)
class Network:
    """A graph model as its JSON has it, with its weights and inferred shapes."""

    nodes: Mapping[str, Json]
    """In the file's order, which orders the outputs of a model without a signature."""
    weights: Mapping[str, Weight]
    shapes: Mapping[str, Shape]
    """Of the float32 tensors whose shapes are known."""
    fixed: Mapping[str, Shape]
    """The same, with 0 for each size that other inputs may change."""
    outputs: frozenset[str]
    """Nodes."""

    def inputs(self, name: str) -> list[str]:
        return list(self.nodes[name].get("input") or ())

    def constant(self, reference: str) -> Array | None:
        name = node_name(reference)
        return self.weights[name].values if self.is_constant(reference) else None

    def is_constant(self, reference: str) -> bool:
        return bool(self.nodes[node_name(reference)]["op"] == "Const")

    def follows_shape(self, reference: str, tensor: str, ops: Set[str]) -> bool:
        """Whether only these ops make a value, out of constants and that tensor's shape."""
        name = node_name(reference)
        op, inputs = self.nodes[name]["op"], self.inputs(name)
        if op == "Shape":
            return tensor_name(inputs[0]) == tensor
        is_known = op in ("Const", "StridedSlice", "Pack", *ops)
        return is_known and all(self.follows_shape(each, tensor, ops) for each in inputs)

    def needed(self, sources: Mapping[str, Iterable[str]]) -> set[str]:
        """Return the placeholders, the outputs, and all that they need according to `sources`."""
        fed = [name for name, node in self.nodes.items() if node["op"].startswith("Placeholder")]
        return reachable([*self.outputs, *fed], sources)

    def in_order(self) -> list[str]:
        """Sort the nodes topologically.

        Leave out what follows control flow, where a node may run often or not at all.
        """
        before = {
            name: [] if node["op"] in FRAME_OPS else list(map(node_name, self.inputs(name)))
            for name, node in self.nodes.items()
        }
        plain: dict[str, None] = {}
        for name in TopologicalSorter(before).static_order():
            if self.nodes[name]["op"] not in FRAME_OPS and all(
                each in plain for each in before[name]
            ):
                plain[name] = None
        return list(plain)


def attribute(node: Json, name: str, default: Any = None) -> Any:
    """Return a plain value. Texts are in lower case, as TensorFlow.js reads them."""
    stored = (node.get("attr") or {}).get(name)
    if not stored:
        return default
    kind, value = next(iter(stored.items()))
    if kind == "list":
        return [_plain(kind, item) for kind, items in value.items() for item in items]
    return _plain(kind, value)


def _plain(kind: str, value: Any) -> Any:
    if kind == "s":
        text = base64.b64decode(value) if isinstance(value, str) else bytes(value)
        return text.decode().lower()
    return int(value) if kind == "i" else float(value) if kind == "f" else value
