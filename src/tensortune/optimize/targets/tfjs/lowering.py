"""Turn a node into operations, if tuned kernels can do all that it does."""

import math
from dataclasses import replace

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tfjs.network import (
    Network,
    Shape,
    as_image,
    attribute,
    node_of,
    tensor_of,
)
from tensortune.optimize.targets.tfjs.operations import Operand, Operation, Stored, Window
from tensortune.optimize.targets.tfjs.stored import Weight, weight_of

FORMULAS = {
    **dict.fromkeys(("Add", "AddV2", "BiasAdd"), "{0} + {1}"),
    **dict.fromkeys(("RealDiv", "Div"), "{0} / {1}"),
    **dict.fromkeys(("Prelu", "LeakyRelu"), "ifNegative({0}, {0} * {1})"),
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
    "Maximum": "larger({0}, {1})",
    "Minimum": "smaller({0}, {1})",
    "SquaredDifference": "({0} - {1}) * ({0} - {1})",
    "ClipByValue": "smaller(larger({0}, {1}), {2})",
    "Relu": "ifNegative({0}, vec4(0))",
    "Relu6": "smaller(ifNegative({0}, vec4(0)), vec4(6))",
    "Elu": "ifNegative({0}, exp({0}) - 1.0)",
    "Sigmoid": "sigmoid({0})",
    "Tanh": "safeTanh({0})",
    "Exp": "exp({0})",
    "Neg": "-{0}",
    "Abs": "abs({0})",
    "Square": "{0} * {0}",
}
ACTIVATIONS = {name.lower(): name for name in "Relu Relu6 Elu Prelu LeakyRelu Sigmoid".split()}
USUAL_SLOPE = 0.2
MOST_JOINED, MOST_POOLED, MOST_CLASSES = 4, 256, 2048
"""In one draw. Beyond the last two, a few fragments would do all the work."""


class Untuned(Exception):
    """The node stays on its stock kernel."""


class Lowering:
    def __init__(self, network: Network, name: str, derived: dict[str, Weight]) -> None:
        """Weights that it works out go into `derived`."""
        self._network, self._name, self._derived = network, name, derived
        self._node, self._inputs = network.nodes[name], network.inputs(name)
        self._operations: list[Operation] = []

    def operations(self) -> list[Operation]:
        op = self._node["op"]
        lower = Lowering._map if op in FORMULAS else LOWERINGS.get(op)
        is_ordered = any(each.startswith("^") for each in self._inputs)
        if not lower or is_ordered or attribute(self._node, "data_format", "nhwc") != "nhwc":
            raise Untuned
        self._shape = self._shape_of(self._name)
        lower(self)
        *earlier, last = self._operations
        return [*earlier, replace(last, output=tensor_of(self._name))]

    def _shape_of(self, reference: str) -> Shape:
        shape = self._network.shapes.get(tensor_of(reference), ())
        if not 2 <= len(shape) <= 4 or 0 in shape:
            raise Untuned
        return shape

    def _add(
        self,
        kernel: str,
        *inputs: Operand,
        formula: str = "",
        window: Window | None = None,
        shape: Shape | None = None,
    ) -> str:
        output, image = f"{self._name}:0:{len(self._operations)}", as_image(shape or self._shape)
        operation = Operation(
            self._name, output, image, kernel, inputs, formula, window or Window()
        )
        self._operations.append(operation)
        return output

    def _tensor(self, position: int) -> str:
        self._shape_of(self._inputs[position])
        if self._network.is_constant(self._inputs[position]):
            raise Untuned
        return tensor_of(self._inputs[position])

    def _constant(self, position: int) -> Array:
        values = self._network.constant(self._inputs[position])
        if values is None:
            raise Untuned
        return values

    def _operand(self, position: int) -> Operand:
        """Its rows must be a run of the output's axes, as a bias or a scale for each image is."""
        reference = self._inputs[position]
        if self._network.is_constant(reference):
            return self._stored(node_of(reference), self._constant(position))
        shape = self._shape_of(reference)
        if len(shape) != len(self._shape):
            raise Untuned
        self._require_run(as_image(shape))
        return tensor_of(reference)

    def _stored(self, name: str, values: Array) -> Operand:
        if values.size == 1 and math.isfinite(values.item()):
            return float(values.item())
        shape = as_image((1,) * (len(self._shape) - values.ndim) + values.shape)
        self._require_run(shape)
        if name not in self._network.weights:
            self._derived[name] = weight_of(values)
        return Stored(name, shape)

    def _require_run(self, shape: Shape) -> None:
        own = [axis for axis in range(3) if shape[axis] != 1]
        run = slice(own[0], own[-1] + 1) if own else slice(0)
        if shape[run] != as_image(self._shape)[run]:
            raise Untuned

    def _map(self) -> None:
        op, operands = self._node["op"], list(map(self._operand, range(len(self._inputs))))
        if not any(isinstance(each, str) for each in operands):
            raise Untuned
        slope = [float(attribute(self._node, "alpha", USUAL_SLOPE))] * (op == "LeakyRelu")
        self._add("map", *operands, *slope, formula=FORMULAS[op])

    def _sum(self) -> None:
        total: Operand = self._tensor(0)
        for position in range(1, len(self._inputs)):
            total = self._add("map", total, self._operand(position), formula=FORMULAS["Add"])
        if not self._operations:
            raise Untuned

    def _batch_norm(self) -> None:
        scale, offset, mean, variance = (self._constant(at).astype(float) for at in range(1, 5))
        if not mean.size or attribute(self._node, "is_training", False):
            raise Untuned
        factor = scale / np.sqrt(variance + attribute(self._node, "epsilon", 1e-3))
        parts = {"factor": factor, "shift": offset - mean * factor}
        stored = [self._stored(f"{self._name}:{n}", v.astype("float32")) for n, v in parts.items()]
        self._add("map", self._tensor(0), *stored, formula="{0} * {1} + {2}")

    def _window(self, size: Shape) -> Window:
        pads = attribute(self._node, "explicit_paddings") or [0] * 8
        strides, dilations = (attribute(self._node, n) or [1] * 4 for n in ("strides", "dilations"))
        is_same = attribute(self._node, "padding") == "same"
        padding = None if is_same else ((pads[2], pads[3]), (pads[4], pads[5]))
        window = Window(
            (size[0], size[1]), (strides[1], strides[2]), tuple(dilations[1:3]), padding
        )
        return Window() if window == Window(padding=None) else window

    def _convolution(self) -> None:
        name, shape = node_of(self._inputs[1]), self._constant(1).shape
        if len(shape) != 4 or shape[2] != self._shape_of(self._inputs[0])[-1]:
            raise Untuned
        kernel, weights = "convolution", Stored(name, shape, pads_inputs=True)
        if "Depthwise" in self._node["op"]:
            # The stock kernel is not given a fused slope.
            if shape[3] != 1 or "leakyrelu" in attribute(self._node, "fused_ops", []):
                raise Untuned
            kernel, weights = "depthwise", Stored(name, (1, *shape[:3]))
        self._fused(self._add(kernel, self._tensor(0), weights, window=self._window(shape)))

    def _product(self) -> None:
        shape = self._constant(1).shape
        flags = ("transpose_a", "transpose_b", "adj_x", "adj_y")
        if len(shape) != 2 or any(attribute(self._node, flag) for flag in flags):
            raise Untuned
        weights = Stored(node_of(self._inputs[1]), (1, 1, *shape), pads_inputs=True)
        self._fused(self._add("convolution", self._tensor(0), weights))

    def _fused(self, value: str) -> None:
        first, activation = [*attribute(self._node, "fused_ops", []), "", ""][:2]
        if first not in ("", "biasadd", "noop") or activation not in ("", *ACTIVATIONS):
            raise Untuned
        extras = list(map(self._operand, range(2, len(self._inputs))))
        if first == "biasadd":
            value = self._add("map", value, extras.pop(0), formula=FORMULAS["BiasAdd"])
        if activation == "leakyrelu":
            extras = [float(attribute(self._node, "leakyrelu_alpha", USUAL_SLOPE))]
        if activation:
            self._add("map", value, *extras, formula=FORMULAS[ACTIVATIONS[activation]])

    def _pool(self) -> None:
        size, kernel = attribute(self._node, "ksize"), self._node["op"]
        if size[0] != 1 or size[3] != 1:
            raise Untuned
        window = self._window(size[1:3])
        self._add("largest" if kernel == "MaxPool" else "mean", self._tensor(0), window=window)

    def _reduction(self) -> None:
        value, shape = self._tensor(0), self._shape_of(self._inputs[0])
        if {axis % len(shape) for axis in self._constant(1).flat} != set(range(1, len(shape) - 1)):
            raise Untuned
        kernel = "largest" if self._node["op"] == "Max" else "mean"
        batch, height, width, channels = as_image(shape)
        if height > 1 and height * width > MOST_POOLED:
            value = self._add(
                kernel, value, window=Window((1, 0)), shape=(batch, height, 1, channels)
            )
        self._add(kernel, value, window=Window((0, 0)))

    def _pad(self) -> None:
        pads = [(int(before), int(after)) for before, after in self._constant(1)]
        if len(pads) != 4 or any(pads[0] + pads[3]):
            raise Untuned
        self._add("mean", self._tensor(0), window=Window(padding=(pads[1], pads[2])))

    def _resizing(self) -> None:
        height, width = map(int, self._constant(1))
        flags = {"align_corners": "corners", "half_pixel_centers": "centres"}
        aligns = next((flags[flag] for flag in flags if attribute(self._node, flag)), None)
        kernel, (_, old_height, old_width, _) = "bilinear", self._shape_of(self._inputs[0])
        if self._node["op"] == "ResizeNearestNeighbor":
            # Otherwise the stock kernel's rounding decides between two pixels.
            if height % old_height or width % old_width or aligns == "corners":
                raise Untuned
            kernel, aligns = "nearest", None
        self._add(kernel, self._tensor(0), window=Window(resized=(height, width), aligns=aligns))

    def _concatenation(self) -> None:
        if self._constant(-1).item() not in (-1, len(self._shape) - 1):
            raise Untuned
        parts = [self._tensor(at) for at in range(len(self._inputs) - 1)]
        widths = [self._shape_of(part)[-1] for part in parts]
        while len(parts) > MOST_JOINED:
            widths[:MOST_JOINED] = [sum(widths[:MOST_JOINED])]
            shape = (*self._shape[:-1], widths[0])
            parts[:MOST_JOINED] = [self._add("concatenation", *parts[:MOST_JOINED], shape=shape)]
        self._add("concatenation", *(parts + parts[-1:] * MOST_JOINED)[:MOST_JOINED])

    def _softmax(self) -> None:
        if self._shape[-1] > MOST_CLASSES:
            raise Untuned
        self._add("softmax", self._tensor(0))

    def _view(self) -> None:
        if as_image(self._shape_of(self._inputs[0])) != as_image(self._shape):
            raise Untuned
        self._add("view", self._tensor(0))


LOWERINGS = {
    op: lower
    for lower, ops in {
        Lowering._convolution: """Conv2D _FusedConv2D DepthwiseConv2dNative
            FusedDepthwiseConv2dNative""",
        Lowering._product: "MatMul _FusedMatMul BatchMatMul BatchMatMulV2",
        Lowering._batch_norm: "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        Lowering._sum: "AddN",
        Lowering._pool: "MaxPool AvgPool",
        Lowering._reduction: "Mean Max",
        Lowering._resizing: "ResizeBilinear ResizeNearestNeighbor",
        Lowering._pad: "Pad",
        Lowering._concatenation: "ConcatV2",
        Lowering._softmax: "Softmax",
        Lowering._view: "Identity Reshape Squeeze ExpandDims",
    }.items()
    for op in ops.split()
}
