"""Lower convolutions and matrix products."""

import math
import re
from dataclasses import replace

from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tfjs.lowering.arrays import reshaped
from tensortune.optimize.targets.tfjs.lowering.formulas import FORMULAS, USUAL_SLOPE
from tensortune.optimize.targets.tfjs.lowering.node import Node, Untuned
from tensortune.optimize.targets.tfjs.operations import Stored, Window

ACTIVATIONS = {name.lower(): FORMULAS[name] for name in "Relu Relu6 Elu Prelu LeakyRelu".split()}
ACTIVATIONS["sigmoid"] = "1.0 / (1.0 + exp(-{0}))"  # Fused, the stock one has no check for NaN.


def convolution(node: Node, window: Window | None = None) -> None:
    name, shape = node_name(node.inputs[1]), node.constant(1).shape
    if len(shape) != 4 or shape[2] != node.shape_of(node.inputs[0])[-1]:
        raise Untuned
    kernel, weights = "convolution", Stored(name, shape, pads_inputs=True)
    if "Depthwise" in node.op:
        # The stock kernel is not given a fused slope.
        if shape[3] != 1 or "leakyrelu" in node.attribute("fused_ops", []):
            raise Untuned
        kernel, weights = "depthwise", Stored(name, (1, *shape[:3]))
    window = replace(window, size=(shape[0], shape[1])) if window else node.window(shape)
    _fused(node, node.add(kernel, node.tensor(0), weights, window=window))


def dilated(node: Node) -> None:
    """Lower `SpaceToBatchND`, a convolution and this `BatchToSpaceND` as one dilated convolution.

    Keras dilates a convolution by moving pixels into the batch before it, and back here.
    """
    inner = node.source(0, "Conv2D", "DepthwiseConv2dNative")
    first = inner.source(0, "SpaceToBatchND")
    rates, same_rates = (tuple(each.constant(1).tolist()) for each in (first, node))
    if len(rates) != 2 or rates != same_rates or inner.window((2, 2)) != Window((2, 2)):
        raise Untuned
    down, across = map(tuple, (first.constant(2) - node.constant(2)).tolist())
    if min(down + across) < 0:
        raise Untuned
    node.op, node.inputs = inner.op, [first.inputs[0], inner.inputs[1]]
    convolution(node, Window(dilation=rates, padding=(down, across)))


def transposed(node: Node) -> None:
    shape = node.constant(1).shape
    window = node.window(shape)
    if window.dilation != (1, 1) or node.attribute("padding") == "explicit":
        raise Untuned
    window = replace(window, resized=node.resized(2, 0, window.stride, {"Mul", "AddV2"}))
    weights = Stored(node_name(node.inputs[1]), shape, pads_inputs=True)
    node.add("transposed", node.tensor(2), weights, window=window)


def product(node: Node) -> None:
    shape = node.constant(1).shape
    flags = ("transpose_a", "transpose_b", "adj_x", "adj_y")
    if len(shape) != 2 or any(node.attribute(flag) for flag in flags):
        raise Untuned
    weights = Stored(node_name(node.inputs[1]), (1, 1, *shape), pads_inputs=True)
    _fused(node, node.add("convolution", node.tensor(0), weights))


def einsum(node: Node) -> None:
    """Lower a product of the last axes with the first of constant weights, as in attention."""
    found = re.fullmatch(r"(\w+)(\w+),\2(\w+)->\1\3", node.attribute("equation", ""))
    letters = "".join(found.groups()) if found else ""
    if not found or len(set(letters)) < len(letters):
        raise Untuned
    value, shape, kept = node.tensor(0), node.constant(1).shape, len(found[1])
    rows, columns = math.prod(shape[: len(found[2])]), math.prod(shape[len(found[2]) :])
    if len(found[2]) > 1:
        value = reshaped(node, value, (*node.shape[:kept], rows), (*node.fixed[:kept], rows))
    weights = Stored(node_name(node.inputs[1]), (1, 1, rows, columns), pads_inputs=True)
    value = node.add("convolution", value, weights, shape=(*node.shape[:kept], columns))
    if len(found[3]) > 1:
        reshaped(node, value, node.shape, node.fixed)


def _fused(node: Node, value: str) -> None:
    """Add the bias and the activation of a node such as `_FusedConv2D`."""
    first, activation = [*node.attribute("fused_ops", []), "", ""][:2]
    if first not in ("", "biasadd", "noop") or activation not in ("", *ACTIVATIONS):
        raise Untuned
    extras = list(map(node.operand, range(2, len(node.inputs))))
    if first == "biasadd":
        value = node.add("map", value, extras.pop(0), formula=FORMULAS["BiasAdd"])
    if activation == "leakyrelu":
        extras = [float(node.attribute("leakyrelu_alpha", USUAL_SLOPE))]
    if activation:
        node.add("map", value, *extras, formula=ACTIVATIONS[activation])
