"""Evaluate expressions."""

import ast
from abc import ABC
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tensortune.checker.proofs.events import Block, Call, Effect, Visit
from tensortune.checker.proofs.interpreter.operations import BASE, CLASS, INSTANCE, Operations
from tensortune.checker.proofs.interpreter.variables import Frame, merge_bindings
from tensortune.checker.proofs.libraries import namespaces
from tensortune.checker.proofs.libraries.containers import keyword_items, make_dict
from tensortune.checker.proofs.machine import UnprovableError, length_of
from tensortune.checker.proofs.scopes import COMPREHENSIONS, FUNCTIONS, Scope
from tensortune.checker.proofs.values import (
    ANYTHING,
    BOOL,
    NONE,
    STR,
    VARIES,
    Kind,
    Library,
    Object,
    Scalar,
    Value,
    constant,
    is_kind,
    is_scalar,
    join,
    literal,
    objects,
)

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "~",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "in",
}
CONSUMERS = frozenset(Library(f"builtins.{name}") for name in "sum list tuple min max".split())
"""They take all of a generator expression at once."""
SUPER = (Library("builtins.super"),)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Expressions(Operations, ABC):
    """The interpreter's layer that evaluates expressions and assignment targets."""

    def __init__(self, start: ast.AST) -> None:
        super().__init__(start)
        self.closures: dict[Object, Scope] = {}
        """The scope that each function is defined in."""
        self.class_of_body: dict[Scope, Value] = {}

    def evaluate(self, node: ast.AST, how: Callable[[Any], Value | None] | None = None) -> Value:
        """Evaluate an expression or execute a statement, and record the visit."""
        outer, path, first, time = self.node, self.path, self.steps, len(self.events)
        self.node = node
        how = how or getattr(self, f"_{type(node).__name__}", None)
        if how is None:
            raise UnprovableError(node)
        scope = self.frame.scope
        self.tick()
        value = how(node) or ()
        self.tick(len(value))
        times = range(time, len(self.events))
        self.visits[node].append(Visit(range(first, self.steps), times, value, path, scope))
        self.node = outer
        return value

    def assign(self, target: ast.AST, value: Value) -> None:
        match target:
            case ast.Name(id=name):
                self.bind(name, value)
            case ast.Attribute(value=owner, attr=name):
                self.set_attribute(self.evaluate(owner), name, value)
            case ast.Subscript(value=owner, slice=key):
                self.method(self.evaluate(owner), "__setitem__", self.evaluate(key), value)
            case ast.Starred(value=inner):
                self.evaluate(
                    target, lambda _: self.assign(inner, self.collection(Kind.LIST, value))
                )
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                if any(isinstance(part, ast.Starred) for part in parts):
                    items = [self.iterate(value)] * len(parts)
                else:
                    items = self.evaluate_parts(target, value, len(parts))
                for part, item in zip(parts, items, strict=True):
                    self.assign(part, item)

    def evaluate_parts(self, target: ast.AST, value: Value, count: int) -> list[Value]:
        """Unpack a value for a tuple of targets, to which the events are attributed."""
        outer, self.node = self.node, target
        items = self.unpack(value, count)
        self.node = outer
        return items

    @contextmanager
    def conditionally(self) -> Iterator[None]:
        """Run a part of an expression that may be skipped."""
        frame = self.frame
        before = merge_bindings([frame.bindings]) if self._has_walrus else None
        with self.inside(Block.BRANCH):
            yield
        if before is not None:
            frame.bindings = merge_bindings([before, frame.bindings])

    @property
    def _has_walrus(self) -> bool:
        return any(type(part) is ast.NamedExpr for part in ast.walk(self.node))

    def _Constant(self, node: ast.Constant) -> Value:
        if isinstance(node.value, str) and namespaces.names_reflection(node.value):
            raise UnprovableError(node)
        if node.value == "KERAS_BACKEND":  # The models of Keras are those of TensorFlow's.
            raise UnprovableError(node)
        return literal(node.value)

    def _Name(self, node: ast.Name) -> Value:
        if namespaces.is_reflection(node.id):
            raise UnprovableError(node)
        return self.load(node.id)

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.evaluate(node.value), node.attr)

    def _Subscript(self, node: ast.Subscript) -> Value:
        return self.method(self.evaluate(node.value), "__getitem__", self.evaluate(node.slice))

    def _Slice(self, node: ast.Slice) -> Value:
        written = node.lower, node.upper, node.step
        parts = [self.evaluate(part) if part else NONE for part in written]
        if not all(is_scalar(part, int, type(None)) or not part for part in parts):
            return self.unknown(*parts)
        bounds = tuple(map(constant, parts))
        return (Scalar(slice, VARIES if VARIES in bounds else bounds),)

    def _BinOp(self, node: ast.BinOp) -> Value:
        operands = self.evaluate(node.left), self.evaluate(node.right)
        return self.operator(SYMBOLS[type(node.op)], *operands)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        operand = self.evaluate(node.operand)
        if isinstance(node.op, ast.Not):
            self.test(operand)
            return BOOL
        return self.operator(SYMBOLS[type(node.op)], operand)

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        values = [self.evaluate(node.values[0])]
        for part in node.values[1:]:
            self.test(values[-1])
            with self.conditionally():
                values.append(self.evaluate(part))
        return join(*values)

    def _Compare(self, node: ast.Compare) -> Value:
        left, right = self.evaluate(node.left), self.evaluate(node.comparators[0])
        results = [self._compare(node.ops[0], left, right)]
        for symbol, part in zip(node.ops[1:], node.comparators[1:], strict=True):
            self.test(results[-1])
            with self.conditionally():
                left, right = right, self.evaluate(part)
                results.append(self._compare(symbol, left, right))
        return join(*results)

    def _compare(self, symbol: ast.cmpop, left: Value, right: Value) -> Value:
        if SYMBOLS[type(symbol)] == "in":
            return self.method(right, "__contains__", left)
        return self.operator(SYMBOLS[type(symbol)], left, right)

    def _IfExp(self, node: ast.IfExp) -> Value:
        self.test(self.evaluate(node.test))
        with self.conditionally():
            first = self.evaluate(node.body)
        with self.conditionally():
            return join(first, self.evaluate(node.orelse))

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        if isinstance(self.frame.scope.node, COMPREHENSIONS):
            raise UnprovableError(node)
        value = self.evaluate(node.value)
        self.bind(node.target.id, value)
        return value

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        for part in node.values:
            self.evaluate(part)
        return STR

    def _FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        spec = node.format_spec
        if spec:
            self.evaluate(spec)
        last = spec.values[-1] if isinstance(spec, ast.JoinedStr) and spec.values else None
        is_number = isinstance(last, ast.Constant) and str(last.value)[-1:] in tuple("defg%")
        how = "float" if is_number and node.conversion < 0 else "str"
        self.call((Library(f"builtins.{how}"),), Call("", (value,)))
        return STR

    def _sequence_literal(self, kind: Kind, parts: list[ast.expr]) -> Value:
        """Evaluate a list or tuple literal."""
        items, spread = self._positional(parts)
        if spread is None:
            return self.sequence(kind, items)
        return self.collection(kind, join(*items, spread))

    def _List(self, node: ast.List) -> Value:
        return self._sequence_literal(Kind.LIST, node.elts)

    def _Tuple(self, node: ast.Tuple) -> Value:
        return self._sequence_literal(Kind.TUPLE, node.elts)

    def _Set(self, node: ast.Set) -> Value:
        return self.unknown(self._sequence_literal(Kind.TUPLE, node.elts))

    def _Dict(self, node: ast.Dict) -> Value:
        pairs = [
            (self.evaluate(key) if key else None, self.evaluate(value))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        if None in node.keys:
            return self.unknown(*(part for pair in pairs for part in pair if part))
        return make_dict(self, [(key or (), value) for key, value in pairs])

    def _positional(self, parts: list[ast.expr]) -> tuple[list[Value], Value | None]:
        """Return the values whose position is known, and what the others may be."""
        known: list[Value] = []
        spread: Value | None = None
        for part in parts:
            value = self.evaluate(part.value if isinstance(part, ast.Starred) else part)
            items = self.positions(value) if isinstance(part, ast.Starred) else [value]
            if items is None:
                spread = join(spread or (), self.iterate(value))
            elif spread is None:
                known += items
            else:
                spread = join(spread, *items)
        return known, spread

    def _Call(self, node: ast.Call) -> Value:
        callee = self.evaluate(node.func)
        match node.args:
            case [ast.GeneratorExp() as lazy] if CONSUMERS.issuperset(callee):
                args, spread = [self.evaluate(lazy, self._ListComp)], None
            case parts:
                args, spread = self._positional(parts)
        keywords: list[tuple[str, Value]] = []
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            items = [(keyword.arg, value)] if keyword.arg else keyword_items(self, value)
            if items is None:
                values = self.call(self.attribute(value, "values"), Call(""))
                spread = join(spread or (), self.iterate(values))
            keywords += items or ()
        if callee == SUPER:
            return self._super(args)
        return self.call(callee, Call("", tuple(args), tuple(keywords), spread))

    def _super(self, given: list[Value]) -> Value:
        """Evaluate a call of `super`, with two arguments or none."""
        scope = self.frame.scope
        if not given and isinstance(scope.node, FUNCTIONS) and scope.parent in self.class_of_body:
            signature = scope.node.args
            own = [self.load(each.arg) for each in signature.posonlyargs + signature.args]
            given = [self.class_of_body[scope.parent], *own[:1]]
        if len(given) != 2:
            raise UnprovableError(self.node)
        cls, instance = given
        is_whole = not any(each.escape for each in objects(cls, instance))
        if not (is_whole and is_kind(cls, Kind.CLASS) and is_kind(instance, Kind.INSTANCE)):
            return self.unknown(cls, instance)
        made = self.new(Kind.SUPER)
        self.store(made, BASE, join(*(each.field(BASE) for each in objects(cls))))
        self.store(made, INSTANCE, instance)
        self.store(made, CLASS, cls)
        return (made,)

    def _Lambda(self, node: ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef) -> Value:
        signature = node.args
        made = self.new(Kind.FUNCTION, role=self.frame.scope)
        self.closures[made] = self.frame.scope
        positional = [*signature.posonlyargs, *signature.args]
        optional = [*positional[len(positional) - len(signature.defaults) :], *signature.kwonlyargs]
        defaults = [*signature.defaults, *signature.kw_defaults]
        for parameter, default in zip(optional, defaults, strict=True):
            if default:
                self.store(made, parameter.arg, self.evaluate(default))
        return (made,)

    def _comprehend(self, node: Comprehension, *parts: ast.expr) -> tuple[list[Value], int | None]:
        """Run a comprehension. Return what `parts` may be, and its length if that is known."""
        targets = [
            {n.id for n in ast.walk(c.target) if type(n) is ast.Name} for c in node.generators
        ]
        if sum(map(len, targets)) > len(set().union(*targets)):  # A value is carried along.
            raise UnprovableError(node)
        first = self.evaluate(node.generators[0].iter)
        outer, path = self.frame, self.path
        is_lazy = isinstance(node, ast.GeneratorExp) and path and path[-1].node is node
        self.frame = Frame(self.open_scope(node, outer.scope), {}, None if is_lazy else outer)
        found = self._clauses(node.generators, first, parts)
        self.frame = outer
        is_whole = len(node.generators) == 1 and not node.generators[0].ifs
        return found, self.first_length(node.generators[0].iter, first) if is_whole else None

    def _clauses(
        self, clauses: list[ast.comprehension], iterable: Value, parts: tuple[ast.expr, ...]
    ) -> list[Value]:
        clause, *inner = clauses
        if clause.is_async:
            raise UnprovableError(self.node)
        is_certain = bool(self.first_length(clause.iter, iterable)) and not clause.ifs
        with self.inside(Block.LOOP, is_certain):
            self.assign(clause.target, self.iterate(iterable))
            for condition in clause.ifs:
                self.test(self.evaluate(condition))
            if inner:
                return self._clauses(inner, self.evaluate(inner[0].iter), parts)
            return [self.evaluate(part) for part in parts]

    def first_length(self, node: ast.expr, iterable: Value) -> int | None:
        """Return how many elements a loop takes from an expression. A new iterator is whole."""
        match iterable:
            case (Object(kind=Kind.ITERATOR, shape=(count,)) as made,) if made.node is node:
                return count
        return length_of(iterable)

    def _ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Value:
        [item], length = self._comprehend(node, node.elt)
        return self._filled(self.collection(Kind.LIST, item, length))

    def _filled(self, container: Value) -> Value:
        return self.emit(Effect.WRITE, objects(container), container, name="append")

    def _SetComp(self, node: ast.SetComp) -> Value:
        return self.unknown(self._ListComp(node))

    def _DictComp(self, node: ast.DictComp) -> Value:
        (key, value), _ = self._comprehend(node, node.key, node.value)
        return self._filled(make_dict(self, [(key, value)], is_exact=False))

    def _GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        with self.inside(Block.CALLBACK):
            items = self._ListComp(node)
        return self.unknown(items)

    def _Yield(self, node: ast.Yield | ast.YieldFrom | ast.Await) -> Value:
        self.unknown(self.evaluate(node.value) if node.value else ())
        return ANYTHING

    _YieldFrom = _Await = _Yield
