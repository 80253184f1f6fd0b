"""What `optimize` and `compare` measured, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from statistics import median

from tensortune.core.results.serving import Repository, Tuning

MIN_GAIN, BETWEEN_PROCESSES = 1.05, 1.02
"""Two processes that run one model differ by a few percent, however long they are timed."""


class Status(StrEnum):
    """How a model fared in verification."""

    ORIGINAL = "original"
    VERIFIED = "verified"
    DIFFERS = "differs"
    UNVERIFIED = "unverified"
    """It gave the original's outputs, but one of them never varied."""
    FAILED = "failed"
    """It crashed, hung or raised an error, when it was built or run."""
    SKIPPED = "skipped"
    """It does not apply, or needs a package that is missing."""


class Clock(StrEnum):
    """How the models were timed."""

    WALL = "wall"
    CPU = "cpu"
    """By CPU time on one thread, as other work took the cores."""
    DISTURBED = "disturbed"
    """Other work took the cores, and CPU time does not measure these models."""


@dataclass(frozen=True, slots=True)
class Ratio:
    """How many times as fast as the original, with an interval of 95%."""

    value: float
    low: float
    high: float

    @property
    def change(self) -> str:
        """`faster`, `slower`, `no change` or `unknown`."""
        if math.isinf(self.high):
            return "unknown"
        if self.value >= MIN_GAIN and self.low > 1:
            return "faster"
        is_slower = self.value <= 1 / MIN_GAIN and self.high < 1
        return "slower" if is_slower else "no change"


UNKNOWN_RATIO = Ratio(1, 0, math.inf)


def paired_ratio(rounds: Sequence[float], baseline: Sequence[float]) -> Ratio:
    """Return the median speed-up over a baseline that was timed in the same rounds.

    The interval is the sign test's, over the rounds' ratios, widened by what no round shows.
    """
    ratios = sorted(theirs / ours for ours, theirs in zip(rounds, baseline, strict=True))
    rank = max(int((len(ratios) - 1.96 * math.sqrt(len(ratios))) / 2) - 1, 0)
    return Ratio(
        median(ratios), ratios[rank] / BETWEEN_PROCESSES, ratios[-1 - rank] * BETWEEN_PROCESSES
    )


def mean_ratio(ratios: Sequence[Ratio]) -> Ratio | None:
    """Return the geometric mean."""
    columns = zip(*((each.value, each.low, each.high) for each in ratios), strict=True)
    return Ratio(*(math.prod(each) ** (1 / len(ratios)) for each in columns)) if ratios else None


@dataclass(frozen=True, slots=True)
class Agreement:
    """How well one output of a model of lower precision serves in the original's place."""

    output: str
    measure: str
    value: float
    least: float | None
    """None if it only informs."""

    @property
    def is_enough(self) -> bool:
        return self.least is None or self.value >= self.least


@dataclass(frozen=True, slots=True)
class Speed:
    """One model's timing at one batch size."""

    batch_size: int
    p50: float
    p99: float
    """In seconds. With under 100 runs, it is the slowest."""
    throughput: float
    """Items a second, of one call after another."""
    runs: int
    speedup: Ratio
    rounds: tuple[float, ...] = ()
    """The median of each."""


@dataclass(frozen=True, slots=True)
class Start:
    """What loading and running a model costs in a new browser. Times are medians."""

    load_seconds: float
    first_run_seconds: float
    speedup: Ratio
    """Of both together."""
    rounds: tuple[float, ...]
    programs: int
    first_draws: int
    draws: int
    texture_reads: int | None
    script_seconds: float
    """The last three are of one steady inference."""
    download_bytes: int


@dataclass(frozen=True, slots=True)
class Trial:
    """One model, and how it fared."""

    name: str
    target: str
    status: Status
    reason: str | None = None
    runtime: str | None = None
    """With its version."""
    errors: Mapping[str, float] = field(default_factory=dict)
    """The largest absolute difference in each output."""
    speeds: tuple[Speed, ...] = ()
    load_seconds: float | None = None
    first_run_seconds: float | None = None
    new_shape_seconds: float | None = None
    """What the first run on an unseen shape takes beyond later ones."""
    notes: tuple[str, ...] = ()
    agreements: tuple[Agreement, ...] = ()
    """Only of a model of lower precision."""
    advice: str | None = None
    """The line of Python that turns it on, if it is a way to run a model and no file."""
    file: int | None = None
    """With advice, the trial whose file it runs."""
    device: str = "cpu"
    start: Start | None = None
    leads: tuple[Ratio, ...] = ()
    """Against the model that was chosen, at each batch size."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.target})"

    @property
    def is_choosable(self) -> bool:
        """Whether it may be the result.

        A file is chosen for its speed on a stock runtime, unless a GPU was asked for.
        """
        return self.status is Status.VERIFIED and (not self.advice or self.device == "cuda")

    @property
    def error(self) -> float | None:
        return max(self.errors.values(), default=None)

    @property
    def speedup(self) -> Ratio | None:
        return mean_ratio([speed.speedup for speed in self.speeds])

    @property
    def wins(self) -> list[tuple[Speed, Ratio]]:
        """The batch sizes at which it is right, and faster than the model that was chosen."""
        pairs = zip(self.speeds, self.leads, strict=False) if self.status is Status.VERIFIED else ()
        return [(speed, lead) for speed, lead in pairs if lead.change == "faster"]

    def without_ratios(self) -> "Trial":
        """Return a copy whose speed-ups are unknown, for a timing that other work disturbed."""
        speeds = tuple(replace(speed, speedup=UNKNOWN_RATIO) for speed in self.speeds)
        start = self.start and replace(self.start, speedup=UNKNOWN_RATIO)
        return replace(self, speeds=speeds, start=start, leads=())

    def against(self, other: "Trial") -> tuple[Ratio, ...]:
        """Return its speed-up over another, at each batch size.

        Both must have been timed in the same rounds.
        """
        pairs = zip(self.speeds, other.speeds, strict=False)
        return tuple(paired_ratio(ours.rounds, theirs.rounds) for ours, theirs in pairs)


@dataclass(frozen=True, slots=True)
class Comparison:
    """The result of `optimize` or `compare`."""

    command: str
    original: str
    trials: tuple[Trial, ...]
    """The original comes first."""
    samples: int
    user_samples: int
    tolerance: float | None
    """None if it follows the outputs' scale."""
    threads: int | None
    per_request: tuple[str, ...]
    hardware: Mapping[str, str | int | None]
    remarks: tuple[str, ...]
    chosen: int | None = None
    """The trial that `optimize` wrote."""
    written: str | None = None
    """Its path."""
    is_code: bool = False
    """Whether the original is code, of which no copy is written."""
    is_decoder: bool = False
    """Whether the original scores next tokens, without a key-value cache."""
    clock: Clock = Clock.WALL
    is_load_disturbed: bool = False
    """Whether other work took the cores while `tuning` was measured."""
    tuning: Tuning | None = None
    repository: Repository | None = None

    @property
    def file(self) -> int | None:
        """The trial whose file was written."""
        base = None if self.chosen is None else self.trials[self.chosen].file
        return self.chosen if base is None else base
