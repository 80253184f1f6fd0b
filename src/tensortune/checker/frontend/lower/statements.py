"""Lower statements: assignments, branches and loops."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tensortune.checker.frontend.ir import STAR_IMPORT, Block, Exit, Scope, Tag
from tensortune.checker.frontend.lower.annotations import type_name
from tensortune.checker.frontend.lower.builder import HANDLERS, Changes, Variable
from tensortune.checker.frontend.lower.expressions import SYMBOLS, Expressions, field_of
from tensortune.checker.frontend.lower.parser import Parsed

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass
class OpenLoop:
    """A loop whose body is being lowered."""

    carried: dict[Variable, list[int]]
    """For each variable that the loop assigns, the operands of its LOOP_PHI."""
    breaks: list[Changes] = field(default_factory=list)
    continues: int = 0


class Statements(Expressions):
    """Lowers statements. Each `visit_` method returns an `Exit`, or None to fall through."""

    def __init__(self, scope: int, imports: list[tuple[int, str, str]], parsed: Parsed) -> None:
        super().__init__()
        self.scope = scope
        self.imports = imports
        self.parsed = parsed
        self.loops: list[OpenLoop] = []

    def block(self, statements: list[ast.stmt]) -> int:
        """Lower a list of statements, and return its `Exit`."""
        region, ending = self.region, 0
        for statement in statements:
            handler = HANDLERS.get(type(statement))
            if handler:
                exit = handler(self, statement)
                ending = ending or exit or 0
        while self.region != region:  # Opened by an early exit, for the rest of the block.
            self.close_region(ending)
        return ending

    def visit_Expr(self, node: ast.Expr) -> int | None:
        if type(node.value) is ast.Constant:
            return None
        tag, operands, _, _ = self.terms[self.lower(node.value)]
        if tag == Tag.CALL:
            callee_tag, _, name, _ = self.terms[operands[0]]
            if callee_tag <= Tag.LAST_NAMED and name in ("exit", "quit"):
                return Exit.RAISE
        return None

    def visit_Assign(self, node: ast.Assign) -> None:
        term = self.lower(node.value)
        if type(node.value) is ast.BinOp:
            self.set_span_of_sum(term, node)
        elif type(node.value) is ast.IfExp:
            parts = (node.value.body, node.value.orelse)
            for arm, part in zip(self.terms[term][1], parts, strict=True):
                if type(part) is ast.BinOp:
                    self.set_span_of_sum(arm, node)
        for target in node.targets:
            if type(target) is ast.Name:
                self.assign(target.id, term)
            else:
                self.store(target, term)
                if type(target) is ast.Subscript:
                    self.set_span(len(self.terms) - 1, node)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        operands = (self.lower(node.target), self.lower(node.value))
        term = self.add(Tag.OP, operands, SYMBOLS[type(node.op)])
        self.set_span_of_sum(term, node)
        self.store(node.target, term)

    def set_span_of_sum(self, term: int, node: ast.stmt) -> None:
        """Keep the place of `total = total + x`, since rules about accumulators report there."""
        if self.terms[term][2] == "+":
            self.set_span(term, node)

    def set_span(self, term: int, node: ast.stmt) -> None:
        tag, operands, label, _ = self.terms[term]
        span = (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        self.terms[term] = (tag, operands, label, span)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        operands = () if node.value is None else (self.lower(node.value),)
        if annotation := type_name(node.annotation):
            self.store(node.target, self.add(Tag.ANNOTATED, operands, annotation))
        elif operands:
            self.store(node.target, operands[0])

    def visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.store(target, self.add(Tag.OPAQUE))

    def visit_Assert(self, node: ast.Assert) -> None:
        self.add(Tag.OPAQUE, (self.lower(node.test),))

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> None:
        if self.scope != Scope.MODULE:
            self.outer_names.update(node.names)

    visit_Nonlocal = visit_Global

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imports.append((0, alias.name, ""))
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self.assign(alias.asname or module, self.add_import(0, module))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            if alias.name == STAR_IMPORT:
                self.imports.append((node.level, node.module or "", STAR_IMPORT))
            else:
                term = self.add_import(node.level, node.module or "", alias.name)
                self.assign(alias.asname or alias.name, term)

    def visit_Return(self, node: ast.Return) -> int:
        term = self.constant(None) if node.value is None else self.lower(node.value)
        self.add(Tag.RETURN, (term,))
        return Exit.RETURN

    def visit_Raise(self, node: ast.Raise) -> int:
        return Exit.RAISE

    def visit_Break(self, node: ast.Break) -> int:
        if self.loops:
            loop = self.loops[-1]
            loop.breaks.append({variable: self.values.get(variable) for variable in loop.carried})
        return Exit.BREAK

    def visit_Continue(self, node: ast.Continue) -> int:
        if self.loops:
            self.loops[-1].continues += 1
            self.end_iteration(self.loops[-1])
        return Exit.CONTINUE

    def block_in_region(
        self, kind: int, control: int, node: Any, statements: list[ast.stmt]
    ) -> int:
        """Lower a block in a region of its own."""
        continues = self.loops[-1].continues if self.loops else 0
        self.open_region(kind, control, node.lineno, node.col_offset)
        exit = self.block(statements)
        if exit and self.loops and self.loops[-1].continues > continues:
            exit = Exit.CONTINUE
        self.close_region(exit)
        return exit

    def arm(
        self, kind: int, control: int, node: Any, statements: list[ast.stmt]
    ) -> tuple[Changes, int]:
        """Lower one arm of a branch, and return its assignments and its `Exit`."""
        if not statements:
            return {}, Exit.FALLS_THROUGH
        outer = self.begin_arm()
        exit = self.block_in_region(kind, control, node, statements)
        return self.end_arm(outer), exit

    def rejoin(self, arms: list[tuple[Changes, int]], test: int | None = None) -> int:
        """Merge the arms that fall through, and return the `Exit` of the whole branch."""
        live = [changes for changes, exit in arms if not exit]
        self.merge(live or [changes for changes, _ in arms], test)
        return min(exit for _, exit in arms)

    def visit_If(self, node: ast.If) -> int:
        test = self.lower(node.test)
        if len(node.body) == 1 and type(node.body[0]) is ast.Raise and not node.orelse:
            return Exit.FALLS_THROUGH  # A check of the arguments.
        then = self.arm(Block.THEN, test, node, node.body)
        otherwise = self.arm(Block.ELSE, test, node, node.orelse)
        exit = self.rejoin([then, otherwise], test)
        if not exit and (then[1] or otherwise[1]) not in (Exit.FALLS_THROUGH, Exit.RAISE):
            # After `if done: return`, the rest of the block is the other arm.
            kind = Block.ELSE if then[1] else Block.THEN
            self.open_region(kind, test, node.lineno, node.col_offset)
        return exit

    def visit_Match(self, node: ast.Match) -> int:
        subject = self.lower(node.subject)
        arms: list[tuple[Changes, int]] = [({}, Exit.FALLS_THROUGH)]
        for case in node.cases:
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    self.assign(name, self.add(Tag.OPAQUE, (subject,)))
            operands = [subject, self.lower(case.guard)] if case.guard else [subject]
            test = self.add(Tag.OPAQUE, operands)
            arms.append(self.arm(Block.THEN, test, case.pattern, case.body))
        return self.rejoin(arms)

    def visit_Try(self, node: ast.Try | ast.TryStar) -> int:
        outer = self.begin_arm()
        exit = self.block_in_region(Block.TRY, -1, node, [*node.body, *node.orelse])
        tried = self.end_arm(outer)
        arms, caught = [(tried, exit)], -1
        for handler in node.handlers:
            outer = self.begin_arm()
            self.merge([tried, {}])
            caught = self.lower(handler.type) if handler.type else self.constant(None)
            if handler.name:
                self.assign(handler.name, self.add(Tag.OPAQUE))
            exit = self.block_in_region(Block.HANDLER, caught, handler, handler.body)
            arms.append((self.end_arm(outer), exit))
        exit = self.rejoin(arms)
        exit = self.block(node.finalbody) or exit
        if arms[0][1] and not exit:  # Only a failure reaches the rest of the block.
            self.open_region(Block.HANDLER, caught, node.lineno, node.col_offset)
        return exit

    visit_TryStar = visit_Try

    def visit_With(self, node: ast.With | ast.AsyncWith) -> int:
        for item in node.items:
            manager = self.lower(item.context_expr)
            self.open_region(Block.WITH, manager, node.lineno, node.col_offset)
            if item.optional_vars:
                self.store(item.optional_vars, self.add(Tag.ENTER, (manager,)))
        exit = self.block(node.body)
        for _ in node.items:
            self.close_region()
        return exit

    visit_AsyncWith = visit_With

    def visit_For(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        """Lower any loop. Each variable that it assigns gets a LOOP_PHI at its head."""
        before = {
            variable: self.term_or_read(variable, self.values.get(variable))
            for variable in self.assigned_in(node)
            if variable not in self.outer_names
        }
        if isinstance(node, ast.While):
            kind, control = Block.WHILE, -1
        else:
            kind, control = Block.FOR, self.lower(node.iter)
        number = self.open_region(kind, control, node.lineno, node.col_offset)
        loop = OpenLoop({v: [] if term is None else [term] for v, term in before.items()})
        at_head: Changes = {}
        for variable, operands in loop.carried.items():
            name = variable if isinstance(variable, str) else None
            self.bind(variable, self.add(Tag.LOOP_PHI, operands, name, number))
            at_head[variable] = self.values[variable]
        endless = False
        if isinstance(node, ast.While):
            self.set_control(self.lower(node.test))
            endless = isinstance(node.test, ast.Constant)
        else:
            self.store(node.target, self.add(Tag.ELEMENT, (control,), number))
        self.loops.append(loop)
        exit = self.block(node.body)
        if not exit:
            self.end_iteration(loop)
        self.loops.pop()
        self.close_region(Exit.FALLS_THROUGH if loop.continues else exit)
        self.merge([at_head])
        unbroken = self.add(Tag.OPAQUE) if node.orelse else -1
        finished, exit = self.arm(Block.THEN, unbroken, node, node.orelse)
        self.merge(loop.breaks if (endless or exit) and loop.breaks else [finished, *loop.breaks])

    visit_AsyncFor = visit_While = visit_For

    def end_iteration(self, loop: OpenLoop) -> None:
        """Add the present value of each carried variable to the operands of its LOOP_PHI."""
        for variable, operands in loop.carried.items():
            term = self.term_or_read(variable, self.values.get(variable))
            if term is not None and term not in operands[-1:]:
                operands.append(term)

    def assigned_in(self, loop: ast.stmt) -> Iterable[Variable]:
        """Return the variables that a loop assigns, before it is lowered."""
        found: dict[Variable, None] = {}
        pending: list[Any] = [loop]
        if self.parsed.may_have_walrus(loop):
            pending += [node.target for node in ast.walk(loop) if isinstance(node, ast.NamedExpr)]
        while pending:
            node = pending.pop()
            if parts := ASSIGNING_PARTS.get(type(node)):
                for name in parts:
                    part = getattr(node, name)
                    pending += part if type(part) is list else [part]
            elif isinstance(node, ast.Name):
                found[node.id] = None
            elif isinstance(node, Definition):
                found[node.name] = None
            elif variable := field_of(node):
                found[variable] = None
        return found


ASSIGNING_PARTS: dict[type, tuple[str, ...]] = {
    ast.Assign: ("targets",),
    ast.Tuple: ("elts",),
    ast.List: ("elts",),
    ast.Starred: ("value",),
    ast.withitem: ("optional_vars",),
    ast.Match: ("cases",),
    **dict.fromkeys([ast.AugAssign, ast.AnnAssign], ("target",)),
    **dict.fromkeys([ast.For, ast.AsyncFor], ("target", "body", "orelse")),
    **dict.fromkeys([ast.If, ast.While], ("body", "orelse")),
    **dict.fromkeys([ast.With, ast.AsyncWith], ("items", "body")),
    **dict.fromkeys([ast.Try, ast.TryStar], ("body", "handlers", "orelse", "finalbody")),
    **dict.fromkeys([ast.ExceptHandler, ast.match_case], ("body",)),
}
"""For each class of node, the fields in which an assignment's target can lie."""
