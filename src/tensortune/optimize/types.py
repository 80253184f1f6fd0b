"""The data that the driver of `optimize` exchanges with its targets and runtimes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tensortune.graph.inputs import Array, InputOptions
from tensortune.graph.ir import DeclaredShape
from tensortune.graph.tf_example import Feature

Scalar = int | float | bytes
Arrays = Mapping[str, Array]
TORCH_FORMATS = ("eager", "torchscript", "pt2")
BATCH = "batch"
"""The name of the axis that counts items, in the shapes of a PyTorch model."""
ENOUGH_VALUES = 8
"""For a row, a column or a channel to show a scale of its own."""
MAX_CONSTANT_SIZE = 1024
"""In elements. Samples are not steered by larger constants."""


@dataclass(frozen=True)
class TensorSpec:
    dtype: str | None
    shape: DeclaredShape


@dataclass(frozen=True)
class ValueDomain:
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
    """Whether padding (`tf_example.PADDING`) may stand for a value."""
    weighs: str | None = None
    """The ids that these are the weights of. They are missing in the same places."""


@dataclass(frozen=True)
class Artifact:
    """A model that can be loaded, with its inputs and outputs."""

    path: Path
    """For the format `eager`, `file.py:function` or `hf:NAME`."""
    format: str
    """A key of `formats.FORMATS`."""
    inputs: Mapping[str, TensorSpec]
    outputs: tuple[str, ...]
    tensors: Mapping[str, str]
    """The name of each input's tensor."""
    fetches: tuple[str, ...]
    """The names of the outputs' tensors."""
    results: Mapping[str, TensorSpec] = field(default_factory=dict)
    """What each output is declared as."""
    signature: str | None = None
    serialised: str | None = None
    """The input that takes `tf.Example`s, if there is one."""
    features: Mapping[str, Feature] = field(default_factory=dict)
    hints: Mapping[str, ValueDomain] = field(default_factory=dict)
    """What the graph alone shows."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    output_aliases: Mapping[str, str] = field(default_factory=dict)
    """What the model that it is compared with calls its inputs, and its outputs."""
    examples: Sequence[Arrays] = ()
    """Valid inputs that come with it. The first has the usual shapes."""
    has_real_examples: bool = False
    """Whether they are like real data, as tokenised sentences are and noise is not."""
    axes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For each named axis but `BATCH`, the usual size and then others at which it runs."""
    remarks: Sequence[str] = ()
    """Sentences on what had to be assumed or left out, in order to call it."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """For its runtime, where it is not to be run as a stock one would."""
    runtime: str | None = None
    """The name of the runtime that runs it. None is its format's usual one."""


@dataclass(frozen=True)
class Options:
    """What the user asked for."""

    given: InputOptions = field(default_factory=InputOptions)
    samples: Sequence[Path] = ()
    batch_sizes: Sequence[int] = ()
    threads: int | None = None
    """None leaves it to each runtime."""
    tolerance: float | None = None
    per_request: Sequence[str] = ()
    """Globs at first, and names by the time that a target sees them."""
    only_outputs: Sequence[str] = ()
    """The outputs that are compared, if not all."""
    unpacks_examples: bool = False
    target: str = "auto"
    precision: str = "fp32"
    agreement: float | None = None
    """The least that a model of lower precision must reach. None is each measure's default."""
    compiles: bool = False
    objective: str | None = None
    latency_budget: float | None = None
    """In milliseconds."""
    device: str = "cpu"
    triton: bool = False
    timeout: float = 60
    """The least seconds after which a candidate's run counts as hanging."""

    @property
    def is_tuned(self) -> bool:
        return bool(self.objective or self.latency_budget)


@dataclass(frozen=True)
class Call:
    """A function to be run in a child process. Those of one command share it, and so its caches."""

    module: str
    function: str
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True)
class BuildContext:
    """What a candidate may be built from, beside the original."""

    examples: Sequence[Arrays]
    """Inputs on which the original runs, in several shapes. The first is the one to trace: it
    has ordinary values, the usual sizes, a batch of two or more if it can, and padded masks."""
    calibration: Sequence[Arrays] = ()
    """Real inputs on which no candidate is judged."""
    verified: Mapping[str, Artifact] = field(default_factory=dict)
    """The candidates that have passed so far, by their names. Their files are only to be read."""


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
    takes_context: bool = False
    """Whether the call gets a `BuildContext` after the folder."""
    is_lossy: bool = False
    """Such are built last, and judged by a measure that fits the outputs, not by a tolerance."""
    source: str | None = None
    """Another target, whose candidates must be built first."""
    priority: int = 0
    """Higher ones are built earlier, so that one plan's fallback can precede another's recipes."""


@dataclass(frozen=True)
class Plan:
    """What a package of `targets/` can do for the originals of some formats.

    Each `Call` gets the original as its last argument.
    """

    formats: tuple[str, ...]
    recipes: Callable[[Artifact, Options], Iterable[Recipe]] = lambda original, options: ()
    inspection: Call | None = None
    """Returns a `ModelInfo` with the inputs' domains."""
    vocabulary: Call | None = None
    """Returns the words of its lookup tables, where its graph does not show them."""
    exploration: Call | None = None
    """Gets a `BuildContext` first, and returns a `ModelInfo` with samples that reach branches."""
    inventory: Call | None = None
    """Gets a `BuildContext` first, and returns an `Inventory`."""
    state_search: Call | None = None
    """Gets a `BuildContext` first, in a new process, and returns an `Inventory.state`."""
    complete: Callable[[Path, Artifact], None] = lambda folder, original: None
    """Adds to the result's folder what belongs beside the model that was chosen."""


class Inapplicable(Exception):
    """The message is a clause that says why. Without one, the candidate is not even listed."""


@dataclass(frozen=True)
class ModelInfo:
    """What a target has found out about the original."""

    hints: Mapping[str, ValueDomain] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    samples: Mapping[str, Arrays] = field(default_factory=dict)
    """Further ones to verify on. Each key completes "it differs on"."""
    variables: Mapping[str, Array] = field(default_factory=dict)
    """The values of small ones, such as means, by their tensors' names."""


@dataclass(frozen=True)
class Inventory:
    """What the original holds beside the function that is optimised."""

    entry_points: Sequence[str] = ()
    """Its other methods, programs or signatures, but for aliases of the optimised one."""
    keeper: str | None = None
    """The target whose candidates keep those."""
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    """What goes beside an ONNX file, by its path in the result."""
    lost_checks: Sequence[str] = ()
    """Sentences on the checks that no ONNX file keeps."""
    state: str | None = None
    """A clause on what its calls change, which any candidate would freeze."""
