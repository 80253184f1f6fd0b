"""A node that is being turned into operations."""

import math
from typing import Any

from tensortune.graph.formats.tf.references import node_name, tensor_name
from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tfjs.model_json import Weight, weight_of
from tensortune.optimize.targets.tfjs.network import Network, Shape, as_image, attribute
from tensortune.optimize.targets.tfjs.operations import Operand, Operation, Pair, Stored, Window


class Untuned(Exception):
    """The node stays on its stock kernel."""


class Node:
    """A node's inputs, attributes and operations so far. Its methods raise `Untuned` to give up."""

    def __init__(self, network: Network, name: str, derived: dict[str, Weight]) -> None:
        """Weights that it works out go into `derived`."""
        self.network, self.name, self.derived = network, name, derived
        self.op, self.inputs = network.nodes[name]["op"], network.inputs(name)
        self.operations: list[Operation] = []
        is_ordered = any(each.startswith("^") for each in self.inputs)
        if is_ordered or self.attribute("data_format", "nhwc") != "nhwc":
            raise Untuned
        self.shape, self.fixed = self.shape_of(name), network.fixed[tensor_name(name)]
        if not self.fixed[-1]:  # The plan holds the number of channels.
            raise Untuned

    def attribute(self, name: str, default: Any = None) -> Any:
        return attribute(self.network.nodes[self.name], name, default)

    def source(self, position: int, *ops: str) -> "Node":
        """Return the producer of an input, which must be one of these ops."""
        source = Node(self.network, node_name(self.inputs[position]), self.derived)
        if source.op not in ops:
            raise Untuned
        return source

    def shape_of(self, reference: str) -> Shape:
        shape = self.network.shapes.get(tensor_name(reference), ())
        if not 2 <= len(shape) <= 4 or 0 in shape:
            raise Untuned
        return shape

    def fixed_of(self, position: int) -> Shape:
        return self.network.fixed[self.tensor(position)]

    def add(
        self,
        kernel: str,
        *inputs: Operand,
        formula: str = "",
        window: Window | None = None,
        shape: Shape | None = None,
    ) -> str:
        """Append an operation, by default of the node's own shape, and return its output."""
        output, image = f"{self.name}:0:{len(self.operations)}", as_image(shape or self.shape)
        operation = Operation(self.name, output, image, kernel, inputs, formula, window or Window())
        self.operations.append(operation)
        return output

    def tensor(self, position: int) -> str:
        self.shape_of(self.inputs[position])
        if self.network.is_constant(self.inputs[position]):
            raise Untuned
        return tensor_name(self.inputs[position])

    def constant(self, position: int) -> Array:
        values = self.network.constant(self.inputs[position])
        if values is None:
            raise Untuned
        return values

    def operand(self, position: int) -> Operand:
        """Return an input for a formula.

        Its rows must be a run of the output's axes, as a bias or a scale for each image is.
        """
        reference = self.inputs[position]
        if self.network.is_constant(reference):
            return self.stored(node_name(reference), self.constant(position))
        shape = self.shape_of(reference)
        if len(shape) != len(self.shape):
            raise Untuned
        self._require_run(as_image(shape))
        return tensor_name(reference)

    def stored(self, name: str, values: Array) -> Operand:
        """Return constant values as a number, or else as weights."""
        if values.size == 1 and math.isfinite(values.item()):
            return float(values.item())
        shape = as_image((1,) * (len(self.shape) - values.ndim) + values.shape)
        self._require_run(shape)
        if name not in self.network.weights:
            self.derived[name] = weight_of(values)
        return Stored(name, shape)

    def _require_run(self, shape: Shape) -> None:
        own = [axis for axis in range(3) if shape[axis] != 1]
        run = slice(own[0], own[-1] + 1) if own else slice(0)
        if shape[run] != as_image(self.shape)[run]:
            raise Untuned

    def window(self, size: Shape) -> Window:
        pads = self.attribute("explicit_paddings") or [0] * 8
        strides, dilations = (self.attribute(n) or [1] * 4 for n in ("strides", "dilations"))
        is_same = self.attribute("padding") == "same"
        padding = None if is_same else ((pads[2], pads[3]), (pads[4], pads[5]))
        window = Window(
            (size[0], size[1]), (strides[1], strides[2]), tuple(dilations[1:3]), padding
        )
        return Window() if window == Window(padding=None) else window

    def resized(self, image: int, size: int, factors: Pair, ops: set[str]) -> tuple[Pair, Pair]:
        """Return `Window.resized`. The output's lengths must be fixed, or follow the image's."""
        if all(self.fixed[1:3]):
            return (0, self.shape[1]), (0, self.shape[2])
        if not self.network.follows_shape(self.inputs[size], self.tensor(image), ops):
            raise Untuned
        old = self.shape_of(self.inputs[image])
        down, across = ((n, self.shape[at] - n * old[at]) for at, n in enumerate(factors, 1))
        return down, across
