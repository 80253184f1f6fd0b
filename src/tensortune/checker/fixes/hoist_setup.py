"""Load, trace or script a model once, before its loop."""

import ast

from tensortune.checker.fixes import hoisting
from tensortune.checker.fixes.plan import Plan
from tensortune.checker.fixes.preconditions.early_calls import can_set_up_before
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.model.loops import Repetition
from tensortune.checker.model.networks import done_in
from tensortune.checker.model.passes import pass_of


def hoist_setup(repetition: Repetition, syntax: Syntax) -> Plan | None:
    loop, site = repetition
    call = syntax.call_of(site) if site.frame is loop.frame and not site.is_decoration else None
    anchor = (
        call and loop.region and syntax.loop_statement(call, loop.region.line, loop.region.column)
    )
    if not call or not anchor or not hoisting.can_precede(syntax, anchor):
        return None
    if isinstance(syntax.parents[call], ast.Expr) or hoisting.has_effect_on_names(call):
        return None
    if any(
        hoisting.is_made_in(syntax, read, anchor) for read in hoisting.loose_reads(syntax, call)
    ):
        return None
    if "add" in done_in(pass_of(loop), site):  # Each pass would add its layers to the same model.
        return None
    if not can_set_up_before(loop, site):
        return None
    lines, change = hoisting.taken_out(syntax, call, anchor, "model")
    doubt = "nothing that it is made from changes meanwhile, and it keeps no state between passes"
    return Plan(
        [hoisting.inserted(syntax, anchor, lines), change], "Move it before the loop", doubt
    )
