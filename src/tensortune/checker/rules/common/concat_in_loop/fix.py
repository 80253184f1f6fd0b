"""Collect the parts of a growing array in a list, and join them once after the loop."""

import ast

from tensortune.checker.edits import hoist, layout
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.trace_context import is_traced
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.proofs.loop_ops import prove_collecting
from tensortune.checker.rules.common.concat_in_loop.preconditions import can_join_afterwards
from tensortune.checker.rules.shared.hoist_checks import loop_anchor


def collect_parts(repetition: Repetition, syntax: Syntax) -> Plan | None:
    """Rewrite `whole = concat([whole, part])` as an `append`, and one `concat` after the loop."""
    loop, site = repetition
    call = syntax.call_of(site) if site.frame is loop.frame else None
    if not call or is_traced(site.body):
        return None
    anchor = loop_anchor(loop, call, syntax)
    statement, listed = syntax.statement_of(call), _listed(call)
    target = listed and _grown_name(statement, call, listed)
    if not listed or not target or not isinstance(anchor, ast.For | ast.While):
        return None
    if not _can_wait(syntax, anchor, call, listed, target) or not can_join_afterwards(repetition):
        return None
    name, (start, end) = target.id, syntax.span(anchor)
    parts, indent = syntax.scopes.fresh(f"{name}_parts"), layout.indentation(syntax, start)
    before = syntax.text[syntax.start(call) : syntax.start(listed)]
    after = syntax.text[syntax.end(listed) : syntax.end(call)]
    end = syntax.line_end(end)
    changes = [
        hoist.insert_before(syntax, anchor, f"{indent}{parts} = [{name}]\n"),
        Change(*syntax.span(statement), f"{parts}.append({syntax.code(listed.elts[1])})"),
        Change(end, end, f"\n{indent}{name} = {before}{parts}{after}"),
    ]
    unsafe_reason = f"no part changes in place, and nothing needs `{name}` meanwhile"
    plan = Plan(changes, "Collect the parts, and join them after the loop", unsafe_reason)
    return prove(
        plan, syntax, site, call, lambda run: prove_collecting(run, anchor, statement, call, listed)
    )


def _listed(call: ast.Call) -> ast.List | ast.Tuple | None:
    """Return the list or tuple of parts that is written out in a call."""
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    is_append = getattr(call.func, "attr", getattr(call.func, "id", None)) == "append"
    lists = [each for each in given if isinstance(each, ast.List | ast.Tuple)]
    return lists[0] if lists and not is_append else None


def _grown_name(
    statement: ast.stmt, call: ast.Call, listed: ast.List | ast.Tuple
) -> ast.Name | None:
    """Return the target of `whole = join([whole, part])`."""
    match statement, listed.elts:
        case ast.Assign(targets=[ast.Name() as target], value=value), [ast.Name(id=name), part]:
            is_plain = not isinstance(part, ast.Starred) and not hoist.has_effect_on_names(call)
            return target if is_plain and value is call and name == target.id else None
    return None


def _can_wait(
    syntax: Syntax, anchor: ast.For | ast.While, call: ast.Call, listed: ast.expr, target: ast.Name
) -> bool:
    """Whether nothing else in the loop names the whole, and the call means the same after it."""
    scopes, span = syntax.scopes, syntax.span(anchor)
    named = scopes.reads(target.id, target), scopes.bindings(target.id, target)
    inside = [node for nodes in named for node in scopes.between(nodes, *span)]
    parts = set(ast.walk(listed))
    settings = [read for read in hoist.loose_reads(syntax, call) if read not in parts]
    return (
        len(inside) == 2
        and not anchor.orelse
        and not any(hoist.is_made_in(syntax, read, anchor) for read in settings)
        and layout.ends_line(syntax, span[1])
    )
