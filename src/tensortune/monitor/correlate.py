"""Match the events that a run measured with the findings of `check` on the same lines."""

import os
from collections.abc import Iterable
from dataclasses import replace

from tensortune.core.results.check import Finding, Level
from tensortune.core.results.run import Event, Line, RunReport

CAUSES = {
    "retrace": ("TT301", "TT302", "TT402", "TT502"),
    "graph-growth": ("TT101", "TT402"),
    "recompile": ("TT503", "TT502"),
    "input-wait": ("TT202", "TT201", "TT204", "TT506", "TT205"),
}
"""The rules whose problems show as each kind of event."""
MEASURED = {code for codes in CAUSES.values() for code in codes} - {"TT402"}
"""Loading a model again leaves no event, so a run cannot be said to have missed it."""


def correlate(report: RunReport, findings: Iterable[Finding], checked: set[str]) -> RunReport:
    """Give each event the findings that explain it, and list the warnings that had no event.

    `checked` are the files of the run that `check` has read, as the run saw them.
    """
    findings = [finding for finding in findings if finding.cell is None]
    events = [
        _with_findings(event, findings) if event.place.path in checked else event
        for event in report.events
    ]
    confirmed = {finding for event in events for finding in event.findings or ()}
    warnings = [f for f in findings if f.level is Level.WARNING and f.code in MEASURED]
    unconfirmed = tuple(finding for finding in warnings if finding not in confirmed)
    return replace(report, events=tuple(events), unconfirmed=unconfirmed)


def _with_findings(event: Event, findings: list[Finding]) -> Event:
    codes = CAUSES[event.kind]
    found = [f for f in findings if f.code in codes and _is_cause(f, event)]
    found.sort(key=lambda finding: (-finding.level.rank, codes.index(finding.code)))
    if event.kind == "input-wait":  # The wait alone does not tell which step of a pipeline is slow.
        found = [finding for finding in found if finding.level is not Level.DISMISSED]
        if found and all(finding.code != event.code for finding in found):
            event = replace(event, code=found[0].code, advice=found[0].advice)
    return replace(event, findings=tuple(found))


def _is_cause(finding: Finding, event: Event) -> bool:
    if event.kind == "retrace" and finding.code != event.code:
        return False
    if finding.code == "TT402":  # The model is compiled on one line, and traced on another.
        loops = [link for link in finding.related if link.role == "loop"]
        return _covers(finding, event.place) or any(
            _is_at(link.path, event.place) and link.line < finding.line <= event.place.line
            for link in loops
        )
    called = [link for link in finding.related[:1] if link.line == event.place.line]
    if finding.code == "TT101" and any(_is_at(link.path, event.place) for link in called):
        return True  # The op is passed in, and called on this line.
    return any(_covers(finding, line) for line in (event.place, *event.origins))


def _covers(finding: Finding, place: Line) -> bool:
    return _is_at(finding.path, place) and finding.line <= place.line <= finding.end_line


def _is_at(path: str, place: Line) -> bool:
    return os.path.realpath(path) == os.path.realpath(place.path)
