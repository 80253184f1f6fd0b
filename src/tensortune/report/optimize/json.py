"""A comparison's JSON report. Its keys are stable."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from statistics import median

from tensortune import __version__
from tensortune.core.results.optimize import Comparison, Ratio, Speed, Start, Status, Trial
from tensortune.core.results.serving import Point, Tuning
from tensortune.report.json_stream import Object, fields
from tensortune.report.optimize.messages import verdict

VERSION = 1
AGREEMENT = {Status.VERIFIED: True, Status.UNVERIFIED: None}


def render_json(comparison: Comparison) -> Iterator[str]:
    original, *candidates = comparison.trials
    chosen = comparison.chosen
    own: Object = {"agree": AGREEMENT.get(candidates[0].status, False)} if candidates else {}
    if comparison.command == "optimize":
        own = {"chosen": chosen - 1 if chosen else None, "kept_original": comparison.file == 0}
        own["triton"] = comparison.repository and asdict(comparison.repository)
    keys = "samples user_samples tolerance threads per_request clock hardware remarks".split()
    document = {
        "version": VERSION,
        "command": comparison.command,
        "tensortune": __version__,
        "summary": verdict(comparison),
        **own,
        **fields(comparison, *keys),
        "tuning": comparison.tuning and _tuning(comparison.tuning),
        "original": {"path": comparison.original, **_trial(original)},
        "candidates": list(map(_trial, candidates)),
    }
    yield json.dumps(document, indent=2, allow_nan=False) + "\n"


def _tuning(tuning: Tuning) -> Object:
    return {
        "objective": tuning.objective,
        "budget_seconds": tuning.budget,
        "keeps_budget": tuning.keeps_budget,
        "chosen": _point(tuning.chosen),
        "points": list(map(_point, tuning.points)),
    }


def _point(point: Point) -> Object:
    counts = fields(point, "batch_size", "threads", "copies", "runs")
    return {"candidate": point.trial - 1 if point.trial else None, **counts, **_pace(point)}


def _pace(timing: Point | Speed) -> Object:
    return {
        "p50_seconds": timing.p50,
        "p99_seconds": timing.p99,
        "items_per_second": timing.throughput,
    }


def _trial(trial: Trial) -> Object:
    keys = """name target status reason runtime notes advice device load_seconds first_run_seconds
        new_shape_seconds""".split()
    return {
        **fields(trial, *keys),
        "error": _finite(trial.error),
        "errors": {name: _finite(error) for name, error in trial.errors.items()},
        "agreements": list(map(asdict, trial.agreements)),
        "beats_result": [speed.batch_size for speed, _ in trial.wins],
        "start": trial.start and _start(trial.start),
        **_ratio(trial.speedup),
        "timings": list(map(_speed, trial.speeds)),
    }


def _start(start: Start) -> Object:
    keys = "programs first_draws draws texture_reads script_seconds download_bytes".split()
    counts = fields(start, *keys)
    return {"seconds": median(start.rounds), **counts, **_ratio(start.speedup)}


def _finite(error: float | None) -> float | None:
    return None if error is None or math.isinf(error) else error


def _ratio(ratio: Ratio | None) -> Object:
    known = ratio if ratio and ratio.change != "unknown" else None
    return {
        "speedup": known and known.value,
        "speedup_interval": known and [known.low, known.high],
        "change": ratio and ratio.change,
    }


def _speed(speed: Speed) -> Object:
    return {
        "batch_size": speed.batch_size,
        **_pace(speed),
        "runs": speed.runs,
        **_ratio(speed.speedup),
    }
