"""Build an op once, before the loop that repeats it."""

import ast
import re

from tensortune.checker.fixes import hoisting
from tensortune.checker.fixes.doubts import is_settled
from tensortune.checker.fixes.pipelines import holder_key
from tensortune.checker.fixes.plan import Plan
from tensortune.checker.fixes.preconditions.early_calls import can_run_before
from tensortune.checker.fixes.syntax import COMPREHENSIONS, Syntax
from tensortune.checker.model.hoist_safety import can_hoist, hoist_doubts
from tensortune.checker.model.loops import Loop
from tensortune.checker.model.nodes import Node
from tensortune.checker.model.program import Value
from tensortune.checker.summary import Tag

CONSUMERS = ("list", "tuple", "set", "sum", "sorted", "min", "max", "any", "all")
OPERATORS = (ast.BinOp, ast.UnaryOp, ast.Subscript)


def hoist_op(loop: Loop, call: Value, node: Node, syntax: Syntax, *, in_graph: bool) -> Plan | None:
    is_local = call.frame is loop.frame and loop.region and can_hoist(loop, call, node, in_graph)
    site = syntax.call_of(call) if is_local else None
    anchor = site and loop.region and syntax.loop_statement(site, *loop.region[5:7])
    if not site or not anchor or not hoisting.can_precede(syntax, anchor):
        return None
    if not can_run_before(loop, call):
        return None
    moved = _with_operators(syntax, site) if in_graph else site
    parent = syntax.parents[moved]
    is_operand = in_graph and any(reader.tag in (Tag.OP, Tag.ITEM) for reader in call.readers)
    if is_operand and (moved is site or isinstance(parent, (*OPERATORS, ast.Compare))):
        return None  # The operator would go on adding nodes, and no longer be reported.
    reads = hoisting.loose_reads(syntax, moved)
    if any(hoisting.is_made_in(syntax, read, anchor) for read in reads):
        return None
    if isinstance(parent, ast.Expr) or hoisting.has_effect_on_names(moved):
        return None
    scopes = syntax.scopes
    doubts = [*hoist_doubts(loop, call, node, in_graph)] + [
        f"`{read.id}` is the same on every pass"
        for read in reads
        if scopes.home(read.id, read) is not scopes.of(read)
        and not is_settled(syntax, read.id, read)
    ]
    if any(isinstance(up, COMPREHENSIONS) for up in syntax.ancestors(site)):
        doubts += _comprehension_doubts(syntax, site, anchor)
    word = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", node.spelling.rpartition(".")[2]).lower()
    suffix = "" if node.op.name == "train.Saver" else "_op" if in_graph else "_result"
    lines, change = hoisting.taken_out(syntax, moved, anchor, word + suffix)
    message = f"{'Build' if in_graph else 'Compute'} `{node.spelling}` once, before the loop"
    return Plan(
        [hoisting.inserted(syntax, anchor, lines), change], message, next(iter(doubts), None)
    )


def _with_operators(syntax: Syntax, node: ast.expr) -> ast.expr:
    """Take along the operators on it that need nothing but literals."""
    while isinstance(parent := syntax.parents[node], OPERATORS):
        others = [part for part in ast.iter_child_nodes(parent) if part is not node]
        if any(isinstance(n, ast.Name) for part in others for n in ast.walk(part)):
            break
        node = parent
    return node


def _comprehension_doubts(syntax: Syntax, site: ast.expr, anchor: ast.stmt) -> list[str]:
    """The op leaves the whole statement, and so whatever else in it stands around the loop."""
    if isinstance(anchor, ast.For | ast.While) and syntax.statement_of(site) is not anchor:
        return []
    around = [
        up for up in syntax.ancestors(site) if syntax.statement_of(site) in syntax.ancestors(up)
    ]
    loops = [up for up in around if isinstance(up, COMPREHENSIONS)]
    is_plain = not any(isinstance(up, ast.IfExp | ast.BoolOp) for up in around)
    for lazy in (up for up in loops if isinstance(up, ast.GeneratorExp)):
        if holder_key(getattr(syntax.parents[lazy], "func", lazy)) not in CONSUMERS:
            return ["its inputs stay the same until the generator is consumed"]
    if is_plain and len(loops) == len(loops[0].generators) == 1:
        return []
    return ["it can be computed where the statement would not have reached it"]
