"""A file's syntax tree, tied to offsets in its text."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

from tensortune.checker.edits.magics import Magic, exported_magic, masked_magics
from tensortune.checker.edits.scopes import FUNCTIONS, Scopes
from tensortune.checker.frontend.lower.lexer import mask
from tensortune.checker.frontend.lower.parser import Parsed
from tensortune.checker.frontend.source import Source
from tensortune.checker.semantic.program import Value

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
INDEXED = (ast.Call, ast.Assign, ast.AugAssign, *FUNCTIONS)
LEAF_FIELDS = ("ctx", "op", "ops", "id", "attr", "kind", "type_comment")


@cache
def _child_fields(kind: type[ast.AST]) -> list[str]:
    return [field for field in kind._fields if field not in LEAF_FIELDS]


class Syntax:
    """A parsed file as fixes see it: with parents, offsets, and a way from terms to nodes."""

    def __init__(
        self, source: Source, parsed: Parsed, of_file: Callable[[str], "Syntax | None"]
    ) -> None:
        self.source = source
        self.of_file = of_file
        """Gives the syntax of any file of the project, by its path."""
        self.executions: dict[tuple[str, bool], Any] = {}
        """The programs that this file is part of, as far as proofs have needed them."""
        self.text = source.text
        self.python = parsed.text
        """The text without its magics."""
        self.tree = parsed.tree
        self._parsed = parsed
        self.line_starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
        self.parents: dict[ast.AST, ast.AST] = {}
        self._by_line: dict[int, list[ast.expr | ast.stmt]] = defaultdict(list)
        """The calls, assignments, decorators and functions that start there."""
        self._places: dict[ast.AST, tuple[list[ast.stmt], int]] = {}
        pending: list[Any] = [self.tree]
        for node in pending:
            for field in _child_fields(node.__class__):
                value = getattr(node, field)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        self.parents[child] = node
                        pending.append(child)
            if isinstance(node, INDEXED):
                for each in (node, *getattr(node, "decorator_list", ())):
                    self._by_line[each.lineno].append(each)

    @cached_property
    def masked(self) -> str:
        """The text with spaces for comments and magics, and quotes for strings."""
        return mask(self.python)

    @cached_property
    def magics(self) -> list[Magic]:
        nodes = self.parents if "get_ipython" in self.text else ()
        exported = [Magic(self.start(n), text) for n in nodes if (text := exported_magic(n))]
        return [*masked_magics(self.text, self.python), *exported]

    @cached_property
    def displayed(self) -> dict[ast.stmt, None]:
        """The expressions that end a notebook's cells, whose values are shown."""
        last = {self.source.locate(each.lineno)[0]: each for each in self.tree.body}
        return {each: None for cell, each in last.items() if cell and isinstance(each, ast.Expr)}

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.tree, self.parents, self.text, self.start)

    def offset(self, line: int, column: int) -> int:
        return self.line_starts[line - 1] + column

    def start(self, node: Any) -> int:
        return self.offset(node.lineno, self._parsed.column(node.lineno, node.col_offset))

    def end(self, node: Any) -> int:
        column = self._parsed.column(node.end_lineno, node.end_col_offset)
        return self.offset(node.end_lineno, column)

    def span(self, node: ast.AST) -> tuple[int, int]:
        return self.start(node), self.end(node)

    def code(self, node: ast.AST) -> str:
        """Return a node's source text."""
        return self.text[self.start(node) : self.end(node)]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self.line_starts[self.line_of(offset) - 1]

    def line_end(self, offset: int) -> int:
        """Return the offset of the line feed, or of the text's end."""
        return self.line_starts[self.line_of(offset)] - 1

    def node_of(self, call: Value) -> ast.expr | None:
        """Return the node of a call or a decorator.

        Give none inside a formatted string, where places cannot be relied on.
        """
        line, column, end_line, end_column = call.span
        span = self.offset(line, column), self.offset(end_line, end_column)
        found = [n for n in self._by_line[line] if isinstance(n, ast.expr) and self.span(n) == span]
        node = found[0] if found else None
        is_formatted = node and any(isinstance(up, ast.JoinedStr) for up in self.ancestors(node))
        return None if is_formatted else node

    def call_of(self, call: Value) -> ast.Call | None:
        node = self.node_of(call)
        return node if isinstance(node, ast.Call) else None

    def statement_at(self, term: Value) -> ast.stmt | None:
        """Return the statement that assigns a sum."""
        start = self.offset(*term.span[:2])
        statements = (n for n in self._by_line[term.span[0]] if isinstance(n, ast.stmt))
        return next((n for n in statements if self.start(n) == start), None)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(up for up in (node, *self.ancestors(node)) if isinstance(up, ast.stmt))

    def top_statement(self, node: ast.AST) -> ast.stmt:
        """Return the module's own statement that holds a node."""
        return self.statement_of([node, *self.ancestors(node)][-2])

    def place(self, statement: ast.stmt) -> tuple[list[ast.stmt], int]:
        """Return the block that holds a statement, and its position there."""
        if statement not in self._places:
            for name in ("body", "orelse", "finalbody"):
                block = getattr(self.parents[statement], name, [])
                self._places.update({each: (block, n) for n, each in enumerate(block)})
        return self._places[statement]

    def loop_statement(self, inner: ast.AST, line: int, column: int) -> ast.stmt | None:
        """Return the loop around a node that starts here; of a comprehension, its statement."""
        wanted = self.offset(line, column)
        for up in self.ancestors(inner):
            if isinstance(up, ast.For | ast.AsyncFor | ast.While) and self.start(up) == wanted:
                return up
            clauses = up.generators if isinstance(up, COMPREHENSIONS) else []
            if any(self.start(clause.target) == wanted for clause in clauses):
                statement = self.statement_of(up)
                return statement if self.scopes.of(statement) is self.scopes.of(up) else None
        return None
