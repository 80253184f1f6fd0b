"""Search the models, batch sizes, threads and copies for what the user's objective asks."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tensortune.core.errors import UsageError
from tensortune.core.process.cores import available_cores
from tensortune.core.process.worker import ChildError
from tensortune.core.quantities import counted
from tensortune.core.results.optimize import MIN_GAIN
from tensortune.core.results.serving import Point, Tuning
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.serving.load_test import Fleet, fleet, layouts
from tensortune.optimize.types import Artifact, Options

BATCH_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
SECONDS, SLOWEST_CALL = 0.6, 1.0
CONFIRMING_RUNS, CONFIRMING_SECONDS = 300, (3.0, 10.0)
HEADROOM = 1.3
"""A 99th percentile moves by about so much from one measurement to the next."""
FLAT_STEPS, MAX_CONFIRMED = 2, 4
RETREATS = (3, 10, 30, math.inf)
"""How far below the budget further settings must lie, if all those so far have missed it."""


def best_point(points: Sequence[Point], objective: str, budget: float | None) -> Point:
    """Return the setting that serves the objective best, within the budget if any does.

    A later point must be clearly better, since earlier ones are simpler.
    """
    within = list(points)
    if budget is not None:
        within = [p for p in points if p.p99 * HEADROOM <= budget]
        within = within or [min(points, key=lambda point: point.p99)]
    best = within[0]
    for point in within:
        gain = (
            best.p50 / point.p50 if objective == "latency" else point.throughput / best.throughput
        )
        best = point if gain >= MIN_GAIN else best
    return best


class Search:
    """Measures models under load. `models` go by their trials; `batch_sizes` are those timed."""

    def __init__(
        self,
        models: Mapping[int, Artifact],
        samples: Samples,
        batch_sizes: Sequence[int],
        options: Options,
        timeout: float,
        progress: Callable[[str], None],
    ) -> None:
        self._models, self._samples, self._options = models, samples, options
        self._timeout, self._progress = timeout, progress
        self._objective = options.objective or "throughput"
        self._budget = options.latency_budget and options.latency_budget / 1000
        self._is_free = not (options.batch_sizes or options.per_request)
        self._sizes = sorted(batch_sizes)
        if self._is_free and self._objective == "throughput":
            self._sizes = sorted({samples.sizes.rows(size) for size in BATCH_SIZES})
        elif self._is_free:
            self._sizes = self._sizes[:1]

    def tuning(self, eligible: Collection[int]) -> Tuning:
        """Measure every setting, and choose one among the eligible trials.

        The leader is measured again for longer, and goes by its worse result.
        """
        points = [point for trial in self._models for point in self._sweep(trial)]
        sure: list[Point] = []
        while own := [point for point in points if point.trial in eligible]:
            best = self._leader(own, sure)
            if best in sure:
                return Tuning(self._objective, self._budget, tuple(points), best)
            if again := self._confirm(best):
                points[points.index(best)] = again
                sure.append(again)
            else:
                layout = best.trial, best.threads, best.copies
                points = [
                    p for p in points if p in sure or (p.trial, p.threads, p.copies) != layout
                ]
        raise UsageError("The model fails under load, in every setting.")

    def _leader(self, points: Sequence[Point], sure: Sequence[Point]) -> Point:
        """Return the point to confirm next, further below the budget after each miss."""
        if len(sure) < MAX_CONFIRMED:
            return best_point(points, self._objective, self._budget)
        best = best_point(sure, self._objective, self._budget)
        rooms = RETREATS[len(sure) - MAX_CONFIRMED :]
        if not self._budget or HEADROOM * best.p99 <= self._budget or not rooms:
            return best
        return best_point(points, self._objective, self._budget / rooms[0])

    def _sweep(self, trial: int) -> Iterator[Point]:
        """Measure one model with each number of threads and copies."""
        artifact = self._models[trial]
        for threads, counts in layouts(artifact, self._options.threads, available_cores()).items():
            self._progress(f"Measuring under load, with {counted(threads, 'thread')} for each copy")
            with (
                suppress(ChildError),
                fleet(trial, artifact, threads, max(counts), self._timeout) as ready,
            ):
                for copies in counts:
                    yield from self._sweep_batches(ready, copies)

    def _sweep_batches(self, ready: Fleet, copies: int) -> Iterator[Point]:
        """Measure ever larger batches.

        Stop where a batch is too slow, too large for the model, or no longer gains.
        """
        most, flat = 0.0, 0
        for size in self._sizes:
            try:
                point = ready.measure(copies, self._samples.for_timing(size), size, SECONDS)
            except (ChildError, UsageError):
                return
            yield point
            flat = 0 if point.throughput >= MIN_GAIN * most else flat + 1
            most = max(most, point.throughput)
            if self._is_free and (flat == FLAT_STEPS or point.p50 > (self._budget or SLOWEST_CALL)):
                return

    def _confirm(self, point: Point) -> Point | None:
        """Measure a point again for longer, or return None if it fails this time."""
        self._progress("Measuring the best setting again")
        shortest, longest = CONFIRMING_SECONDS
        seconds = min(max(CONFIRMING_RUNS * point.p50 / point.copies, shortest), longest)
        artifact, samples = self._models[point.trial], self._samples.for_timing(point.batch_size)
        try:
            with fleet(point.trial, artifact, point.threads, point.copies, self._timeout) as ready:
                again = ready.measure(point.copies, samples, point.batch_size, seconds)
        except ChildError:
            return None
        return replace(again, p99=max(again.p99, point.p99))
