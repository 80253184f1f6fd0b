"""Move calls of a method chain to after a later one, as `map` goes after `batch`."""

import ast
import re

from tensortune.checker.edits import layout
from tensortune.checker.edits.method_chains import holder_key, receiver_of, target_of
from tensortune.checker.edits.plan import Change
from tensortune.checker.edits.syntax import Syntax


def move_after(
    syntax: Syntax, steps: list[ast.Call], last: ast.Call, inner: list[Change]
) -> list[Change]:
    """Return the changes that move `steps` to after `last`.

    `inner` are other changes, which go along if they lie in a step.
    """
    holders = {_own_holder(syntax, step) for step in steps}
    statement = syntax.statement_of(last)
    target = target_of(statement, last)
    is_last = target and layout.has_own_lines(syntax, statement)
    move = _as_statements if target and is_last and holders == {holder_key(target)} else _as_steps
    spans = [(_dot(syntax, step), syntax.end(step)) for step in steps]
    staying = [c for c in inner if not any(start <= c.start < end for start, end in spans)]
    return [*move(syntax, steps, last, inner), *staying]


def _dot(syntax: Syntax, step: ast.Call) -> int:
    return syntax.masked.rindex(".", 0, syntax.end(step.func))


def _rebound_holder(syntax: Syntax, step: ast.Call) -> str | None:
    """Return `data` for a statement `data = data.step(...)`, which says nothing else."""
    statement = syntax.statement_of(step)
    target = target_of(statement, step) if isinstance(statement, ast.Assign) else None
    key = holder_key(receiver_of(step))
    return key if target and holder_key(target) == key else None


def _own_holder(syntax: Syntax, step: ast.Call) -> str | None:
    has_lines = layout.has_own_lines(syntax, syntax.statement_of(step))
    return _rebound_holder(syntax, step) if has_lines else None


def _with_semicolon(syntax: Syntax, statement: ast.stmt) -> tuple[int, int] | None:
    """Return the span of a statement and the semicolon that joins it to its line."""
    start, end = syntax.span(statement)
    before = syntax.text[syntax.line_start(start) : start].rstrip()
    after = re.match(r"[ \t]*;(?:[ \t]*(?=[^\s#]))?", syntax.text[end : syntax.line_end(end)])
    if syntax.text.endswith("\\", 0, syntax.line_end(end)):
        return None
    if before.endswith(";"):
        return syntax.line_start(start) + len(before) - 1, end
    return (start, end + after.end()) if after and not before else None


def _within(changes: list[Change], step: ast.Call, syntax: Syntax) -> list[Change]:
    return [change for change in changes if _dot(syntax, step) <= change.start < syntax.end(step)]


def _as_statements(
    syntax: Syntax, steps: list[ast.Call], last: ast.Call, inner: list[Change]
) -> list[Change]:
    """Move whole statements such as `rows = rows.map(f)`."""
    statement = syntax.statement_of(last)
    changes, moved = [], ""
    for step in steps:
        start, end = layout.lines_of(syntax, syntax.statement_of(step))
        old = layout.indentation(syntax, syntax.start(syntax.statement_of(step)))
        new = layout.indentation(syntax, syntax.start(statement))
        own = _within(inner, step, syntax)
        moved += "\n" + layout.reindent(syntax, start, end - 1, old, new, own)
        changes.append(layout.without_lines(syntax, start, end))
    place = syntax.line_end(syntax.end(statement))
    return [*changes, Change(place, place, moved)]


def _as_steps(
    syntax: Syntax, steps: list[ast.Call], last: ast.Call, inner: list[Change]
) -> list[Change]:
    """Move each `.map(f)` into the chain of `last`, in that chain's layout."""
    end, dot = syntax.end(last), _dot(syntax, last)
    indent = layout.indentation(syntax, dot)
    is_bracketed = layout.is_bracketed(syntax, last, end)
    has_lines = layout.starts_line(syntax, dot)
    separator = ("\n" if is_bracketed else " \\\n") + indent if has_lines else ""
    takes_lines = has_lines and is_bracketed and layout.ends_line(syntax, end)
    line_end = syntax.line_end(end)
    # One comment can follow whatever else is on the line.
    ends_in_string = syntax.masked[line_end : line_end + 1] == '"'
    has_room = not ends_in_string and syntax.masked[line_end - 1] not in "\\ "
    changes, moved, trailing = [], "", ""
    for step in steps:
        start, stop = _dot(syntax, step), syntax.end(step)
        old = layout.indentation(syntax, syntax.end(step.func))
        new = layout.indentation(syntax, syntax.end(last.func))
        text = layout.reindent(syntax, start + 1, stop, old, new, _within(inner, step, syntax))
        moved += f"{separator}.{text}"
        removal, comment = _removal(syntax, step, takes_lines or (has_room and step is steps[-1]))
        changes.append(removal)
        if takes_lines:
            moved += comment
        else:
            trailing += comment
    place = line_end if takes_lines else end
    changes.append(Change(place, place, moved))
    if trailing:
        changes.append(Change(line_end, line_end, trailing))
    return changes


def _removal(syntax: Syntax, step: ast.Call, may_take_comment: bool) -> tuple[Change, str]:
    """Return the change that takes a step out, and the comment that goes along with it."""
    start, end = _dot(syntax, step), syntax.end(step)
    statement = syntax.statement_of(step)
    is_alone = layout.has_own_lines(syntax, statement)
    whole = syntax.span(statement) if is_alone else _with_semicolon(syntax, statement)
    if whole and _rebound_holder(syntax, step):
        head, tail = whole
        if "#" not in syntax.text[head:start] + syntax.text[end:tail]:
            start, end = head, tail
    comment = syntax.text[end : syntax.line_end(end)].rstrip()
    has_lines = layout.starts_line(syntax, start) and layout.ends_line(syntax, end)
    if has_lines and (layout.is_bracketed(syntax, step, start) or start != _dot(syntax, step)):
        if comment and not may_take_comment:
            return Change(start, end + len(comment) - len(comment.lstrip())), ""
        lines = syntax.line_start(start), syntax.line_end(end) + 1
        return layout.without_lines(syntax, *lines), comment
    if start != _dot(syntax, step):
        return Change(start, end), ""
    before = layout.code_before(syntax, start)
    return Change(start if "#" in syntax.text[before:start] else before, end), ""
