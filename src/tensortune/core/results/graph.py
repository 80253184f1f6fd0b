"""What `graph` found out about a model, as plain data. Nodes are referred to by their index."""

from dataclasses import dataclass

from tensortune.core.results.check import Level

Shape = tuple[int | str | None, ...] | None


@dataclass(frozen=True, slots=True)
class Value:
    """One tensor of the model."""

    name: str
    dtype: str | None
    shape: Shape
    """As analysed. None stands for an unknown size or rank."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An input or an output of the model."""

    value: Value
    declared: Shape
    nodes: tuple[int, ...]
    """The node that gives it; or, for an input that no node gives, those that read it."""


@dataclass(frozen=True, slots=True)
class Step:
    """One node."""

    name: str
    op: str
    block: tuple[str, ...]
    parent: int | None
    """The branch or loop that holds it."""
    part: str | None
    """Its subgraph there, such as `then` or `body`."""
    needs: tuple[int, ...]
    """The nodes whose results it reads. They may lie in a graph further out."""
    after: tuple[int, ...]
    """The nodes that it only waits for."""
    carried: tuple[int, ...]
    """The nodes whose results it takes from the previous iteration: a loop's back edges."""
    outputs: tuple[Value, ...]
    is_source: bool
    """It only gives a constant or a variable."""
    parameters: int
    """Of the weights that it is the first to work on."""
    arithmetic: int | None
    share: float
    """Of the time, measured or else estimated, without the nodes within it. They add up to 1."""
    seconds: float | None
    """None if it was not measured."""


@dataclass(frozen=True, slots=True)
class Total:
    """The costs summed over one operator, or one block."""

    name: str
    nodes: int
    parameters: int
    arithmetic: int
    unknown: int
    """The nodes whose arithmetic is left out."""
    share: float
    """Of the estimated time."""


@dataclass(frozen=True, slots=True)
class ControlFlow:
    """One branch or loop of the model."""

    node: int
    kind: str
    """`branch` or `loop`."""
    parts: tuple[tuple[str, int], ...]
    """Each subgraph's name, and its number of nodes."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """An order in which the outermost graph's nodes can run, and its critical path."""

    order: tuple[int, ...]
    critical_path: tuple[int, ...]
    critical_share: float
    """Of the time. Its inverse is the most that running nodes side by side could gain."""
    widest: int
    """The most working nodes at one depth, which could all run at once."""


@dataclass(frozen=True, slots=True)
class Lifetime:
    """How long one tensor must stay in memory."""

    tensor: str
    bytes: int | None
    first: int
    last: int
    """Positions in the schedule, both included."""


@dataclass(frozen=True, slots=True)
class Memory:
    """An estimate, in bytes, for inputs and computed tensors. Weights come on top."""

    batch_size: int | None
    with_reuse: int
    without_reuse: int
    unknown_tensors: int
    """Those whose size is unknown. If there are any, the figures are lower bounds."""
    curve: tuple[int, ...]
    """What is alive at each position in the schedule."""
    lifetimes: tuple[Lifetime, ...]


@dataclass(frozen=True, slots=True)
class GraphFinding:
    """One rule's finding about some nodes."""

    code: str
    name: str
    level: Level
    message: str
    """Names are in backticks."""
    nodes: tuple[int, ...]
    share: float
    """Of the time, in the work that it is about."""
    is_removed_by_runtime: bool


@dataclass(frozen=True, slots=True)
class Timed:
    """The measured time of one operator, or one block."""

    name: str
    nodes: int
    seconds: float


@dataclass(frozen=True, slots=True)
class Profile:
    """The times that `--profile` measured on the model's runtime."""

    runtime: str
    seconds: float
    """Of a run that is not profiled."""
    runs: int
    operators: tuple[Timed, ...]
    blocks: tuple[Timed, ...]
    """Both with the slowest first."""


@dataclass(frozen=True, slots=True)
class Dependencies:
    """How the other nodes relate to one that the user asked about."""

    node: int
    direct: tuple[int, ...]
    indirect: tuple[int, ...]
    dependents: tuple[int, ...]
    independent: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Explanation:
    """The result of `tensortune graph`."""

    path: str
    format: str
    signature: str | None
    nodes: int
    """As the framework counts them: with `setup_nodes`, and without the steps made up here."""
    setup_nodes: int
    parameters: int
    stored_bytes: int
    inputs: tuple[Endpoint, ...]
    outputs: tuple[Endpoint, ...]
    steps: tuple[Step, ...]
    """A branch or a loop comes before the nodes within it."""
    operators: tuple[Total, ...]
    blocks: tuple[Total, ...]
    """Both with the costliest first."""
    control_flow: tuple[ControlFlow, ...]
    schedule: Schedule | None
    """None if the graph has a cycle."""
    memory: tuple[Memory, ...]
    """For each batch size, of which all else holds for the first. Empty without a schedule."""
    findings: tuple[GraphFinding, ...]
    profile: Profile | None
    dependencies: tuple[Dependencies, ...]
    remarks: tuple[str, ...]
