"""A symbol table for fixes: where a file binds and reads each name. The IR keeps no locals."""

import ast
import builtins
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import count
from typing import TypeVar

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
Start = Callable[[ast.AST], int]
Found = TypeVar("Found", bound=ast.AST)


class Scopes:
    """The variables of one syntax tree.

    A comprehension's variables count as those of the scope around it.
    """

    def __init__(
        self, tree: ast.Module, parents: dict[ast.AST, ast.AST], text: str, start: Start
    ) -> None:
        self.module = tree
        self.declared: set[str] = set()
        """Somewhere `global` or `nonlocal`."""
        self._parents, self._text, self._start = parents, text, start
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        self._claimed: set[str] = set()
        self.given_out: set[str] = set()
        """The names that fixes have made up."""
        self._binding: dict[str, list[ast.AST]] = defaultdict(list)
        self._reading: dict[str, list[ast.Name]] = defaultdict(list)
        # Few names are ever asked about, so each is sorted into scopes only then.
        self._bindings = cache(self._bindings_by_scope)
        self._reads = cache(self._reads_by_scope)
        for node in parents:
            if type(node) is ast.Name:
                if type(node.ctx) is not ast.Load:
                    self._binding[node.id].append(node)
                if type(node.ctx) is not ast.Store:
                    self._reading[node.id].append(node)
            elif isinstance(node, ast.expr):
                continue
            elif isinstance(node, ast.Global | ast.Nonlocal):
                self.declared.update(node.names)
            elif name := _bound_by(node):
                self._binding[name].append(node)

    def _bindings_by_scope(self, name: str) -> dict[ast.AST, list[ast.AST]]:
        found: dict[ast.AST, list[ast.AST]] = {}
        for node in sorted(self._binding[name], key=self._start):
            is_parameter = isinstance(node, ast.arg)
            scope = self._parents[self._parents[node]] if is_parameter else self.of(node)
            found.setdefault(scope, []).append(node)
        return found

    def _reads_by_scope(self, name: str) -> dict[ast.AST, list[ast.Name]]:
        found: dict[ast.AST, list[ast.Name]] = {}
        for node in sorted(self._reading[name], key=self._start):
            found.setdefault(self.binding_scope(name, node), []).append(node)
        return found

    def of(self, node: ast.AST) -> ast.AST:
        """Return the scope that a node runs in. A definition's header runs outside it."""
        while (parent := self._parents[node]) is not self.module:
            is_body = isinstance(node, ast.stmt) or node is getattr(parent, "body", None)
            if is_body and isinstance(parent, (*FUNCTIONS, ast.ClassDef)):
                break
            node = parent
        return parent

    def binding_scope(self, name: str, at: ast.AST) -> ast.AST:
        """Return the scope whose variable a name is, at some node."""
        scope = own = self.of(at)
        while scope is not self.module:
            if scope in self._bindings(name) and (scope is own or isinstance(scope, FUNCTIONS)):
                break
            scope = self.of(scope)
        return scope

    def bindings(self, name: str, at: ast.AST) -> list[ast.AST]:
        """Return in order the nodes that bind the variable which a name is at some node."""
        return self._bindings(name).get(self.binding_scope(name, at), [])

    def reads(self, name: str, at: ast.AST) -> list[ast.Name]:
        """Return the reads of the same variable in order, also those in inner functions."""
        return self._reads(name).get(self.binding_scope(name, at), [])

    def between(self, nodes: Sequence[Found], start: int, end: int) -> Iterator[Found]:
        """Yield those of a variable's reads or bindings that start in a span."""
        first, last = (bisect_left(nodes, offset, key=self._start) for offset in (start, end))
        return map(nodes.__getitem__, range(first, last))

    def is_bound_between(self, name: str, at: ast.AST, start: int, end: int) -> bool:
        """Whether a variable is bound between two offsets."""
        return any(self.between(self.bindings(name, at), start, end))

    def is_bound_once(self, name: str, at: ast.AST) -> bool:
        return len(self.bindings(name, at)) == 1 and name not in self.declared

    def outer_reads(self, node: ast.AST) -> list[ast.Name]:
        """Return the reads within a node of variables that it does not hold itself."""
        inside = list(ast.walk(node))
        own = set(inside)
        names = [n for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
        return [name for name in names if self.binding_scope(name.id, name) not in own]

    @cached_property
    def _taken(self) -> set[str]:
        return set(re.findall(r"\w+", self._text)) | set(dir(builtins))

    def fresh(self, wanted: str) -> str:
        """Return a name that neither the file nor another of its fixes uses."""
        name = wanted
        while name in self._taken:
            name = f"{wanted}_{next(self._numbers[wanted])}"
        self._taken.add(name)
        self.given_out.add(name)
        return name

    def claim_global(self, name: str) -> bool:
        """Whether a local's name is free at the top of the file. It is granted only once."""
        is_used = self.module in self._bindings(name) or self.module in self._reads(name)
        is_free = not (is_used or name in self.declared or name in self._claimed)
        self._claimed.add(name)
        return is_free


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.MatchMapping):
        return node.rest
    name = getattr(node, "name", None)  # Definitions, handlers and the other patterns.
    return name if isinstance(name, str) else None
