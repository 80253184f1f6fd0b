"""Build an op once, before the loop that repeats it."""

import ast
import re
from itertools import takewhile

from tensortune.checker.edits import hoist
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import Node
from tensortune.checker.frameworks.tensorflow.session_runs import run_of
from tensortune.checker.frameworks.tensorflow.tf_api import STAGE_MAKERS
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.loops.invariance import ASSIGNED, iteration_of
from tensortune.checker.loops.loops import Loop
from tensortune.checker.proofs.loop_ops import prove_hoisting
from tensortune.checker.rules.shared.hoist_checks import (
    can_move_before,
    can_run_before,
    loop_anchor,
)
from tensortune.checker.semantic.program import Value

OPERATORS = (ast.BinOp, ast.UnaryOp, ast.Subscript)


def hoist_op(loop: Loop, call: Value, node: Node, syntax: Syntax, *, in_graph: bool) -> Plan | None:
    """Move an op to before its loop. `in_graph` says whether the loop runs a session."""
    is_local = call.frame is loop.frame and loop.region and _can_hoist(loop, call, node, in_graph)
    site = syntax.call_of(call) if is_local else None
    anchor = site and loop_anchor(loop, site, syntax)
    if not site or not anchor or not can_run_before(loop, call):
        return None
    moved = _with_operators(syntax, site) if in_graph else site
    parent = syntax.parents[moved]
    is_operand = in_graph and any(reader.tag in (Tag.OP, Tag.ITEM) for reader in call.readers)
    if is_operand and (moved is site or isinstance(parent, (*OPERATORS, ast.Compare))):
        return None  # The operator would go on adding nodes, and no longer be reported.
    if not can_move_before(anchor, moved, syntax):
        return None
    word = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", node.spelling.rpartition(".")[2]).lower()
    suffix = "" if node.op.name == "train.Saver" else "_op" if in_graph else "_result"
    lines, change = hoist.take_out(syntax, moved, anchor, word + suffix)
    message = f"{'Build' if in_graph else 'Compute'} `{node.spelling}` once, before the loop"
    unsafe_reason = f"`{node.spelling}` gives the same in each pass"
    plan = Plan([hoist.insert_before(syntax, anchor, lines), change], message, unsafe_reason)
    binding = None if change.text else syntax.statement_of(moved)
    return prove(plan, syntax, call, site, lambda run: prove_hoisting(run, anchor, moved, binding))


def _can_hoist(loop: Loop, call: Value, node: Node, in_graph: bool) -> bool:
    """Whether nothing shows that moving an op would change results."""
    iteration, name = iteration_of(loop), node.op.name
    harmless = {ASSIGNED} if in_graph else set()
    if any(iteration.causes(value) - harmless for value in node.inputs):
        return False
    if name in STAGE_MAKERS or (node.op.distinct and "layers" in name):
        return False
    if node.op.stateful and name != "train.Saver" and not _is_only_run(call):
        return False
    around = takewhile(lambda region: region != loop.region, (r for _, r in call.regions()))
    managers = [loop.frame.value(region.control) for region in around if region.kind == Block.WITH]
    return not any(m.tag == Tag.CALL and m.callee.name in tf_api.BINDING_BLOCKS for m in managers)


def _is_only_run(value: Value) -> bool:
    """Whether all that happens to an op is that a session runs it."""
    return bool(value.readers) and all(
        _is_only_run(reader) if reader.tag in (Tag.CONTAINER, Tag.ATTR) else run_of(reader)
        for reader in value.readers
        if reader.tag != Tag.LOOP_PHI or reader.readers
    )


def _with_operators(syntax: Syntax, node: ast.expr) -> ast.expr:
    """Return a call with the operators on it that need only literals, as in `tf.exp(x) * 2`."""
    while isinstance(parent := syntax.parents[node], OPERATORS):
        others = [part for part in ast.iter_child_nodes(parent) if part is not node]
        if any(isinstance(n, ast.Name) for part in others for n in ast.walk(part)):
            break
        node = parent
    return node
