"""Time models in turns, so that a noisy spell hits them all alike."""

import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Speed, Status, Trial, paired_ratio
from tensortune.optimize.bench import disturbance
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays

BURST_SECONDS = 0.03
MIN_ROUNDS, MAX_ROUNDS, SECONDS_PER_MODEL = 11, 45, 2.0
UNDECIDED_ROUNDS, PROMISING = 31, 1.1
RUNS_ON_NEW_SHAPE, NOISE = 3, 1.5
MAX_ATTEMPTS = 2


def time_quietly(
    trials: Mapping[Runner, Trial],
    batch_sizes: Sequence[int],
    samples: Samples,
    threads: int | None,
    progress: Callable[[str], None],
) -> dict[Runner, Trial] | None:
    """Time the models while no other work takes the cores, or return None."""
    for _ in range(MAX_ATTEMPTS):
        if not disturbance.becomes_quiet(threads):
            break
        with suppress(_DisturbedError):
            watch = partial(disturbance.Watch, threads)
            return time_trials(trials, batch_sizes, samples, progress, watch)
    return None


class _DisturbedError(Exception):
    pass


def time_trials(
    trials: Mapping[Runner, Trial],
    batch_sizes: Sequence[int],
    samples: Samples,
    progress: Callable[[str], None],
    new_watch: Callable[[], disturbance.Watch] | None = None,
) -> dict[Runner, Trial]:
    """Time the models at each batch size.

    The first is the original. One that fails is left without speeds.
    """
    running = list(trials)
    timed = {runner: replace(trial, speeds=()) for runner, trial in trials.items()}
    for size in batch_sizes:
        progress(f"Timing at batch size {size:,}")
        watch = new_watch() if new_watch else None
        try:
            results = time_in_turns(running, samples.for_timing(size), size)
        except ChildError as error:
            path = running[0].artifact.path
            raise UsageError(f"{path} fails on a batch of {size:,}: {error}") from error
        if watch and watch.is_disturbed():
            raise _DisturbedError
        for runner, result in results.items():
            trial = timed[runner]
            if isinstance(result, ChildError):
                reason = f"when timed on a batch of {size:,}, {result}"
                if trial.status is Status.VERIFIED:
                    trial = replace(trial, status=Status.FAILED, reason=reason)
                timed[runner] = replace(trial, speeds=())
                running.remove(runner)
            else:
                timed[runner] = replace(trial, speeds=(*trial.speeds, result))
    return timed


def time_in_turns(
    runners: Sequence[Runner], samples: Sequence[Arrays], batch_size: int
) -> dict[Runner, Speed | ChildError]:
    """Time the models in shuffled rounds, at one batch size.

    The first is the original, whose failure is raised.
    """
    bursts: dict[Runner, list[list[float]]] = {runner: [] for runner in runners}
    failures: dict[Runner, ChildError] = {}

    def each_in_turn(action: Callable[[Runner], object]) -> None:
        for runner in shuffler.sample(list(bursts), len(bursts)):
            try:
                action(runner)
            except ChildError as error:
                if runner is runners[0]:
                    raise
                failures[runner] = error
                del bursts[runner]

    shuffler = random.Random(0)
    each_in_turn(lambda runner: runner.hold(samples))
    deadline = time.monotonic() + SECONDS_PER_MODEL * len(runners)
    for count in range(MAX_ROUNDS):
        is_due = count < MIN_ROUNDS or time.monotonic() < deadline
        if is_due or (count < UNDECIDED_ROUNDS and _is_undecided(list(bursts.values()))):
            each_in_turn(lambda runner: bursts[runner].append(runner.burst(BURST_SECONDS)))
    speeds: Mapping[Runner, Speed] = {
        runner: speed(own, bursts[runners[0]], batch_size) for runner, own in bursts.items()
    }
    return {**speeds, **failures}


def _is_undecided(bursts: Sequence[list[list[float]]]) -> bool:
    """Whether the best model looks faster, but its interval still holds 1.

    On a noisy machine, a model that seems clearly faster gets more rounds to show it.
    """
    ratios = [speed(own, bursts[0], 1).speedup for own in bursts[1:]]
    best = max(ratios, key=lambda ratio: ratio.value, default=None)
    return best is not None and best.value >= PROMISING and best.change != "faster"


def p99_of(ordered: Sequence[float]) -> float:
    return ordered[math.ceil(0.99 * len(ordered)) - 1]


def speed(bursts: list[list[float]], originals: list[list[float]], batch_size: int) -> Speed:
    rounds = tuple(map(median, bursts))
    times = sorted(seconds for burst in bursts for seconds in burst)
    return Speed(
        batch_size,
        p50=median(times),
        p99=p99_of(times),
        throughput=batch_size / fmean(times),
        runs=len(times),
        speedup=paired_ratio(rounds, list(map(median, originals))),
        rounds=rounds,
    )


def new_shape_cost(runner: Runner, unseen: Arrays) -> float:
    """Return what the first run on a shape costs beyond later ones, or 0 within noise."""
    first, *later = (runner.timed(unseen)[1] for _ in range(RUNS_ON_NEW_SHAPE))
    return first - min(later) if first > NOISE * max(later) else 0.0
