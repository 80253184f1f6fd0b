"""How a model is best served, as plain data."""

from dataclasses import dataclass

WITHOUT_TF32 = "NVIDIA_TF32_OVERRIDE=0"
"""The environment in which a model was verified on a GPU."""
TRITON = "26.07"
"""The release of Triton's container that repositories are written for. Its server is 2.71.0."""
MIN_BATCH_LIMIT = 64
"""Of the rows in one call, where a server or an engine needs a limit. It leaves room."""


@dataclass(frozen=True, slots=True)
class Point:
    """One way to serve a model, measured with all its copies busy."""

    trial: int
    batch_size: int
    threads: int
    """Of each copy."""
    copies: int
    p50: float
    p99: float
    throughput: float
    """Items a second, of all copies together."""
    runs: int


@dataclass(frozen=True, slots=True)
class Tuning:
    """The settings that were measured under load, and the best of them for the objective."""

    objective: str
    budget: float | None
    """Seconds, on the 99th percentile."""
    points: tuple[Point, ...]
    chosen: Point
    """If none keeps the budget, the closest."""

    @property
    def keeps_budget(self) -> bool:
        return self.budget is None or self.chosen.p99 <= self.budget


@dataclass(frozen=True, slots=True)
class Repository:
    """What was written for Triton Inference Server."""

    name: str
    backend: str
    max_batch_size: int
    not_batched: str | None
    """Why requests are not merged."""
    command: str
    client: str
    """Python that sends a request."""
    release: str = TRITON
