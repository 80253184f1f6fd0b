"""Run a check: discover, lower, link, judge."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tensortune.checker.discover import Sources, discover
from tensortune.checker.findings import Publisher, shown_path
from tensortune.checker.loading import available_cores, load
from tensortune.checker.model.program import Body
from tensortune.checker.model.project import Project
from tensortune.checker.model.versions import Release
from tensortune.checker.requirements import DeclaredReleases, parse_release
from tensortune.checker.rule import Occurrence, Rule
from tensortune.checker.rules import RULES, matching
from tensortune.checker.stack import run_deep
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
        declared = DeclaredReleases(root) if release is None else lambda path: release

        def analyse() -> list[Finding]:
            project, publisher = Project(root.name, summaries, declared), Publisher(root)
            found: list[Finding] = []
            for rule in rules:
                self.progress(f"Checking {rule.code} {rule.name}")
                occurrences = self._occurrences(project, rule, shown)
                found += publisher.findings(rule, occurrences)
            return found

        return run_deep(analyse)

    def _occurrences(self, project: Project, rule: Rule, shown: set[str]) -> Iterator[Occurrence]:
        for group in project.groups_to_check(shown):
            bodies: list[Body] = []
            with self._contained(rule, group.files[0].body(0)):
                bodies += rule.starts(group)
            for body in bodies:
                with self._contained(rule, body):
                    found = rule.find(project, body)
                    yield from (each for each in found if each.site.body.file.path in shown)

    @contextlib.contextmanager
    def _contained(self, rule: Rule, body: Body) -> Iterator[None]:
        """Report a failure against the file at hand, and go on with the rest."""
        try:
            yield
        except Exception as error:
            body.program.solver.abandon()
            reason = f"{rule.code} failed in `{body.name}` at line {body.line}: {error!r}"
            self._skip(self.sources.root / body.file.path, "internal-error", reason, partial=True)

    def _skip(self, path: Path, kind: SkipKind, reason: str, *, partial: bool) -> None:
        requested = path in self.sources.targets
        self.skipped.append(Skipped(shown_path(path), kind, partial, reason, requested))
