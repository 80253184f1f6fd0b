"""Move a `shuffle` past its `cache`, and add a final `prefetch`."""

import ast
from itertools import pairwise

from tensortune.checker.fixes.pipelines import holder_key, receiver_of, target_of
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.proving import proven
from tensortune.checker.fixes.steps import moved_after
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.knowledge.tensorflow import BATCHING_STEPS
from tensortune.checker.model.program import Value
from tensortune.checker.proofs.pipelines import prove_reading_ahead

MOVABLE = BATCHING_STEPS | {"prefetch"}


def shuffle_after_cache(steps: list[Value], cache: Value, syntax: Syntax) -> Plan | None:
    """`steps` run from the random one up to the cache."""
    if steps[0].method != "shuffle" or any(step.method not in MOVABLE for step in steps[1:]):
        return None
    chain = [*steps, cache]
    if any(b.receiver is not a or len(a.readers) != 1 for a, b in pairwise(chain)):
        return None
    calls = list(filter(None, map(syntax.call_of, chain)))
    joined = [receiver_of(b) is a or _follows(syntax, a, b) for a, b in pairwise(calls)]
    if len(calls) < len(chain) or not all(joined):
        return None
    changes = moved_after(syntax, calls[:-1], calls[-1], [])
    return Plan(changes, "Call `cache` before `shuffle`", "each epoch may have its own order")


def _follows(syntax: Syntax, first: ast.Call, last: ast.Call) -> bool:
    """Whether the next statement goes on with the name that one step is assigned to."""
    statement = syntax.statement_of(first)
    block, position = syntax.place(statement)
    target = target_of(statement, first)
    is_next = block[position + 1 : position + 2] == [syntax.statement_of(last)]
    return is_next and target is not None and holder_key(target) == holder_key(receiver_of(last))


def add_prefetch(last: Value, syntax: Syntax) -> Plan | None:
    call = syntax.call_of(last)
    if call is None:
        return None
    end = syntax.end(call)
    plan = Plan([Change(end, end, ".prefetch(1)")], "Add `.prefetch(1)`", "it may be read ahead")
    return proven(plan, syntax, last, call, lambda run: prove_reading_ahead(run, call))
