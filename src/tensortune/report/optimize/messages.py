"""The sentences and tables that the text and HTML reports of a comparison share."""

import math
import re
from collections.abc import Iterator
from statistics import median

from tensortune.core.durations import short_time
from tensortune.core.quantities import counted, listed, scaled
from tensortune.core.results.optimize import (
    Agreement,
    Clock,
    Comparison,
    Ratio,
    Speed,
    Start,
    Status,
    Trial,
)
from tensortune.core.results.serving import WITHOUT_TF32
from tensortune.report.optimize.serving import choice, load_rows, repository_note

HEADS = ["Model", "Error", "Batch", "p50", "p99", "Items/s", "Speed-up"]
WARM_UP_HEADS = ["Warm-up", "Loading", "First run", "New shape"]
START_HEADS = ["New browser", "Load + first", "Speed-up", "Programs", "Draws: first, later"]
START_HEADS += ["Texture reads", "JavaScript", "Download"]
REJECTIONS = {Status.DIFFERS: "Withheld", Status.FAILED: "Withheld", Status.SKIPPED: "Not tried"}


NO_FIGURE = ("no change", "unknown")
DECODER_CAVEAT = (
    "This is one forward pass of a decoder, for scoring: it has no key-value cache, so generating "
    "with it is slower than `generate`."
)
CLOCKS = {
    Clock.CPU: "Other work took the cores, so these are CPU times on one thread.",
    Clock.DISTURBED: "Other work disturbed the timing. Run it again on a quiet machine.",
}
DISTURBED_LOAD = "Other work disturbed the figures under load. Run it again on a quiet machine."


def gain(ratio: Ratio) -> str:
    """Format a speed-up as `1.50x`, or in words if there is none to tell."""
    return ratio.change if ratio.change in NO_FIGURE else f"{ratio.value:.2f}x"


def error(trial: Trial) -> str:
    """Format a model's largest difference from the original."""
    if trial.error is None:
        return ""
    return "mismatch" if math.isinf(trial.error) else f"{trial.error:.2g}"


def _agreement(agreement: Agreement) -> str:
    value = agreement.value
    shown = f"{value:.4f}" if "cosine" in agreement.measure else f"{value:.1%}"
    return f"{agreement.measure} {shown}"


def tables(comparison: Comparison) -> dict[str, list[list[str]]]:
    """Return the tables by their titles. The first row of each holds its heads."""
    timed = [trial for trial in comparison.trials if trial.speeds]
    speeds = [[*HEADS, "Agreement"], *(row for trial in timed for row in _rows(trial))]
    if not any(trial.agreements for trial in timed):
        speeds = [row[:-1] for row in speeds]
    found = {"Measurements": speeds, "Warm-up": [WARM_UP_HEADS, *map(_warm_up, timed)]}
    if starts := [_start(trial, trial.start) for trial in timed if trial.start]:
        found["In a new browser"] = [START_HEADS, *starts]
    if comparison.tuning:
        found["Under load"] = list(load_rows(comparison, comparison.tuning))
    return found


def _start(trial: Trial, start: Start) -> list[str]:
    speedup = "" if trial.status is Status.ORIGINAL else gain(start.speedup)
    reads = "" if start.texture_reads is None else scaled(start.texture_reads)
    draws = f"{start.first_draws:,}, {start.draws:,}"
    costs = [reads, short_time(start.script_seconds), scaled(start.download_bytes, "B")]
    seconds = short_time(median(start.rounds))
    return [trial.label, seconds, speedup, str(start.programs), draws, *costs]


def _warm_up(trial: Trial) -> list[str]:
    times = trial.load_seconds, trial.first_run_seconds, trial.new_shape_seconds
    return [trial.label, *("" if t is None else short_time(t) if t else "no cost" for t in times)]


def _rows(trial: Trial) -> Iterator[list[str]]:
    for index, speed in enumerate(trial.speeds):
        start = ["", ""] if index else [trial.label, error(trial)]
        times = [short_time(speed.p50), short_time(speed.p99), scaled(speed.throughput)]
        speedup = "" if trial.status is Status.ORIGINAL else gain(speed.speedup)
        agreement = _agreement(trial.agreements[0]) if trial.agreements and not index else ""
        yield [*start, f"{speed.batch_size:,}", *times, speedup, agreement]


def rejections(comparison: Comparison) -> Iterator[str]:
    """Yield a sentence for each candidate that was withheld or not tried."""
    for trial in comparison.trials:
        if trial.status in REJECTIONS and comparison.command == "optimize":
            yield f"{REJECTIONS[trial.status]}: {trial.label}: {str(trial.reason).rstrip('.')}."


def _change(ratio: Ratio) -> str:
    text = ratio.change if ratio.change in NO_FIGURE else f"{ratio.value:.2f} times as fast"
    return f"{text} ({ratio.low:.2f} to {ratio.high:.2f})"


def _pace(speed: Speed, ratio: Ratio | None = None) -> str:
    change = _change(ratio or speed.speedup)
    return f"{change} at batch size {speed.batch_size:,}"


def _paces(trial: Trial) -> str:
    if trial.speedup and trial.speedup.change == "unknown":
        return "whether it is faster cannot be told"
    steady = listed(list(map(_pace, trial.speeds)), 8)
    if not trial.start:
        return steady
    change = _change(trial.start.speedup)
    return f"{change} to load and run once, and then {steady}"


def _evidence(comparison: Comparison, trial: Trial) -> str:
    own = f" ({comparison.user_samples:,} of yours)" if comparison.user_samples else ""
    samples = counted(comparison.samples, "sample") + own
    measures = [f"{_agreement(each)} in {each.output}" for each in trial.agreements]
    closeness = listed(measures, 4) or f"a largest error of {error(trial)}"
    return f"verified on {samples}, with {closeness}"


def faster_engines(comparison: Comparison) -> Iterator[str]:
    """Name what beats the result at some batch size, with the way to get it."""
    for trial in comparison.trials:
        if paces := [_pace(speed, lead) for speed, lead in trial.wins]:
            text = f"Faster than the result: {trial.label}, {listed(paces, 8)}."
            compiles = trial.advice and (trial.target, trial.device) == ("pytorch", "cpu")
            if compiles and trial.first_run_seconds:
                text += f" Compiling took {short_time(trial.first_run_seconds)}."
            yield f"{text} Turn it on with: `{trial.advice}`" if trial.advice else text


def _kept(comparison: Comparison) -> str:
    others = [t for t in comparison.trials[1:] if t.speeds and t.status is Status.VERIFIED]
    text = "The original is already the fastest"
    if any(trial.wins for trial in others):
        text = "Over all batch sizes, the original is already the fastest file"
    elif not others:
        text = "No other model was made and verified, so none was timed"
    elif comparison.clock is Clock.DISTURBED:
        text = "Whether another model is faster cannot be told"
    if comparison.is_code:
        return f"{text}. Only the report is written, in {comparison.written}."
    if others and comparison.clock is not Clock.DISTURBED:
        return f"{text}, and is kept, in {comparison.written}."
    return f"{text}. The original is kept, in {comparison.written}."


def verdict(comparison: Comparison) -> str:
    """Return the report's conclusion: what was chosen, how much faster it is, and the evidence."""
    sentences = [
        DECODER_CAVEAT if comparison.is_decoder else None,
        _outcome(comparison),
        CLOCKS.get(comparison.clock),
        choice(comparison, comparison.tuning) if comparison.tuning else None,
        DISTURBED_LOAD if comparison.is_load_disturbed else None,
    ]
    return " ".join(filter(None, sentences))


def _outcome(comparison: Comparison) -> str:
    if comparison.command == "compare":
        trial = comparison.trials[1]
        paces = f" Speed of the second: {_paces(trial)}."
        if trial.status is Status.UNVERIFIED:
            return f"Whether the models agree cannot be told: {trial.reason}"
        if trial.status is not Status.VERIFIED:
            reason = re.sub("^it ", "the second ", str(trial.reason).rstrip("."))
            return f"The models differ: {reason}.{paces if trial.speeds else ''}"
        return f"The models agree: {_evidence(comparison, trial)}.{paces}"
    if comparison.chosen is None:
        return "No candidate that does what was asked could be verified, so nothing was written."
    trial = comparison.trials[comparison.chosen]
    if trial.status is Status.ORIGINAL:
        return _kept(comparison)
    if trial.file == 0:
        outcome = "is chosen" if comparison.clock is Clock.DISTURBED else "is the fastest"
        text = f"{trial.label} {outcome}: {_paces(trial)}; {_evidence(comparison, trial)}."
        return f"{text} It runs the original, and its report is in {comparison.written}."
    ratio = trial.start.speedup if trial.start else trial.speedup
    is_faster = ratio and ratio.change in ("faster", "unknown")
    return (
        f"Wrote {trial.label} to {comparison.written}"
        f"{'' if is_faster else ', although it is no faster than the original'}: "
        f"{_paces(trial)}; {_evidence(comparison, trial)}."
    )


def conditions(comparison: Comparison) -> str:
    """Say on what hardware and runtimes the models were timed."""
    count = 1 if comparison.clock is Clock.CPU else comparison.threads
    threads = counted(count, "thread") if count else "default threads"
    runtimes = dict.fromkeys(trial.runtime for trial in comparison.trials if trial.runtime)
    processor, cores = comparison.hardware["processor"], comparison.hardware["cores"]
    return f"On {processor}, {cores} cores, {threads}; {', '.join(runtimes)}."


def notes(comparison: Comparison) -> list[str]:
    """Return what else the user should know about the chosen model."""
    index = 1 if comparison.command == "compare" else comparison.chosen or 0
    chosen, repository = comparison.trials[index], comparison.repository
    names = listed(comparison.per_request)
    shared = [f"Taken as equal for all items of a request: {names}."] if names else []
    if chosen.advice:
        shared.append(f"Run it on the GPU, under `{WITHOUT_TF32}`, with: `{chosen.advice}`")
    if repository:
        shared.append(repository_note(repository, comparison.tuning))
    every = [*chosen.notes, *shared, *comparison.remarks, *faster_engines(comparison)]
    return list(dict.fromkeys(every))
