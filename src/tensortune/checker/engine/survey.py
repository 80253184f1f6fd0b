"""`check --each`: check many projects, each in its own process, to contain memory and crashes."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

from tensortune.checker.engine.files.discovery import ENVIRONMENT_MARKERS, NEVER_SOURCE
from tensortune.core.debug import print_traceback
from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.core.process.orphans import end_with_parent
from tensortune.core.results.check import Report, SkipKind, Skipped, Surveyed

TIMEOUT_SECONDS = 900
"""For one project: over ten times what a million lines take."""


def project_folders(targets: Iterable[Path]) -> list[Path]:
    """Return the subfolders, in the order of their files' paths."""
    found: set[Path] = set()
    for target in targets:
        try:
            inner = [path for path in target.iterdir() if _may_be_project(path)]
        except OSError as error:
            raise UsageError(f"--each: {shown_path(target)}: {error.strerror}.") from error
        if not inner:
            raise UsageError(f"--each: {shown_path(target)} has no subfolders to take as projects.")
        found.update(inner)
    return sorted(found, key=lambda folder: shown_path(folder) + "/")


def _may_be_project(path: Path) -> bool:
    is_environment = any(os.path.exists(path / marker) for marker in ENVIRONMENT_MARKERS)
    is_hidden = path.name.startswith(".") or path.name in NEVER_SOURCE
    return os.path.isdir(path) and not is_hidden and not is_environment


class _Spool:
    """Each project's report in a file of a private folder, which goes when this does."""

    def __init__(self, count: int) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="tensortune-")
        self.paths = [Path(self._folder.name, str(number)) for number in range(count)]


class _Spooled(Collection[Any]):
    """One field of all the reports, read from disk on each iteration."""

    def __init__(self, spool: _Spool, field: str) -> None:
        self._spool, self._field = spool, field

    def __iter__(self) -> Iterator[Any]:
        for path in self._spool.paths:
            yield from getattr(_read(path), self._field)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, item: object) -> bool:
        return any(item == each for each in self)


def _read(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


class _Running(NamedTuple):
    number: int
    process: BaseProcess
    started: float


def survey(
    folders: list[Path], check: Callable[[Path], Report], jobs: int, progress: Callable[[str], None]
) -> Report:
    """Check each folder, `jobs` at a time. A project that fails is listed as skipped."""
    spool, total = _Spool(len(folders)), Report((), (), 0)
    rows: dict[int, Surveyed] = {}
    for number, status, seconds in _run_all(folders, spool.paths, check, jobs):
        report, error = _outcome(spool.paths[number], folders[number], status)
        counts = Counter((finding.code, finding.level) for finding in report.findings)
        unread = sum(not skip.partial for skip in report.skipped) - bool(error)
        name = shown_path(folders[number])
        rows[number] = Surveyed(name, report.files, unread, dict(counts), seconds, error)
        total = Report.sum_of([total, report])
        progress(f"Checked {len(rows)} of {len(folders)} projects: {name}")
    return replace(
        total,
        findings=_Spooled(spool, "findings"),
        skipped=_Spooled(spool, "skipped"),
        diffs=_Spooled(spool, "diffs"),
        limits=_Spooled(spool, "limits"),
        notices=tuple(sorted(total.notices)),
        failures=tuple(sorted(total.failures)),
        projects=tuple(rows[number] for number in sorted(rows)),
    )


def _outcome(path: Path, folder: Path, status: int | None) -> tuple[Report, str | None]:
    """Return a worker's report; if it failed, one that lists the project, and the reason."""
    outcome = _read(path) if status == 0 else None
    if isinstance(outcome, Report):
        return outcome, None
    ending = f"took over {TIMEOUT_SECONDS} s" if status is None else f"ended with status {status}"
    kind: SkipKind
    kind, error = outcome or ("internal-error", f"it {ending}")
    report = Report((), (Skipped(shown_path(folder), kind, False, error),), 0)
    path.write_bytes(pickle.dumps(report))
    return report, error


def _run_all(
    folders: list[Path], outputs: list[Path], check: Callable[[Path], Report], jobs: int
) -> Iterator[tuple[int, int | None, float]]:
    """Yield each project's number, exit status and seconds as it ends. Overdue ones have none."""
    waiting = list(reversed(range(len(folders))))
    running: list[_Running] = []
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                number = waiting.pop()
                arguments = check, folders[number], outputs[number]
                process = multiprocessing.Process(target=_work, args=arguments, daemon=True)
                process.start()
                running.append(_Running(number, process, time.monotonic()))
            left = running[0].started + TIMEOUT_SECONDS - time.monotonic()
            ready = wait([each.process.sentinel for each in running], max(left, 0))
            for each in [each for each in running if each.process.sentinel in ready] or running[:1]:
                running.remove(each)
                yield each.number, _end(each.process, bool(ready)), time.monotonic() - each.started
    finally:
        for each in running:
            _end(each.process, has_finished=False)


def _end(process: BaseProcess, has_finished: bool) -> int | None:
    if not has_finished:
        process.kill()
    process.join()
    status = process.exitcode
    process.close()
    return status if has_finished else None


def _work(check: Callable[[Path], Report], folder: Path, output: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    end_with_parent()
    outcome: Report | tuple[str, str]
    try:
        outcome = check(folder)
    except UsageError as error:
        outcome = "unreadable", str(error)
    except Exception as error:
        print_traceback()
        outcome = "internal-error", f"tensortune failed on it: {error!r}"
    output.write_bytes(pickle.dumps(outcome))
