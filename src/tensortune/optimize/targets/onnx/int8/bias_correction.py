"""Correct the biases of convolutions for the rounding of their weights.

What a ReLU gives is positive on average, so the weights' errors shift each output channel by a
steady amount. That is most of what a ResNet loses in 8 bits.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.onnx.sessions import inner_values
from tensortune.optimize.types import Arrays

STEPS = 64
"""From zero to a channel's largest weight, in the quantiser's reduced range."""


def correct_biases(model: Any, samples: Sequence[Arrays]) -> None:
    """Add to each convolution's bias the mean error that rounding will cause on these samples."""
    graph = model.graph
    weights = {t.name: t for t in graph.initializer if t.data_type == onnx.TensorProto.FLOAT}
    convolutions = [
        node
        for node in graph.node
        if node.op_type == "Conv" and all(name in weights for name in node.input[1:])
    ]
    means = _channel_means(model, sorted({node.input[0] for node in convolutions}), samples)
    for node in convolutions:
        kernel, *bias = (to_array(weights[name]) for name in node.input[1:])
        corrected = _shift(kernel, means[node.input[0]]) + sum(bias)
        node.input[2:] = [f"{node.output[0]}/bias"]
        graph.initializer.append(from_array(corrected.astype(np.float32), node.input[2]))


def _shift(kernel: Array, means: Array) -> Array:
    """Return what rounding takes from each output channel."""
    rows = kernel.reshape(len(kernel), kernel.shape[1], -1)
    step = np.abs(rows).max(axis=(1, 2), keepdims=True) / STEPS
    levels = np.divide(rows, step, out=np.zeros_like(rows), where=step > 0)
    lost = (rows - np.round(levels) * step).sum(axis=2)
    groups = means.reshape(-1, kernel.shape[1])
    return np.asarray((lost * groups.repeat(len(kernel) // len(groups), axis=0)).sum(axis=1))


def _channel_means(model: Any, names: Sequence[str], samples: Sequence[Arrays]) -> dict[str, Array]:
    means = [
        [value.mean(axis=(0, *range(2, value.ndim))) for value in values]
        for values in inner_values(model, names, samples)
    ]
    return {name: np.mean([each[n] for each in means], axis=0) for n, name in enumerate(names)}
