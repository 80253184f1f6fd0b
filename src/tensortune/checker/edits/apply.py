"""Turn plans into edits, and edits into a file's new bytes."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frontend import notebook
from tensortune.checker.frontend.source import encoding_of
from tensortune.checker.frontend.splice import splice
from tensortune.core.results.check import Edit, Fix

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
LINE_END = re.compile(r"\r\n|\r|\n")
CONTEXT_LINES = 2


def as_fix(plan: Plan, syntax: Syntax) -> Fix:
    """Turn a plan into the fix of a report, with edits by line and column, and a diff."""
    changes = list(_merge_adjacent(plan.changes))
    edits = tuple(_edit(change, syntax) for change in changes)
    diff = "".join(_hunks(changes, syntax))
    if plan.unsafe_reason is None:
        return Fix("safe", f"{plan.message}.", edits, diff, plan.unsafe_if_shared, plan.modules)
    return Fix("unsafe", f"{plan.message}. Check that {plan.unsafe_reason}.", edits, diff)


def _merge_adjacent(changes: list[Change]) -> Iterator[Change]:
    """Make one change of those that touch. Only removals can overlap."""
    current, *rest = sorted(changes, key=lambda change: change[:2])
    for change in rest:
        if change.start > current.end:
            yield current
            current = change
        else:
            end = max(current.end, change.end)
            current = Change(current.start, end, current.text + change.text)
    yield current


def _edit(change: Change, syntax: Syntax) -> Edit:
    def place(offset: int) -> tuple[int | None, int, int]:
        return *syntax.source.locate(syntax.line_of(offset)), offset - syntax.line_start(offset) + 1

    return Edit(*place(change.start), *place(change.end)[1:], change.text)


def _hunks(changes: list[Change], syntax: Syntax) -> Iterator[str]:
    """Yield a fix's diff. Only nearby lines are compared: a file may have thousands of fixes."""
    source = syntax.source
    windows: list[tuple[int, int, list[Change]]] = []
    for change in changes:
        first, last = syntax.line_of(change.start), syntax.line_of(change.end)
        cell = source.cell_at(first)
        top, bottom = (cell.first_line, cell.last_line) if cell else (1, len(source.lines))
        first, last = max(first - CONTEXT_LINES, top), min(last + CONTEXT_LINES, bottom)
        if windows and first <= windows[-1][1]:
            windows[-1] = (windows[-1][0], last, [*windows[-1][2], change])
        else:
            windows.append((first, last, [change]))
    gained = 0
    for first, last, inside in windows:
        start, old = syntax.offset(first, 0), source.lines[first - 1 : last]
        new = splice("\n".join(old), inside, start).split("\n")
        if old[-1] == new[-1] == "":
            del old[-1], new[-1]
        cell_number, line = source.locate(first)
        label = ""
        if cell_number:
            label, gained = f" cell {cell_number}", 0
        yield f"@@ -{line},{len(old)} +{line + gained},{len(new)} @@{label}\n"
        yield from (f"{row}\n" for row in [*difflib.unified_diff(old, new, n=len(old))][3:])
        gained += len(new) - len(old)


def apply_edits(path: Path, data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the bytes of a script or a notebook with the edits made.

    Raises `UnicodeError` if the encoding cannot give every other byte back as it was.
    """
    by_cell: dict[int, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_cell[edit.cell or 0].append(edit)
    if notebook.is_notebook(path, data):
        changes = {cell: partial(_apply_to_text, by_cell[cell]) for cell in by_cell}
        return notebook.with_cells(data.decode(), changes).encode()
    encoding = encoding_of(data)
    text = data.decode(encoding)
    if text.encode(encoding) != data:
        raise UnicodeError(f"{encoding} would spell other characters differently")
    return _apply_to_text(by_cell[0], text).encode(encoding)


def _apply_to_text(edits: list[Edit], text: str) -> str:
    """Make the edits in one script or cell. New lines end like the line that they are put in."""
    lines = LINE.findall(text)
    starts = [0, *accumulate(map(len, lines))]
    changes = []
    for edit in edits:
        ending = LINE_END.search(text, starts[edit.line - 1]) or LINE_END.search(text)
        start = starts[edit.line - 1] + edit.column - 1
        end = starts[edit.end_line - 1] + edit.end_column - 1
        changes.append(Change(start, end, edit.text.replace("\n", ending[0] if ending else "\n")))
    return splice(text, changes)
