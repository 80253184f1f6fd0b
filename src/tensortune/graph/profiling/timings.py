"""What each runtime's profiler takes and returns. Its `measure(job)` runs in a child process."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from tensortune.graph.inputs import Array

WARM_UP_RUNS = 3
"""TorchScript optimises a graph in its second and third run."""
MIN_RUNS, MAX_RUNS, ENOUGH_SECONDS = 5, 50, 1.0


@dataclass(frozen=True)
class Job:
    """A model to profile, with its inputs."""

    path: Path
    format: str
    signature: str | None
    feeds: Mapping[str, Array]
    """By the names of the model's inputs, in their order."""
    tensors: Mapping[str, str]
    """The name of each input's tensor."""
    fetches: tuple[str, ...]
    """The names of the outputs' tensors."""
    dtypes: Mapping[str, str | None] = field(default_factory=dict)
    """What each input is declared as."""


@dataclass(frozen=True)
class Timing:
    """The time of one node, or of one kernel that stands for several."""

    name: str
    """Of the IR's node, or else of a tensor that it gives, or else the runtime's own."""
    op: str
    """As the runtime ran it, which may be a fusion."""
    seconds: float
    """In a typical run, without the nodes within it, and over all iterations of a loop."""
    scope: tuple[str, ...] = ()
    """Where the runtime tells the scope, and not the node."""


@dataclass(frozen=True)
class Timings:
    """All that a profiler measured."""

    runtime: str
    """With its version, and anything else that decides the times."""
    seconds: float
    """Of a typical run that is not profiled."""
    runs: int
    nodes: tuple[Timing, ...]


def time_runs(run: Callable[[], object]) -> tuple[float, int]:
    """Return the median seconds of a warm run, and the number of runs worth profiling."""
    for _ in range(WARM_UP_RUNS):
        run()
    seconds: list[float] = []
    while len(seconds) < (MAX_RUNS if sum(seconds) < ENOUGH_SECONDS else MIN_RUNS):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return median(seconds), len(seconds)
