"""Add a final `prefetch` to a pipeline."""

from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.proofs.pipelines import prove_reading_ahead
from tensortune.checker.semantic.program import Value


def add_prefetch(last: Value, syntax: Syntax) -> Plan | None:
    call = syntax.call_of(last)
    if call is None:
        return None
    end = syntax.end(call)
    plan = Plan([Change(end, end, ".prefetch(1)")], "Add `.prefetch(1)`", "it may be read ahead")
    return prove(plan, syntax, last, call, lambda run: prove_reading_ahead(run, call))
