"""Run a check: find the projects and their settings, check each, and join the reports."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensortune.checker.engine.baseline import Baseline, Entry, baseline_to_write, read_baseline
from tensortune.checker.engine.files.discovery import discover
from tensortune.checker.engine.files.roots import group_by_project
from tensortune.checker.engine.incremental import Analysis, Progress
from tensortune.checker.engine.output_guard import refuse_to_overwrite
from tensortune.checker.engine.project import ProjectCheck, place_of
from tensortune.checker.engine.settings import SettingsTree, settings_for
from tensortune.checker.engine.survey import project_folders, survey
from tensortune.core.process.cores import available_cores
from tensortune.core.results.check import Level, Report, sorted_limits

Paths = Sequence[str | os.PathLike[str]]


def check(paths: Paths, *, progress: Progress = lambda message: None, **given: Any) -> Report:
    """Analyse the projects that the paths lie in, and report on what is within the paths."""
    return CheckRun(paths, given).report(progress)


class CheckRun:
    """One invocation of `check`, over one or more projects.

    `given` replaces settings. The first path's project decides those that are run-wide.
    """

    def __init__(self, paths: Paths, given: Mapping[str, Any]) -> None:
        self._projects = group_by_project([Path(path) for path in paths])
        self.settings = settings_for(next(iter(self._projects), Path.cwd()), given)
        self._given = given
        self._baselines: dict[Path, Baseline] = {}
        if self.settings.each:
            folders = project_folders(t for each in self._projects.values() for t in each)
            self._projects = {folder: {folder} for folder in folders}

    def check_outputs(self) -> None:
        """Refuse output paths that would overwrite an input."""
        settings = self.settings
        baselines = tuple(filter(None, (settings.baseline, settings.write_baseline)))
        if settings.output:
            refuse_to_overwrite("output", settings.output, baselines)
        if settings.write_baseline:
            refuse_to_overwrite("write-baseline", settings.write_baseline)

    def report(self, progress: Progress) -> Report:
        path = None if self.settings.diff else self.settings.write_baseline
        written = path and baseline_to_write(path, self._projects, self.settings.each)
        if self.settings.each:
            if self._given.get("baseline") and not written:
                self._read_baseline(Path(self._given["baseline"]))
            jobs = self.settings.jobs or available_cores()
            report = survey(list(self._projects), self._check_surveyed, jobs, progress)
        else:
            # Every project's settings are read before any file is changed.
            checks = [self._prepare(root, progress) for root in self._projects]
            report = _merge_reports([each.report() for each in checks])
        return self._write_baseline(report, written) if written else report

    def _settings_of(self, root: Path) -> SettingsTree:
        run = replace(self.settings, jobs=1) if self.settings.each else self.settings
        return SettingsTree(root, self._given, run)

    def _prepare(self, root: Path, progress: Progress) -> ProjectCheck:
        settings = self._settings_of(root)
        sources = discover(root, self._projects[root], settings.excluded_in)
        return ProjectCheck(Analysis(sources, settings, progress), self._read_baseline)

    def _read_baseline(self, path: Path) -> Baseline:
        if path not in self._baselines:
            self._baselines[path] = read_baseline(path)
        return self._baselines[path]

    def _check_surveyed(self, root: Path) -> Report:
        return self._prepare(root, lambda message: None).report()

    def _write_baseline(self, report: Report, baseline: Baseline) -> Report:
        """Write the report's findings to a baseline, and return the report without them.

        Entries about files and rules that this check did not cover stay.
        """
        starts = {root: baseline.start_for(root) for root in self._projects}
        found: Counter[Entry] = Counter()
        for finding in (f for f in report.findings if f.level is not Level.DISMISSED):
            parents = Path(os.path.abspath(finding.path)).parents
            found[Entry.of(finding, next(starts[up] for up in parents if up in starts))] += 1
        unread = {Path(os.path.abspath(skip.path)) for skip in report.skipped}
        folders = set(starts.values())
        recorded = {start / entry.path for entry in baseline.counts for start in folders}
        checked: dict[Path, tuple[str, ...]] = {}
        for root in self._projects.keys() - unread if recorded else ():
            settings = self._settings_of(root)
            sources = discover(root, self._projects[root], settings.excluded_in)
            for file in filter(sources.is_shown, recorded.intersection(sources.files) - unread):
                checked[file] = settings.of_file(file).codes

        def is_kept(entry: Entry) -> bool:
            file = next(filter(os.path.exists, (start / entry.path for start in folders)), None)
            return file is not None and entry.code not in checked.get(file, ())

        kept = {entry: count for entry, count in baseline.counts.items() if is_kept(entry)}
        replace(baseline, counts=Counter(kept | found)).write()
        rows = report.projects and tuple(replace(row, counts={}) for row in report.projects)
        return replace(report, findings=(), projects=rows, baselined=found.total(), fails=False)


def _merge_reports(reports: list[Report]) -> Report:
    """Join the projects' reports without repeats: one project may lie within another."""
    findings = {place_of(f): f for report in reversed(reports) for f in report.findings}
    skips = sorted((s for report in reports for s in report.skipped), key=lambda s: not s.elsewhere)
    skipped = {skip.path: skip for skip in skips}
    return replace(
        Report.sum_of(reports),
        findings=tuple(findings[place] for place in sorted(findings)),
        skipped=tuple(skipped[path] for path in sorted(skipped)),
        diffs=tuple(dict.fromkeys(diff for report in reports for diff in report.diffs)),
        limits=sorted_limits(limit for report in reports for limit in report.limits),
    )
