"""Time models in turns, so that a noisy spell hits them all alike."""

import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median

from tensortune.core.children import ChildError
from tensortune.core.comparison import Ratio, Speed
from tensortune.optimize.running import Arrays, Runner

BURST_SECONDS = 0.03
FEWEST_ROUNDS, MOST_ROUNDS, SECONDS_PER_MODEL = 11, 45, 2.0


def time_in_turns(
    runners: Sequence[Runner], samples: Sequence[Arrays], batch_size: int
) -> dict[Runner, Speed | ChildError]:
    """The first is the original, whose failure is raised."""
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
    for count in range(MOST_ROUNDS):
        if count < FEWEST_ROUNDS or time.monotonic() < deadline:
            each_in_turn(lambda runner: bursts[runner].append(runner.burst(BURST_SECONDS)))
    speeds: Mapping[Runner, Speed] = {
        runner: speed(own, bursts[runners[0]], batch_size) for runner, own in bursts.items()
    }
    return {**speeds, **failures}


def speed(bursts: list[list[float]], originals: list[list[float]], batch_size: int) -> Speed:
    """The interval is the sign test's, over the rounds' ratios."""
    ratios = sorted(median(a) / median(b) for a, b in zip(originals, bursts, strict=True))
    rank = max(int((len(ratios) - 1.96 * math.sqrt(len(ratios))) / 2) - 1, 0)
    times = sorted(seconds for burst in bursts for seconds in burst)
    return Speed(
        batch_size,
        p50=median(times),
        p99=times[math.ceil(0.99 * len(times)) - 1],
        throughput=batch_size / fmean(times),
        runs=len(times),
        speedup=Ratio(median(ratios), ratios[rank], ratios[-1 - rank]),
    )
