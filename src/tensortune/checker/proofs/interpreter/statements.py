"""Execute statements and functions. Both arms of every branch run, whatever its condition."""

import ast
from abc import ABC
from collections.abc import Callable
from contextlib import ExitStack

from tensortune.checker.proofs.events import Block, Call, Effect
from tensortune.checker.proofs.interpreter.expressions import SYMBOLS, Expressions
from tensortune.checker.proofs.interpreter.variables import Bindings, Frame, merge_bindings
from tensortune.checker.proofs.libraries.containers import make_dict
from tensortune.checker.proofs.machine import SETS_A_MODE, NotUnderstoodError, UnprovableError
from tensortune.checker.proofs.scopes import FUNCTIONS, parameters_of
from tensortune.checker.proofs.values import (
    ANYTHING,
    NONE,
    STR,
    UNBOUND,
    UNKNOWN,
    VARIES,
    Kind,
    Object,
    Value,
    constant,
    is_kind,
    join,
    literal,
    objects,
)

CLEANS_UP = (ast.Try, ast.With, ast.AsyncWith)


class Statements(Expressions, ABC):
    """The interpreter's layer for control flow, definitions and function bodies."""

    def __init__(self, start: ast.AST) -> None:
        super().__init__(start)
        self._running: list[ast.AST] = []

    def block(
        self, statements: list[ast.stmt], before: Callable[[ast.stmt], None] | None = None
    ) -> None:
        """Execute statements. Those after one that may jump count as being in a branch."""
        frame = self.frame
        jumps = len(frame.jumps)
        with ExitStack() as stack:
            for statement in statements:
                if frame.bindings is None:
                    break
                if len(frame.jumps) > jumps:
                    stack.enter_context(self.inside(Block.BRANCH))
                    jumps = len(frame.jumps)
                if before:
                    before(statement)
                self.evaluate(statement)

    def run_function(self, function: Object, call: Call) -> Value:
        """Run a function's body in a new calling context.

        Recursion is not understood. A generator's body runs as a callback.
        """
        node = function.node
        assert isinstance(node, FUNCTIONS)
        is_callback = call.name == "callback"
        if self.names(node).is_generator and any(isinstance(n, CLEANS_UP) for n in ast.walk(node)):
            raise UnprovableError(node)  # That part may run whenever the generator is dropped.
        if not is_callback and (node in self._running or self.names(node).is_generator):
            raise NotUnderstoodError
        outer, context, self.context = self.frame, self.context, (*self.context, self.node)
        self._running.append(node)
        try:
            given = self._parameters(function, node.args, call)
            frame = self.frame = Frame(self.open_scope(node, self.closures[function]), {})
            for name, value in given.items():
                self.bind(name, value)
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body)
            self.block(node.body)
            return frame.returned if frame.bindings is None else join(frame.returned, NONE)
        finally:
            self.frame, self.context = outer, context
            self._running.pop()

    def _parameters(self, function: Object, signature: ast.arguments, call: Call) -> Bindings:
        """Bind a call's arguments, and the defaults, to a function's parameters."""
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        by_name = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
        found = dict(zip(positional, call.args, strict=False))
        found |= {name: value for name, value in call.keywords if name in by_name}
        extra, spread = call.args[len(positional) :], call.spread
        named = [(literal(name), value) for name, value in call.keywords if name not in by_name]
        if (extra and not signature.vararg) or (named and not signature.kwarg):
            raise NotUnderstoodError
        if signature.vararg and spread is None:
            found[signature.vararg.arg] = self.sequence(Kind.TUPLE, extra)
        elif signature.vararg and spread is not None:
            found[signature.vararg.arg] = self.collection(Kind.TUPLE, join(*extra, spread))
        if signature.kwarg:
            pairs = named if spread is None else [*named, (STR, spread)]
            found[signature.kwarg.arg] = make_dict(self, pairs, is_exact=spread is None)
        for name in (each.arg for each in parameters_of(signature) if each.arg not in found):
            found[name] = join(function.field(name), spread or ())
            if function.escape:
                self.escape(function.field(name))
        return found

    def _Expr(self, node: ast.Expr) -> Value:
        return self.evaluate(node.value)

    def _Pass(self, node: ast.stmt) -> None:
        pass

    _Global = _Nonlocal = _Pass

    def _Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))
        elif not isinstance(node.target, ast.Name):
            raise UnprovableError(node)
        self._annotate(node.annotation)
        if isinstance(self.frame.scope.node, ast.ClassDef):  # A dataclass shows its fields' types.
            unset_read, names = (
                self.unset_read,
                [n.id for n in ast.walk(node.annotation) if type(n) is ast.Name],
            )
            self.escape(objects(*map(self.load, names)))
            self.unset_read = unset_read

    def _annotate(self, annotation: ast.expr | None) -> None:
        """Check a type annotation.

        An annotation need not be evaluated, so it must use none of the program's objects.
        """
        for part in ast.walk(annotation) if annotation else ():
            if isinstance(part, ast.Call | ast.NamedExpr | ast.Lambda | ast.comprehension):
                raise UnprovableError(annotation)
            if isinstance(part, ast.Name):
                unset_read, value = self.unset_read, self.load(part.id)
                self.unset_read = unset_read
                used = [each for each in objects(value) if each.kind is not Kind.CLASS]
                if part is not annotation and (used or UNKNOWN in value):
                    self.unknown(tuple(used))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        def update(old: Value) -> Value:
            return self.augment(SYMBOLS[type(node.op)], old, self.evaluate(node.value))

        match node.target:
            case ast.Name(id=name):
                self.bind(name, update(self.load(name)))
            case ast.Attribute(value=inner, attr=name):
                owner = self.evaluate(inner)
                self.set_attribute(owner, name, update(self.attribute(owner, name)))
            case ast.Subscript(value=inner, slice=index):
                owner, key = self.evaluate(inner), self.evaluate(index)
                new = update(self.method(owner, "__getitem__", key))
                self.method(owner, "__setitem__", key, new)

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            match target:
                case ast.Name(id=name):
                    self.bind(name, (UNBOUND,))
                case ast.Attribute(value=owner):
                    self.unknown(self.evaluate(owner))
                case ast.Subscript(value=owner, slice=key):
                    self.unknown(self.evaluate(owner), self.evaluate(key))
                case _:
                    raise UnprovableError(node)

    def _jump(self, node: ast.stmt) -> None:
        self.frame.bindings = None
        self.frame.jumps.append(node)

    def _Return(self, node: ast.Return) -> None:
        value = self.evaluate(node.value) if node.value else NONE
        self.frame.returned = join(self.frame.returned, value)
        self._jump(node)

    def _Raise(self, node: ast.Raise) -> None:
        self.unknown(*(self.evaluate(part) for part in (node.exc, node.cause) if part))
        self._jump(node)

    def _Break(self, node: ast.Break | ast.Continue) -> None:
        if not self.frame.exits or self.frame.bindings is None:
            raise UnprovableError(node)
        self.frame.exits[-1].append((node, self.frame.bindings))
        self._jump(node)

    _Continue = _Break

    def _Assert(self, node: ast.Assert) -> None:
        with self.conditionally():
            self.test(self.evaluate(node.test))
        self.emit(Effect.MAY_RAISE)
        if node.msg:
            with self.conditionally():
                self.emit(Effect.SHOW)
                self.escape(self.evaluate(node.msg))

    def _If(self, node: ast.If) -> None:
        self.test(self.evaluate(node.test))
        frame, ends = self.frame, []
        start = frame.bindings
        for arm in (node.body, node.orelse):
            frame.bindings = merge_bindings([start]) if arm else start
            with self.inside(Block.BRANCH):
                self.block(arm)
            ends.append(frame.bindings)
        frame.bindings = merge_bindings(ends)

    def _For(self, node: ast.For) -> None:
        iterable = self.evaluate(node.iter)
        is_certain = bool(self.first_length(node.iter, iterable))

        def advance() -> bool:
            self.assign(node.target, self.iterate(iterable))
            return is_certain

        self._loop(node, advance)

    def _While(self, node: ast.While) -> None:
        def advance() -> bool:
            condition = self.evaluate(node.test)
            self.test(condition)
            return constant(condition) is not VARIES and bool(constant(condition))

        self._loop(node, advance)

    def _loop(self, node: ast.For | ast.While, advance: Callable[[], bool]) -> None:
        """Run a loop's body until its variables reach a fixpoint.

        `advance` starts an iteration, and tells whether that surely takes place.
        """
        frame, path, start = self.frame, self.path, len(self.events)
        head, jumps = frame.bindings, len(frame.jumps)
        frame.exits.append([])
        ends: list[Bindings | None] = []
        is_certain = None
        while True:
            frame.bindings = merge_bindings([head])
            with self.inside(Block.LOOP):
                self.path = (*path, self.path[-1]._replace(start=start))
                is_entered = advance()
                is_certain = is_entered if is_certain is None else is_certain
                if isinstance(node, ast.While):
                    ends.append(merge_bindings([frame.bindings]))
                self.path = (*path, self.path[-1]._replace(is_certain=is_certain))
                self.block(node.body)
            again = [seen for jump, seen in frame.exits[-1] if isinstance(jump, ast.Continue)]
            ends.append(merge_bindings([frame.bindings, *again]))
            previous, head = head, merge_bindings([head, ends[-1]])
            if head == previous:
                break
        broken = [seen for jump, seen in frame.exits.pop() if isinstance(jump, ast.Break)]
        leaving = (jump for jump in frame.jumps[jumps:] if isinstance(jump, ast.Return | ast.Raise))
        frame.jumps[jumps:] = list(leaving)
        frame.bindings = merge_bindings(ends if is_certain else [head, *ends])
        with self.inside(Block.BRANCH):
            self.block(node.orelse)
        frame.bindings = merge_bindings([frame.bindings, *broken])

    def _attempt(self, run: Callable[[], None]) -> Bindings | None:
        """Run code whose errors may be caught. Return the variables at any point within it."""
        frame = self.frame
        frame.attempts.append(dict(frame.bindings or {}))
        with self.inside(Block.TRY):
            run()
        return frame.attempts.pop()

    def _Try(self, node: ast.Try) -> None:
        frame = self.frame
        exits = len(frame.exits[-1]) if frame.exits else 0
        anywhere = self._attempt(lambda: self._try_except(node))
        if not node.finalbody:
            return
        goes_on, frame.bindings = (
            frame.bindings is not None,
            merge_bindings([anywhere, frame.bindings]),
        )
        self.block(node.finalbody)
        if frame.exits:  # It also runs on the way out of a loop.
            left = frame.exits[-1][exits:]
            frame.exits[-1][exits:] = [
                (j, merge_bindings([s, frame.bindings]) or s) for j, s in left
            ]
        if not goes_on:
            frame.bindings = None

    def _try_except(self, node: ast.Try) -> None:
        frame = self.frame
        anywhere = self._attempt(lambda: self.block(node.body))
        with self.inside(Block.BRANCH):
            self.block(node.orelse)
        ends = [frame.bindings]
        for handler in node.handlers:
            frame.bindings = merge_bindings([anywhere])
            if handler.type:
                self.evaluate(handler.type)
            if handler.name:  # However the handler ends, its name is deleted.
                self.bind(handler.name, join(ANYTHING, (UNBOUND,)))
            with self.inside(Block.BRANCH):
                self.block(handler.body)
            ends.append(frame.bindings)
        frame.bindings = merge_bindings(ends)

    def _With(self, node: ast.With, position: int = 0) -> None:
        if position == len(node.items):
            self.block(node.body)
            return
        item = node.items[position]
        manager = self.evaluate(item.context_expr)
        entered = self.method(manager, "__enter__")

        def run() -> None:
            if item.optional_vars:
                self.assign(item.optional_vars, entered)
            self._With(node, position + 1)

        if is_kind(manager, *SETS_A_MODE):
            with self.inside(Block.WITH, True, manager):
                run()
        else:
            self.unknown(manager)
            anywhere = self._attempt(run)
            self.frame.bindings = merge_bindings([anywhere, self.frame.bindings])
            self.unknown()

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for annotation in (node.returns, *(each.annotation for each in parameters_of(node.args))):
            self._annotate(annotation)
        self._define(node, lambda: self._Lambda(node))

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        def make() -> Value:
            bases = [self.evaluate(base) for base in node.bases]
            self.escape(*(self.evaluate(keyword.value) for keyword in node.keywords))
            outer = self.frame
            inner = self.frame = Frame(self.open_scope(node, outer.scope), {}, outer)
            self.block(node.body)
            self.frame, body = outer, inner.bindings or {}
            if any(UNBOUND in value for value in body.values()) or inner.bindings is None:
                raise UnprovableError(node)
            made = self.class_of_body[inner.scope] = self.make_class(node, bases, body)
            return made

        self._define(node, make)

    def _define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, make: Callable[[], Value]
    ) -> None:
        """Make a function or a class, apply its decorators, and bind its name."""
        decorators = [(each, self.evaluate(each)) for each in node.decorator_list]
        value = make()
        for self.node, decorator in reversed(decorators):
            value = self.call(decorator, Call("", (value,)))
        self.node = node
        self.bind(node.name, value)
