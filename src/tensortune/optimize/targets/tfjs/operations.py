"""The operations that a node is lowered to, each of which one WebGL shader can do."""

from dataclasses import dataclass

from tensortune.optimize.targets.tfjs.network import Shape

Pair = tuple[int, int]
PRODUCTS = ("convolution", "depthwise", "transposed")
"""Without one of these, a stretch of tuned kernels does not repay entering and leaving it."""


@dataclass(frozen=True)
class Window:
    """How a kernel maps its output's pixels to its input's."""

    size: Pair = (1, 1)
    """0 is the whole axis."""
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    padding: tuple[Pair, Pair] | None = ((0, 0), (0, 0))
    """None is TensorFlow's `SAME`."""
    resized: tuple[Pair, Pair] | None = None
    """Each of the output's lengths, as a multiple of the input's and a number to add."""
    aligns: str | None = None
    """The `corners` or the `centres` of pixels, when resizing."""
    reshaped: Shape | None = None
    """The output's batch, height and width: 0 for the input's batch, and -1 for what is left."""


@dataclass(frozen=True)
class Stored:
    """Weights, as an operand."""

    name: str
    shape: Shape
    """With four axes, of which the last counts the output's channels."""
    pads_inputs: bool = False
    """Whether the axis before it counts input channels, which also come in fours."""


Operand = str | Stored | float
"""A text is the name of a tensor."""


@dataclass(frozen=True)
class Operation:
    """One kernel or one element-wise formula, as a part of a node."""

    node: str
    output: str
    shape: Shape
    """With four axes."""
    kernel: str
    """A shader's name, one of its modes, or `view` for one that only changes axes of size 1."""
    inputs: tuple[Operand, ...]
    formula: str = ""
    """For `map`: GLSL with a numbered field for each input."""
    window: Window = Window()

    @property
    def tensors(self) -> list[str]:
        return [each for each in self.inputs if isinstance(each, str)]
