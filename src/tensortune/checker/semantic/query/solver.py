"""A demand-driven fixpoint solver, for memoized queries that may depend on themselves.

A query that meets itself gets its answer so far, at first an empty one. Each strongly connected
component of queries is found on the way, as in Tarjan's algorithm. Those of its members whose
inputs have changed are then repeated until all hold still, so no answer depends on which query was
asked first.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, NamedTuple, TypeVar

from tensortune.checker.semantic.query.limits import MAX_ROUNDS, CutShortError

UNASKED, SETTLED, CUT_SHORT = 0, -1, -2
"""The marks of a cell, beside the positive ones of a query that is open or unsettled."""
PLAIN_ROUNDS = 4
"""After these, the points-to sets in a cycle only grow, so they cannot swing back and forth."""
NO_CYCLE = 1 << 62
Subject = TypeVar("Subject")


class Cell:
    """The place of one query's answer."""

    __slots__ = ("answer", "mark")

    def __init__(self, answer: Any = ()) -> None:
        self.answer = answer
        self.mark = UNASKED
        """While unsettled, the number of the earliest open query that the answer rests on.

        If `CUT_SHORT`, the answer is the limit that was met.
        """

    def with_earlier(self, answer: Any) -> Any:
        """Return a new answer, with what it should keep of the present one."""
        return answer


class _Query(NamedTuple):
    """How to repeat a query that is part of a cycle."""

    position: int
    """Queries come after those that they ask, except where a cycle closes."""
    compute: Callable[[Any], Any]
    subject: Any


class Solver:
    """The queries of one program that are open, or whose answers may yet change."""

    def __init__(self) -> None:
        self.earliest = NO_CYCLE
        """The number of the earliest open query that the work in progress rests on."""
        self._asked = 0
        self._open: list[Cell] = []
        self._unsettled: dict[Cell, _Query] = {}
        self._readers: dict[Cell, dict[Cell, None]] = {}
        """For each answer that may yet change, the queries that were given it."""
        self._stale: list[Cell] = []

    def solve(self, cell: Cell, compute: Callable[[Subject], Any], subject: Subject) -> Any:
        """Return a cell's answer, from `compute(subject)` if it has not been asked for yet.

        Within a cycle the answer is provisional, and the asking query is repeated if it changes.
        """
        if cell.mark == UNASKED:
            earliest, self.earliest = self.earliest, NO_CYCLE
            number = cell.mark = self._asked = self._asked + 1
            unsettled, stale = len(self._unsettled), len(self._stale)
            self._open.append(cell)
            try:
                answer = compute(subject)
                self._open.pop()
                if self.earliest == NO_CYCLE:  # By far the commonest.
                    cell.answer, cell.mark, self.earliest = answer, SETTLED, earliest
                    return answer
                self._unsettled[cell] = _Query(len(self._unsettled), compute, subject)
                self._update(cell, answer)
                self._settle(cell, number, unsettled, stale)
            except BaseException as error:
                self._abandon(error)
                raise
            self.earliest = earliest
        if cell.mark > 0:
            self.earliest = min(self.earliest, cell.mark)
            self._readers.setdefault(cell, {})[self._open[-1]] = None
        elif cell.mark == CUT_SHORT:
            raise CutShortError(cell.answer)
        return cell.answer

    def _update(self, cell: Cell, answer: Any) -> None:
        """Store an answer. If it is new, the queries that were given the old one become stale."""
        if cell in self._readers and not _same(answer, cell.answer):
            self._stale += self._readers.pop(cell)
        cell.answer = answer

    def _settle(self, cell: Cell, number: int, unsettled: int, stale: int) -> None:
        """If a cycle starts at this query, repeat it until it holds still."""
        rounds = 1
        while self.earliest >= number and self._stale[stale:]:
            rounds += 1
            MAX_ROUNDS.check(rounds)
            self._repeat(stale, only_grow=rounds > PLAIN_ROUNDS)
        if self.earliest < number:
            cell.mark = self.earliest
            return
        while len(self._unsettled) > unsettled:
            member, _ = self._unsettled.popitem()
            member.mark = SETTLED
            self._readers.pop(member, None)

    def _repeat(self, stale: int, *, only_grow: bool) -> None:
        """Go once through the stale queries in order. Those that fall behind stay stale."""
        due: dict[int, Cell] = {}
        positions: list[int] = []
        behind: list[Cell] = []
        position = -1
        while True:
            for cell in self._stale[stale:]:
                later = self._unsettled[cell].position
                if later <= position:
                    behind.append(cell)
                elif later not in due:
                    due[later] = cell
                    heappush(positions, later)
            del self._stale[stale:]
            if not positions:
                break
            cell = due.pop(heappop(positions))
            position, compute, subject = self._unsettled[cell]
            self._open.append(cell)
            answer = compute(subject)
            self._open.pop()
            self._update(cell, cell.with_earlier(answer) if only_grow else answer)
        self._stale += behind

    def _abandon(self, error: BaseException) -> None:
        """End the queries that an error leaves open. They all rest on the one that raised it."""
        for cell in (*self._open, *self._unsettled):
            if isinstance(error, CutShortError):
                cell.mark, cell.answer = CUT_SHORT, error.limit
            else:
                cell.mark = UNASKED
        for state in (self._open, self._unsettled, self._readers, self._stale):
            state.clear()
        self.earliest = NO_CYCLE


def _same(new: Any, old: Any) -> bool:
    """Whether two answers are equal. Tuples count as sets."""
    if type(new) is tuple and type(old) is tuple:
        return new == old or (len(new) == len(old) and set(new) == set(old))
    return bool(new == old)
