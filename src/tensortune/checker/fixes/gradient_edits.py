"""Edits that keep PyTorch from holding on to autograd graphs."""

import ast
from itertools import takewhile

from tensortune.checker.fixes import hoisting, layout
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.pytorch import can_detach, can_run_without_gradients
from tensortune.checker.fixes.proving import proven
from tensortune.checker.fixes.spelling import spelt_in
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.model.autograd import Kept, fate_of
from tensortune.checker.model.evaluation import fates_of_whole
from tensortune.checker.model.loops import Repetition
from tensortune.checker.proofs.autograd import prove_detaching, prove_no_gradients
from tensortune.checker.summary import Tag

PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)
PYTHON_BLOCKS = 20
"""Python compiles no deeper nesting of loops, `with` and `try`."""
SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)


def detach(kept: Kept, repetition: Repetition, syntax: Syntax) -> Plan | None:
    """A helper that other callers give floats keeps its code."""
    term, loss, later = kept.term, kept.held.value, fates_of_whole(kept)
    is_container = loss.tag in (Tag.DISPLAY, Tag.GATHER)
    if term.frame.entry or is_container or any(whole.backward for whole in later):
        return None
    part = _kept_part(syntax, kept) if loss in term.operands else None
    if part is None or not can_detach(loss):
        return None
    start, end = syntax.span(part)
    changes = [Change(end, end, ".detach()")]
    if not isinstance(part, PRIMARIES):
        changes = [Change(start, start, "("), Change(end, end, ").detach()")]
    plan = Plan(changes, "Add `.detach()`", "no gradients are taken through what is kept")
    user = syntax.parents[part]
    return proven(plan, syntax, term, part, lambda run: prove_detaching(run, part, user))


def _kept_part(syntax: Syntax, kept: Kept) -> ast.expr | None:
    term, position = kept.term, kept.term.operands.index(kept.held.value)
    if term.tag == Tag.GATHER:
        return syntax.call_of(kept.site) if kept.site.tag == Tag.CALL else None
    match syntax.call_of(term) if term.tag == Tag.CALL else syntax.statement_at(term):
        case ast.Call(func=ast.Attribute(attr="append"), args=[part]):
            return part
        case ast.Assign(targets=[_], value=part) if term.tag == Tag.STORE_ITEM:
            return part
        case ast.AugAssign(value=part) if position:
            return part
        case ast.Assign(value=ast.BinOp(left=left, right=right)) if term.tag == Tag.OP:
            return right if position else left
    return None


def without_gradients(repetition: Repetition, syntax: Syntax) -> Plan | None:
    site = repetition.site
    call = syntax.call_of(site)
    name = call and spelt_in(syntax, call, "torch", "no_grad")
    if not call or not name or not _can_wrap(syntax, call):
        return None
    fate = fate_of(site.merged, False)  # Other callers may train with it.
    if fate.backward or not can_run_without_gradients(site):
        return None
    statement = syntax.statement_of(call)
    start, end = syntax.line_start(syntax.start(statement)), syntax.end(statement)
    old = layout.indentation(syntax, start)
    step = "\t" if "\t" in old else "    "
    lines = layout.shifted(syntax, start, end, old, old + step)
    changes = [*name.changes, Change(start, end, f"{old}with {name.text}():\n{lines}")]
    doubt = "no gradients are needed through this statement, and the model does the same without"
    plan = Plan(changes, f"Put the statement under `{name.text}()`", doubt)
    return proven(plan, syntax, site, call, lambda run: prove_no_gradients(run, statement), name)


def _around(syntax: Syntax, call: ast.Call) -> list[ast.AST]:
    """Return the expressions between a call and its statement."""
    return list(takewhile(lambda up: not isinstance(up, ast.stmt), syntax.ancestors(call)))


def _blocks_opened_by(node: ast.AST) -> int:
    if isinstance(node, ast.With | ast.AsyncWith):
        return len(node.items)
    return 3 if isinstance(node, ast.Try) else isinstance(node, ast.For | ast.While)


def _can_wrap(syntax: Syntax, call: ast.Call) -> bool:
    """A lambda or a generator may run after the block, and a `yield` would take the mode along."""
    statement = syntax.statement_of(call)
    is_lazy = any(isinstance(up, ast.Lambda | ast.GeneratorExp) for up in _around(syntax, call))
    return (
        isinstance(statement, SIMPLE_STATEMENTS)
        and layout.has_own_lines(syntax, statement)
        and statement not in syntax.displayed
        and sum(_blocks_opened_by(up) for up in syntax.ancestors(statement)) < PYTHON_BLOCKS
        and not (is_lazy or hoisting.has_effect_on_names(statement))
    )
