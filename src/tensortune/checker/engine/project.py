"""Check one project: analyse it, leave out what the user has set aside, and apply fixes."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from tensortune.checker.engine.baseline import Baseline
from tensortune.checker.engine.files.roots import outermost_root
from tensortune.checker.engine.fix_loop import MAX_ROUNDS, FixLoop, why_no_fixes
from tensortune.checker.engine.incremental import Analysis
from tensortune.checker.engine.loader import Overlay
from tensortune.checker.engine.settings import Settings
from tensortune.checker.engine.unanalysed_files import UnanalysedFiles
from tensortune.checker.rules.registry import RULES
from tensortune.core.files import shown_path
from tensortune.core.options import LEVELS
from tensortune.core.results.check import (
    Finding,
    Level,
    Report,
    RulePage,
    SkipKind,
    Skipped,
    lowest_level,
    sorted_limits,
)


def place_of(finding: Finding) -> tuple[str, int, int, int, str, int, int]:
    """Return the key by which findings are sorted."""
    start = finding.path, finding.cell or 0, finding.line, finding.column
    return (*start, finding.code, finding.end_line, finding.end_column)


class ProjectCheck:
    """Turns one project's analysis into its report, by way of its baselines and fixes."""

    def __init__(self, analysis: Analysis, read_baseline: Callable[[Path], Baseline]) -> None:
        self._analysis = analysis
        self._sources, self._tree = analysis.sources, analysis.settings
        self._shown_path = cache(lambda name: shown_path(self._sources.root / name))
        self._ignored = cache(lambda name: analysis.shown[name].ignored_in(analysis.files[name]))
        self._settings_at = cache(lambda shown: self._tree.of_file(Path(os.path.abspath(shown))))
        distinct = {id(settings): settings for settings in analysis.shown.values()}
        self._in_force = list(distinct.values()) or [self._tree.at_root]
        paths = [each.baseline for each in self._in_force if not each.write_baseline]
        self._baselines = {path: read_baseline(path) for path in paths if path}

    def report(self) -> Report:
        """Check the project. If fixes are asked for, apply them and report what is left."""
        is_diff, report = self._tree.at_root.diff, self._report({})
        if not is_diff and not any(settings.fix for settings in self._in_force):
            return report
        fix_loop, fixed = FixLoop(), report
        for _ in range(MAX_ROUNDS):
            if not fix_loop.add_round(self._fixable(fixed), self._state_of):
                break
            fixed = self._report(fix_loop.contents)
        if not is_diff and not fix_loop.write():
            fixed = self._report({})
        notices = [*fixed.notices, *self._unfixable(fixed)]
        if not fix_loop.failures and any(self._fixable(fixed)):
            notices.append("Some fixes wait for another run.")
        failures = [
            f"{shown_path(p)} was not fixed: {why}." for p, why in fix_loop.failures.items()
        ]
        return replace(
            fixed,
            fixed=sum(draft.fixes for draft in fix_loop.drafts.values()),
            diffs=tuple(fix_loop.diffs()) if is_diff else (),
            notices=tuple(notices),
            failures=tuple(failures),
        )

    def _to_fix(self, report: Report) -> Iterator[tuple[Finding, Settings]]:
        """Yield the warnings and notes whose file's settings ask for fixes."""
        for finding in report.shown(Level.NOTE):
            settings = self._settings_at(finding.path)
            if settings.fix or settings.diff:
                yield finding, settings

    def _fixable(self, report: Report) -> Iterator[Finding]:
        for finding, settings in self._to_fix(report):
            if finding.fix and (finding.fix.safety == "safe" or settings.unsafe_fixes):
                yield finding

    def _unfixable(self, report: Report) -> Iterator[str]:
        """Yield a notice for each file that was to be fixed, but is never edited."""
        for path in dict.fromkeys(f.path for f, _ in self._to_fix(report) if not f.fix):
            if why := why_no_fixes(Path(path)):
                yield f"{path} gets no fixes: {why}."

    def _state_of(self, path: Path) -> str:
        return self._analysis.index.states[path.relative_to(self._sources.root).as_posix()]

    def _report(self, drafts: Overlay) -> Report:
        """Analyse the project with the drafts in place of their files."""
        analysis = self._analysis
        components, shown, index = analysis.run(drafts), analysis.shown, analysis.index
        found = [finding for results in components for finding in results.findings]
        ignored = {id(f): f for f in found if f.code in self._ignored(f.path)}
        kept = [finding for finding in found if id(finding) not in ignored]
        new = sorted(self._new_findings(kept), key=place_of)
        rules = [rule for rule in RULES if any(rule.code in each.codes for each in self._in_force)]
        problems: dict[str, tuple[SkipKind, str, bool]] = {
            name: ("internal-error", reason, True)
            for results in components
            for name, reason in results.failures.items()
        }
        unread = {name for name, (*_, partial) in index.problems.items() if not partial}
        notices = [f"{self._shown_path(n)}:{text}" for r in components for n, text in r.notices]
        return Report(
            findings=tuple(map(self._unanalysed.demote_fix, new)),
            skipped=tuple(self._skipped(index.problems | problems)),
            files=len(shown.keys() - unread),
            rules=tuple(RulePage(r.code, r.name, r.summary, r.page) for r in rules),
            suppressed=sum(len(results.suppressed) for results in components)
            + sum(finding.level is not Level.DISMISSED for finding in ignored.values()),
            baselined=len(kept) - len(new),
            notices=(*notices, *self._excluded()),
            limits=sorted_limits(
                replace(limit, path=self._shown_path(limit.path))
                for results in components
                for limit in results.limits
                if limit.code not in self._ignored(limit.path)
            ),
            lowest=lowest_level(LEVELS[settings.level] for settings in self._in_force),
            fails=any(map(self._fails, new)),
        )

    def _new_findings(self, findings: list[Finding]) -> Iterator[Finding]:
        """Yield, as reports show them, those that their file's baseline does not accept."""
        by_file = defaultdict(list)
        for finding in findings:
            by_file[finding.path].append(self._published(finding))
        for name, own in by_file.items():
            own.sort(key=place_of)
            path = self._analysis.shown[name].baseline
            if path and (baseline := self._baselines.get(path)):
                root = self._tree.baseline_root(self._analysis.files[name])
                yield from baseline.new_findings(own, root)
            else:
                yield from own

    def _fails(self, finding: Finding) -> bool:
        failing = LEVELS[self._settings_at(finding.path).fail_on]
        return not finding.hidden and finding.level.rank >= failing.rank

    @cached_property
    def _unanalysed(self) -> UnanalysedFiles:
        root = self._sources.root
        top = root if self._tree.at_root.each else outermost_root(root)
        index = self._analysis.index
        unread = [root / name for name in (*index.problems, *index.ambiguous)]
        return UnanalysedFiles(self._sources, top, unread)

    def _published(self, finding: Finding) -> Finding:
        """Return a finding with paths as the user sees them, hidden if its level is too low."""
        related = tuple(replace(link, path=self._shown_path(link.path)) for link in finding.related)
        hidden = finding.level.rank < LEVELS[self._analysis.shown[finding.path].level].rank
        return replace(finding, path=self._shown_path(finding.path), related=related, hidden=hidden)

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
        """Yield a notice for each file that was asked for, but is excluded."""
        for path in sorted(self._sources.targets):
            if not path.is_dir() and self._tree.of_file(path).exclude.cover(path):
                yield f"{shown_path(path)} is excluded, and was not checked."
