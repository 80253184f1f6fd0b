"""Run a check: discover, lower, link, judge."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from tensortune.checker.discover import Sources, discover
from tensortune.checker.findings import shown_path
from tensortune.checker.judging import Task, judge
from tensortune.checker.linking import link
from tensortune.checker.loading import load
from tensortune.checker.model.versions import Release
from tensortune.checker.requirements import parse_release
from tensortune.checker.rule import Rule
from tensortune.checker.rules import RULES, matching
from tensortune.checker.summary import Part
from tensortune.checker.workers import available_cores, share_out
from tensortune.core.findings import Finding, Report, SkipKind, Skipped

Progress = Callable[[str], None]


def check(
    paths: Sequence[str | os.PathLike[str]],
    *,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    exclude: Sequence[str] = (),
    tensorflow_version: str | None = None,
    jobs: int | None = None,
    progress: Progress = lambda message: None,
) -> Report:
    """Analyse the projects that the paths lie in, and report on what is within the paths."""
    ignored = matching(ignore)
    rules = [rule for rule in (matching(select) if select else RULES) if rule not in ignored]
    release = None if tensorflow_version is None else parse_release(tensorflow_version)
    runs = [
        _Run(sources, progress) for sources in discover([Path(path) for path in paths], exclude)
    ]
    findings: dict[tuple[object, ...], Finding] = {}
    for run in runs:
        for finding in run.findings(rules, release, jobs or available_cores()):
            findings.setdefault(_place(finding), finding)
    skipped = {skip.path: skip for run in runs for skip in run.skipped}
    return Report(
        findings=tuple(sorted(findings.values(), key=_place)),
        skipped=tuple(skipped[path] for path in sorted(skipped)),
        files=len({path for run in runs for path in run.checked}),
    )


def _place(finding: Finding) -> tuple[str, int, int, int, str, int, int]:
    start = finding.path, finding.cell or 0, finding.line, finding.column
    return (*start, finding.code, finding.end_line, finding.end_column)


def _weight(part: Part) -> int:
    """Summaries are about as large as their source."""
    return sum(len(body) for file in part.values() for body in file.summary.bodies)


class _Run:
    """The check of one project."""

    def __init__(self, sources: Sources, progress: Progress) -> None:
        self.sources = sources
        self.progress = progress
        self.skipped: list[Skipped] = []
        self.checked: list[Path] = []

    def findings(self, rules: list[Rule], release: Release | None, jobs: int) -> list[Finding]:
        root, files = self.sources.root, self.sources.files
        for folder, reason in self.sources.unlistable.items():
            self._skip(folder, "unreadable", reason, partial=False)
        loaded = load(files, jobs, lambda done: self.progress(f"Read {done} of {len(files)} files"))
        summaries, shown = {}, set()
        for path, (summary, problem) in loaded.items():
            if problem:
                self._skip(path, *problem, partial=summary is not None)
            if summary:
                name = path.relative_to(root).as_posix()
                summaries[name] = summary
                if self.sources.is_shown(path):
                    self.checked.append(path)
                    shown.add(name)
        parts = [part for part in link(root.name, summaries) if not shown.isdisjoint(part)]
        parts.sort(key=_weight, reverse=True)
        tasks = [
            Task(root, part, shown & part.keys(), [r.code for r in rules], release)
            for part in parts
        ]
        found: list[Finding] = []
        self.progress("Following values and calls")
        for judged in share_out(judge, tasks, jobs, sum(map(_weight, parts))):
            found += judged.findings
            for name, reason in judged.failures.items():
                self._skip(root / name, "internal-error", reason, partial=True)
        return found

    def _skip(self, path: Path, kind: SkipKind, reason: str, *, partial: bool) -> None:
        requested = path in self.sources.targets
        self.skipped.append(Skipped(shown_path(path), kind, partial, reason, requested))
