"""Loop invariance: what one iteration runs, and which values change from one to the next."""

from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum
from operator import attrgetter
from typing import Final

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Loop
from tensortune.checker.loops.memoization import is_memoized, may_run_once
from tensortune.checker.semantic import stdlib
from tensortune.checker.semantic.callers import may_have_callers
from tensortune.checker.semantic.calls import (
    Target,
    argument_for,
    callee_frames,
    enter,
    is_variadic,
    targets,
    variadic_arguments,
)
from tensortune.checker.semantic.classes import may_be_same_object
from tensortune.checker.semantic.mutation import (
    alterations,
    alterations_by_name,
    altering_calls,
    attribute_rebinders,
    is_assignment,
)
from tensortune.checker.semantic.names import binding_frame, is_library, rebindings
from tensortune.checker.semantic.path_conditions import Guard, guards
from tensortune.checker.semantic.points_to.objects import (
    Class,
    Compiled,
    External,
    Function,
    Module,
)
from tensortune.checker.semantic.program import Body, ByBody, File, Frame, Value, by_body
from tensortune.checker.semantic.query.limits import CutShortError, SearchLimit
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.reachability import bodies_below, frames_shown_below, project_calls

FRESH: Final = "made or drawn in the iteration"
REBOUND: Final = "rebound in the iteration"
ALTERED: Final = "altered in place in the iteration"
ASSIGNED: Final = "a framework's variable that the iteration assigns"
IN_PLACE: Final = frozenset({ALTERED, ASSIGNED})
UNSURE: Final = "unknown"
Causes = frozenset[Hashable]
"""Why a value changes: the loops whose elements it comes from, and the reasons above."""
NONE: Causes = frozenset()
LIBRARY_CAUSES: dict[bool | None, Causes] = {
    False: NONE,
    True: frozenset({FRESH}),
    None: frozenset({UNSURE}),
}
"""By whether a library's function varies from call to call."""


class Variance(Enum):
    """Whether a value changes from one iteration to the next."""

    INVARIANT = 0
    UNKNOWN = 1
    VARIANT = 2

    @staticmethod
    def of(causes: Causes) -> "Variance":
        if not causes:
            return Variance.INVARIANT
        return Variance.UNKNOWN if causes == {UNSURE} else Variance.VARIANT


@memoized
def iteration_of(loop: Loop) -> "Iteration":
    """Return a loop's one `Iteration`, which holds the answers so far."""
    return Iteration(loop)


def _runs_every_time(frame: Frame) -> bool:
    """Whether each call runs a frame's Python code.

    Compiled code and the function of a `tf.map_fn` may be traced once and then reused.
    """
    entry = frame.entry
    assert entry is not None
    return not entry.compiled and not (entry.mapped and entry.call.callee.name != "map")


def _is_module(value: Value, of: Body) -> bool:
    return Module(of.file.stem) in value.points_to


@memoized
def _alterations(value: Value) -> ByBody:
    return by_body(alterations(value))


@memoized
def _alterations_by_name(file: File, name: str, tag: int) -> ByBody:
    return by_body(alterations_by_name(file, name, tag))


@memoized
def _altering_calls(value: Value) -> ByBody:
    return by_body(altering_calls(value))


def _calls_named(frame: Frame, names: Collection[str]) -> list[Value]:
    known = frame.body.calls_by_name
    if known.keys().isdisjoint(names):
        return []
    found = [index for name in known.keys() & names for index in known[name]]
    return [frame.value(index) for index in sorted(found)]


class Iteration:
    """Any one iteration of a loop, with all the functions that it calls.

    Ask it about values as the loop reaches them, such as the operands of `Repetition.site`.
    """

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.program = loop.program
        self._causes: dict[Value, Causes | SearchLimit] = {}

    @property
    @memoized
    def _below(self) -> tuple[list[Frame], list[Value]]:
        loop = self.loop
        return frames_shown_below(project_calls(loop.frame, loop.first, loop.end), _runs_every_time)

    @property
    def frames(self) -> list[Frame]:
        """The frames of the project's functions that an iteration is shown to run."""
        return self._below[0]

    @property
    @memoized
    def _undecided(self) -> dict[Body, None]:
        """The functions behind the calls that have many targets."""
        return bodies_below(self._below[1])

    @property
    @memoized
    def calls(self) -> list[Value]:
        """The calls that an iteration is shown to make."""
        return self.loop.calls + [call for frame in self.frames for call in frame.tagged(Tag.CALL)]

    def calls_named(self, names: Collection[str]) -> Iterator[Value]:
        """Yield the calls of these names that an iteration may make, even if it is not shown to."""
        yield from (call for call in self.loop.calls if call.callee.name in names)
        for frame in self.frames:
            yield from _calls_named(frame, names)
        for body in self._undecided:
            yield from _calls_named(body.frame, names)

    @property
    @memoized
    def bodies(self) -> dict[Body, None]:
        """The functions that an iteration may run, whatever their arguments."""
        return bodies_below(project_calls(self.loop.frame, self.loop.first, self.loop.end))

    def runs(self, term: Value) -> bool:
        """Whether an iteration may run this term, from whichever call."""
        loop = self.loop
        if term.body is loop.frame.body and loop.first <= term.index < loop.end:
            return True
        return may_have_callers(term.body) and term.body in self.bodies

    def run_among(self, terms: ByBody) -> Iterator[Value]:
        """Yield the terms that an iteration may run. Most of a long script's lie in other loops."""
        loop, index = self.loop, attrgetter("index")
        for body, found in terms.items():
            if body is loop.frame.body:
                first, end = (bisect_left(found, at, key=index) for at in (loop.first, loop.end))
                yield from found[first:end]
                found = found if end - first < len(found) else []
            if found and may_have_callers(body) and body in self.bodies:
                yield from found

    def guards(self, site: Value) -> Iterator[Guard]:
        """Yield the conditions between the loop and a site."""
        for value in self.loop.path(site):
            yield from guards(value, self.loop.start_in(value.frame))

    def sets_attribute(self, name: str) -> bool:
        """Whether an iteration may store an attribute of this name, on any object."""
        bodies = attribute_rebinders(self.loop.frame.body.file.group, name)
        return any(self.runs(s) for b in bodies for s in b.frame.named(name, Tag.STORE_ATTR))

    def variance(self, value: Value) -> Variance:
        """Return whether a value changes, be it by rebinding or by mutation."""
        return Variance.VARIANT if self.follows_loop(value) else Variance.of(self.causes(value))

    def follows_loop(self, value: Value) -> bool:
        """Whether it is computed, in the loop's own body, from something that a loop rebinds."""
        return value.frame is self.loop.frame and value.index in self._following

    @property
    @memoized
    def _following(self) -> set[int]:
        terms, found = self.loop.frame.terms, set[int]()
        for index in range(self.loop.first, self.loop.end):
            tag, operands, _, _ = terms[index]
            if tag in (Tag.ELEMENT, Tag.LOOP_PHI) or not found.isdisjoint(operands):
                found.add(index)
        return found

    def identity_variance(self, value: Value) -> Variance:
        """Return whether it is another object in each iteration, whatever happens inside it."""
        return Variance.of(self.causes(value) - IN_PLACE)

    def is_invariant_object(self, value: Value) -> bool:
        """Whether every iteration meets the same objects here, even if an inner loop picks them."""
        return all(
            cause in IN_PLACE or (type(cause) is Loop and cause != self.loop)
            for cause in self.causes(value)
        )

    def causes(self, value: Value) -> Causes:
        """Return why a value changes between iterations; nothing if it is loop-invariant."""
        if value.tag in (Tag.CONST, Tag.IMPORT):
            return NONE
        known = self._causes.get(value)
        if known is None:
            self._causes[value] = NONE
            try:
                known = self._causes[value] = self._made_by(value) | self._altered(value)
            except CutShortError as cut:
                self._causes[value] = cut.limit
                raise
        elif isinstance(known, SearchLimit):
            raise CutShortError(known)
        return known

    def _of_all(self, values: Iterable[Value]) -> Causes:
        return NONE.union(*[self.causes(value) for value in values])

    def _made_by(self, value: Value) -> Causes:
        """Return the causes that come from how a value is computed."""
        tag = value.tag
        # One term stands for all reads of an outer name, so its place says nothing.
        if not (self.loop.path(value) or (tag == Tag.FREE and value.frame is self.loop.frame)):
            return NONE
        if tag == Tag.PARAM:
            return self._parameter(value)
        if tag == Tag.FREE:
            return self._variable(value)
        if tag == Tag.ATTR:
            return self._attribute(value)
        if tag == Tag.CALL:
            return self._call(value)
        if tag in (Tag.FUNCTION, Tag.CLASS, Tag.YIELD):
            return frozenset({FRESH})
        if tag in (Tag.ELEMENT, Tag.LOOP_PHI):
            loop = Loop.of_region(value.frame, value.body.code.regions[value.loop_number])
            self._causes[value] = frozenset({loop})
            return self._of_all(value.operands) | {loop}
        if tag == Tag.PHI and value.test_index is not None:
            return self._of_all([*value.operands, value.frame.value(value.test_index)])
        return self._of_all(value.operands) | ({UNSURE} if tag == Tag.OPAQUE else NONE)

    def _parameter(self, parameter: Value) -> Causes:
        entry = parameter.frame.entry
        if entry is None:  # A request handler's parameter, which each request fills anew.
            is_self = parameter.body.owner and not parameter.index
            return NONE if is_self else frozenset({self.loop})
        if argument := argument_for(parameter):
            if argument is entry.call:  # An object under construction.
                return frozenset({FRESH})
            return self.causes(argument)
        if entry.mapped:
            return frozenset({Loop.of_mapping(entry.call)})
        if is_variadic(parameter):
            collected = variadic_arguments(parameter, entry.arguments, entry.receiver is not None)
            return self._of_all(collected.values)
        return frozenset({UNSURE})

    def _variable(self, read: Value) -> Causes:
        loop, name = self.loop, read.identifier
        frame = binding_frame(read.frame, name)
        if any(self.runs(s) and not may_run_once(s) for s in rebindings(frame.body, name)):
            return frozenset({REBOUND})
        if frame.body is loop.frame.body:
            carried = [value for value in loop.tagged(Tag.LOOP_PHI) if value.identifier == name]
            if carried:  # The read is in another function, so it sees what the loop assigned.
                assigned = self._of_all(v for value in carried for v in value.operands[-1:])
                return assigned if carried[0].inputs else frozenset({loop})
            frame = loop.frame
        return self._of_all(frame.bound_to(name))

    def _attribute(self, read: Value) -> Causes:
        base, name = read.base, read.identifier
        causes = self.causes(base) - IN_PLACE
        if self.loop.is_handler and self.program.frameworks.is_request_data(read):
            return frozenset({self.loop})
        if len(read.inputs) == 2 and self.loop.path(read.stored):
            return causes | self.causes(read.stored)
        if read.root.tag in (Tag.FREE, Tag.IMPORT) and is_library(base):
            return causes
        for body in attribute_rebinders(read.body.file.group, name):
            if body is self.loop.frame.body or body in self.bodies:
                stores = [s for s in body.frame.named(name, Tag.STORE_ATTR) if not may_run_once(s)]
                if any(self.runs(s) and may_be_same_object(s.base, base) for s in stores):
                    return causes | {REBOUND}
                if _is_module(base, body) and any(body.frame.named(name, Tag.STORE_NAME)):
                    return causes | {REBOUND}
        return causes | (self.causes(base) & IN_PLACE)

    def _altered(self, value: Value) -> Causes:
        """Return the causes that come from mutations of the object."""
        if value.tag == Tag.OP and not value.is_op("+", "*"):
            return NONE
        if value.tag in (Tag.ATTR, Tag.FREE):
            if is_library(value.root):
                return NONE
            found = [_alterations_by_name(value.body.file, value.identifier, value.tag)]
        else:
            found = [_alterations(value)]
        if (value.frame is self.loop.frame and value.tag != Tag.CALL) or value.tag == Tag.CONTAINER:
            found.append(_altering_calls(value))
        terms = (term for each in found for term in self.run_among(each))
        return frozenset(ASSIGNED if is_assignment(term) else ALTERED for term in terms)

    def _call(self, call: Value) -> Causes:
        given = self._of_all(call.argument_values)
        if call.method in stdlib.ADVANCING_METHODS:
            return given | {FRESH}
        callee = self.causes(call.callee)
        if call.method in stdlib.PURE_METHODS and not callee_frames(call):
            return given | callee
        found = [self._result(call, target, given | callee) for target in targets(call)]
        return NONE.union(*found) if found else given | callee | {UNSURE}

    def _result(self, call: Value, target: Target, given: Causes) -> Causes:
        callee = target.callee
        if type(callee) is External:
            return given | LIBRARY_CAUSES[self.program.frameworks.varies(callee.name)]
        if type(callee) is Class or type(callee) is Compiled:
            return given | {FRESH}
        if type(callee) is Function and is_memoized(callee.body):
            return given
        frame = enter(call, target, for_result=True)
        if frame is None or frame.entry is None or Tag.YIELD in frame.body.by_tag:
            return given | {UNSURE}
        causes = self.causes(call.callee) - IN_PLACE - {FRESH}
        returns = frame.tagged(Tag.RETURN)
        for result in returns:
            if may_run_once(result) or may_run_once(result.returned):
                continue
            causes |= self.causes(result.returned)
            if len(returns) > 1:
                causes |= self._of_all(guard.test for guard in guards(result))
        return causes if returns else causes | given
