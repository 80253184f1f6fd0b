"""Rewrite the expressions in which Python itself would turn a tensor into a plain value."""

import ast
import copy
from typing import Any

STANDINS, CALLEE = "_tt_standins", "_tt_callee"
COMPARISONS = {ast.Eq: "equal", ast.NotEq: "unequal", ast.In: "within", ast.NotIn: "within"}
OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.BitAnd: "and",
    ast.BitOr: "or",
}


class Expressions(ast.NodeTransformer):
    """Replaces them by calls of `operators`. `first` names the function's `self`, for `super()`."""

    def __init__(self, first: str) -> None:
        self._first = first

    def condition(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression of which only the truth matters, whatever its operands' types."""
        if isinstance(node, ast.BoolOp) and not _binds(node):
            return _chain(node, [self.condition(each) for each in node.values])
        return _call(node, "truth", self.visit(node))

    def branching(self, node: ast.expr) -> ast.expr:
        """Rewrite and guard a branch's condition. One that the rewriting added has no column."""
        site = map(ast.Constant, (node.lineno, node.col_offset))
        test = self.condition(node)
        return _call(node, "guard_branch", test, *site) if node.col_offset else test

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return node if _binds(node) else _chain(node, [self.visit(each) for each in node.values])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _call(node, "negated", self.condition(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        if _binds(node.body) or _binds(node.orelse):
            return node
        sides = [_lambda(self.visit(each)) for each in (node.body, node.orelse)]
        return _call(node, "choose", self.branching(node.test), *sides)

    def visit_Compare(self, node: ast.Compare) -> Any:
        if len(node.ops) > 1:
            lefts = copy.deepcopy([node.left, *node.comparators[:-1]])
            pairs = zip(lefts, node.ops, node.comparators, strict=True)
            links = [ast.copy_location(ast.Compare(a, [op], [b]), node) for a, op, b in pairs]
            return self.visit(ast.copy_location(ast.BoolOp(ast.And(), list(links)), node))
        self.generic_visit(node)
        if type(node.ops[0]) not in COMPARISONS:
            return node
        found = _call(node, COMPARISONS[type(node.ops[0])], node.left, *node.comparators)
        return _call(node, "negated", found) if isinstance(node.ops[0], ast.NotIn) else found

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.target, ast.Name) or type(node.op) not in OPERATORS:
            return self.generic_visit(node)
        name, old = ast.Constant(OPERATORS[type(node.op)]), ast.Name(node.target.id, ast.Load())
        new = _call(node.target, "augmented", name, old, self.visit(node.value))
        return ast.copy_location(ast.Assign([node.target], new), node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        is_plain = isinstance(node.slice, ast.Constant | ast.Slice | ast.Tuple)
        if is_plain or not isinstance(node.ctx, ast.Load):
            return node
        return _call(node, "item_of", node.value, node.slice)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        self.generic_visit(node)
        if name == "super" and not node.args:
            node.args = [ast.Name(each, ast.Load()) for each in ("__class__", self._first)]
        node.func = ast.copy_location(ast.Call(ast.Name(CALLEE, ast.Load()), [node.func], []), node)
        return node

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        if _binds(node):
            return node
        self.generic_visit(node)
        first = node.generators[0]
        sequence, first.iter = first.iter, ast.Tuple([ast.Name("_tt_each", ast.Load())], ast.Load())
        is_lazy = ast.Constant(isinstance(node, ast.GeneratorExp))
        return _call(node, "collected", sequence, _lambda(node, "_tt_each"), is_lazy)

    visit_GeneratorExp = visit_ListComp


def _call(at: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(STANDINS, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), at)


def _lambda(body: ast.expr, *names: str) -> ast.expr:
    parameters = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
    return ast.copy_location(ast.Lambda(parameters, body), body)


def _chain(node: ast.BoolOp, parts: list[ast.expr]) -> ast.expr:
    if len(parts) == 1:
        return parts[0]
    name = "both" if isinstance(node.op, ast.And) else "either"
    return _call(node, name, parts[0], _lambda(_chain(node, parts[1:])))


def _binds(node: ast.AST) -> bool:
    """Whether it holds a `:=`, which would bind another variable in a lambda."""
    return any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
