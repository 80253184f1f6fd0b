"""Loops, and the chains of calls by which they reach a site."""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from tensortune.checker.frontend.ir import Block, Exit, Region, Tag
from tensortune.checker.semantic.calls import call_context_key, frames_into, resolve_callees
from tensortune.checker.semantic.constant_ints import FEW, integers, max_length, upper_bound
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.name_hints import expression_of
from tensortune.checker.semantic.path_conditions import BRANCHES
from tensortune.checker.semantic.points_to.objects import allocations
from tensortune.checker.semantic.program import Body, Frame, Program, Value
from tensortune.checker.semantic.query.limits import MAX_CHAINS, MAX_LOOPS, CutShortError
from tensortune.checker.semantic.query.memo import memoized

STRUCTURE = re.compile(
    r"(?:^|_)(?:layer|level|scale|head|channel|depth|stage|anchor|order"
    r"|gpu|tower|replica|device|rank)s?$",
    re.IGNORECASE,
)
"""The names of the parts of a model or a machine."""


class Loop(NamedTuple):
    """A `for`, a `while`, a comprehension, a call such as `map`, or a request handler.

    It repeats the terms of its frame from `first` up to `end`.
    """

    frame: Frame
    first: int
    end: int
    region: Region | None
    is_handler: bool = False
    """Whether it is a whole function, which a server calls for each request."""

    @staticmethod
    def of_region(frame: Frame, region: Region) -> "Loop":
        return Loop(frame, region.first, region.end, region)

    @staticmethod
    def of_mapping(call: Value) -> "Loop":
        return Loop(call.frame, call.index, call.index + 1, None)

    @staticmethod
    def of_handler(function: Body) -> "Loop":
        return Loop(function.frame, 0, len(function.code.terms), None, is_handler=True)

    @property
    def program(self) -> Program:
        return self.frame.body.program

    @property
    def iterable(self) -> Value | None:
        if self.is_handler:
            return None
        if self.region is None:
            return self.frame.value(self.first).arguments.get(1, "elems")
        return self.frame.value(self.region.control) if self.region.kind == Block.FOR else None

    @property
    def calls(self) -> list[Value]:
        """The calls written in it."""
        return self.tagged(Tag.CALL)

    def tagged(self, tag: int) -> list[Value]:
        return self.frame.tagged_in(tag, self.first, self.end)

    def start_in(self, frame: Frame) -> int:
        """Return the first term of a frame on the loop's path that belongs to the iteration."""
        return self.first if frame is self.frame else 0

    def path(self, site: Value) -> list[Value]:
        """Return the site and each call on the way out to the loop; nothing if it is not inside."""
        found = [site]
        while site.frame is not self.frame:
            if site.frame.entry is None:
                return []
            site = site.frame.entry.call
            found.append(site)
        return found if self.first <= site.index < self.end else []

    @property
    @memoized
    def is_short(self) -> bool:
        """Whether it is shown to have fewer than `FEW` iterations, as `for _ in range(3)` is."""
        region = self.region
        if region and region.exit >= Exit.BREAK:
            return True
        bounds = list(_iterations_until_break(self))
        if iterable := self.iterable:
            bounds.append(max_length(iterable))
        elif region:
            bounds.append(counted_iterations(self.frame.value(region.control)))
        return any(bound is not None and bound < FEW for bound in bounds)


def _iterations_until_break(loop: Loop) -> Iterator[int | None]:
    """Yield the bound that each `if counter >= limit: break` sets."""
    regions = loop.frame.body.code.regions
    for branch in loop.frame.body.regions_from(loop.first, loop.end):
        is_exit = branch.kind == Block.THEN and branch.exit >= Exit.BREAK
        if is_exit and regions[branch.parent] == loop.region:
            test = loop.frame.value(branch.control)
            if branch.parent >= 0 and test.is_op("==", ">=", ">") and _counts(test.left, loop):
                limit = upper_bound(test.right)
                yield None if limit is None else limit + 1 + test.is_op(">")


def _counts(value: Value, loop: Loop) -> bool:
    """Whether a value counts the loop's iterations."""
    if value.is_op("+") and value.right.tag == Tag.CONST:
        value = value.left
    is_own = value.tag in (Tag.ELEMENT, Tag.UNPACK, Tag.LOOP_PHI) and bool(loop.path(value))
    makers = {pointee.maker for pointee in allocations(value, (Kind.INT,))} if is_own else set()
    if value.tag == Tag.LOOP_PHI:
        return bool(makers) and all(end.is_op("+") for end in value.updates)
    return bool(makers) and makers <= {"builtins.range", "builtins.enumerate"}


def counted_iterations(test: Value) -> int | None:
    """Return the bound of `while count < limit`, where each iteration adds to the count."""
    if not test.is_op("<", "<=") or (count := test.left).tag != Tag.LOOP_PHI:
        return None
    start, *steps = count.operands
    if not steps or not all(step.is_op("+") and step.left is count for step in steps):
        return None
    first, limit = integers(start), integers(test.right)
    return max(limit) - min(first) + (test.symbol == "<=") if first and limit else None


def is_over_structure(loop: Loop) -> bool:
    """Whether its iterable is named after the parts of a model, of which there are mostly few.

    for layer in self.layers: ...
    for index in range(args.num_gpus): ...
    """
    parts = expression_of(loop.iterable, _spelt_with) if loop.iterable else []
    words = (part.literal if part.tag == Tag.CONST else part.name for part in parts)
    return any(isinstance(word, str) and STRUCTURE.search(word) for word in words)


def _spelt_with(value: Value) -> list[Value]:
    return value.operands if value.tag in (Tag.CALL, Tag.OP, Tag.ITEM) else []


def unwrapped(iterable: Value | None, wrappers: Collection[str]) -> Iterator[Value]:
    """Yield an iterable, and those that wrappers such as `zip` take their items from."""
    if iterable:
        yield iterable
        if iterable.tag == Tag.CALL and iterable.callee.name in wrappers:
            for source in iterable.arguments.positional:
                yield from unwrapped(source, wrappers)


def loops_in(frame: Frame) -> list[Loop]:
    return [Loop.of_region(frame, r) for r in frame.body.code.regions if r.kind <= Block.WHILE]


def loops_around(site: Value) -> Iterator[Loop]:
    """Yield the loops of the site's own body that can run it twice."""
    leaves = Exit.FALLS_THROUGH
    for _, region in site.regions():
        if region.kind > Block.WHILE:
            leaves = max(leaves, region.exit)
        elif leaves == Exit.BREAK:
            leaves = Exit.FALLS_THROUGH
        elif leaves < Exit.BREAK and not _stops_by_flag(site, region):
            yield Loop.of_region(site.frame, region)


def _stops_by_flag(site: Value, loop: Region) -> bool:
    """Whether the site's branch sets the flag that ends a `while`.

    while not done:
        if ready(): save(); done = True
    """
    if loop.kind != Block.WHILE:
        return False
    test = site.frame.value(loop.control)
    flag, stops_on = (test.inner, True) if test.is_op("not") else (test, False)
    arms = {r.control: BRANCHES.index(r.kind) for _, r in site.regions() if r.kind in BRANCHES}
    joins = flag.updates if flag.tag == Tag.LOOP_PHI else []
    for join in joins:
        if join.tag == Tag.PHI and join.index > flag.index:
            joins += [operand for operand in join.operands if operand not in joins]
            if join.test_index in arms and len(join.inputs) == 2:
                value = join.operand(arms[join.test_index])
                if value.tag == Tag.CONST and bool(value.literal) == stops_on:
                    return True
    return False


class Repetition(NamedTuple):
    """A site, as seen along one chain of calls from a loop."""

    loop: Loop
    site: Value

    @property
    def path(self) -> list[Value]:
        return self.loop.path(self.site)

    @property
    def frames(self) -> list[Frame]:
        """The functions between the loop and the site, innermost first."""
        return [value.frame for value in self.path[:-1]]


Chain = tuple[Value, Body, "Chain | None"]
"""A call, the function that it enters, and the way on from there."""


def repetitions(site: Value, *, with_handlers: bool = False) -> Iterator[Repetition]:
    """Yield the loops that reach a site, in its own body or through callers, nearest first.

    `with_handlers` also counts a server's request handlers as loops.
    """
    return MAX_LOOPS.checked(_repetitions(site, with_handlers))


def repetitions_as_entered(site: Value) -> Iterator[Repetition]:
    """Yield the loops that reach a site by way of the calls that opened its frame."""
    top = site
    onward: Chain | None = None
    while top.frame.entry:
        yield from (Repetition(loop, site) for loop in loops_around(top))
        onward, top = (top.frame.entry.call, top.body, onward), top.frame.entry.call
    for loop, call in repetitions(top):
        frame = _descend((call, *onward[1:])) if onward else call.frame
        if frame:
            yield Repetition(loop, frame.value(site.index))


def _repetitions(site: Value, with_handlers: bool) -> Iterator[Repetition]:
    """Search the callers breadth first.

    A chain that is cut short takes nothing from the others, so it raises only at the end.
    """
    for loop in loops_around(site):
        yield Repetition(loop, site)
    pending: list[tuple[Body, Chain | None]] = [(site.body, None)]
    taken: set[Hashable] = set()
    first_cut = None
    for function, onward in pending:
        MAX_CHAINS.check(len(pending))
        try:
            if with_handlers and function.program.frameworks.is_request_handler(function):
                frame = _descend(onward) if onward else function.frame
                if frame:
                    yield Repetition(Loop.of_handler(function), frame.value(site.index))
            for call, loops in _callers_with_loops(function):
                chain = (call, function, onward)
                if loops and (frame := _descend(chain)):
                    yield from (Repetition(loop, frame.value(site.index)) for loop in loops)
                # The shortest chain may hide a longer one that passes other arguments. So chains
                # are told apart by their two outermost calls.
                way = (function, call_context_key(call), onward and onward[0])
                if way not in taken and not _passes_through(chain, call.body):
                    taken.add(way)
                    pending.append((call.body, chain))
        except CutShortError as cut:
            first_cut = first_cut or cut.limit
    if first_cut:
        raise CutShortError(first_cut)


@memoized
def _callers_with_loops(function: Body) -> list[tuple[Value, list[Loop]]]:
    found = []
    for call in function.callers or ():
        is_mapped = any(target.mapped for target in resolve_callees(call))
        mapping = [Loop.of_mapping(call)] if is_mapped else []
        found.append((call, [*mapping, *loops_around(call)]))
    return found


def _passes_through(chain: Chain | None, function: Body) -> bool:
    while chain and chain[1] is not function:
        chain = chain[2]
    return chain is not None


def site_in_loop(loop: Loop, site: Value) -> Value | None:
    """Return a site as one loop reaches it, if it does."""
    return next((found.site for found in repetitions(site.merged) if found.loop == loop), None)


def _descend(chain: Chain) -> Frame | None:
    """Enter each function in turn, unless the arguments show that a call goes elsewhere."""
    frame: Frame | None = chain[0].frame
    link: Chain | None = chain
    while link and frame:
        call, function, link = link
        frames = frames_into(frame.value(call.index), function)
        frame = min(frames, key=lambda f: bool(f.entry and f.entry.compiled), default=None)
    return frame
