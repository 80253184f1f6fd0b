"""Move a `shuffle` to just after its `cache`."""

import ast
from itertools import pairwise

from tensortune.checker.edits.method_chains import holder_key, receiver_of, target_of
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.reorder_calls import move_after
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.tf_api import BATCHING_STEPS
from tensortune.checker.semantic.program import Value

MOVABLE = BATCHING_STEPS | {"prefetch"}


def shuffle_after_cache(steps: list[Value], cache: Value, syntax: Syntax) -> Plan | None:
    """Rewrite `.shuffle(n).batch(m).cache()` as `.cache().shuffle(n).batch(m)`.

    `steps` run from the random one up to the cache.
    """
    if steps[0].method != "shuffle" or any(step.method not in MOVABLE for step in steps[1:]):
        return None
    chain = [*steps, cache]
    if any(b.receiver is not a or len(a.readers) != 1 for a, b in pairwise(chain)):
        return None
    calls = list(filter(None, map(syntax.call_of, chain)))
    joined = [receiver_of(b) is a or _follows(syntax, a, b) for a, b in pairwise(calls)]
    if len(calls) < len(chain) or not all(joined):
        return None
    changes = move_after(syntax, calls[:-1], calls[-1], [])
    return Plan(changes, "Call `cache` before `shuffle`", "each epoch may have its own order")


def _follows(syntax: Syntax, first: ast.Call, last: ast.Call) -> bool:
    """Whether the next statement goes on with the name that one step is assigned to."""
    statement = syntax.statement_of(first)
    block, position = syntax.place(statement)
    target = target_of(statement, first)
    is_next = block[position + 1 : position + 2] == [syntax.statement_of(last)]
    return is_next and target is not None and holder_key(target) == holder_key(receiver_of(last))
