"""Run the rules on one component of a project."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.engine.declared_versions import DeclaredReleases
from tensortune.checker.engine.diagnostics import Texts, findings_of
from tensortune.checker.engine.results import RuleResults
from tensortune.checker.frameworks.registry import FRAMEWORKS
from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.checker.frontend.ir import Component, Span
from tensortune.checker.rules.api import Occurrence, Rule
from tensortune.checker.rules.registry import RULES
from tensortune.checker.semantic.callers import find_callers
from tensortune.checker.semantic.points_to.evaluate import evaluate
from tensortune.checker.semantic.program import Body, Program
from tensortune.checker.semantic.query.gaps import recording_limits
from tensortune.checker.semantic.query.limits import SearchLimit
from tensortune.core.debug import print_traceback
from tensortune.core.results.check import Finding, Level, Limit


class Task(NamedTuple):
    """All that a worker needs to check one component. Files go by their paths from the root."""

    root: Path
    component: Component
    states: dict[str, str]
    drafts: dict[str, bytes]
    codes: list[str]
    release: Release | None


def build_program(component: Component, release_for: Callable[[str], Release]) -> Program:
    """Wire the semantic layer and all frameworks to one component. Nothing is analysed yet."""
    return Program(component, evaluate, find_callers, FRAMEWORKS, release_for)


def run_rules(task: Task) -> RuleResults:
    """Run the task's rules in turn. They share one program, and so its memoized answers."""
    declared, release = DeclaredReleases(task.root), task.release
    program = build_program(task.component, declared if release is None else lambda _: release)
    texts = Texts(task.root, task.states, task.drafts)
    results = RuleResults(releases=declared.answers)
    for rule in RULES:
        if rule.code in task.codes:
            found = list(findings_of(rule, _occurrences(program, rule, results.failures), texts))
            _publish(rule, found, texts, results)
            results.limits += _limits(rule, program.gaps, texts)
            program.gaps.clear()
    for path, text in texts.items():
        for line, mistake in text.suppressions.mistakes:
            cell, line = text.source.locate(line)
            place = f"cell {cell}:{line}" if cell else line
            results.notices.append((path, f"{place}: This comment has no effect. {mistake}"))
    results.is_repeatable = not results.failures and all(t.is_current for t in texts.values())
    program.dismantle()
    return results


def _publish(
    rule: Rule,
    found: list[tuple[Finding, Span, Occurrence]],
    texts: Texts,
    results: RuleResults,
) -> None:
    """Add the findings that no comment suppresses, with their fixes.

    A finding whose search was cut short gets no fix: it may not suit the loops that were missed.
    """
    suppressed: dict[str, list[Span]] = defaultdict(list)
    kept = []
    for finding, span, occurrence in found:
        if texts[finding.path].suppressions.cover(rule.code, span[0], span[2]):
            suppressed[finding.path].append(span)
            if finding.level is not Level.DISMISSED:
                results.suppressed.append(finding.path)
        else:
            kept.append((finding, span, occurrence))
    for finding, span, occurrence in kept:
        body, line = occurrence.site.body, occurrence.site.span[0]
        is_whole = (finding.path, line) not in body.program.gaps
        if occurrence.fixer and is_whole and finding.level is not Level.DISMISSED:
            with _contained(rule, body, line, results.failures):
                fix = texts[finding.path].fix(occurrence.fixer, span, suppressed[finding.path])
                finding = replace(finding, fix=fix)
        results.findings.append(finding)


def _limits(rule: Rule, gaps: dict[tuple[str, int], SearchLimit], texts: Texts) -> Iterator[Limit]:
    """Yield where a rule's search was cut short, but for the lines on which it is suppressed."""
    for (path, line), limit in gaps.items():
        if not texts[path].suppressions.cover(rule.code, line, line):
            yield Limit(path, *texts[path].source.locate(line), rule.code, limit.reason)


def _occurrences(program: Program, rule: Rule, failures: dict[str, str]) -> Iterator[Occurrence]:
    if rule.packages.isdisjoint(program.packages):
        return
    for group in program.groups:
        bodies: list[Body] = []
        with _contained(rule, group.files[0].body(0), 1, failures):
            bodies += rule.starts(group)
        for body in bodies:
            with _contained(rule, body, body.line, failures):
                yield from rule.find(body)


@contextlib.contextmanager
def _contained(rule: Rule, body: Body, line: int, failures: dict[str, str]) -> Iterator[None]:
    """Note a search that was cut short, or a failure against the file, and go on with the rest."""
    try:
        with recording_limits(body, line):
            yield
    except Exception as error:
        print_traceback()
        place = f"`{body.name}` at line {body.line}"
        failures[body.file.path] = f"{rule.code} failed in {place}: {error!r}"
