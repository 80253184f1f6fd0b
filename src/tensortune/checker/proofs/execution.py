"""The queries that proofs share: what code may do, what may alias, and where a value goes."""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property, wraps

from tensortune.checker.proofs.events import Block, Effect, Event, Path, Visit
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    HAS_NAMES,
    TF_VALUES,
    Kind,
    Object,
    bases_of,
    closure,
    held_by,
    objects,
)

MEMORY = (Kind.ARRAY, Kind.VARIABLE, Kind.TORCH)
"""The kinds whose values can be changed in place."""
REPEATING = (Block.LOOP, Block.CALLBACK)


class UnprovenError(Exception):
    """Ends a proof, with what the user has to check or with the code that is not understood."""

    def __init__(self, claim: str | None = None, *, at: ast.AST | None = None) -> None:
        self.claim, self.at = claim, at


def require(condition: object, claim: str | None = None, at: ast.AST | None = None) -> None:
    """End the proof unless a condition holds. `claim` is what the user then has to check."""
    if not condition:
        raise UnprovenError(claim, at=at)


def require_none(events: Iterable[Event], claim: str | None = None) -> None:
    """End the proof at the first of these events, if there is one."""
    for event in events:
        raise UnprovenError(claim, at=event.node)


def require_no_escape(kept: Iterable[Object], claim: str) -> None:
    for each in kept:
        require(not each.escape, claim, each.escape)


def views_of(bases: Iterable[Object]) -> list[Object]:
    """Return these objects, and all that may be them under another name or use their memory."""
    return closure(bases, lambda base: (each for each in base.aliases if base in each.viewed))


def earliest_time(path: Path, time: int) -> int:
    """Return the earliest event that may follow the one at a time: a loop comes round again."""
    starts = (0 if r.block is Block.CALLBACK else r.start for r in path if r.block in REPEATING)
    return min(starts, default=time)


def surely_precedes(event: Event, path: Path, time: int) -> bool:
    """Whether an event has always happened before the code at this path and time runs.

    An error may skip what stands in a `try`, unless the later code is in it too. A callback may run
    at any time, so only its own events are in order.
    """
    callbacks = (region for region in path if region.block is Block.CALLBACK)
    is_earlier = event.time < time and all(region in event.path for region in callbacks)
    return is_earlier and all(region.is_certain or region in path for region in event.path)


class Execution:
    """All that one program may do: the interpreter's events, indexed. Times are their indices."""

    def __init__(self, machine: Machine, is_open: bool) -> None:
        self.is_open = is_open
        """Whether unknown code may run before the program, and use its names afterwards."""
        self.record = machine.events
        self.whole = range(len(self.record))
        self._visits = machine.visits
        self._by_effect: dict[Effect, list[Event]] = defaultdict(list)
        self._uses: dict[Object, list[Event]] = defaultdict(list)
        self._writes: dict[Hashable, list[Event]] = defaultdict(list)
        self._written_by_callbacks: set[Hashable] = set()
        self._variables: dict[str, dict[Object, list[Event]]] = defaultdict(dict)
        self.outcomes: dict[Hashable, UnprovenError | None] = {}
        self._made: dict[Object, list[Event]] = defaultdict(list)
        self._in_callbacks: set[Effect] = set()
        for event in self.record:
            self._by_effect[event.effect].append(event)
            if event.effect is Effect.NEW:
                self._made[event.operands[0]].append(event)
            is_callback = event.is_within(Block.CALLBACK)
            if is_callback:
                self._in_callbacks.add(event.effect)
            for operand in event.operands if event.effect is not Effect.NEW else ():
                self._uses[operand].append(event)
                if operand.kind is Kind.SCOPE:
                    self._variables[event.name].setdefault(operand, []).append(event)
                is_update = event.effect is Effect.STATE and operand.kind is Kind.VARIABLE
                if event.effect is Effect.WRITE or is_update:
                    place = _place(operand, event.name)
                    self._writes[place].append(event)
                    if is_callback:
                        self._written_by_callbacks.add(place)

    def reaches(self, node: ast.AST) -> bool:
        return node in self._visits

    def visits(self, node: ast.AST, within: Visit | None = None) -> list[Visit]:
        """Return each evaluation of a node, or only those within another node's visit.

        The proof ends if there is none: code that never runs has not been examined.
        """
        found = self._visits.get(node, [])
        if within:
            ends = within.steps.start, within.steps.stop
            start, stop = (bisect_left(found, end, key=lambda v: v.steps.start) for end in ends)
            found = found[start:stop]
        require(found, at=node)
        return found

    def events(self, times: range, *effects: Effect) -> list[Event]:
        """Return the events at these times that have one of the effects; without effects, all."""
        if not effects:
            return self.record[times.start : times.stop]
        return [event for effect in effects for event in during(self._by_effect[effect], times)]

    def own_events(self, node: ast.AST, visit: Visit, *effects: Effect) -> list[Event]:
        """Return what an expression does itself, beside its parts. All of that is understood."""
        for event in self.events(visit.times, Effect.UNKNOWN):
            require(event.node is not node, at=node)
        return [event for event in self.events(visit.times, *effects) if event.node is node]

    def uses(self, used: Object) -> list[Event]:
        return self._uses.get(used, [])

    def variables(self, name: str) -> dict[Object, list[Event]]:
        """Return the reads and writes of each scope's variable of a name."""
        return self._variables.get(name, {})

    def writes(self, target: Object, name: str = "") -> list[Event]:
        """Return the writes to an object's contents, or to its variable or attribute `name`."""
        return self._writes.get(_place(target, name), [])

    def last_made(self, made: Object, time: int) -> Event | None:
        """Return the latest event before a time that makes an object."""
        return next(reversed(during(self._made.get(made, []), range(time))), None)

    def made_in(self, times: range) -> Collection[Object]:
        return {made: None for event in self.events(times, Effect.NEW) for made in event.operands}

    def latest_time(self, path: Path, time: int) -> int:
        """Return the latest event that may precede the one at a time."""
        loop = next((region for region in path if region.block in REPEATING), None)
        if loop is None or loop.block is Block.CALLBACK:
            return self.whole.stop if loop else time
        ends = (visit.times.stop for visit in self._visits[loop.node] if visit.times.stop >= time)
        return min(ends, default=self.whole.stop)

    def may_happen(self, effect: Effect, times: range) -> bool:
        """Whether an effect occurs at these times, or in a callback, which may run at any time."""
        return effect in self._in_callbacks or bool(self.events(times, effect))

    def has(self, effect: Effect) -> bool:
        return bool(self._by_effect[effect])

    @property
    def may_have_seed(self) -> bool:
        return self.is_open or self.has(Effect.SEED)

    @cached_property
    def may_show_graph(self) -> bool:
        """Whether the name of some node may be printed."""
        shown = (each for event in self._by_effect[Effect.SHOW] for each in event.operands)
        return any(each.kind in TF_VALUES for each in shown)

    @cached_property
    def unknown_in_traces(self) -> list[Event]:
        return [event for event in self._by_effect[Effect.UNKNOWN] if event.is_within(Block.TRACE)]

    def require_closed(self) -> None:
        """Require that no unknown code runs first, as that may set any mode of a framework."""
        require(not self.is_open)

    def require_plain_context(self, path: Path) -> None:
        """Require that no error is caught, no graph is being traced, and all callers are known."""
        for region in path:
            require(region.block not in (Block.TRY, Block.TRACE, Block.CALLBACK), at=region.node)

    def require_effects(self, times: range, allowed: Collection[Effect]) -> None:
        for effect in Effect:
            if effect not in allowed:
                require_none(self.events(times, effect))

    def require_own_writes(self, times: range, but: ast.AST | None = None) -> None:
        """Require that code changes no variable or object that was there before it."""
        own = self.made_in(times)
        for event in self.events(times, Effect.WRITE):
            targets = [t for each in event.operands for t in self.memory_of(each) or [each]]
            require(event.node is but or all(each in own for each in targets), at=event.node)

    def require_kept_in(self, kept: Iterable[Object], uses: Collection[Effect], claim: str) -> None:
        """Require that objects are used only in these ways, by code that is understood."""
        for each in kept:
            require(not each.escape, claim, each.escape)
            for event in self.uses(each):
                require(event.effect in uses, claim, event.node)

    def require_one_holder(self, held: Iterable[Object], times: range, binding: ast.AST) -> None:
        """Require that no statement but `binding` binds or stores these objects."""
        wanted = set(held)
        for event in self.events(times, Effect.WRITE):
            value = event.result if event.operands[0].kind in HAS_NAMES else event.operands
            require(event.node is binding or wanted.isdisjoint(held_by(value)), at=event.node)

    def memory_of(self, user: Object) -> list[Object]:
        """Return the objects through which the values of this one can be changed."""
        bases = [each for each in bases_of([user]) if each.kind in MEMORY]
        return closure(bases, lambda base: (each for each in base.aliases if each.kind in MEMORY))

    def _find_writer(
        self, target: Object, name: str, times: range, but: ast.AST | None
    ) -> ast.AST | None:
        """Return code that may change a variable, an attribute or an object's contents."""
        place = _place(target, name)
        if target.escape and target.kind is not Kind.TUPLE:
            return target.escape
        writes = self.writes(target, name)
        meanwhile = writes if place in self._written_by_callbacks else during(writes, times)
        return next((event.node for event in meanwhile if event.node is not but), None)

    def require_same_values(self, users: Iterable[Object], times: range, claim: str | None) -> None:
        """Require that the memory of these tensors or arrays is not changed at these times."""
        given = list(users)  # `set_shape` changes a tensor.
        reshaped = [each for each in given if each.kind is Kind.TENSOR and each.is_mutated]
        for memory in (*reshaped, *(each for user in given for each in self.memory_of(user))):
            writer = self._find_writer(memory, "", times, None)
            require(writer is None, claim, writer)

    def require_same_inputs(
        self, code: range, times: range, *, but: ast.AST | None = None, is_graph: bool = False
    ) -> None:
        """Require that nothing that `code` reads changes at these times, other than by `but`.

        With `is_graph`, TensorFlow's variables may change: a graph reads them as it runs.
        """
        own = self.made_in(code)
        for event in self.events(code):
            for operand in (each for each in event.operands if each not in own):
                if event.effect is Effect.READ:
                    name = event.name if operand.kind in HAS_NAMES else ""
                    writer = self._find_writer(operand, name, times, but)
                    require(writer is None, f"`{name}` does not change" if name else None, writer)
                elif not (is_graph and operand.kind is Kind.VARIABLE):
                    self.require_same_values([operand], times, "its inputs do not change in place")

    def derived(self, start: Iterable[Object], follows: Callable[[Event], bool]) -> list[Object]:
        """Return these objects, and the results of the chosen events that use them."""

        def results(used: Object) -> Iterator[Object]:
            return (made for e in self.uses(used) if follows(e) for made in objects(e.result))

        return closure(start, results)


def memoized_proof(proof: Callable[..., None]) -> Callable[..., None]:
    """Remember how a step ends that many fixes of one program share."""

    @wraps(proof)
    def memoized(run: Execution, *subject: Hashable) -> None:
        key = (proof, *subject)
        if key not in run.outcomes:
            try:
                proof(run, *subject)
                run.outcomes[key] = None
            except UnprovenError as error:
                run.outcomes[key] = error
        if failure := run.outcomes[key]:
            raise failure.with_traceback(None)

    return memoized


def _place(target: Object, name: str) -> Hashable:
    return (target, name) if target.kind in HAS_NAMES else target


def during(events: list[Event], times: range) -> list[Event]:
    """Return those of a list of ordered events that happen at these times."""
    start = bisect_left(events, times.start, key=lambda event: event.time)
    return events[start : bisect_left(events, times.stop, key=lambda event: event.time)]
