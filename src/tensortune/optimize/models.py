"""What the frame and its targets tell each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tensortune.graph.examples import Feature
from tensortune.graph.inputs import Given
from tensortune.graph.view import DeclaredShape

Scalar = int | float | bytes


@dataclass(frozen=True)
class Slot:
    dtype: str | None
    shape: DeclaredShape


@dataclass(frozen=True)
class Hint:
    """What is known of the values that an input or a feature takes."""

    range: tuple[int, int] | tuple[float, float] | None = None
    """Of ordinary values, with both ends."""
    usual: Sequence[Scalar] = ()
    """Further ordinary ones, such as a part of a vocabulary."""
    odd: Sequence[Scalar] = ()
    """Rare ones that the model accepts: limits, boundaries, negatives."""
    rejected: Sequence[Scalar] = ()
    """Ones for which the model raises an error, so that a candidate must too."""
    may_be_missing: bool = False
    """Whether padding (`examples.PADDING`) may stand for a value."""
    weighs: str | None = None
    """The ids that these are the weights of. They are missing in the same places."""


@dataclass(frozen=True)
class Artifact:
    """A model on disk. The module in `runtimes` that is named as its format runs it."""

    path: Path
    format: str
    inputs: Mapping[str, Slot]
    outputs: tuple[str, ...]
    tensors: Mapping[str, str]
    """The name of each input's tensor."""
    fetches: tuple[str, ...]
    """The names of the outputs' tensors."""
    results: Mapping[str, Slot] = field(default_factory=dict)
    """What each output is declared as."""
    signature: str | None = None
    serialised: str | None = None
    """The input that takes `tf.Example`s, if there is one."""
    features: Mapping[str, Feature] = field(default_factory=dict)
    hints: Mapping[str, Hint] = field(default_factory=dict)
    """What the graph alone shows."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    output_aliases: Mapping[str, str] = field(default_factory=dict)
    """What the model that it is compared with calls its inputs, and its outputs."""


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    given: Given = field(default_factory=Given)
    samples: Sequence[Path] = ()
    batch_sizes: Sequence[int] = ()
    threads: int | None = None
    """None leaves it to each runtime."""
    tolerance: float | None = None
    per_request: Sequence[str] = ()
    """Globs at first, and names by the time that a target sees them."""
    unpacks_examples: bool = False
    target: str = "auto"
    patience: float = 60
    """The least seconds after which a candidate's run counts as hanging."""


@dataclass(frozen=True)
class Call:
    """A function to be run in a child process. Those of one command share it, and so its caches."""

    module: str
    function: str
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """How to build one candidate.

    The call gets an empty folder before its arguments, writes one model into it, and returns
    sentences on what it did. Inputs that are per request must be declared with one row. It raises
    `Inapplicable` if there is nothing for it to do.
    """

    name: str
    target: str
    """As in `--target`."""
    build: Call
    needs: tuple[str, ...] = ()
    """Packages."""
    is_fallback: bool = False
    """Whether to build it only if nothing for its target has verified. Each costs seconds."""


class Inapplicable(Exception):
    """The message is a clause that says why. Without one, the candidate is not even listed."""


@dataclass(frozen=True)
class Insight:
    """What a target has found out about the original."""

    hints: Mapping[str, Hint] = field(default_factory=dict)
    remarks: Sequence[str] = ()
