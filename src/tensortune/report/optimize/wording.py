"""What the reports of a comparison say in the same words."""

import math
import re
from collections.abc import Iterator

from tensortune.core.comparison import Comparison, Ratio, Speed, Status, Trial
from tensortune.core.durations import short_time
from tensortune.core.quantities import counted, listed, scaled

HEADS = ["Model", "Error", "Batch", "p50", "p99", "Items/s", "Speed-up"]
FATES = {Status.DIFFERS: "Withheld", Status.FAILED: "Withheld", Status.SKIPPED: "Not tried"}


def label(trial: Trial) -> str:
    return f"{trial.name} ({trial.target})"


def gain(ratio: Ratio) -> str:
    return "no change" if ratio.change == "no change" else f"{ratio.value:.2f}x"


def error(trial: Trial) -> str:
    if trial.error is None:
        return ""
    return "mismatch" if math.isinf(trial.error) else f"{trial.error:.2g}"


def rows(trial: Trial) -> Iterator[list[str]]:
    for index, speed in enumerate(trial.speeds):
        start = ["", ""] if index else [label(trial), error(trial)]
        times = [short_time(speed.p50), short_time(speed.p99), scaled(speed.throughput)]
        speedup = "" if trial.status is Status.ORIGINAL else gain(speed.speedup)
        yield [*start, f"{speed.batch_size:,}", *times, speedup]


def fates(comparison: Comparison) -> Iterator[str]:
    for trial in comparison.trials:
        if trial.status in FATES and comparison.command == "optimize":
            yield f"{FATES[trial.status]}: {label(trial)}: {str(trial.reason).rstrip('.')}."


def _pace(speed: Speed) -> str:
    ratio = speed.speedup
    change = "no change" if ratio.change == "no change" else f"{ratio.value:.2f} times as fast"
    return f"{change} at batch size {speed.batch_size:,}"


def _evidence(comparison: Comparison, trial: Trial) -> str:
    own = f" ({comparison.user_samples:,} of yours)" * bool(comparison.user_samples)
    samples = counted(comparison.samples, "sample") + own
    return f"verified on {samples}, with a largest error of {error(trial)}"


def verdict(comparison: Comparison) -> str:
    if comparison.command == "compare":
        trial = comparison.trials[1]
        paces = f" Speed of the second: {listed(list(map(_pace, trial.speeds)), 8)}."
        if trial.status is not Status.VERIFIED:
            reason = re.sub("^it ", "the second ", str(trial.reason).rstrip("."))
            return f"The models differ: {reason}." + paces * bool(trial.speeds)
        return f"The models agree: {_evidence(comparison, trial)}.{paces}"
    if comparison.chosen is None:
        return "No candidate that does what was asked could be verified, so nothing was written."
    trial = comparison.trials[comparison.chosen]
    if trial.status is Status.ORIGINAL:
        return f"Nothing was faster, so the original is kept, in {comparison.written}."
    is_faster = trial.speedup and trial.speedup.change == "faster"
    return (
        f"Wrote {label(trial)} to {comparison.written}"
        f"{'' if is_faster else ', although it is no faster than the original'}: "
        f"{listed(list(map(_pace, trial.speeds)), 8)}; {_evidence(comparison, trial)}."
    )


def conditions(comparison: Comparison) -> str:
    threads = counted(comparison.threads, "thread") if comparison.threads else "default threads"
    runtimes = dict.fromkeys(trial.runtime for trial in comparison.trials if trial.runtime)
    hardware = comparison.hardware
    return (
        f"On {hardware['processor']}, {hardware['cores']} cores, {threads}; {', '.join(runtimes)}."
    )


def notes(comparison: Comparison) -> list[str]:
    chosen = comparison.trials[comparison.chosen or 0]
    names = listed(comparison.per_request)
    is_told = not comparison.per_request or comparison.command == "optimize"
    shared = [] if is_told else [f"Taken as equal for all items of a request: {names}."]
    return list(dict.fromkeys([*chosen.notes, *shared, *comparison.remarks]))
