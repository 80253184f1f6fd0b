"""The fix that loads, traces or scripts a model once, before its loop."""

from tensortune.checker.edits import hoist
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.models.usage import uses_in_loop
from tensortune.checker.loops.invariance import iteration_of
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.rules.shared.hoist_checks import (
    can_move_before,
    can_set_up_before,
    loop_anchor,
)


def hoist_setup(repetition: Repetition, syntax: Syntax) -> Plan | None:
    loop, site = repetition
    call = syntax.call_of(site) if site.frame is loop.frame and not site.is_decoration else None
    anchor = call and loop_anchor(loop, call, syntax)
    if not call or not anchor or not can_move_before(anchor, call, syntax):
        return None
    if "add" in uses_in_loop(iteration_of(loop), site):
        return None  # Each iteration would add its layers to the same model.
    if not can_set_up_before(loop, site):
        return None
    lines, change = hoist.take_out(syntax, call, anchor, "model")
    changes = [hoist.insert_before(syntax, anchor, lines), change]
    reason = "nothing that it is made from changes meanwhile, and it keeps no state between passes"
    return Plan(changes, "Move it before the loop", reason)
