"""Turn the rules' verdicts into findings: one to a span, with their text, fingerprint and fix."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from tensortune.checker.edits.apply import as_fix
from tensortune.checker.edits.plan import Change, Fixer, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.engine.suppression import Suppressions, covered_calls
from tensortune.checker.frontend.ir import Span
from tensortune.checker.frontend.lower.lexer import logical_lines, without_comments
from tensortune.checker.frontend.lower.parser import parse_source
from tensortune.checker.frontend.lower.spans import argument_span, header_span
from tensortune.checker.frontend.source import (
    Source,
    UnreadableError,
    digest,
    read_bytes,
    source_of,
)
from tensortune.checker.frontend.splice import splice
from tensortune.checker.rules.api import Link, Occurrence, Rule
from tensortune.checker.semantic.program import Body
from tensortune.core.results.check import Finding, Fix, Related

SOURCE_LINES = 3
"""How many lines of code a finding quotes."""
MAX_FIXED_LINE = 2000
"""A longer line is generated, and each of its fixes would hold a copy of it."""


class Text:
    """One file's source, read again for what the IR does not keep."""

    def __init__(self, path: Path, state: str, draft: bytes | None, others: "Texts") -> None:
        self._others = others
        self._starts: list[int] = []
        """The offsets of the logical lines, once they are needed."""
        try:
            data = draft or read_bytes(path)
            self.is_current = digest(data) == state
            self.source = source_of(path, data)
        except UnreadableError:  # It was removed or spoilt during the run.
            self.is_current, self.source = False, Source("")

    @cached_property
    def suppressions(self) -> Suppressions:
        return Suppressions(self.source)

    @cached_property
    def _syntax(self) -> Syntax | None:
        """The tree to plan fixes on. A file that changed, or needed repairs, has none."""
        parsed = parse_source(self.source) if self.is_current else None
        if not parsed or parsed.rewritten or parsed.dropped:
            return None
        return Syntax(self.source, parsed, lambda path: self._others[path]._syntax)

    def within(self, span: Span) -> str:
        line, column, end_line, end_column = span
        lines = self.source.lines[line - 1 : end_line] or [""]
        if len(lines) == 1:
            return lines[0][column:end_column]
        return "\n".join([lines[0][column:], *lines[1:-1], lines[-1][:end_column]])

    def fix(self, fixer: Fixer, span: Span, kept: list[Span]) -> Fix | None:
        """Plan a finding's fix. Give none if it would lose a comment, or touch suppressed code.

        `kept` are the spans that the user has asked the rule to leave alone, in order.
        """
        lines = self.source.lines[span[0] - 1 : span[2]]
        syntax = self._syntax if all(len(line) <= MAX_FIXED_LINE for line in lines) else None
        plan = fixer(syntax) if syntax else None
        if not syntax or not plan:
            return None

        def kept_before(offset: int) -> int:
            return bisect_left(kept, offset, key=lambda other: syntax.offset(*other[:2]))

        takes_kept = any(kept_before(start) < kept_before(end) for start, end, _ in plan.changes)
        lost = sum(syntax.text.count("#", a, b) - new.count("#") for a, b, new in plan.changes)
        if takes_kept or lost > 0 or self._leaves_suppression(plan, syntax):  # No comment may go.
            return None
        return as_fix(plan, syntax)

    def _leaves_suppression(self, plan: Plan, syntax: Syntax) -> bool:
        """Whether a call and its comment would part. The comment's rule may not even be running."""
        lines = [(syntax.line_of(start), syntax.line_of(end)) for start, end, _ in plan.changes]
        if not any(self.suppressions.are_on(*each) for each in lines):
            return False
        lost: Counter[str] = Counter()
        for start, end in self._statements_around(plan.changes, syntax):
            inside = [change for change in plan.changes if start <= change.start < end]
            before = syntax.python[start:end]
            lost.update(covered_calls(before))
            lost.subtract(covered_calls(splice(before, inside, start)))
        return bool(+lost)

    def _statements_around(self, changes: list[Change], syntax: Syntax) -> list[tuple[int, int]]:
        """Return the runs of whole logical lines that the changes touch."""
        if not self._starts:
            ends = [end + 1 for _, end in logical_lines(syntax.masked)]
            self._starts = [0, *ends, len(syntax.python) + 1]
        starts, runs = self._starts, list[tuple[int, int]]()
        for change in sorted(changes):
            start = starts[bisect_right(starts, change.start) - 1]
            end = starts[bisect_right(starts, change.end)]
            if runs and start <= runs[-1][1]:
                start, earlier_end = runs.pop()
                end = max(end, earlier_end)
            runs.append((start, end))
        return runs


class Texts(dict[str, Text]):
    """The files of a component, by path. Each is read when it is first needed."""

    def __init__(self, root: Path, states: dict[str, str], drafts: dict[str, bytes]) -> None:
        self._root, self._states, self._drafts = root, states, drafts

    def __missing__(self, name: str) -> Text:
        self[name] = Text(self._root / name, self._states[name], self._drafts.get(name), self)
        return self[name]


def findings_of(
    rule: Rule, occurrences: Iterable[Occurrence], texts: Texts
) -> Iterator[tuple[Finding, Span, Occurrence]]:
    """Yield the best occurrence at each span as a finding, with that span and the occurrence.

    Paths are relative to the project's root. Spans count lines through all cells.
    """
    by_file: dict[str, dict[Span, Occurrence]] = {}
    for occurrence in occurrences:
        body, span, argument, is_header = occurrence.site
        if is_header:
            span = header_span(texts[body.file.path].within(span), span)
        elif argument is not None:
            span = argument_span(texts[body.file.path].within(span), span, argument)
        best = by_file.setdefault(body.file.path, {})
        if span not in best or _weight(occurrence) > _weight(best[span]):
            best[span] = occurrence
    for path, best in by_file.items():
        seen: Counter[tuple[str, ...]] = Counter()
        for span in _outermost(best) if rule.outermost_only else sorted(best):
            code = "".join(texts[path].within(span).split())
            identity = (rule.code, path, _qualified_name(best[span].site.body), code)
            seen[identity] += 1
            fingerprint = hashlib.sha256(ascii((*identity, seen[identity])).encode()).hexdigest()
            yield _finding(rule, best[span], span, fingerprint[:20], texts), span, best[span]


def _finding(
    rule: Rule, occurrence: Occurrence, span: Span, fingerprint: str, texts: Texts
) -> Finding:
    body, verdict = occurrence.site.body, occurrence.verdict
    text = texts[body.file.path]
    line, column, end_line, end_column = span
    cell, line_in_cell = text.source.locate(line)
    return Finding(
        code=rule.code,
        name=rule.name,
        level=verdict.level,
        fingerprint=fingerprint,
        path=body.file.path,
        cell=cell,
        line=line_in_cell,
        column=column + 1,
        end_line=line_in_cell + end_line - line,
        end_column=end_column + 1,
        message=verdict.message,
        advice=verdict.advice,
        related=tuple(_related(link, texts) for link in occurrence.related),
        source=tuple(text.source.lines[line - 1 : min(end_line, line - 1 + SOURCE_LINES)]),
        function=_qualified_name(body).removeprefix("."),
        normalised=_normalised(text.within(span)),
    )


def _normalised(code: str) -> str:
    """Return code without comments, spaces and trailing commas, and with one kind of quote.

    Baselines hold this, so what it gives for some code must never change.
    """
    bare = "".join(without_comments(code).replace("\\\n", "").split())
    return re.sub(r",(?=[)\]}])", "", bare).replace("'", '"')


def _related(link: Link, texts: Texts) -> Related:
    path = link.body.file.path
    source = texts[path].source
    line = "".join(source.lines[link.line - 1 : link.line])
    return Related(link.role, path, *source.locate(link.line), link.column + 1, link.message, line)


def _weight(occurrence: Occurrence) -> tuple[int, int, int]:
    """Rank occurrences at one span: by level, then shortest chain, then innermost loop."""
    related = occurrence.related
    return occurrence.verdict.level.rank, -len(related), related[-1].line if related else 0


def _outermost(best: dict[Span, Occurrence]) -> Iterator[Span]:
    """Yield the spans that lie in no other whose verdict is at least as serious."""
    around: list[Span] = []
    for span in sorted(best, key=lambda span: (span[:2], -span[2], -span[3])):
        around = [outer for outer in around if outer[2:] >= span[2:]]
        rank = best[span].verdict.level.rank
        if all(best[outer].verdict.level.rank < rank for outer in around):
            around.append(span)
            yield span


def _qualified_name(body: Body) -> str:
    return f"{_qualified_name(body.parent)}.{body.name}" if body.parent else ""
