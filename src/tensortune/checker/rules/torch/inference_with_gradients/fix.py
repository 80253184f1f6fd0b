"""Put a forward pass under `torch.no_grad()`."""

import ast
from itertools import takewhile

from tensortune.checker.edits import hoist, layout
from tensortune.checker.edits.imports import local_name
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.autograd import ARITHMETIC, escapes_of, views
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.proofs.autograd import prove_no_gradients
from tensortune.checker.semantic.list_elements import expressions
from tensortune.checker.semantic.program import Value

PYTHON_BLOCKS = 20
"""Python compiles no deeper nesting of loops, `with` and `try`."""
SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)


def without_gradients(repetition: Repetition, syntax: Syntax) -> Plan | None:
    site = repetition.site
    call = syntax.call_of(site)
    name = call and local_name(syntax, call, "torch", "no_grad")
    if not call or not name or not _can_wrap(syntax, call):
        return None
    escapes = escapes_of(site.merged, False)  # Other callers may train with it.
    if escapes.backward or not can_run_without_gradients(site):
        return None
    statement = syntax.statement_of(call)
    start, end = syntax.line_start(syntax.start(statement)), syntax.end(statement)
    old = layout.indentation(syntax, start)
    step = "\t" if "\t" in old else "    "
    lines = layout.reindent(syntax, start, end, old, old + step)
    changes = [*name.changes, Change(start, end, f"{old}with {name.text}():\n{lines}")]
    reason = "no gradients are needed through this statement, and the model does the same without"
    plan = Plan(changes, f"Put the statement under `{name.text}()`", reason)
    return prove(plan, syntax, site, call, lambda run: prove_no_gradients(run, statement), name)


def _around(syntax: Syntax, call: ast.Call) -> list[ast.AST]:
    """Return the expressions between a call and its statement."""
    return list(takewhile(lambda up: not isinstance(up, ast.stmt), syntax.ancestors(call)))


def _blocks_opened_by(node: ast.AST) -> int:
    """Return how many levels a statement may count for, towards `PYTHON_BLOCKS`."""
    if isinstance(node, ast.With | ast.AsyncWith):
        return len(node.items)
    return 3 if isinstance(node, ast.Try) else isinstance(node, ast.For | ast.While)


def _can_wrap(syntax: Syntax, call: ast.Call) -> bool:
    """Whether the call's statement can stand in a `with` block of its own.

    A lambda or a generator may run after the block, and a `yield` would take the mode along.
    """
    statement = syntax.statement_of(call)
    is_lazy = any(isinstance(up, ast.Lambda | ast.GeneratorExp) for up in _around(syntax, call))
    return (
        isinstance(statement, SIMPLE_STATEMENTS)
        and layout.has_own_lines(syntax, statement)
        and statement not in syntax.displayed
        and sum(_blocks_opened_by(up) for up in syntax.ancestors(statement)) < PYTHON_BLOCKS
        and not (is_lazy or hoist.has_effect_on_names(statement))
    )


def can_run_without_gradients(forward: Value) -> bool:
    """Whether the file may import PyTorch, and no weight changes a view of the output in place.

    PyTorch refuses that, if the view was made without gradients:

        scores = model(x)[0]
        scores.mul_(model.weight)
    """
    if "torch" not in forward.body.file.packages and "tensorflow" in forward.program.packages:
        return False  # A file that serves several backends must load with any one of them.
    readers = [r for view in views(forward.merged) for r in view.readers if r.subject is view]
    methods = [r for r in readers if r.tag == Tag.ATTR and r.identifier.endswith("_")]
    changes = [call for method in methods for call in method.readers]
    changes += [reader for reader in readers if reader.is_op(*ARITHMETIC) and _is_view(reader)]
    return not any(_is_weight(operand) for change in changes for operand in change.operands[1:])


def _is_view(operator: Value) -> bool:
    """Whether an operator's left side is a view, as in `x[0] *= w`.

    The IR does not tell `*=` from `*`. Either is allowed on a tensor that is no view.
    """
    left = operator.left
    return left.tag == Tag.ITEM or left.method in torch_api.VIEWS


def _is_weight(value: Value) -> bool:
    makers = [term.callee.name for term in expressions(value) if term.tag == Tag.CALL]
    is_named = value.tag == Tag.ATTR and value.identifier in ("weight", "bias")
    return is_named or "Parameter" in makers
