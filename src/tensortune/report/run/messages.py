"""The sentences that the text and HTML reports of a run share."""

import signal
from pathlib import Path

from tensortune.core.durations import duration
from tensortune.core.files import shown_path
from tensortune.core.quantities import counted, elided
from tensortune.core.results.check import Finding, Level
from tensortune.core.results.run import Event, Line, NotMeasured, RunReport

MAX_UNCONFIRMED = 5


def where(place: Line) -> str:
    return f"{shown_path(Path(place.path))}:{place.line}"


def headline(report: RunReport) -> str:
    run = f"this run of {duration(report.seconds)}{_ending(report.exit_code)}"
    if report.events:
        lines = counted(len({event.place for event in report.events}), "line")
        return f"{lines} lost {duration(report.lost_seconds)} in {run}."
    if any(gap.kind is None for gap in report.not_measured):
        return f"Nothing was measured in {run}."
    measured = " in what was measured" if report.not_measured else ""
    return f"Nothing lost{measured} in {run}."


def _ending(status: int) -> str:
    if status >= 0:
        return f", which ended with status {status}" if status else ""
    names = {number.value: number.name for number in signal.Signals}
    return f", which {names.get(-status, f'signal {-status}')} ended"


def needed(report: RunReport) -> str:
    """Return what is said of first traces, if they took a noticeable part of the run."""
    if report.needed_seconds < max(1.0, report.seconds / 10):
        return ""
    traces = f"{report.needed_traces:,} first or second traces and compilations"
    return f"Not counted as lost: {traces}, which took {duration(report.needed_seconds)}."


def confirmed(event: Event) -> list[Finding]:
    """Return the warnings and notes of `check` that an event confirms."""
    return [finding for finding in event.findings or () if finding.level is not Level.DISMISSED]


def foresight(event: Event) -> str:
    """Say whether `check` saw this coming."""
    if event.findings is None:
        return "was not run on this file"
    if found := confirmed(event):
        return "foresaw this; the run confirms " + ", ".join(map(_named, found))
    if event.findings:
        dismissal = event.findings[0]
        return f"did not foresee this; it dismissed {_named(dismissal)}: {dismissal.message}"
    return "did not foresee this"


def _named(finding: Finding) -> str:
    level = "" if finding.level is Level.DISMISSED else f"{finding.level} "
    return f"{level}{finding.code} at {finding.path}:{finding.line}"


def unconfirmed(report: RunReport) -> str:
    """Name the warnings for which the run showed no cost, if there are any."""
    names = list(map(_named, report.unconfirmed))

    return f"This run showed no cost for {elided(names, MAX_UNCONFIRMED)}." if names else ""


def gap(missing: NotMeasured) -> str:
    """Say what was not measured, where, and why."""
    place = f" at {where(missing.place)}" if missing.place else ""
    return f"{missing.kind or 'anything'}{place}: {missing.reason}."


def remarks(report: RunReport) -> list[str]:
    return list(filter(None, [unconfirmed(report), needed(report), *report.notices]))
