"""Find in the source text the spans that the IR does not keep: arguments, and loops' headers."""

import ast
import re

from tensortune.checker.frontend.ir import Span
from tensortune.checker.frontend.lower.lexer import mask
from tensortune.checker.frontend.lower.parser import parse
from tensortune.checker.frontend.source import UnreadableError


def argument_span(call_text: str, call: Span, position: int) -> Span:
    """Return an argument's span, counting keywords after the others; failing that, the call's."""
    try:
        parsed = parse(f"(\n{call_text})")
    except UnreadableError:
        return call
    match parsed.tree.body:
        case [ast.Expr(ast.Call(args=given, keywords=named))] if position < len(given) + len(named):
            node = [*given, *(keyword.value for keyword in named)][position]
        case _:
            return call

    def place(line: int | None, offset: int | None) -> tuple[int, int]:
        assert line is not None and offset is not None
        return call[0] + line - 2, parsed.column(line, offset) + (call[1] if line == 2 else 0)

    return (*place(node.lineno, node.col_offset), *place(node.end_lineno, node.end_col_offset))


def header_span(text: str, start: Span) -> Span:
    """Return the span up to the colon, given the text from a statement's start on."""
    line, column = start[:2]
    depth = 0
    for mark in re.finditer(r"[(\[{)\]}]|:(?!=)", mask(text)):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (mark[0] == ":" and not depth):  # A comprehension's ends at its bracket.
            *above, last = text[: mark.start()].rstrip().split("\n")
            return line, column, line + len(above), len(last) + (0 if above else column)
    return line, column, line, column + len(text.partition("\n")[0])
