"""Cardinality: how many values a Python number, boolean or string takes over a loop."""

import math
from collections.abc import Callable, Iterator

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import ALTERED, Iteration, Variance
from tensortune.checker.loops.loops import Loop
from tensortune.checker.semantic.constant_ints import FEW, allocated_length, integers, upper_bound
from tensortune.checker.semantic.containers import mutations
from tensortune.checker.semantic.kinds import CONTAINERS, SCALARS, Kind
from tensortune.checker.semantic.path_conditions import equated, guards
from tensortune.checker.semantic.points_to.objects import Allocation, allocations, is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.stdlib import STRING_SOURCES, is_draw
from tensortune.core.graphs import breadth_first

MANY = math.inf
Count = float | None
"""None where the code does not show whether the values are few."""


def varying_scalars(value: Value, iteration: Iteration) -> Iterator[Value]:
    """Yield the value, or the parts of a container, that are Python scalars and change."""
    for part in breadth_first([value], _contents):
        if is_a(part, SCALARS) and iteration.variance(part) is Variance.VARIANT:
            yield part


def _contents(value: Value) -> Iterator[Value]:
    for _, site, maker in () if is_a(value, SCALARS) else allocations(value, CONTAINERS):
        if site and site.tag in (Tag.CONTAINER, Tag.COMPREHENSION):
            yield from _parts(site)
        elif site and maker == "builtins.dict":
            yield from (part for _, part in site.arguments.keywords)


def _parts(container: Value) -> list[Value]:
    """Return what a container is made with and given later, but for entries that are replaced."""
    changes, parts = mutations(container), container.operands
    if container.container_type == "dict":
        keys = [change.key for change in changes if change.tag == Tag.STORE_ITEM]
        replaced = {key.literal for key in keys if key.tag == Tag.CONST}
        pairs = zip(parts[::2], parts[1::2], strict=True)
        kept = [(k, v) for k, v in pairs if k.tag != Tag.CONST or k.literal not in replaced]
        parts = [part for pair in kept for part in pair]
    return [*parts, *(change.stored for change in changes if len(change.inputs) > 1)]


def count_values(value: Value, iteration: Iteration) -> Count:
    """Estimate how many distinct values it takes: a number, `MANY`, or None if not shown.

    for step in itertools.count():
        train(step, step % 2)  # MANY, and 2
    """
    return _Counter(iteration).of(value)


def _fold(combine: Callable[[list[float]], float], counts: list[Count]) -> Count:
    """Combine counts. One that is not shown makes the total so, unless the others are many."""
    total = combine([count for count in counts if count is not None])
    return total if None not in counts or total == MANY else None


class _Counter:
    """Counts values over one loop, and remembers the count of each allocation."""

    def __init__(self, iteration: Iteration) -> None:
        self.iteration = iteration
        self.known: dict[Allocation, Count] = {}

    def of(self, value: Value) -> Count:
        iteration = self.iteration
        inside = bool(iteration.loop.path(value))
        if inside or (value.frame is iteration.loop.frame and not any(value.regions())):
            causes = iteration.causes(value)
            if Variance.of(causes) is Variance.INVARIANT:
                return 1
            if all(type(cause) is Loop and cause.is_short for cause in causes):
                return FEW - 1
        scalars = allocations(value, SCALARS)
        if not scalars:
            return MANY if inside and _is_measurement(value, iteration) else None
        literals = {o.site.literal for o in scalars if o.site and o.site.tag == Tag.CONST}
        computed = [o for o in scalars if not (o.site and o.site.tag == Tag.CONST)]
        if all(pointee.kind is Kind.BOOL for pointee in scalars):
            return 2
        count = _fold(sum, list(map(self._of_pointee, computed)))
        # A literal is often just where a cycle starts, so it adds to no computed count.
        return count if count is None else max(count, len(literals))

    def _of_pointee(self, pointee: Allocation) -> Count:
        if pointee not in self.known:
            # A number computed from itself is a counter, unless it moves only now and then.
            self.known[pointee] = None if self._is_occasional(pointee.site) else MANY
            self.known[pointee] = self._computed(pointee)
        return self.known[pointee]

    def _is_occasional(self, site: Value | None) -> bool:
        """Whether a number is updated only under a condition, as in `if plateau: rate *= 0.5`."""
        if site is None:
            return False
        inside = site.body is self.iteration.loop.frame.body
        tests = list(guards(site, self.iteration.loop.first if inside else 0))
        counts = site.is_op("+", "-") and integers(site.operand(-1)) == [1]
        return any(map(equated, tests)) if counts else bool(tests)

    def _computed(self, pointee: Allocation) -> Count:
        kind, site, maker = pointee
        if kind is Kind.BOOL:
            return 2
        if site is None:
            return MANY if kind is not Kind.FLOAT else None
        if site.tag == Tag.OP:
            return self._operation(site)
        if maker in ("builtins.range", "builtins.enumerate"):
            size = allocated_length(pointee._replace(kind=Kind.RANGE))
            return MANY if size is None else max(size, 1)
        if site.tag == Tag.ATTR:  # A parsed option.
            return 1
        if site.tag in (Tag.PARAM, Tag.ANNOTATED):
            return MANY
        if site.tag != Tag.CALL or maker is None:
            return None
        arguments = site.arguments.values
        if is_draw(maker):
            bounds = [upper_bound(bound) for bound in arguments] if kind is Kind.INT else []
            return MANY if None in bounds or not bounds else max(filter(None, bounds), default=1)
        if maker == "builtins.min" and kind is Kind.INT:
            caps = [cap for argument in arguments if (cap := upper_bound(argument)) is not None]
            if caps and min(caps) < FEW - 1:
                return min(caps) + 1
            if any(argument.is_op("-") for argument in arguments):
                return None  # Mostly the size of a batch, which differs only for the last.
        if maker == "builtins.len":
            return MANY if arguments and ALTERED in self.iteration.causes(arguments[0]) else None
        if maker.endswith(STRING_SOURCES) or maker in ("itertools.count", "tolist"):
            return MANY
        if maker == "split":
            return MANY if self.iteration.loop.path(site) else None
        inputs = [*arguments, site.receiver] if site.method == maker else arguments
        return _fold(math.prod, list(map(self.of, inputs)))

    def _operation(self, site: Value) -> Count:
        parts = site.operands
        if _is_toggle(site):
            return 2
        if site.is_op("&") and (mask := upper_bound(parts[1])) is not None:
            return mask + 1
        if site.is_op("%") and not is_a(parts[0], (Kind.STR,)):
            modulus = upper_bound(parts[1])
            if modulus:
                return modulus if modulus < FEW or self.of(parts[0]) == MANY else self.of(parts[0])
            return None
        if site.is_op("%") and parts[1].tag == Tag.CONTAINER:
            parts = parts[1].operands
        counts = list(map(self.of, parts))
        if site.is_op("-") and counts == [MANY, MANY] and is_a(site, (Kind.INT,)):
            return None  # Counters that move together, such as the ends of a batch.
        count = _fold(math.prod, counts)
        if site.is_op("//") and count is not None:
            divisor = upper_bound(parts[1])
            if count != MANY:
                return math.ceil(count / divisor) if divisor else None
        return count


def _is_toggle(site: Value) -> bool:
    """Whether it is `x = -x`, `1 - x`, `x * -1` or `x ^ 1`, which undoes itself."""
    *others, last = site.operands
    flips = site.is_op("^") or (site.is_op("*") and last.literal == -1)
    if site.is_op("-") and all(other.tag == Tag.CONST for other in others):
        flipped = last
    elif flips and others and last.tag == Tag.CONST:
        flipped = others[0]
    else:
        return False
    own = allocations(flipped, SCALARS)
    return all(o.site and (o.site.merged is site.merged or o.site.tag == Tag.CONST) for o in own)


def _is_measurement(value: Value, iteration: Iteration) -> bool:
    """Whether a tensor or an unknown value is new in each iteration, and is more than a size."""
    base = value.base if value.tag in (Tag.ITEM, Tag.UNPACK) else value
    if base.tag == Tag.CALL:
        base = base.callee
    is_size = base.name in ("shape", "get_shape", "size", "as_list", "ndim")
    return not is_size and iteration.variance(value) is Variance.VARIANT
