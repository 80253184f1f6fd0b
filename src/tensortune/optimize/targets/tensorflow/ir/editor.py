"""Edit a copy of a frozen graph. Every pass works through an `Editor`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.formats.tf.ops import node_names
from tensortune.graph.formats.tf.references import node_name, output_index, tensor_name
from tensortune.graph.inputs import Array
from tensortune.graph.ir import Shape
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    control_inputs,
    copied,
    functions_run,
    make_constant,
    make_node,
    make_placeholder,
    output_types,
)


class Editor:
    """A copy of a model to change. New tensors have no shape until `finish`."""

    def __init__(self, frozen: FrozenGraph) -> None:
        self.frozen = frozen
        self.nodes: dict[str, Any] = {node.name: node for node in copied(frozen.graph).node}
        self.inputs, self.outputs = dict(frozen.inputs), dict(frozen.outputs)
        self.weights, self.fused = dict(frozen.weights), frozen.fused
        self.unique = node_names().unique
        """Returns a name like the given one that no node has."""
        for name in self.nodes:
            self.unique(name)

    def put(self, node: Any) -> str:
        """Add a node, or replace the one of its name. Return its first tensor."""
        self.nodes[node.name] = node
        return f"{node.name}:0"

    def add(self, op: str, name: str, inputs: Iterable[str], **attributes: Any) -> str:
        """Add a node under a unique name, and return its first tensor."""
        return self.put(make_node(op, self.unique(name), inputs, **attributes))

    def constant(self, name: str, value: Any) -> str:
        return self.put(make_constant(self.unique(name), value))

    def placeholder(self, name: str, dtype: Any, shape: Any) -> str:
        return self.put(make_placeholder(self.unique(name), dtype, shape))

    def weight(self, name: str, value: Array) -> str:
        """Add a placeholder that stands for this value, and return its tensor."""
        tensor = self.placeholder(name, value.dtype, value.shape)
        self.weights[node_name(tensor)] = value
        return tensor

    def start(self, tensor: str, name: str) -> str:
        """Return `tensor[:1]`."""
        zero, one = (self.constant(f"{name}/bound", [each]) for each in (0, 1))
        inputs = tensor, zero, one, one
        return self.add("StridedSlice", name, inputs, T=self.dtype(tensor), Index=tf.int32)

    def node(self, tensor: str) -> Any:
        return self.nodes[node_name(tensor)]

    def shape(self, tensor: str) -> Shape:
        return output_shape(self.node(tensor), output_index(tensor))

    def dtype(self, tensor: str) -> Any:
        return output_types(self.node(tensor))[output_index(tensor)]

    def source(self, tensor: str) -> str:
        """Look through the identities that wait for nothing."""
        while (node := self.node(tensor)).op == "Identity" and not control_inputs(node):
            tensor = node.input[0]
        return tensor_name(tensor)

    def value(self, tensor: str) -> Array | None:
        """Return the value of a constant or a weight, and None for any other tensor."""
        node = self.node(self.source(tensor))
        if node.op == "Const":
            return np.asarray(tf.make_ndarray(node.attr["value"].tensor))
        return self.weights.get(node.name)

    def readers(self) -> dict[str, list[Any]]:
        """Return each node's readers, once for each use.

        A use outside the graph is an empty node.
        """
        readers = defaultdict(list)
        for node in (*self.nodes.values(), make_node("", "", self.ends())):
            for each in node.input:
                readers[node_name(each)].append(node)
        return readers

    def rewire(self, replacements: Mapping[str, str]) -> None:
        """Give each tensor's readers another. This takes a pass over the graph, so collect them."""

        def replaced(tensor: str) -> str:
            while tensor_name(tensor) in replacements:
                tensor = tensor_name(replacements[tensor_name(tensor)])
            return tensor

        for node in self.nodes.values():
            node.input[:] = [replaced(each) for each in node.input]
        self.outputs = {name: replaced(tensor) for name, tensor in self.outputs.items()}
        if self.fused:
            self.fused = replace(self.fused, sources=list(map(replaced, self.fused.sources)))

    def ends(self) -> list[str]:
        """Return the tensors that are known outside the graph."""
        fused_ends = (*self.fused.sources, *self.fused.results) if self.fused else ()
        return [*self.inputs.values(), *map(tensor_name, fused_ends), *self.outputs.values()]

    def finish(self, *notes: str, infers: bool = True) -> FrozenGraph:
        """Drop what nothing needs, sort the rest, and infer what shapes the nodes do not state."""
        graph = tf.compat.v1.GraphDef(versions=self.frozen.graph.versions)
        graph.node.extend(needed(self.nodes, self.ends()))
        graph.library.function.extend(functions_run(graph.node, self.frozen.graph.library))
        if infers:
            infer_shapes(graph)
        kept = {node.name for node in graph.node}
        return replace(
            self.frozen,
            graph=graph,
            inputs=self.inputs,
            outputs=self.outputs,
            weights={name: each for name, each in self.weights.items() if name in kept},
            tables={name: each for name, each in self.frozen.tables.items() if name in kept},
            fused=self.fused,
            notes=(*self.frozen.notes, *notes),
        )


def needed(nodes: Mapping[str, Any], ends: Iterable[str]) -> list[Any]:
    """Return the nodes that `ends` need, depth first, each after its inputs but for back edges."""
    order, seen = [], set()
    roots = [node_name(each) for each in ends]
    for root in roots:
        stack = [(root, False)]
        while stack:
            name, is_ready = stack.pop()
            if is_ready:
                order.append(nodes[name])
            elif name not in seen and name in nodes:
                seen.add(name)
                stack.append((name, True))
                for producer in map(node_name, reversed(nodes[name].input)):
                    if producer in nodes and nodes[producer].op.endswith("NextIteration"):
                        roots.append(producer)
                    else:
                        stack.append((producer, False))
    return order


def infer_shapes(graph: Any) -> None:
    """Let TensorFlow infer each node's `_output_shapes`, in place."""
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph, name="")
    for node in graph.node:
        shapes = [
            each.shape.as_proto() for each in imported.get_operation_by_name(node.name).outputs
        ]
        node.attr["_output_shapes"].list.CopyFrom(tf.compat.v1.AttrValue.ListValue(shape=shapes))
