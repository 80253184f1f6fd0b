"""Time how models start in a browser, which is what a visitor waits for."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from statistics import median
from typing import Any

from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Start, paired_ratio
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays

MIN_ROUNDS, MAX_ROUNDS, SECONDS_PER_MODEL = 3, 5, 8
STEADY_RUNS = 3
Run = dict[str, Any]


def time_starts(
    runners: Sequence[Runner], sample: Arrays, progress: Callable[[str], None]
) -> dict[Runner, Start]:
    """Time each model's loading and first inference.

    The first is the original. Each run has a new browser and profile, and they take turns.
    """
    runs: dict[Runner, list[Run]] = {runner: [] for runner in runners}
    shuffler = random.Random(0)
    deadline = time.monotonic() + SECONDS_PER_MODEL * len(runners)
    for count in range(MAX_ROUNDS):
        if count >= MIN_ROUNDS and time.monotonic() > deadline:
            break
        progress(f"Timing starts in new browsers (round {count + 1})")
        for runner in shuffler.sample(runners, len(runners)):
            runs[runner].append(runner.start_anew(sample, 0 if count else STEADY_RUNS, False))
    progress("Counting texture reads")
    baseline = _totals(runs[runners[0]])
    return {r: _start(own, baseline, _reads(r, sample)) for r, own in runs.items()}


def _totals(runs: list[Run]) -> tuple[float, ...]:
    return tuple(run["loadSeconds"] + run["firstSeconds"] for run in runs)


def _reads(runner: Runner, sample: Arrays) -> int | None:
    """Count the texture reads of one inference.

    Counting spoils all values, which a model that acts on them may not survive.
    """
    with suppress(ChildError):
        return int(runner.start_anew(sample, 1, True)["steady"]["reads"])
    return None


def _start(runs: list[Run], baseline: Sequence[float], reads: int | None) -> Start:
    counted = runs[0]
    return Start(
        load_seconds=median(run["loadSeconds"] for run in runs),
        first_run_seconds=median(run["firstSeconds"] for run in runs),
        speedup=paired_ratio(_totals(runs), baseline),
        rounds=_totals(runs),
        programs=counted["first"]["programs"],
        first_draws=counted["first"]["draws"],
        draws=round(counted["steady"]["draws"]),
        texture_reads=reads,
        script_seconds=median(counted["scripts"]),
        download_bytes=counted["bytes"],
    )
