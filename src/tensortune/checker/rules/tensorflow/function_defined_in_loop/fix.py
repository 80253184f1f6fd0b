"""Create a `tf.function` once: before its loop, or at the top level of its file."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from tensortune.checker.edits import hoist, layout
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.tf_function import invocations
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.proofs.traces import prove_creating_once
from tensortune.checker.rules.shared.hoist_checks import can_run_before, loop_anchor
from tensortune.checker.rules.tensorflow.function_defined_in_loop.captures import inputs
from tensortune.checker.rules.tensorflow.shared.argument_checks import can_keep_trace
from tensortune.checker.semantic.points_to.objects import Bound, Compiled, Function, Partial
from tensortune.checker.semantic.program import Value

CALLABLES = (Function, Bound, Partial, Compiled)


@dataclass
class Move:
    """A move of code to just before `anchor`: a loop, or a top-level definition that it calls."""

    syntax: Syntax
    anchor: ast.stmt
    to_top: bool

    def is_left_behind(self, read: ast.Name) -> bool:
        """Whether a name would not have its value at the new place."""
        scopes = self.syntax.scopes
        if self.to_top:
            return scopes.binding_scope(read.id, read) is not scopes.module
        return hoist.is_made_in(self.syntax, read, self.anchor)

    def can_compute(self, node: ast.AST, but: ast.AST | None = None) -> bool:
        """Whether an expression has the same meaning before the anchor."""
        reads = [read for read in self.syntax.scopes.outer_reads(node) if read is not but]
        start, end = self.syntax.start(self.anchor), len(self.syntax.text)
        is_early = not self.to_top or not any(
            self.syntax.scopes.is_bound_between(read.id, read, start, end) for read in reads
        )
        is_free = not any(map(self.is_left_behind, reads))
        return is_early and is_free and not hoist.has_effect_on_names(node)


def hoist_function(repetition: Repetition, syntax: Syntax) -> Plan | None:
    """Move the creation of a `tf.function` out of its loop, and pass it what it captured there."""
    loop, site = repetition
    node, to_top = syntax.node_of(site), site.frame is not loop.frame
    if node is None:
        return None
    anchor = syntax.top_statement(node) if to_top else loop_anchor(loop, node, syntax)
    if anchor is None or (to_top and not hoist.can_precede(syntax, anchor)):
        return None
    move = Move(syntax, anchor, to_top)
    definition, passed = _definition(move, node, site), []
    if definition:
        reads = [read for part in definition.body for read in syntax.scopes.outer_reads(part)]
        reads = [
            read for read in reads if syntax.scopes.binding_scope(read.id, read) is not definition
        ]
        passed = list(dict.fromkeys(r.id for r in reads if move.is_left_behind(r)))
    if not _renewed_inputs(repetition) <= set(passed) or _is_given_new_code(repetition):
        return None
    if not can_keep_trace(repetition, passed) or not (to_top or can_run_before(loop, site)):
        return None
    if site.is_decoration:
        moved = _move_decorated(move, definition, passed) if definition else None
    else:
        moved = _move_wrapped(move, node, definition, passed)
    if moved is None:
        return None
    lines, changes = moved
    gap = "\n\n" if to_top else "\n" if definition else ""
    place = "at the top level of the file" if to_top else "before the loop"
    names = ", ".join(f"`{name}`" for name in passed)
    message = f"Create the `tf.function` once, {place}"
    changes = [hoist.insert_before(syntax, anchor, lines + gap), *changes]
    if passed:
        message += f", and pass it {names}"
        return Plan(changes, message, f"{names} may become a tensor or an argument")
    if to_top:
        return Plan(changes, message, "no caller needs a new trace on each call")
    plan = Plan(changes, message, "it needs no new trace: the first keeps the values it captures")
    creation = definition if definition and site.is_decoration else node
    statement = syntax.statement_of(node)
    is_moved = any(not c.text and c.start <= syntax.start(node) < c.end for c in changes)
    binding = creation if creation is definition else statement if is_moved else None
    return prove(
        plan,
        syntax,
        site,
        creation,
        lambda run: prove_creating_once(run, anchor, creation, definition, binding),
    )


def _definition(move: Move, node: ast.expr, site: Value) -> ast.FunctionDef | None:
    """Return the `def` that has to move too."""
    found: ast.AST | None = move.syntax.parents[node] if site.is_decoration else None
    match node:
        case ast.Call(args=[ast.Name() as name, *_]) if not found and move.is_left_behind(name):
            found = move.syntax.scopes.bindings(name.id, name)[0]
    return found if isinstance(found, ast.FunctionDef) else None


def _renewed_inputs(repetition: Repetition) -> set[str]:
    """Return the names of the changing inputs that a kept trace would freeze.

    Only the function's own captures can be passed in. Any other name starts with a dot.
    """
    iteration, names = iteration_of(repetition.loop), set()
    for call, target in invocations(*repetition):
        own = getattr(target.callee, "body", None)
        for found in inputs(call, target):
            value, root = found.value, found.value.root
            if not found.captured and value.tag != Tag.ATTR:
                continue  # An argument is passed anew to each call.
            if iteration.identity_variance(value) is Variance.INVARIANT:
                continue
            if found.captured and own in (value.body, value.body.parent):
                names.add(root.identifier)
            elif found.captured or root.tag != Tag.PARAM or root.identifier == "self":
                names.add(f".{found.name}")
    return names


def _is_given_new_code(repetition: Repetition) -> bool:
    """Whether each iteration passes a new function, as in `compiled(lambda x: x * rate)`.

    That forces a new trace, wherever the compiled function is made.
    """
    iteration = iteration_of(repetition.loop)
    return any(
        iteration.identity_variance(given) is not Variance.INVARIANT and type(pointee) in CALLABLES
        for _, target in invocations(*repetition)
        for given in target.arguments.values
        for pointee in given.points_to
    )


def _move_decorated(
    move: Move, definition: ast.FunctionDef, passed: list[str]
) -> tuple[str, list[Change]] | None:
    """Return the lines to insert and the other changes, for `@tf.function` on a `def`."""
    users = move.syntax.scopes.reads(definition.name, definition)
    calls = _pass_captures(move, definition, definition.decorator_list, users, passed)
    moved = (
        _move_definition(move, definition, passed) if len(definition.decorator_list) == 1 else None
    )
    if calls is None or moved is None:
        return None
    name, lines, removal = moved
    renamed = [Change(*move.syntax.span(user), name) for user in users if name != user.id]
    return lines, [removal, *renamed, *calls]


def _move_wrapped(
    move: Move, node: ast.expr, definition: ast.FunctionDef | None, passed: list[str]
) -> tuple[str, list[Change]] | None:
    """Return the lines to insert and the other changes, for `compiled = tf.function(step)`."""
    syntax, scopes = move.syntax, move.syntax.scopes
    wrapped = node.args[0] if isinstance(node, ast.Call) and node.args else None
    if not move.can_compute(node, but=wrapped if definition else None):
        return None
    lines, changes = "", []
    if definition:
        users: Sequence[ast.expr] = [node]
        match syntax.statement_of(node):
            case ast.Assign(targets=[ast.Name() as target], value=value) if value is node:
                is_own = scopes.is_bound_once(target.id, target)
                users = scopes.reads(target.id, target) if is_own else users
        calls = _pass_captures(move, definition, [node], users, passed)
        is_private = scopes.reads(definition.name, definition) == [wrapped]
        moved = _move_definition(move, definition, passed) if is_private else None
        if calls is None or moved is None or moved[0] != definition.name:
            return None
        lines, changes = moved[1] + ("\n\n" if move.to_top else "\n"), [moved[2], *calls]
    word = getattr(wrapped, "id", None) or getattr(wrapped, "attr", "function")
    assignment, change = hoist.take_out(syntax, node, move.anchor, f"compiled_{word.strip('_')}")
    return lines + assignment, [*changes, change]


def _pass_captures(
    move: Move,
    definition: ast.FunctionDef,
    compilers: list[ast.expr],
    users: Sequence[ast.expr],
    passed: list[str],
) -> list[Change] | None:
    """Add the captures to each call. None if some use is no plain call."""
    if not passed:
        return []
    syntax, signature = move.syntax, definition.args
    if signature.defaults or signature.vararg or signature.kwarg or signature.kwonlyargs:
        return None
    options = [call for call in compilers if isinstance(call, ast.Call)]
    if any(k.arg in (None, "input_signature") for call in options for k in call.keywords):
        return None
    bindings = [b for name in passed for b in syntax.scopes.bindings(name, definition)]
    if not all(isinstance(binding, ast.Name | ast.arg) for binding in bindings):
        return None
    changes = []
    for user in users:
        call = syntax.parents[user]
        if not isinstance(call, ast.Call) or call.func is not user:
            return None
        if syntax.scopes.of(user) is not syntax.scopes.of(definition):
            return None
        has_generator = any(isinstance(given, ast.GeneratorExp) for given in call.args)
        if has_generator or (call.keywords and "self" in passed):
            return None
        given = [f"{name}={name}" if call.keywords else name for name in passed]
        changes.append(layout.with_argument(syntax, call, ", ".join(given)))
    return changes


def _move_definition(
    move: Move, definition: ast.FunctionDef, passed: list[str]
) -> tuple[str, str, Change] | None:
    """Return a definition's name and lines at the anchor, and its removal."""
    syntax, scopes, name = move.syntax, move.syntax.scopes, definition.name
    header = [*definition.decorator_list, definition.args, *filter(None, [definition.returns])]
    if name in passed or not scopes.is_bound_once(name, definition):
        return None
    if not all(map(move.can_compute, header)) or not hoist.can_leave_block(syntax, definition):
        return None
    if any(_needs_its_place(part) for part in ast.walk(definition)):
        return None
    opening = syntax.masked.index("(", syntax.start(definition))
    inner = []
    if move.to_top and not scopes.claim_global(name):
        outer = getattr(scopes.of(definition), "name", "").strip("_")
        at = syntax.masked.rindex(name, 0, opening)
        inner.append(Change(at, at + len(name), name := scopes.fresh(f"{outer}_{name.strip('_')}")))
    if passed:
        parameters: list[ast.AST] = [*definition.args.posonlyargs, *definition.args.args]
        after = syntax.end(parameters[-1]) if parameters else opening
        closing = syntax.masked.index(")", after)
        inner.append(layout.append_item(syntax, parameters, closing, ", ".join(passed)))
    start, end = layout.lines_of(syntax, definition)
    old = layout.indentation(syntax, syntax.start(definition))
    new = layout.indentation(syntax, layout.head_of(syntax, move.anchor))
    lines = layout.reindent(syntax, start, end, old, new, inner)
    return name, lines, layout.without_lines(syntax, start, end, and_blanks=True)


def _needs_its_place(node: ast.AST) -> bool:
    """Whether code would change its meaning if it left its class or function.

    Private names are mangled with the class's, and `super()` finds the class around it.
    """
    name = getattr(node, "attr", None) or getattr(node, "id", "")
    is_private = name.startswith("__") and not name.endswith("__")
    return isinstance(node, ast.Nonlocal) or is_private or name in ("super", "__class__")
