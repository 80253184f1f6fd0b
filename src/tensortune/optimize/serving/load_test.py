"""Measure a model with several copies at work, at each batch size."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from statistics import fmean, median

from tensortune.core.results.serving import Point
from tensortune.optimize.bench.latency import p99_of
from tensortune.optimize.runtimes.client import Runner, is_on_gpu
from tensortune.optimize.types import Arrays, Artifact

MAX_COPIES, GPU_COPIES = 8, 2
"""Each is a process with its own weights."""


def layouts(artifact: Artifact, threads: int | None, most: int) -> dict[int, list[int]]:
    """Return, for each number of threads, one copy and as many as fill so many cores."""
    if is_on_gpu(artifact):
        return {threads or 1: [1, GPU_COPIES]}
    counts = [threads] if threads else sorted({most, *(2**n for n in range(most.bit_length()))})
    return {count: sorted({1, min(max(most // count, 1), MAX_COPIES)}) for count in counts}


@dataclass(frozen=True)
class Fleet:
    """Copies of one model."""

    trial: int
    threads: int
    runners: Sequence[Runner]

    def measure(self, copies: int, samples: Sequence[Arrays], size: int, seconds: float) -> Point:
        """Keep so many copies busy for some seconds.

        Each copy gets its next request as soon as it has answered the last.
        """
        busy = self.runners[:copies]
        with ThreadPoolExecutor(copies) as pool:
            list(pool.map(lambda runner: runner.hold(samples), busy))
            bursts = list(pool.map(lambda runner: runner.burst(seconds), busy))
        times = sorted(each for burst in bursts for each in burst)
        throughput = sum(size / fmean(burst) for burst in bursts)
        p99 = p99_of(times)
        return Point(
            self.trial, size, self.threads, copies, median(times), p99, throughput, len(times)
        )


@contextmanager
def fleet(
    trial: int, artifact: Artifact, threads: int, copies: int, timeout: float
) -> Iterator[Fleet]:
    with ExitStack() as stack:
        runners = [stack.enter_context(Runner(artifact, threads, timeout)) for _ in range(copies)]
        yield Fleet(trial, threads, runners)
