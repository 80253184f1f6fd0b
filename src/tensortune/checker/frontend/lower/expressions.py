"""Lower expressions and assignment targets to terms."""

import ast
from collections.abc import Callable
from typing import Any

from tensortune.checker.frontend.ir import SPREAD_KEYWORDS, Block, Tag
from tensortune.checker.frontend.lower.builder import HANDLERS, Builder, Field

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@", ast.Div: "/", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitOr: "|", ast.BitXor: "^",
    ast.BitAnd: "&", ast.FloorDiv: "//", ast.And: "and", ast.Or: "or", ast.Not: "not",
    ast.Invert: "~", ast.UAdd: "+", ast.USub: "-", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<",
    ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in",
    ast.NotIn: "not in",
}  # fmt: skip
CONTAINERS: dict[type, str] = {
    ast.List: "list", ast.Tuple: "tuple", ast.Set: "set", ast.ListComp: "list",
    ast.SetComp: "set", ast.DictComp: "dict", ast.GeneratorExp: "generator",
}  # fmt: skip
IMPORTERS = frozenset({"import_module", "__import__", "importorskip", "LazyLoader", "lazy_import"})
"""Functions that import the module which a string names."""
MAX_STRING = 80
"""The IR keeps only so many characters of a string."""


def field_of(node: ast.expr) -> Field | None:
    """Return the field that `name.attribute` or `name["key"]` spells."""
    if type(node) is ast.Attribute and type(node.value) is ast.Name:
        return node.value.id, Tag.ATTR, node.attr
    if type(node) is ast.Subscript and type(node.value) is ast.Name:
        key = node.slice
        if type(key) is ast.Constant and type(key.value) is str:
            return node.value.id, Tag.ITEM, key.value[:MAX_STRING]
    return None


class Expressions(Builder):
    """Lowers expressions. Each `visit_` method returns the index of the resulting term."""

    def lower(self, node: Any) -> int:
        """Lower any expression. Names and literals, the commonest, skip the dispatch."""
        kind = type(node)
        if kind is ast.Name:
            term = self.values.get(node.id)
            return self.read(node.id) if term is None or self.shared else term
        if kind is ast.Constant:
            known = self.constants.get((type(node.value), node.value))
            return self.literal(node) if known is None else known
        handler: Callable[[Any, Any], int] = HANDLERS.get(kind) or Expressions.opaque
        return handler(self, node)

    def opaque(self, node: ast.expr) -> int:
        """Lower an expression that has no tag of its own, keeping what it is computed from."""
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        return self.add(Tag.OPAQUE, [self.lower(part) for part in parts])

    def literal(self, node: ast.Constant) -> int:
        value = node.value
        if type(value) is str:
            return self.constant(value[:MAX_STRING])
        if value is None or type(value) is float or (isinstance(value, int) and value < 2**64):
            return self.constant(value)
        if isinstance(value, bytes):
            return self.constant(value[:MAX_STRING].decode("latin-1"))
        return self.add(Tag.OP, (), "...") if value is Ellipsis else self.add(Tag.OPAQUE)

    def visit_Attribute(self, node: ast.Attribute) -> int:
        base = node.value
        self.attributes.add(node.attr)
        operands: tuple[int, ...]
        if type(base) is ast.Attribute:
            operands = (self.visit_Attribute(base),)
        elif type(base) is ast.Name:
            operands = (self.read(base.id),)
            if base.id in self.fields:
                stored = self.values.get((base.id, Tag.ATTR, node.attr))
                if stored is not None:
                    operands = (*operands, stored)
        else:
            operands = (self.lower(base),)
        self.terms.append((Tag.ATTR, operands, node.attr, (node.end_lineno, node.end_col_offset)))
        return len(self.terms) - 1

    def visit_Subscript(self, node: ast.Subscript) -> int:
        operands = [self.lower(node.value), self.lower(node.slice)]
        field = field_of(node) if self.fields else None
        if field and (stored := self.values.get(field)) is not None:
            operands.append(stored)
        return self.add(Tag.ITEM, operands)

    def visit_Call(self, node: ast.Call) -> int:
        lower, callee, name = self.lower, node.func, None
        if type(callee) is ast.Attribute:
            operands, name = [self.visit_Attribute(callee)], callee.attr
        else:
            operands = [lower(callee)]
            if type(callee) is ast.Name:
                name = callee.id
        for argument in node.args:
            operands.append(lower(argument))
        names: tuple[str, ...] = ()
        for keyword in node.keywords:
            names += (keyword.arg or SPREAD_KEYWORDS,)
            operands.append(lower(keyword.value))
        if self.fields and type(callee) is ast.Attribute:
            receiver = getattr(callee.value, "id", "")
            if receiver in self.fields:
                self.forget_fields(receiver)  # The method may set them.
        if name in IMPORTERS and (term := self.dynamic_import(node)) is not None:
            return term
        span = (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        self.terms.append((Tag.CALL, operands, names, span))
        return len(self.terms) - 1

    def dynamic_import(self, node: ast.Call) -> int | None:
        """Lower `import_module("torch")` as an import, if a literal names the module."""
        for argument in reversed(node.args):
            if isinstance(argument, ast.Constant) and isinstance(module := argument.value, str):
                if all(part.isidentifier() for part in module.split(".")):
                    return self.add_import(0, module)
                break
        return None

    def add_import(self, dots: int, module: str, name: str = "") -> int:
        last_name = name or module.rpartition(".")[2]
        return self.add_named(Tag.IMPORT, (), last_name, (dots, module, name))

    def visit_BinOp(self, node: ast.BinOp) -> int:
        operands = (self.lower(node.left), self.lower(node.right))
        return self.add(Tag.OP, operands, SYMBOLS[type(node.op)])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> int:
        operand = self.lower(node.operand)
        tag, _, value, _ = self.terms[operand]
        if type(node.op) is ast.USub and tag == Tag.CONST and type(value) in (int, float):
            return self.constant(-value)
        return self.add(Tag.OP, (operand,), SYMBOLS[type(node.op)])

    def visit_BoolOp(self, node: ast.BoolOp) -> int:
        region, operands = self.region, [self.lower(node.values[0])]
        kind = Block.THEN if type(node.op) is ast.And else Block.ELSE
        for part in node.values[1:]:
            if type(part) is ast.Call:
                self.open_region(kind, operands[-1], part.lineno, part.col_offset)
            operands.append(self.lower(part))
        while self.region != region:
            self.close_region()
        return self.add(Tag.OP, operands, SYMBOLS[type(node.op)])

    def visit_Compare(self, node: ast.Compare) -> int:
        operands = [self.lower(part) for part in (node.left, *node.comparators)]
        return self.add(Tag.OP, operands, SYMBOLS[type(node.ops[0])])

    def visit_Slice(self, node: ast.Slice) -> int:
        bounds = (node.lower, node.upper, node.step)
        operands = [self.constant(None) if part is None else self.lower(part) for part in bounds]
        return self.add(Tag.OP, operands, "slice")

    def visit_Starred(self, node: ast.Starred) -> int:
        return self.add(Tag.OP, (self.lower(node.value),), "star")

    def visit_JoinedStr(self, node: ast.JoinedStr) -> int:
        fields = [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
        return self.add(Tag.OP, [self.lower(part) for part in fields], "format")

    def visit_List(self, node: ast.List | ast.Tuple | ast.Set) -> int:
        parts = [self.lower(element) for element in node.elts]
        self.terms.append((Tag.CONTAINER, parts, CONTAINERS[type(node)], None))
        return len(self.terms) - 1

    visit_Tuple = visit_Set = visit_List

    def visit_Dict(self, node: ast.Dict) -> int:
        operands = []
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                operands += [self.add(Tag.OP, (self.lower(value),), "star")] * 2
            else:
                operands += [self.lower(key), self.lower(value)]
        return self.add(Tag.CONTAINER, operands, "dict")

    def visit_IfExp(self, node: ast.IfExp) -> int:
        test = self.lower(node.test)
        arms = []
        for kind, arm in ((Block.THEN, node.body), (Block.ELSE, node.orelse)):
            self.open_region(kind, test, node.lineno, node.col_offset)
            arms.append(self.lower(arm))
            self.close_region()
        return self.add(Tag.PHI, arms, test)

    def visit_ListComp(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> int:
        outer, region, loops = self.begin_arm(), self.region, []
        for clause in node.generators:
            iterable, target = self.lower(clause.iter), clause.target
            loops.append(self.open_region(Block.FOR, iterable, target.lineno, target.col_offset))
            self.store(target, self.add(Tag.ELEMENT, (iterable,), loops[-1]))
            for test in clause.ifs:
                self.open_region(Block.THEN, self.lower(test), test.lineno, test.col_offset)
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        operands = [self.lower(part) for part in parts]
        while self.region != region:
            self.close_region()
        self.end_arm(outer)
        return self.add(Tag.COMPREHENSION, operands, CONTAINERS[type(node)], loops[0])

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_NamedExpr(self, node: ast.NamedExpr) -> int:
        term = self.lower(node.value)
        self.assign(node.target.id, term)
        return term

    def visit_Await(self, node: ast.Await) -> int:
        return self.lower(node.value)

    def visit_Yield(self, node: ast.Yield | ast.YieldFrom) -> int:
        term = self.constant(None) if node.value is None else self.lower(node.value)
        if isinstance(node, ast.YieldFrom):
            term = self.add(Tag.UNPACK, (term,))
        return self.add(Tag.YIELD, (term,))

    visit_YieldFrom = visit_Yield

    def store(self, target: ast.expr, term: int) -> None:
        """Lower the assignment of a term to any target."""
        if type(target) is ast.Name:
            self.assign(target.id, term)
        elif isinstance(target, ast.Tuple | ast.List):
            self.unpack(target.elts, term)
        else:
            if isinstance(target, ast.Attribute):
                self.add_named(Tag.STORE_ATTR, (self.lower(target.value), term), target.attr)
            elif isinstance(target, ast.Subscript):
                self.add(Tag.STORE_ITEM, (self.lower(target.value), self.lower(target.slice), term))
            if field := field_of(target):
                self.bind(field, term)

    def unpack(self, targets: list[ast.expr], term: int) -> None:
        """Lower `a, b = term`. A tuple that is written out is assigned element by element."""
        tag, parts, container, _ = self.terms[term]
        if tag == Tag.CONTAINER and container == "tuple" and len(parts) == len(targets):
            has_star = any(type(target) is ast.Starred for target in targets)
            if not has_star and not any(self.terms[part][2] == "star" for part in parts):
                for target, part in zip(targets, parts, strict=True):
                    self.store(target, part)
                return
        after_star = False
        for position, target in enumerate(targets):
            if isinstance(target, ast.Starred):
                after_star = True
                self.store(target.value, self.add(Tag.OPAQUE, (term,)))
            else:
                index = position - len(targets) if after_star else position
                self.store(target, self.add(Tag.UNPACK, (term,), index))
