"""Watch one run of a program, from its start to the report."""

import linecache
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.results.check import Report
from tensortune.core.results.run import RunReport
from tensortune.monitor.correlate import correlate
from tensortune.monitor.events import build_report
from tensortune.monitor.launcher import launch
from tensortune.monitor.records import read_records

Check = Callable[[list[str]], Report]
"""Runs `check` on the projects of these files."""


def watch(python: str, arguments: Sequence[str], check: Check) -> RunReport:
    """Run a program with the probes, and report its events with what `check` says of them."""
    with tempfile.TemporaryDirectory(prefix="tensortune-", ignore_cleanup_errors=True) as folder:
        began, start = time.time(), time.perf_counter()
        status = launch([python, *arguments], Path(folder))
        seconds = time.perf_counter() - start
        report = build_report(read_records(Path(folder), start), arguments, status, seconds)
    return _explain(report, began, check) if report.events else report


def _explain(report: RunReport, began: float, check: Check) -> RunReport:
    """Add source and findings, but not from a file that is no longer what the program ran."""
    paths = {line.path for event in report.events for line in (event.place, *event.origins)}
    current = {path for path in paths if os.path.isfile(path) and os.path.getmtime(path) <= began}
    notices = [f"{path} has changed since the run began." for path in sorted(paths - current)]
    events = [
        replace(event, source=linecache.getline(event.place.path, event.place.line).strip())
        if event.place.path in current
        else event
        for event in report.events
    ]
    report = replace(report, events=tuple(events))
    try:
        found = check(sorted(current)) if current else Report((), (), 0)
    except (UsageError, KeyboardInterrupt) as error:  # Hours of measuring must not be lost to it.
        notices.append(f"`check` did not finish. {error}".strip())
    else:
        unread = {os.path.abspath(skip.path) for skip in found.skipped}
        report = correlate(report, found.findings, current - unread)
    return replace(report, notices=tuple(notices))
