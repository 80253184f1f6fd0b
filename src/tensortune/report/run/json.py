"""A run's JSON report. Its keys are stable."""

import json
from collections.abc import Iterator
from pathlib import Path

from tensortune.core.files import shown_path
from tensortune.core.results.check import Finding
from tensortune.core.results.run import Event, Line, RunReport, Steps
from tensortune.report.json_stream import Object, fields
from tensortune.report.run.messages import confirmed

VERSION = 1
DIGITS = 6


def render_json(report: RunReport) -> Iterator[str]:
    document = {
        "version": VERSION,
        "exit_code": report.exit_code,
        "seconds": round(report.seconds, DIGITS),
        "frameworks": report.frameworks,
        "events": list(map(_event, report.events)),
        "not_measured": [
            {"kind": gap.kind, **_place(gap.place), "reason": gap.reason}
            for gap in report.not_measured
        ],
        "unconfirmed": list(map(_finding, report.unconfirmed)),
        "steps": report.steps and _steps(report.steps),
    }
    yield json.dumps(document, indent=2) + "\n"


def _place(place: Line | None) -> Object:
    path = place and shown_path(Path(place.path))
    return {"path": path, "cell": None, "line": place and place.line}


def _event(event: Event) -> Object:
    return {
        "kind": event.kind,
        **_place(event.place),
        "count": event.count,
        "seconds": round(event.seconds, DIGITS),
        **fields(event, "reason", "advice", "code"),
        "confirms": None if event.findings is None else list(map(_finding, confirmed(event))),
    }


def _finding(finding: Finding) -> Object:
    return fields(finding, "code", "level", "fingerprint", "path", "cell", "line", "column")


def _steps(steps: Steps) -> Object:
    timeline = [
        {"time": round(m.time, DIGITS), "seconds": round(m.seconds / m.count, DIGITS)}
        for m in steps.bins
    ]
    return {**_place(steps.place), "count": steps.count, "timeline": timeline}
