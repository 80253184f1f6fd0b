"""Memoise queries that may depend on themselves.

A query that meets itself gets its answer so far, at first an empty one. Each group of queries that
depend on one another is then repeated until its answers hold still, so no answer depends on which
query was asked first.
"""

from collections.abc import Callable
from typing import Any, TypeVar

UNASKED, SETTLED = 0, -1
NO_CYCLE = 1 << 62
MOST_ROUNDS = 8
"""Bounded sets make an answer shrink now and then, so the rounds need a bound too."""


class Cell:
    """The place of one query's answer."""

    __slots__ = ("answer", "consulted", "mark")

    def __init__(self, answer: Any = ()) -> None:
        self.answer = answer
        self.mark = UNASKED
        """While unsettled, the number of the earliest open query that the answer rests on."""
        self.consulted = False


Subject = TypeVar("Subject")


class Solver:
    def __init__(self) -> None:
        self.asked = 0
        self.earliest = NO_CYCLE
        self.unsettled: list[Cell] = []
        self.moved = False

    def solve(self, cell: Cell, compute: Callable[[Subject], Any], subject: Subject) -> Any:
        if cell.mark:
            if cell.mark > 0:
                cell.consulted = True
                self.earliest = min(self.earliest, cell.mark)
            return cell.answer
        earliest, moved, unsettled = self.earliest, self.moved, self.unsettled
        number = self.asked = self.asked + 1
        height, rounds = len(unsettled), 0
        while True:
            cell.mark, cell.consulted = number, False
            self.earliest, self.moved = NO_CYCLE, False
            unsettled.append(cell)
            answer = compute(subject)
            if cell.consulted and not _same(answer, cell.answer):
                self.moved = True
            cell.answer = answer
            if self.earliest < number:
                cell.mark = self.earliest
                self.earliest = min(earliest, self.earliest)
                self.moved = moved or self.moved
                return answer
            rounds += 1
            done = not self.moved or rounds == MOST_ROUNDS
            while len(unsettled) > height:
                unsettled.pop().mark = SETTLED if done else UNASKED
            if done:
                self.earliest, self.moved = earliest, moved
                return answer

    def abandon(self) -> None:
        """Forget the queries that an exception left open."""
        while self.unsettled:
            self.unsettled.pop().mark = UNASKED
        self.earliest, self.moved = NO_CYCLE, False


def _same(new: Any, old: Any) -> bool:
    if type(new) is tuple and type(old) is tuple:
        return len(new) == len(old) and set(new) == set(old)
    return bool(new == old)
