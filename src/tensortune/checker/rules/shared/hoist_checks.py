"""Whether a call can run before its loop, outside the tests and blocks that it stands in."""

import ast

from tensortune.checker.edits import hoist
from tensortune.checker.edits.bindings import is_set_at
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Block, Region, Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Loop
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.points_to.objects import UNKNOWN, kind_of
from tensortune.checker.semantic.program import Value

HARMLESS = torch_api.ONLY_SHOW | {"eval", "train", "zero_grad"}
"""These calls neither fetch nor move what they are given."""
Path = tuple[object, ...]
"""A variable, and the attributes that are read from it in turn."""


def can_run_before(loop: Loop, call: Value) -> bool:
    """Whether a loop-invariant call can leave the `if` and `try` blocks around it.

    This one cannot, because the test is about its input:

        if os.path.exists(path):
            model = load_model(path)
    """
    if any(region.kind in (Block.TRY, Block.HANDLER) for region in _blocks(loop, call)):
        return False
    iteration, inputs = iteration_of(loop), _inputs(loop, call)
    tests = [guard.test for guard in iteration.guards(call)]
    if any(_share_input(loop, test, call) for test in tests):
        return False
    # A test of the counter only picks iterations. Any other may stand for "this input exists".
    only_picks = all(iteration.variance(test) is Variance.VARIANT for test in tests)
    return only_picks or all(_exists(value, call) for value in inputs)


def can_set_up_before(loop: Loop, call: Value) -> bool:
    """Whether a model can be loaded or traced before its loop.

    Beyond `can_run_before`, it may need its `with` block, or a statement that fetches or moves an
    input:

        download(url, path)
        model = load_model(path)
    """
    managers = [call.frame.value(r.control) for r in _blocks(loop, call) if r.kind == Block.WITH]
    statements = [each for each in loop.calls if each.index < call.index and not each.readers]
    if not can_run_before(loop, call):
        return False
    if not all(m.tag == Tag.CALL and m.callee.name in torch_api.NO_GRADIENTS for m in managers):
        return False
    effects = [statement for statement in statements if statement.callee.name not in HARMLESS]
    return not any(_share_input(loop, statement, call) for statement in effects)


def _blocks(loop: Loop, call: Value) -> list[Region]:
    return [region for _, region in call.regions() if region.first >= loop.first]


def _inputs(loop: Loop, expression: Value) -> list[Value]:
    """Return the variables, attributes and strings that an expression in the loop reads."""
    pending, found = [expression], []
    for term in pending:
        is_read = term.tag == Tag.ATTR and not term.calls
        if term.tag == Tag.CONST or is_library(term):
            if term.tag == Tag.CONST and isinstance(term.literal, str):
                found.append(term)
        elif is_read or term.tag in (Tag.FREE, Tag.LOOP_PHI, Tag.ELEMENT) or not loop.path(term):
            found.append(term)
        else:
            pending += [operand for operand in term.operands if operand not in pending]
    return found


def _path(value: Value) -> Path:
    return (*_path(value.base), value.identifier) if value.tag == Tag.ATTR else (value,)


def _share_input(loop: Loop, one: Value, other: Value) -> bool:
    """Whether two expressions read one variable or string, or a part of what the other reads."""
    ours, theirs = ([_path(value) for value in _inputs(loop, each)] for each in (one, other))
    return any(a[: len(b)] == b[: len(a)] for a in ours for b in theirs)


def _exists(value: Value, site: Value) -> bool:
    """Whether a value is shown to be set, and not `None`. An attribute may be set only under the
    test.
    """
    is_known = all(o != UNKNOWN and kind_of(o) is not Kind.NONE for o in value.points_to)
    return is_known and value.tag != Tag.ATTR and is_set_at(value, site)


def loop_anchor(loop: Loop, node: ast.AST, syntax: Syntax) -> ast.stmt | None:
    """Return the statement of a loop around a node, if code can be inserted before it."""
    anchor = loop.region and syntax.loop_statement(node, loop.region.line, loop.region.column)
    return anchor if anchor and hoist.can_precede(syntax, anchor) else None


def can_move_before(anchor: ast.stmt, node: ast.expr, syntax: Syntax) -> bool:
    """Whether an expression has a result that is used, and reads no name that its loop binds."""
    if isinstance(syntax.parents[node], ast.Expr) or hoist.has_effect_on_names(node):
        return False
    reads = hoist.loose_reads(syntax, node)
    return not any(hoist.is_made_in(syntax, read, anchor) for read in reads)
