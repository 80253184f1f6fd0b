"""Call a function in a scratch graph and see which nodes it adds."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf  # type: ignore[import-untyped]

from catalogue.op_definitions import find_definition, state_flags

# Argument checks and control flow are stateful in the registry, but leave a function pure.
PLUMBING = frozenset({"Assert", "Case", "If", "StatefulPartitionedCall", "While"})

SETTINGS: dict[str, Any] = {
    "axis": 0,
    "block_size": 2,
    "central_fraction": 0.5,
    "delta": 0.1,
    "depth": 2,
    "dtype": tf.float32,
    "k": 1,
    "ksize": 1,
    "lower": 0.1,
    "max_delta": 0.1,
    "num_classes": 2,
    "num_or_size_splits": 2,
    "num_rows": 2,
    "num_sampled": 1,
    "num_samples": 1,
    "num_segments": 2,
    "num_true": 1,
    "padding": "SAME",
    "range_max": 2,
    "rate": 0.5,
    "seed": [1, 2],
    "shape": [2, 2],
    "size": [2, 2],
    "strides": 1,
    "target_height": 2,
    "target_width": 2,
    "unique": True,
    "upper": 0.2,
    "window_length": 4,
}


def _sparse_matrix() -> Any:
    return tf.SparseTensor([[0, 0]], [1.0], [2, 2])


# Each builds the value for every required parameter that SETTINGS does not name.
OPERANDS: tuple[Callable[[], Any], ...] = (
    lambda: tf.ones([2, 2]),
    lambda: tf.ones([2]),
    lambda: tf.ones([2, 2, 2, 2]),
    lambda: tf.ones([2, 4, 4, 3]),
    lambda: tf.ones([2, 2, 2]),
    lambda: tf.constant(1.0),
    lambda: tf.constant([0, 1]),
    lambda: tf.constant(np.ones([2, 1], np.int64)),
    lambda: tf.constant(1),
    lambda: tf.constant([True, False]),
    lambda: tf.constant(["a", "b"]),
    lambda: tf.constant("a"),
    lambda: tf.ones([2, 2, 2], tf.complex64),
    _sparse_matrix,
    lambda: [tf.ones([2]), tf.ones([2])],
    lambda: [_sparse_matrix(), _sparse_matrix()],
)


@dataclass(frozen=True)
class Observation:
    adds_nodes: bool
    flags: frozenset[str]


def probe(function: Callable[..., Any]) -> Observation | None:
    """What the first accepted call did; None if the function rejects every sample."""
    required = list(_required_parameters(function))
    for make_operand in OPERANDS:
        with tf.Graph().as_default() as graph:
            arguments = {
                name: SETTINGS[name] if name in SETTINGS else make_operand() for name in required
            }
            existing = graph.version
            try:
                result = function(**arguments)
            except Exception:  # Unsuitable samples raise errors of every type.
                continue
            return _observe(graph, existing, result)
    return None


def _required_parameters(function: Callable[..., Any]) -> Iterator[str]:
    for parameter in inspect.signature(function).parameters.values():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not variadic:
            yield parameter.name


def _observe(graph: Any, existing: int, result: Any) -> Observation:
    added = {operation.type for operation in graph.get_operations()[existing:]}
    for branch in graph.as_graph_def().library.function:
        added.update(node.op for node in branch.node_def)
    flags: set[str] = set()
    for op_type in added - PLUMBING:
        if find_definition(op_type):
            flags |= state_flags(op_type)
    if isinstance(result, list | tuple | dict):
        flags.add("several")
    return Observation(adds_nodes=bool(added), flags=frozenset(flags))
