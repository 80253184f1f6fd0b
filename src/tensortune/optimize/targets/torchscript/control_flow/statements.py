"""Rewrite a function so that its control flow and its numbers go through `operators`.

Each block becomes a closure, and each jump a flag. What does not depend on the inputs still runs as
plain Python, so the function need not be one that `torch.jit.script` accepts.
"""

import ast
import copy
from collections.abc import Collection, Iterator
from typing import Any

from tensortune.optimize.targets.pytorch.syntax import surviving_side
from tensortune.optimize.targets.torchscript.control_flow.expressions import STANDINS, Expressions

Statements = list[ast.stmt]
JUMPS = {
    ast.Return: "_tt_returned = _tt_stopped = _tt_jumped = True",
    ast.Break: "_tt_stopped = _tt_jumped = True",
    ast.Continue: "_tt_jumped = True",
}
SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)


def rewrite(function: ast.FunctionDef, unfolded: Collection[int]) -> None:
    """Rewrite a function in place, unless it is a generator or has `global` or `nonlocal`.

    An `if` at an unfolded line takes the statements after it into both of its sides.
    """
    own = [node for statement in function.body for node in _in_scope(statement)]
    if any(isinstance(node, ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal) for node in own):
        return
    first = [*function.args.posonlyargs, *function.args.args][:1]
    body = _Jumps(unfolded).lower([*function.body, *_code(function, "return None")])
    body = [*_code(function, "_tt_returned = _tt_stopped = _tt_jumped = False"), *body]
    names = ", ".join(sorted(_assigned(body)))
    blocks = _Blocks(unfolded, first[0].arg if first else "")
    function.body = [
        *_code(function, f"if False: {names} = ()"),  # So that closures can declare them.
        *blocks.visit(ast.Module(body, [])).body,
        *_code(function, "return _tt_result"),
    ]


class _Jumps:
    """Lowers `return`, `break` and `continue` to flags, and to branches on those."""

    def __init__(self, unfolded: Collection[int]) -> None:
        self._unfolded = unfolded

    def lower(self, statements: Statements) -> Statements:
        done: Statements = []
        for index, node in enumerate(statements):
            rest = statements[index + 1 :]
            if isinstance(node, ast.Return):
                done += _code(node, "_tt_result = VALUE", VALUE=node.value or ast.Constant(None))
            if type(node) in JUMPS:
                return done + _code(node, JUMPS[type(node)])
            if isinstance(node, ast.If) and self._takes_rest(node):
                node.body = self.lower(node.body + copy.deepcopy(rest))
                node.orelse = self.lower(node.orelse + rest)
                return [*done, node]
            jumps = _jumps(node)
            done += self._compound(node)
            if jumps and rest:
                guard: Any = _code(node, "if _tt_jumped: pass")[0]
                guard.orelse = self.lower(rest)
                return [*done, guard]
        return done

    def _takes_rest(self, node: ast.If) -> bool:
        ifs = {each.lineno for each in _in_scope(node) if isinstance(each, ast.If)}
        return _jumps(node) or not ifs.isdisjoint(self._unfolded)

    def _compound(self, node: Any) -> Statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return [node]
        for owner in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for name in {"body", "orelse", "finalbody"}.intersection(owner._fields):
                setattr(owner, name, self.lower(getattr(owner, name)))
        if not isinstance(node, ast.For | ast.While):
            return [node]
        after: Any = _code(node, "if _tt_stopped: _tt_stopped = _tt_jumped = _tt_returned")[0]
        after.orelse, node.orelse = node.orelse, []
        node.body += _code(node, "_tt_jumped = False")
        start = _code(node, "_tt_stopped = False")
        return [*start, node, *([after] if after.orelse else after.body)]


class _Blocks(Expressions):
    """Turns `if`, `for` and `while` into calls that get their bodies as closures."""

    def __init__(self, unfolded: Collection[int], first: str) -> None:
        super().__init__(first)
        self._unfolded = unfolded

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        rewrite(node, self._unfolded)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        return _code(node, "pass")

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        """Drop the annotation, as a closure may not annotate what it shares."""
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_If(self, node: ast.If) -> Any:
        valid = surviving_side(node)
        rewrite_test = self.branching if valid is None else self.condition
        test, node.test = rewrite_test(node.test), ast.Constant(None)
        blocks = [self._closure(node, f"_tt_{n}", getattr(node, n)) for n in ("body", "orelse")]
        if valid is None:
            text = f"{STANDINS}.branch(TEST, _tt_body, _tt_orelse)"
        else:
            text = f"_tt_body() if {STANDINS}.check(TEST, {valid}) else _tt_orelse()"
        return blocks + _code(node, text, TEST=test)

    def visit_For(self, node: ast.For) -> Any:
        take = ast.Assign([node.target], ast.Name("_tt_item", ast.Load()))
        body = self._closure(node, "_tt_body", [ast.copy_location(take, node), *node.body])
        text = f"{STANDINS}.for_each(ITEMS, _tt_body)"
        return [body, *_code(node, text, ITEMS=self.visit(node.iter))]

    def visit_While(self, node: ast.While) -> Any:
        test = ast.copy_location(ast.Return(self.condition(node.test)), node)
        head: Any = self._closure(node, "_tt_test", [])
        head.body += [*_declared(node, _assigned([test])), test]
        body = self._closure(node, "_tt_body", node.body)
        return [head, body, *_code(node, f"{STANDINS}.while_true(_tt_test, _tt_body)")]

    def _closure(self, node: ast.stmt, name: str, body: Statements) -> ast.stmt:
        function: Any = _code(node, f"def {name}(_tt_item=None): pass")[0]
        function.body += _declared(node, _assigned(body)) + self.visit(ast.Module(body, [])).body
        return function  # type: ignore[no-any-return]


def _declared(node: ast.stmt, names: set[str]) -> Statements:
    return _code(node, f"nonlocal {', '.join(sorted(names))}") if names else []


def _code(at: ast.stmt, text: str, **parts: ast.expr) -> Statements:
    """Parse statements that seem to be on the first line of `at`, with `parts` for their names."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    tree: Any = ast.parse(text)
    for node in ast.walk(tree):
        vars(node).update(lineno=at.lineno, end_lineno=at.lineno, col_offset=0, end_col_offset=0)
    return list(Filling().visit(tree).body)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in () if isinstance(node, SCOPES) else ast.iter_child_nodes(node):
        yield from _in_scope(child)


def _assigned(statements: Statements) -> set[str]:
    names = set()
    for node in (node for statement in statements for node in _in_scope(statement)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.alias):
            names.add((getattr(node, "asname", None) or node.name).partition(".")[0])
    return names


def _jumps(node: ast.AST) -> bool:
    """Whether control may leave the statement other than at its end."""
    if isinstance(node, ast.For | ast.While):
        returns = any(isinstance(each, ast.Return) for each in _in_scope(node))
        return returns or any(map(_jumps, node.orelse))
    children = () if isinstance(node, SCOPES) else ast.iter_child_nodes(node)
    return type(node) in JUMPS or any(map(_jumps, children))
