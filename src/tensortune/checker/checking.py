"""Check one project: analyse it, leave out what the user has set aside, and apply fixes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from tensortune.checker.analysis import Analysis
from tensortune.checker.baseline import Baseline
from tensortune.checker.fixing import MOST_ROUNDS, Fixing, diffs, why_no_fixes
from tensortune.checker.loading import Drafts
from tensortune.checker.outsiders import Outsiders
from tensortune.checker.roots import outermost_root
from tensortune.core.files import shown_path
from tensortune.core.findings import (
    Finding,
    Level,
    Report,
    RulePage,
    SkipKind,
    Skipped,
    sorted_limits,
)
from tensortune.core.options import LEVELS


def place_of(finding: Finding) -> tuple[str, int, int, int, str, int, int]:
    start = finding.path, finding.cell or 0, finding.line, finding.column
    return (*start, finding.code, finding.end_line, finding.end_column)


class ProjectCheck:
    def __init__(self, analysis: Analysis, baseline: Baseline | None) -> None:
        self._analysis = analysis
        self._baseline = baseline
        self._settings, self._sources = analysis.settings, analysis.sources
        self._shown_path = cache(lambda name: shown_path(self._sources.root / name))
        self._ignored = cache(lambda name: self._settings.ignored_in(self._sources.root / name))

    def report(self) -> Report:
        settings, report = self._settings, self._report({})
        if not (settings.fix or settings.diff):
            return report
        fixing, fixed = Fixing(), report
        for _ in range(MOST_ROUNDS):
            if not fixing.add_round(self._fixable(fixed), self._state_of):
                break
            fixed = self._report(fixing.contents)
        if not settings.diff and not fixing.write():
            fixed = self._report({})
        left = not fixing.failures and any(self._fixable(fixed))
        failures = [f"{shown_path(p)} was not fixed: {why}." for p, why in fixing.failures.items()]
        return replace(
            fixed,
            fixed=sum(draft.fixes for draft in fixing.drafts.values()),
            diffs=tuple(filter(None, diffs(fixing.drafts))) if settings.diff else (),
            notices=(
                *fixed.notices,
                *self._unfixable(fixed),
                *["Some fixes wait for another run."] * left,
            ),
            failures=tuple(failures),
        )

    def _fixable(self, report: Report) -> Iterator[Finding]:
        for finding in report.shown(LEVELS[self._settings.level]):
            if finding.fix and (finding.fix.safety == "safe" or self._settings.unsafe_fixes):
                yield finding

    def _unfixable(self, report: Report) -> Iterator[str]:
        lowest = Level.WARNING if self._settings.level == "warning" else Level.NOTE
        for path in dict.fromkeys(f.path for f in report.shown(lowest) if not f.fix):
            if why := why_no_fixes(Path(path)):
                yield f"{path} gets no fixes: {why}."

    def _state_of(self, path: Path) -> str:
        return self._analysis.layout.states[path.relative_to(self._sources.root).as_posix()]

    def _report(self, drafts: Drafts) -> Report:
        analysis = self._analysis
        parts, shown, layout = analysis.run(drafts), analysis.shown, analysis.layout
        found = [finding for part in parts for finding in part.findings if finding.path in shown]
        ignored = {id(f): f for f in found if f.code in self._ignored(f.path)}
        kept = sorted((self._located(f) for f in found if id(f) not in ignored), key=place_of)
        root, baseline = self._sources.root, self._baseline
        new = list(baseline.new_findings(kept, root)) if baseline else kept
        problems: dict[str, tuple[SkipKind, str, bool]] = {
            name: ("internal-error", reason, True)
            for part in parts
            for name, reason in part.failures.items()
        }
        return Report(
            findings=tuple(map(self._outsiders.weigh, new)),
            skipped=tuple(self._skipped(layout.problems | problems)),
            files=len(
                shown - {name for name, (*_, partial) in layout.problems.items() if not partial}
            ),
            rules=tuple(RulePage(r.code, r.name, r.summary, r.page) for r in self._settings.rules),
            suppressed=sum(name in shown for part in parts for name in part.suppressed)
            + sum(finding.level is not Level.DISMISSED for finding in ignored.values()),
            baselined=len(kept) - len(new),
            notices=tuple(
                f"{self._shown_path(name)}:{notice}"
                for part in parts
                for name, notice in part.notices
                if name in shown
            )
            + tuple(self._excluded()),
            limits=sorted_limits(
                replace(limit, path=self._shown_path(limit.path))
                for part in parts
                for limit in part.limits
                if limit.path in shown and limit.code not in self._ignored(limit.path)
            ),
        )

    @cached_property
    def _outsiders(self) -> Outsiders:
        root = self._sources.root
        top = root if self._settings.each else outermost_root(root)
        return Outsiders(self._sources, top, [root / n for n in self._analysis.layout.problems])

    def _located(self, finding: Finding) -> Finding:
        related = tuple(replace(link, path=self._shown_path(link.path)) for link in finding.related)
        return replace(finding, path=self._shown_path(finding.path), related=related)

    def _skipped(self, problems: dict[str, tuple[SkipKind, str, bool]]) -> Iterator[Skipped]:
        sources = self._sources
        causes: dict[Path, tuple[SkipKind, str, bool]]
        causes = {path: ("unreadable", why, False) for path, why in sources.unlistable.items()}
        causes |= {sources.root / name: problem for name, problem in problems.items()}
        for path, (kind, reason, partial) in causes.items():
            is_named, is_elsewhere = path in sources.targets, not sources.is_shown(path)
            # A hook names every notebook, and must not fail on one that holds no Python.
            is_owed = is_named and kind != "other-language"
            if is_named or kind != "other-language":
                yield Skipped(shown_path(path), kind, partial, reason, is_owed, is_elsewhere)

    def _excluded(self) -> Iterator[str]:
        for path in sorted(self._sources.targets):
            if self._settings.exclude.cover(path) and not path.is_dir():
                yield f"{shown_path(path)} is excluded, and was not checked."
