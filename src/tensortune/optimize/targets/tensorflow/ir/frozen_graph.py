"""A model as the passes see it: one graph without calls, and its state beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensortune.graph.inputs import Array
from tensortune.graph.ir import Shape

PREDICT = "tensorflow/serving/predict"


@dataclass(frozen=True)
class Table:
    """The contents of a hash table that the model only reads."""

    keys: Array
    values: Array


@dataclass(frozen=True)
class FusedSubgraph:
    """A part of the graph that each writer builds anew, in its own runtime's operators."""

    sources: Sequence[str]
    """The tensors of the graph that it reads. None of them needs its results."""
    results: Sequence[str]
    """The `Placeholder`s of the graph that it gives."""
    in_tensorflow: Callable[[list[Any]], list[Any]]
    """From the sources' tensors to the results', in the default graph, which has no session. It
    makes each array a tensor by `writer.stored`, which keeps a large one in a variable."""
    in_onnx: Callable[[Any, list[str]], list[str]]
    """Adds nodes and initializers to a `GraphProto`, and returns the results' names."""


@dataclass(frozen=True)
class FrozenGraph:
    """One signature with its calls inlined and its variables turned into values.

    Passes return a new one, and leave theirs as it is. Tensors are named `node:index`.
    """

    graph: Any
    """A `GraphDef` in topological order, with only what the outputs need. Its library holds the
    bodies of branches and loops. Each node has `_output_shapes`."""
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    """Both give tensors by their names in the signature. An unused input is still a node."""
    weights: Mapping[str, Array]
    """By node. Each variable and each large constant is a `Placeholder` that gives its value, so
    that the graph stays small. `ReadVariableOp` and `ResourceGather` have become `Identity` and
    `GatherV2`."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """By the `HashTableV2` node."""
    fused: FusedSubgraph | None = None
    signature: str = "serving_default"
    notes: Sequence[str] = ()
    """Sentences for the user on what was done, or left."""
    method: str = PREDICT
    """Which of TensorFlow Serving's interfaces the signature is for."""


def output_shape(node: Any, index: int = 0) -> Shape:
    shapes = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
    if index >= len(shapes) or shapes[index].unknown_rank:
        return None
    return tuple(None if dim.size < 0 else dim.size for dim in shapes[index].dim)
