"""Edits that keep PyTorch from holding on to autograd graphs."""

import ast
from itertools import takewhile

from tensortune.checker.fixes import hoisting, layout
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.pytorch import can_detach, can_run_without_gradients
from tensortune.checker.fixes.spelling import spelt_in
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.knowledge import torch
from tensortune.checker.model.autograd import ARITHMETIC, Fate, Kept, fate_of, terms_of, views
from tensortune.checker.model.company import is_mentioned_with
from tensortune.checker.model.definitions import definitions
from tensortune.checker.model.evaluation import fates_of_whole
from tensortune.checker.model.forward_passes import network_of
from tensortune.checker.model.loops import Repetition
from tensortune.checker.model.names import library_names
from tensortune.checker.model.origins import Instance, Made
from tensortune.checker.model.program import Value
from tensortune.checker.model.reach import bodies_below
from tensortune.checker.summary import MUTATORS, Tag

PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)
SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)
FAST_PATHS = ("Transformer", "TransformerEncoder", "TransformerEncoderLayer", "MultiheadAttention")
"""Without gradients these may skip padding, and give other numbers there."""
GRADIENT_WORDS = ("autograd", "is_grad_enabled", "register_forward_hook", *torch.ASK_GRAPH)
PLAIN_CALLS = torch.KEEP_GRAPH | torch.CUT_GRAPH | {"append", "extend"}


def detach(fate: Fate, kept: Kept, repetition: Repetition, syntax: Syntax) -> Plan | None:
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
    doubt = None
    if any(whole.escapes for whole in later):
        doubt = "no gradients are taken through what is kept"
    elif not _is_always_tensor(loss, fate):
        doubt = "the loss is a tensor on every path"
    return Plan(changes, "Add `.detach()`", doubt)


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


def _is_always_tensor(value: Value, fate: Fate, depth: int = 3) -> bool:
    """Whether every path computes it from the graph, and none leaves a Python number there."""
    for term in definitions(value):
        if term.tag == Tag.OP and depth:
            parts = [part for part in terms_of(term) if part is not term]
            if not any(_is_always_tensor(part, fate, depth - 1) for part in parts):
                return False
        elif term.tag in (Tag.OP, Tag.CONST, Tag.DISPLAY) or term.merged not in fate.reached:
            return False
        elif term.tag == Tag.CALL and term.operand(0).name == "sum" and not term.method:
            return False  # Of nothing, it is 0.
        elif term.tag == Tag.CALL and not _gives_tensor(term):
            return False
    return True


def _gives_tensor(call: Value) -> bool:
    """A loss function that is not seen may give a number, or several losses."""
    if call.method in torch.KEEP_GRAPH or any(r.name == "backward" for r in call.readers):
        return True
    callee = call.operand(0)
    makers = [(o.maker or "") if type(o) is Made else "" for o in callee.origins]
    names = library_names(callee) or makers
    return bool(names) and all(name.startswith("torch.") for name in names)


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
    doubt = None
    if _may_need_gradients(site, fate) or not _computes_only(syntax, call):
        doubt = "no gradients are needed through this statement"
    elif _may_change_in_place(syntax, site):
        doubt = "the output is not changed in place by a tensor that needs gradients"
    elif _may_take_fast_path(site):
        doubt = "the model gives the same without gradients, which attention layers may not"
    return Plan(changes, f"Put the statement under `{name.text}()`", doubt)


def _around(syntax: Syntax, call: ast.Call) -> list[ast.AST]:
    """Return the expressions between a call and its statement."""
    return list(takewhile(lambda up: not isinstance(up, ast.stmt), syntax.ancestors(call)))


def _can_wrap(syntax: Syntax, call: ast.Call) -> bool:
    """A lambda or a generator may run after the block, and a `yield` would take the mode along."""
    statement = syntax.statement_of(call)
    is_lazy = any(isinstance(up, ast.Lambda | ast.GeneratorExp) for up in _around(syntax, call))
    return (
        isinstance(statement, SIMPLE_STATEMENTS)
        and layout.has_own_lines(syntax, statement)
        and not (is_lazy or hoisting.has_effect_on_names(statement))
    )


def _computes_only(syntax: Syntax, call: ast.Call) -> bool:
    """Whether all that its statement computes goes into the call, or comes of its result."""
    statement = syntax.statement_of(call)
    others = [n for n in ast.walk(statement) if isinstance(n, ast.Call) and n is not call]
    chained = (ast.Attribute, ast.Subscript, ast.Call, ast.ListComp)
    return (
        not isinstance(statement, ast.AugAssign)
        and all(isinstance(up, chained) for up in _around(syntax, call))
        and all(getattr(other.func, "attr", None) in PLAIN_CALLS for other in others)
    )


def _may_need_gradients(site: Value, fate: Fate) -> bool:
    file = site.body.file
    if fate.escapes or is_mentioned_with(file, GRADIENT_WORDS):
        return True
    if not is_mentioned_with(file, torch.GRADIENT_TAKERS):
        return False
    stores = (Tag.STORE_ATTR, Tag.STORE_NAME)
    bodies = bodies_below([site])
    return bool(fate.returns) or any(
        any(tag in body.by_tag for tag in stores) or not MUTATORS.isdisjoint(body.by_name)
        for body in bodies  # A network may leave tensors behind, such as an auxiliary loss.
    )


def _may_change_in_place(syntax: Syntax, site: Value) -> bool:
    """PyTorch refuses that for a view made without gradients. A summary spells `*=` as `*`."""
    readers = [r for view in views(site.merged) for r in view.readers if r.inputs[0] == view.index]
    return any(
        reader.tag == Tag.STORE_ITEM
        or (reader.tag == Tag.ATTR and reader.label.endswith("_"))
        or (
            reader.is_op(*ARITHMETIC)
            and reader.operand(-1).tag != Tag.CONST
            and (reader.body.file is not site.body.file or f"{reader.label}=" in syntax.text)
        )
        for reader in readers
    )


def _may_take_fast_path(site: Value) -> bool:
    is_known = all(
        type(o) is Instance or (type(o) is Made and (o.maker or "").startswith("torch.nn."))
        for o in network_of(site).origins
    )
    return not is_known or is_mentioned_with(site.body.file, (*FAST_PATHS, "from_pretrained"))
