"""Turn the rules' judgements into findings: one to a span, with their text and identity."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensortune.checker.lower.arguments import argument_span
from tensortune.checker.model.program import Body, File
from tensortune.checker.rule import Link, Occurrence, Rule
from tensortune.checker.source import UnreadableError, read_source
from tensortune.checker.summary import Span
from tensortune.core.findings import Finding, Related

SOURCE_LINES = 3


def shown_path(path: Path) -> str:
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # Another drive.
        return path.as_posix()


class Publisher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[File, tuple[str, list[str]]] = {}

    def findings(self, rule: Rule, occurrences: Iterable[Occurrence]) -> Iterator[Finding]:
        by_file: dict[File, dict[Span, Occurrence]] = {}
        for occurrence in occurrences:
            best = by_file.setdefault(occurrence.site.body.file, {})
            span = self._span(occurrence)
            if span not in best or _weight(occurrence) > _weight(best[span]):
                best[span] = occurrence
        for best in by_file.values():
            seen: Counter[tuple[str, ...]] = Counter()
            for span in _outermost(best) if rule.outermost_only else sorted(best):
                body = best[span].site.body
                text = "".join(self._text(body.file, span).split())
                identity = (rule.code, body.file.path, _qualified_name(body), text)
                seen[identity] += 1
                digest = hashlib.sha256(ascii((*identity, seen[identity])).encode())
                yield self._finding(rule, best[span], span, digest.hexdigest()[:20])

    def _read(self, file: File) -> tuple[str, list[str]]:
        if file not in self._files:
            path = self._root / file.path
            try:
                lines = read_source(path).split("\n")
            except UnreadableError:  # It was removed during the run.
                lines = []
            self._files[file] = shown_path(path), lines
        return self._files[file]

    def _text(self, file: File, span: Span) -> str:
        line, column, end_line, end_column = span
        lines = self._read(file)[1][line - 1 : end_line] or [""]
        lines[-1] = lines[-1][:end_column]
        return "\n".join(lines)[column:]

    def _span(self, occurrence: Occurrence) -> Span:
        body, span, argument = occurrence.site
        return (
            span if argument is None else argument_span(self._text(body.file, span), span, argument)
        )

    def _finding(self, rule: Rule, occurrence: Occurrence, span: Span, fingerprint: str) -> Finding:
        path, lines = self._read(occurrence.site.body.file)
        line, column, end_line, end_column = span
        return Finding(
            code=rule.code,
            name=rule.name,
            level=occurrence.verdict.level,
            fingerprint=fingerprint,
            path=path,
            cell=None,
            line=line,
            column=column + 1,
            end_line=end_line,
            end_column=end_column + 1,
            message=occurrence.verdict.message,
            advice=occurrence.verdict.advice,
            related=tuple(map(self._related, occurrence.related)),
            source=tuple(lines[line - 1 : end_line][:SOURCE_LINES]),
        )

    def _related(self, link: Link) -> Related:
        path, lines = self._read(link.body.file)
        source = "".join(lines[link.line - 1 : link.line])
        return Related(link.role, path, None, link.line, link.column + 1, link.message, source)


def _weight(occurrence: Occurrence) -> tuple[int, int, int]:
    """Prefer the most serious verdict, then the shortest chain, then the innermost loop."""
    related = occurrence.related
    return occurrence.verdict.level.rank, -len(related), related[-1].line if related else 0


def _outermost(best: dict[Span, Occurrence]) -> Iterator[Span]:
    around: list[Span] = []
    for span in sorted(best, key=lambda span: (span[:2], -span[2], -span[3])):
        around = [outer for outer in around if outer[2:] >= span[2:]]
        rank = best[span].verdict.level.rank
        if all(best[outer].verdict.level.rank < rank for outer in around):
            around.append(span)
            yield span


def _qualified_name(body: Body) -> str:
    return f"{_qualified_name(body.parent)}.{body.name}" if body.parent else ""
