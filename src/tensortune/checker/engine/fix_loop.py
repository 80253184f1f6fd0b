"""Apply fixes in rounds until none is left, in memory; then write each file once, or show it."""

import os
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tensortune.checker.edits.apply import apply_edits
from tensortune.checker.engine.deep_recursion import run_deep
from tensortune.checker.engine.diffs import file_diffs
from tensortune.checker.frontend.lower.parser import parse_source
from tensortune.checker.frontend.source import UnreadableError, digest, read_bytes, source_of
from tensortune.core.files import replace_file
from tensortune.core.results.check import Edit, Finding, Fix

MAX_ROUNDS = 30
CHANGED = "it changed during the run"
Place = tuple[int, int, int]
"""Cell, line and column."""


@dataclass
class Draft:
    """A file's bytes before and after the fixes so far, and the number of those."""

    original: bytes
    fixed: bytes
    fixes: int = 0


class FixLoop:
    """The fixes of one project. `failures` says why a file was left alone."""

    def __init__(self) -> None:
        self.drafts: dict[Path, Draft] = {}
        self.failures: dict[Path, str] = {}

    @property
    def contents(self) -> dict[Path, bytes]:
        return {path: draft.fixed for path, draft in self.drafts.items()}

    def add_round(self, findings: Iterable[Finding], state_of: Callable[[Path], str]) -> bool:
        """Apply the fixes that do not touch one another, and return whether anything changed."""
        by_file: dict[Path, list[Fix]] = defaultdict(list)
        for finding in findings:
            path = Path(os.path.abspath(finding.path))
            if finding.fix and path not in self.failures:
                by_file[path].append(finding.fix)
        for path, fixes in by_file.items():
            try:
                self._apply(path, fixes, state_of(path))
            except (UnreadableError, UnicodeError) as error:
                self.give_up(path, str(error))
        return bool(by_file)

    def give_up(self, path: Path, reason: str) -> None:
        """Drop all fixes of a file, and note why."""
        self.failures[path] = reason
        self.drafts.pop(path, None)

    def _apply(self, path: Path, fixes: list[Fix], state: str) -> None:
        draft = self.drafts.get(path) or Draft(data := read_bytes(path), data)
        if digest(draft.fixed) != state:
            raise UnreadableError("unreadable", CHANGED)
        edits, count = _compatible(fixes)
        draft.fixed, draft.fixes = apply_edits(path, draft.fixed, edits), draft.fixes + count
        parsed = run_deep(parse_source, source_of(path, draft.fixed))
        if parsed.rewritten or parsed.dropped:
            reason = "the result would not parse, which is our fault"
            raise UnreadableError("internal-error", reason)
        self.drafts[path] = draft

    def diffs(self) -> Iterator[bytes]:
        for path, draft in sorted(self.drafts.items()):
            yield from file_diffs(path, draft.original, draft.fixed)

    def write(self) -> bool:
        """Write the drafts, and return whether all were written."""
        count = len(self.drafts)
        for path, draft in list(self.drafts.items()):
            try:
                _write(path, draft)
            except UnreadableError as error:
                self.give_up(path, error.reason)
            except OSError as error:
                self.give_up(path, error.strerror or str(error))
        return len(self.drafts) == count


def why_no_fixes(path: Path) -> str | None:
    """Say why a file that can be checked is never edited."""
    try:
        parsed = run_deep(parse_source, source_of(path, read_bytes(path)))
    except UnreadableError:
        return None
    if parsed.dropped:
        return "it was only partly read"
    return "it is Python 2, or other syntax that this Python rejects" if parsed.rewritten else None


def _compatible(fixes: list[Fix]) -> tuple[list[Edit], int]:
    """Return the edits of the fixes that collide with no earlier one, and the number of those.

    Insertions at one place go together, and new text that two fixes share is written once.
    """
    taken: dict[Edit, None] = {}
    spans: list[tuple[Place, Place]] = []
    count = 0
    for fix in fixes:
        own = [edit for edit in fix.edits if not edit.text or edit not in taken]
        if own and not any(_collides(_span(edit), spans) for edit in own):
            taken.update(dict.fromkeys(own))
            for edit in own:
                insort(spans, _span(edit))
            count += 1
    return list(taken), count


def _span(edit: Edit) -> tuple[Place, Place]:
    """Return the span that an edit claims.

    New lines after a line claim its end: those of two fixes may belong to different blocks.
    """
    cell = edit.cell or 0
    end_column = edit.end_column + 1 if edit.text.startswith("\n") else edit.end_column
    return (cell, edit.line, edit.column), (cell, edit.end_line, end_column)


def _collides(span: tuple[Place, Place], spans: list[tuple[Place, Place]]) -> bool:
    """Whether a span overlaps one of some sorted others, or an insertion touches a replacement."""
    start, end = span
    at = bisect_left(spans, span)
    for other_start, other_end in spans[max(at - 1, 0) : at + 1]:
        is_one_insertion = (start == end) != (other_start == other_end)
        touches = start <= other_end and other_start <= end
        if (start < other_end and other_start < end) or (is_one_insertion and touches):
            return True
    return False


def _write(path: Path, draft: Draft) -> None:
    def check_unchanged() -> None:
        if read_bytes(path) != draft.original:
            raise UnreadableError("unreadable", CHANGED)

    if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
        raise UnreadableError("unreadable", "it is read-only" if path.exists() else CHANGED)
    replace_file(path, [draft.fixed], last_check=check_unchanged)
