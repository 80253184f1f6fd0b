"""Constant folding of small integers: sizes, and how many items an iterable has."""

import operator
from collections.abc import Callable

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.containers import DICT_ITEMS, DICT_VIEWS, mutations
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import Allocation, non_none
from tensortune.checker.semantic.program import Pointee, Value
from tensortune.checker.semantic.query.limits import MAX_INTEGERS
from tensortune.checker.semantic.query.memo import fixpoint

FEW = 5
"""Counts below this are not worth a finding."""
INTEGER_BITS = 64
"""A wider integer is no size."""
FOLDS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lambda left, right: left // (right or 1),
}


def integers(value: Value | None) -> list[int] | None:
    """Return every value that an integer can have, if the code fixes them."""
    return _integers(value) if value else None


@fixpoint(None)
def _integers(value: Value) -> list[int] | None:
    found: list[int] = []
    for pointee in non_none(value):
        if type(pointee) is not Allocation or pointee.kind is not Kind.INT or not pointee.site:
            return None
        site, folded = pointee.site, None
        if site.tag == Tag.CONST:
            folded = [site.literal]
        elif pointee.maker == "builtins.len" and len(site.inputs) == 2:
            size = max_length(site.argument(0))
            folded = None if size is None else [size]
        elif site.tag == Tag.OP and site.symbol in FOLDS and len(site.inputs) == 2:
            left = integers(site.left)
            right = left and integers(site.right)
            folded = left and right and [FOLDS[site.symbol](a, b) for a in left for b in right]
        elif site.is_op("**") and all(part.tag == Tag.CONST for part in site.operands):
            base, power = (part.literal for part in site.operands)
            folded = [base**power] if 0 <= power <= INTEGER_BITS else None
        if not folded or max(map(abs, folded)).bit_length() > INTEGER_BITS:
            return None
        found += folded
    found = sorted(set(found))
    MAX_INTEGERS.check(len(found))
    return found or None


def upper_bound(value: Value | None) -> int | None:
    """Return the largest value of an integer, if the code fixes them all and none is negative."""
    found = integers(value)
    return max(found) if found and min(found) >= 0 else None


@fixpoint(None)
def max_length(iterable: Value) -> int | None:
    """Return an upper bound on the number of items, if the code shows one."""
    if iterable.method == "take":
        return upper_bound(iterable.arguments.get(0, "count"))
    if iterable.tag == Tag.ITEM and iterable.key.is_op("slice"):
        bound = upper_bound(iterable.key.stop)
        if bound is not None:
            return bound
    most = 0
    for pointee in non_none(iterable):
        size = allocated_length(pointee)
        if size is None:
            return None
        most = max(most, size)
    return most if iterable.points_to else None


def allocated_length(pointee: Pointee) -> int | None:
    """Return an upper bound on the length of one allocation, if the code shows one."""
    if type(pointee) is not Allocation or pointee.site is None:
        return None
    site, maker = pointee.site, pointee.maker or ""
    frameworks = site.program.frameworks
    if site.tag == Tag.CONST:
        return len(site.literal) if isinstance(site.literal, str) else None
    if maker.endswith(".range"):
        return range_length(site)
    if pointee.kind not in frameworks.no_longer and mutations(site):
        return None
    if site.tag == Tag.CONTAINER and not any(part.is_op("star") for part in site.operands):
        return len(site.inputs) // (2 if site.container_type == "dict" else 1)
    if site.tag == Tag.ITEM and site.key.is_op("slice"):
        return max_length(site.base)
    if site.tag == Tag.COMPREHENSION:
        regions, number = site.body.code.regions, site.loop_number
        has_clauses = number + 1 < len(regions) and regions[number + 1].parent == number
        return None if has_clauses else max_length(site.frame.value(regions[number].control))
    if site.tag != Tag.CALL:
        return None
    if maker in DICT_VIEWS or maker in DICT_ITEMS:
        return max_length(site.receiver) if site.method else None
    if maker == "take":
        return upper_bound(site.arguments.get(0, "count"))
    if maker in frameworks.no_longer.get(pointee.kind, ()) and site.method:
        return max_length(site.receiver)
    sources = site.arguments.positional
    if maker == "itertools.islice" and len(sources) == 2:
        return upper_bound(sources[1])
    if maker in ("numpy.random.choice", "random.sample"):
        return upper_bound(site.arguments.get(1, "size", "k"))
    if maker == "builtins.zip":
        sizes = [size for source in sources if (size := max_length(source)) is not None]
        return min(sizes, default=None)
    is_as_long = maker in frameworks.same_elements or maker == "builtins.enumerate"
    if sources and is_as_long and maker != "itertools.cycle":
        return max_length(sources[0])
    return None


def range_length(call: Value) -> int | None:
    """Return an upper bound on the length of a `range(...)`, if the code fixes its arguments."""
    if call.tag != Tag.CALL or call.arguments.spread or not call.arguments.positional:
        return None
    bounds = []
    for bound in call.arguments.positional[:3]:
        values = integers(bound)
        if values is None:
            return None
        bounds.append(values)
    if len(bounds) == 1:
        bounds.insert(0, [0])
    starts, stops, steps = (*bounds, [1])[:3]
    return max(
        max(-((start - stop) // (step or 1)), 0)
        for start in (min(starts), max(starts))
        for stop in (min(stops), max(stops))
        for step in steps
    )
