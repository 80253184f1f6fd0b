"""Insert and move code in the layout that it has, with its comments."""

import ast
import re
from collections.abc import Iterable

from tensortune.checker.edits.plan import Change
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frontend.splice import splice

BLANK = " \t\f\n\\"


def indentation(syntax: Syntax, offset: int) -> str:
    line = syntax.text[syntax.line_start(offset) : syntax.line_end(offset)]
    return line[: len(line) - len(line.lstrip(" \t\f"))]


def starts_line(syntax: Syntax, offset: int) -> bool:
    return not syntax.text[syntax.line_start(offset) : offset].strip()


def ends_line(syntax: Syntax, offset: int) -> bool:
    """Whether at most a comment follows an offset on its line."""
    return not syntax.masked[offset : syntax.line_end(offset)].strip()


def code_before(syntax: Syntax, offset: int) -> int:
    """Return the end of the last token before an offset."""
    while syntax.masked[offset - 1] in BLANK:
        offset -= 1
    return offset


def is_bracketed(syntax: Syntax, node: ast.AST, offset: int) -> bool:
    """Whether a line may break at an offset in the node's statement."""
    before = syntax.masked[syntax.start(syntax.statement_of(node)) : offset]
    return sum(map(before.count, "([{")) > sum(map(before.count, ")]}"))


def head_of(syntax: Syntax, statement: ast.stmt) -> int:
    """Return where a statement starts, with its decorators."""
    decorators = getattr(statement, "decorator_list", ())
    if decorators:
        return syntax.masked.rindex("@", 0, syntax.start(decorators[0]))
    return syntax.start(statement)


def has_own_lines(syntax: Syntax, statement: ast.stmt) -> bool:
    """Whether a statement shares its lines with no other, so that it can be moved as lines."""
    head = head_of(syntax, statement)
    follows_backslash = syntax.masked.endswith("\\\n", 0, syntax.line_start(head))
    if follows_backslash or syntax.text.startswith("elif", head):
        return False
    return starts_line(syntax, head) and ends_line(syntax, syntax.end(statement))


def above_comments(syntax: Syntax, statement: ast.stmt) -> int:
    """Return the start of the comment lines that stand directly over a statement."""
    head = head_of(syntax, statement)
    line, prefix = syntax.line_of(head), indentation(syntax, head) + "#"
    cell = syntax.source.cell_at(line)
    while line > (cell.first_line if cell else 1):
        above, start = syntax.source.lines[line - 2], syntax.offset(line - 1, 0)
        is_comment = above.startswith(prefix) and ends_line(syntax, start)
        if not is_comment or re.match(r"#(?:!|.*coding[:=]| ?@| ?%%)", above):  # These stay first.
            break
        line -= 1
    return syntax.offset(line, 0)


def lines_of(syntax: Syntax, statement: ast.stmt) -> tuple[int, int]:
    """Return the span of a statement's lines, with the comments over it that are its alone."""
    start = syntax.line_start(head_of(syntax, statement))
    end = syntax.line_end(syntax.end(statement)) + 1
    while isinstance(statement, ast.FunctionDef) and _is_deeper_comment(syntax, end, start):
        end = syntax.line_end(end) + 1
    following = syntax.text[end : syntax.line_end(min(end, len(syntax.text)))].strip()
    is_alone = isinstance(statement, ast.FunctionDef) or following[:1] in ("", "#")
    return above_comments(syntax, statement) if is_alone else start, end


def _is_deeper_comment(syntax: Syntax, line: int, other: int) -> bool:
    indent = indentation(syntax, line)
    is_comment = syntax.text.startswith("#", line + len(indent))
    return is_comment and len(indent) > len(indentation(syntax, other))


def without_lines(syntax: Syntax, start: int, end: int, *, and_blanks: bool = False) -> Change:
    """Remove whole lines. A cell's last line has no line feed of its own to remove."""
    cell = syntax.source.cell_at(syntax.line_of(start))
    if cell and end == syntax.offset(cell.first_line, len(cell.text)):
        return Change(max(start - 1, syntax.offset(cell.first_line, 0)), end - 1)
    while and_blanks and syntax.text.startswith("\n", end):
        end += 1
    return Change(start, end)


def reindent(
    syntax: Syntax, start: int, end: int, old: str, new: str, changes: Iterable[Change] = ()
) -> str:
    """Return a span's text with another indentation. Lines that start in a string keep theirs."""
    starts = syntax.line_starts[syntax.line_of(start - 1) : syntax.line_of(end - 1)]
    moved = [
        Change(at, at + len(old), new)
        for at in starts
        if syntax.text.startswith(old, at)
        and syntax.text[at] != "\n"
        and (syntax.masked[at - 1] == "\n" or not at or _is_in_docstring(syntax, at))
    ]
    return splice(syntax.text[start:end], [*moved, *changes], start)


def _is_in_docstring(syntax: Syntax, offset: int) -> bool:
    while syntax.masked[offset - 1] == '"':
        offset -= 1
    header = syntax.masked[: code_before(syntax, offset)].rpartition("\n")[2]
    return starts_line(syntax, offset) and bool(re.fullmatch(r"\s*def .*\):", header))


def expression_text(syntax: Syntax, node: ast.expr, indent: str, column: int) -> str:
    """Return an expression as it would start at a column, in a line with this indentation."""
    start, end = syntax.span(node)
    old, own_column = indentation(syntax, start), start - syntax.line_start(start)
    rows = syntax.text[start:end].split("\n")[1:]
    if rows and all(row.startswith(" " * (own_column + 1)) for row in rows):  # They are aligned.
        old, indent = " " * own_column, " " * column
    text, depth = reindent(syntax, start + 1, end, old, indent), 0
    text = syntax.text[start] + text
    for mark in re.finditer(r"[(\[{)\]}]|(?<!\\)\n", syntax.masked[start:end]):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == "\n" and not depth:
            return f"({text})"
    return text


def append_item(syntax: Syntax, parts: list[ast.AST], closing: int, text: str) -> Change:
    """Add a last item to the arguments or parameters that a bracket closes."""
    end = code_before(syntax, closing)
    if not parts:
        return Change(end, end, text)
    last = max(map(syntax.start, parts))
    has_comma = syntax.masked[end - 1] == ","
    follows_item = syntax.masked[code_before(syntax, last) - 1] == ","
    is_listed = starts_line(syntax, last) and (has_comma or follows_item)
    line = f"\n{indentation(syntax, last)}{text}{',' if has_comma else ''}"
    if not is_listed:
        return Change(end, end, f" {text}," if has_comma else f", {text}")
    if not ends_line(syntax, end):
        return Change(end, end, line if has_comma else f",{line}")
    comment = syntax.text[end : syntax.line_end(end)]
    return Change(end, end + len(comment), f"{'' if has_comma else ','}{comment}{line}")


def with_argument(syntax: Syntax, call: ast.Call, text: str) -> Change:
    """Return the change that adds a last argument to a call."""
    return append_item(syntax, [*call.args, *call.keywords], syntax.end(call) - 1, text)
