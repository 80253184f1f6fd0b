"""Add `.detach()` to a loss that is kept."""

import ast

from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.torch.autograd import Kept
from tensortune.checker.frameworks.torch.eval_loops import escapes_of_whole
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.proofs.autograd import prove_detaching
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.points_to.objects import is_a
from tensortune.checker.semantic.program import Value

PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)


def detach(kept: Kept, repetition: Repetition, syntax: Syntax) -> Plan | None:
    """Rewrite `total += loss` as `total += loss.detach()`.

    A helper keeps its code, because other callers may give it floats.
    """
    term, loss, later = kept.term, kept.held.value, escapes_of_whole(kept)
    is_container = loss.tag in (Tag.CONTAINER, Tag.COMPREHENSION)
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
    return prove(plan, syntax, term, part, lambda run: prove_detaching(run, part, user))


def _kept_part(syntax: Syntax, kept: Kept) -> ast.expr | None:
    """Return the expression of the loss, in the statement that keeps it."""
    term, position = kept.term, kept.term.operands.index(kept.held.value)
    if term.tag == Tag.COMPREHENSION:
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


def can_detach(loss: Value) -> bool:
    """Whether no path is shown to leave a Python number or a container in the loss."""
    terms = definitions(loss)
    is_written = any(term.tag in (Tag.CONST, Tag.CONTAINER, Tag.COMPREHENSION) for term in terms)
    return not is_written and not is_a(loss, (*SCALARS, *CONTAINERS, Kind.ARRAY))
