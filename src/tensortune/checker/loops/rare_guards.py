"""Recognise guards that let only a few of a loop's iterations reach a site."""

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.cardinality import count_values
from tensortune.checker.loops.invariance import FRESH, REBOUND, Iteration, Variance
from tensortune.checker.loops.memoization import cache_guard_of, follows_failed_lookup, is_memoized
from tensortune.checker.semantic.constant_ints import FEW, upper_bound
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.path_conditions import Guard, alternatives, equated, never_holds
from tensortune.checker.semantic.points_to.objects import Holds, constants, is_a
from tensortune.checker.semantic.program import Value

MAX_CACHE_KEYS = 50
"""A cache over more values than this saves too little."""


def is_cached(iteration: Iteration, site: Value) -> Holds:
    """Whether a cache or a first-time test keeps later iterations from the site.

    for name in names:
        if model is None: model = load()
    """
    path = iteration.loop.path(site)
    for value in path[:-1]:
        entry = value.frame.entry
        if entry and is_memoized(value.body):
            is_new = entry.receiver is not None and FRESH in iteration.causes(entry.receiver)
            keys = entry.arguments.values
            if not is_new and not any(_is_new_key(iteration, key) for key in keys):
                return Holds.MUST
    if any(map(follows_failed_lookup, path)):
        return Holds.MUST
    answers = [_is_first_time(iteration, guard) for guard in iteration.guards(site)]
    return max(answers, default=Holds.UNPROVEN)


def _is_first_time(iteration: Iteration, guard: Guard) -> Holds:
    parts = [part for part in alternatives(guard) if not never_holds(part)]
    others = [part for part in parts if not _is_cache_guard(iteration, part)]
    if len(others) == len(parts):
        return Holds.UNPROVEN
    if any(iteration.variance(other.test) is Variance.VARIANT for other in others):
        return Holds.UNPROVEN
    return Holds.MAY if others else Holds.MUST


def _is_cache_guard(iteration: Iteration, guard: Guard) -> bool:
    """Whether a guard tests a cache that outlives the iteration, by a key that comes again."""
    cache = cache_guard_of(guard)
    if cache is None or (cache.key and _is_new_key(iteration, cache.key)):
        return False
    owner = cache.place.root
    if owner.tag == Tag.CALL and owner.callee.name in ("hasattr", "getattr"):
        owner = owner.operand(-1 if len(owner.inputs) < 2 else 1).root
    if owner.tag == Tag.CONTAINER:
        return not iteration.loop.path(owner)
    return owner.tag != Tag.PARAM or FRESH not in iteration.causes(owner)


def _is_new_key(iteration: Iteration, key: Value) -> bool:
    """Whether a cache's key takes so many values over the loop that the cache hardly helps."""
    is_varying = iteration.loop in iteration.causes(key) and is_a(key, SCALARS) is Holds.MUST
    return is_varying and (count_values(key, iteration) or 0) > MAX_CACHE_KEYS


def runs_on_few_iterations(iteration: Iteration, site: Value) -> Holds:
    """Whether a test of a counter lets only an iteration or two reach the site.

    for step in range(1000):
        if step == 0: summarise(model)
    """
    answers = [
        min(_selects_few_iterations(iteration, part) for part in alternatives(guard))
        for guard in iteration.guards(site)
    ]
    return max(answers, default=Holds.UNPROVEN)


def _selects_few_iterations(iteration: Iteration, guard: Guard) -> Holds:
    test, sides = guard.test, equated(guard)
    if guard.is_upper_bound:
        limit = upper_bound(test.right)
        is_early = limit is not None and limit + test.is_op("<=", ">") < FEW
        sides = [test.left] if is_early and is_a(test.left, (Kind.INT,)) else []
    written = [*sides, *(test.right.operands if test.is_op("in", "not in") else ())]
    if any(side.tag == Tag.CONST and type(side.literal) not in (int, float) for side in written):
        return Holds.UNPROVEN  # A mode or a flag, which comes round again.
    advancing = {iteration.loop, REBOUND}
    counters = [s for s in sides if iteration.causes(s) & advancing and not _is_reset(iteration, s)]
    if any(is_a(counter, (Kind.INT,)) for counter in counters):
        return Holds.MUST
    fetched = [side.base if side.tag == Tag.UNPACK else side for side in sides]
    may_be_step = any(value.method in ("run", "eval") for value in fetched)
    return Holds.MAY if counters or may_be_step else Holds.UNPROVEN


def _is_reset(iteration: Iteration, counter: Value) -> bool:
    """Whether an iteration sets the counter back to a literal."""
    if counter.tag == Tag.ATTR and len(counter.inputs) == 2:
        counter = counter.stored
    if counter.is_op("+"):
        counter = counter.left
    if counter.tag == Tag.ATTR:
        stores = counter.frame.named(counter.identifier, Tag.STORE_ATTR)
        return any(constants(store.stored) and iteration.runs(store) for store in stores)
    ends = counter.updates if counter.tag == Tag.LOOP_PHI else []
    for end in ends:
        if end.tag == Tag.PHI:
            ends += [operand for operand in end.operands if operand not in ends]
    return any(end.tag == Tag.CONST for end in ends)
