"""Load, trace or script a model once, before its loop."""

import ast

from tensortune.checker.edits import hoist
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.models.usage import uses_in_loop
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.rules.shared.hoist_checks import can_set_up_before


def hoist_setup(repetition: Repetition, syntax: Syntax) -> Plan | None:
    loop, site = repetition
    call = syntax.call_of(site) if site.frame is loop.frame and not site.is_decoration else None
    anchor = (
        call and loop.region and syntax.loop_statement(call, loop.region.line, loop.region.column)
    )
    if not call or not anchor or not hoist.can_precede(syntax, anchor):
        return None
    if isinstance(syntax.parents[call], ast.Expr) or hoist.has_effect_on_names(call):
        return None
    if any(hoist.is_made_in(syntax, read, anchor) for read in hoist.loose_reads(syntax, call)):
        return None
    if "add" in uses_in_loop(
        iteration_of(loop), site
    ):  # Each pass would add its layers to the same model.
        return None
    if not can_set_up_before(loop, site):
        return None
    lines, change = hoist.taken_out(syntax, call, anchor, "model")
    unsafe_reason = (
        "nothing that it is made from changes meanwhile, and it keeps no state between passes"
    )
    return Plan(
        [hoist.inserted(syntax, anchor, lines), change], "Move it before the loop", unsafe_reason
    )
