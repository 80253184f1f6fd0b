"""Find an argument in a call's text. Summaries keep the spans of calls only."""

import ast

from tensortune.checker.lower.parsing import parse
from tensortune.checker.source import UnreadableError
from tensortune.checker.summary import Span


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
