"""What a model's graph shows about its inputs and outputs."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tensortune.graph.inputs import Array


class Region(NamedTuple):
    """Values that the model's normalisation maps to 0, and the distance that it maps to 1.

    Each array has one value, or one for each feature or channel.
    """

    centre: Array
    spread: Array


class Edge(NamedTuple):
    """Values at which a comparison or a clip changes sides: one, or one for each feature."""

    values: Array
    is_exact: bool
    """Whether the input is compared as it is, so that no rounding can move it across."""


class Use(Enum):
    """What the model does with an input."""

    INDEX = auto()
    NAN_TEST = auto()
    RANKING = auto()
    """It sorts something that follows from the input, or picks the largest."""
    DECISION = auto()
    """It compares something that follows from the input with a threshold."""
    REMAINDER = auto()
    """It takes a remainder of the input, as of a hashed id or a time stamp."""
    LOGARITHM = auto()
    VOCABULARY = auto()
    """It looks up something that follows from the input among known words or keys."""
    OFFSETS = auto()
    LENGTHS = auto()
    SEGMENTS = auto()
    """Ids that must be sorted."""


@dataclass
class InputClues:
    regions: list[Region] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    uses: set[Use] = field(default_factory=set)
    reach: float = 0
    """The largest threshold that is applied further on, where no input value follows from it."""
    tables: set[tuple[int, ...]] = field(default_factory=set)
    """For each table that it indexes, the first value beyond it: one, or one for each feature."""
    words: list[bytes] = field(default_factory=list)


@dataclass(frozen=True)
class OutputClues:
    """The defaults hold for an output of which nothing is known."""

    is_constant: bool = False
    """No input's values reach it, though their shapes may."""
    is_squashed: bool = True
    """A sigmoid, a softmax or one of their kin gives its values, with no matrix product between."""
    follows_attention: bool = False
    follows_sorting: bool = False


@dataclass
class Clues:
    """What a model's operators and constants show, by the names of its inputs and outputs."""

    inputs: defaultdict[str, InputClues] = field(default_factory=lambda: defaultdict(InputClues))
    outputs: defaultdict[str, OutputClues] = field(default_factory=lambda: defaultdict(OutputClues))

    def add_inputs(self, other: "Clues", aliases: Mapping[str, str]) -> None:
        """Take up another model's constants, since its thresholds may lie elsewhere."""
        for name, theirs in other.inputs.items():
            ours = self.inputs[aliases.get(name, name)]
            ours.regions += theirs.regions
            ours.edges += theirs.edges
            ours.uses |= theirs.uses - {Use.OFFSETS, Use.LENGTHS, Use.SEGMENTS}
            ours.tables |= theirs.tables
            ours.words += theirs.words
            ours.reach = max(ours.reach, theirs.reach)


def along_features(vector: Array, shape: tuple[int, ...]) -> Array | None:
    """Shape a region's or an edge's values to broadcast on an input, if one of its axes fits."""
    if vector.size == 1:
        return vector.reshape(())
    axes = [axis for axis, size in enumerate(shape) if size == vector.size]
    return vector.reshape(-1, *[1] * (len(shape) - 1 - axes[-1])) if axes else None
