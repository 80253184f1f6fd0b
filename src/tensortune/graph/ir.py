"""The IR: a model as every reader gives it, and as every analysis reads it."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from pathlib import Path
from typing import Any

Shape = tuple[int | None, ...] | None
"""None stands for an unknown size, or for an unknown rank."""
DeclaredShape = tuple[int | str | None, ...] | None
"""A free axis may have a name, which ties it to others."""

MAX_NODES = 1_000_000
"""With calls inlined."""
MAX_DEPTH = 64
"""Of branches, loops and calls within each other."""

BITS = {
    **{f"{kind}{bits}": bits for kind in ("int", "uint") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"float{bits}": bits for bits in (4, 8, 16, 32, 64)},
    "bool": 8,
    "bfloat16": 16,
    "complex64": 64,
    "complex128": 128,
}
"""Other types, such as `string` and `variant`, have no known size."""


class Origin(Enum):
    """Where a tensor's value comes from."""

    COMPUTED = auto()
    INPUT = auto()
    """Of the model, or of a branch or a loop's body."""
    CONSTANT = auto()
    VARIABLE = auto()
    """Stored, but the runtime cannot take it for a constant. A handle has its variable's shape."""


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A value that flows between nodes, or is stored in the model."""

    name: str
    dtype: str | None
    """NumPy's name where it has one."""
    shape: Shape
    """For the inputs' bound shapes. A number, or a list of sizes, is a small tensor here."""
    origin: Origin = Origin.COMPUTED
    is_parameter: bool = False
    """Stored, and counted by the framework as a weight: not a shape, an axis or an epsilon."""
    content: Hashable | None = None
    """Equal for small constants with equal values, type and shape; else None."""
    values: Any = None
    """Of a small constant that holds numbers, as an array, where the reader has them."""

    @property
    def elements(self) -> int | None:
        if self.shape is None or None in self.shape:
            return None
        return math.prod(size or 0 for size in self.shape)

    @property
    def bytes(self) -> int | None:
        elements, bits = self.elements, BITS.get(self.dtype or "")
        return None if elements is None or bits is None else (elements * bits + 7) // 8

    @property
    def is_stored(self) -> bool:
        return self.origin in (Origin.CONSTANT, Origin.VARIABLE)


class Role(Enum):
    """What an operator does, as far as an analysis needs to know."""

    SOURCE = auto()
    """Gives an input, a constant or a variable, and does no work."""
    ALIAS = auto()
    """Hands on a tensor or a view of it, orders other nodes, or packs a tuple: no work."""
    SHAPE = auto()
    """Reads its input's shape, and not its values."""
    MATMUL = auto()
    CONVOLUTION = auto()
    COMPOUND = auto()
    """Other work that is mostly products: attention, a recurrent layer."""
    LOOKUP = auto()
    """Takes rows of its first input, by the ids in its others."""
    BATCH_NORM = auto()
    """For inference: a fixed scale and shift."""
    ADD = auto()
    """Or subtract; a bias too."""
    MULTIPLY = auto()
    """Or divide."""
    ACTIVATION = auto()
    ELEMENTWISE = auto()
    """Any other."""
    REDUCTION = auto()
    """Arithmetic in proportion to its first input: sums, pooling, softmax, layer norms."""
    PAD = auto()
    CONCAT = auto()
    MOVE = auto()
    """Copies, converts, selects or makes values, without arithmetic."""
    BRANCH = auto()
    LOOP = auto()
    OTHER = auto()
    """Its arithmetic is unknown."""


PRODUCTS = (Role.MATMUL, Role.CONVOLUTION, Role.COMPOUND)
"""The roles whose nodes have `multiply_adds`."""


class Effect(IntEnum):
    """What a node does beside giving its outputs. A branch or a loop has the greatest within it."""

    NONE = auto()
    READS = auto()
    """State, such as a variable or a hash table."""
    RANDOM = auto()
    UNKNOWN = auto()
    """Any operator that the reader does not know. It may do anything."""
    ACTS = auto()
    """Asserts, raises or prints."""
    WRITES = auto()
    """State, or a tensor that other nodes use."""


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """One use of an operator."""

    name: str
    """Unique in the whole model."""
    op: str
    role: Role
    inputs: tuple[Tensor, ...] = ()
    """A branch or a loop also lists what its subgraphs use of the graphs around it."""
    outputs: tuple[Tensor, ...] = ()
    after: tuple[str, ...] = ()
    """Control edges: the nodes of the same graph that must run first."""
    scope: tuple[str, ...] = ()
    """The layers or scopes that it lies in, outermost first."""
    effect: Effect = Effect.NONE
    attributes: Hashable = ()
    """Equal for nodes of one operator that would compute the same from the same inputs."""
    numbers: Mapping[str, Any] = field(default_factory=dict)
    """The attributes that hold numbers, such as a threshold, where the reader has them."""
    texts: tuple[bytes, ...] = ()
    """The words in attributes that list some, such as categories, where the reader has them."""
    multiply_adds: int | None = None
    """Of a `MATMUL`, `CONVOLUTION` or `COMPOUND`, if its shapes are known."""
    is_in_place: bool = False
    """Its outputs lie in the memory of its first input. An `ALIAS` need not say so."""
    overwrites: tuple[Tensor, ...] = ()
    """The inputs that a node which `WRITES` changes, where the reader can tell."""
    subgraphs: tuple["Graph", ...] = ()
    is_made_up: bool = False
    """It is not in the file: it stands for a frame of `Switch` and `Merge` nodes, say."""


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """The top graph, or a subgraph of a branch or a loop.

    A tensor that none of its nodes gives is an input, is stored, or comes from further out.
    """

    name: str
    """Of a subgraph: `then`, `else`, `condition`, `body`."""
    nodes: tuple[Node, ...]
    """In the file's order, which need not be topological."""
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    targets: tuple[str, ...] = ()
    """Nodes that are run although no output needs them."""
    back_edges: tuple[tuple[str, str], ...] = ()
    """From a node to one that takes its result in the next iteration. It is not among `inputs`."""

    def graphs(self) -> Iterator["Graph"]:
        """Yield this graph and all within it, outer ones first."""
        yield self
        for node in self.nodes:
            for subgraph in node.subgraphs:
                yield from subgraph.graphs()


@dataclass(frozen=True, slots=True)
class Port:
    """An input or an output, under the name that callers use."""

    name: str
    tensor: Tensor
    declared: DeclaredShape


@dataclass(frozen=True, slots=True)
class Twin:
    """One of two nodes that compute the same."""

    node: Node
    way_out: frozenset[str] | None
    """If it gives an output, the operators that only hand its result on to there."""


@dataclass(frozen=True, slots=True)
class Runtime:
    """What a format's usual runtime does by itself, at its default settings."""

    name: str
    merges_duplicates: bool = False
    skips_dead_nodes: bool = False
    folds_constants: bool = False
    fuses: Callable[[Sequence[Node]], bool] = lambda chain: False
    """Whether it runs this chain as one operator."""
    keeps_apart: Callable[[Twin, Twin], bool] = lambda first, second: False
    """The exceptions to `merges_duplicates`."""


@dataclass(frozen=True, slots=True)
class Model:
    """A whole model, with its shapes inferred for one set of inputs."""

    path: Path
    """The file or folder that its runtime loads."""
    format: str
    """`saved_model`, `graphdef`, `onnx`, `torchscript`, `pt2` or `tfjs`."""
    runtime: Runtime
    graph: Graph
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    stored: tuple[Tensor, ...]
    """Every constant and variable once, those of subgraphs too."""
    features: Mapping[str, tuple[Tensor, ...]] = field(default_factory=dict)
    """What is parsed out of a serialised input, by the feature's name."""
    signature: str | None = None
    setup_nodes: int = 0
    """Left out of `graph`, as they only save, restore, initialise or serve another signature."""
    remarks: tuple[str, ...] = ()
    """Sentences on what the reader had to assume."""


def common_shape(first: Shape, second: Shape) -> Shape:
    """Return what is true of both shapes: a size or a rank on which they differ is unknown."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(one if one == other else None for one, other in zip(first, second, strict=True))
