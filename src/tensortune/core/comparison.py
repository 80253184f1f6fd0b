"""What `optimize` and `compare` measured, as plain data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

LEAST_GAIN, LEAST_SURE_GAIN = 1.05, 1.02
"""Two processes that run one model differ by a few percent, however long they are timed."""


class Status(StrEnum):
    ORIGINAL = "original"
    VERIFIED = "verified"
    DIFFERS = "differs"
    FAILED = "failed"
    """It crashed, hung or raised an error, when it was built or run."""
    SKIPPED = "skipped"
    """It does not apply, or needs a package that is missing."""


@dataclass(frozen=True, slots=True)
class Ratio:
    """How many times as fast as the original, with an interval of 95%."""

    value: float
    low: float
    high: float

    @property
    def change(self) -> str:
        if self.value >= LEAST_GAIN and self.low > LEAST_SURE_GAIN:
            return "faster"
        is_slower = self.value <= 1 / LEAST_GAIN and self.high < 1 / LEAST_SURE_GAIN
        return "slower" if is_slower else "no change"


@dataclass(frozen=True, slots=True)
class Speed:
    batch_size: int
    p50: float
    p99: float
    """In seconds. With under 100 runs, it is the slowest."""
    throughput: float
    """Items a second, of one call after another."""
    runs: int
    speedup: Ratio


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
    notes: tuple[str, ...] = ()

    @property
    def error(self) -> float | None:
        return max(self.errors.values(), default=None)

    @property
    def speedup(self) -> Ratio | None:
        """The geometric mean over the batch sizes."""
        ratios = [(s.speedup.value, s.speedup.low, s.speedup.high) for s in self.speeds]
        means = [math.prod(each) ** (1 / len(ratios)) for each in zip(*ratios, strict=True)]
        return Ratio(*means) if ratios else None


@dataclass(frozen=True, slots=True)
class Comparison:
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
