"""Decorators that memoize queries for as long as the program lives.

A query's first argument leads to the program, and all its arguments are the key. A query that was
cut short raises again each time that it is asked.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple

from tensortune.checker.semantic.program import Program
from tensortune.checker.semantic.query.limits import CutShortError, SearchLimit
from tensortune.checker.semantic.query.solver import NO_CYCLE, SETTLED, Cell

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound="InProgram")
Rest = TypeVarTuple("Rest")


class InProgram(Protocol):
    """Anything that belongs to a program, such as a file, a body, a value or a loop."""

    @property
    def program(self) -> Program: ...


def memoized(compute: Callable[[Subject, *Rest], Answer]) -> Callable[[Subject, *Rest], Answer]:
    """Memoize a query that never needs its own answer. It keeps none that is still unsettled."""

    @wraps(compute)
    def query(subject: Subject, *rest: *Rest) -> Answer:
        program, key = subject.program, (compute, subject, *rest)
        memo = program.memo
        answer = memo.get(key, memo)
        if answer is memo:
            solver = program.solver
            earliest, solver.earliest = solver.earliest, NO_CYCLE
            try:
                answer = compute(subject, *rest)
            except CutShortError as cut:
                memo[key] = cut.limit
                raise
            if solver.earliest == NO_CYCLE:
                memo[key] = answer
            solver.earliest = min(earliest, solver.earliest)
        elif type(answer) is SearchLimit:
            raise CutShortError(answer)
        return answer  # type: ignore[no-any-return]

    return query


def fixpoint(
    initial: Any,
) -> Callable[[Callable[[Subject, *Rest], Answer]], Callable[[Subject, *Rest], Answer]]:
    """Memoize a query that may depend on itself, starting from the `initial` answer."""

    def decorate(compute: Callable[[Subject, *Rest], Answer]) -> Callable[[Subject, *Rest], Answer]:
        def unpacked(key: tuple[Any, ...]) -> Answer:
            return compute(*key[1:])

        @wraps(compute)
        def query(subject: Subject, *rest: *Rest) -> Answer:
            program, key = subject.program, (compute, subject, *rest)
            cell = program.memo.get(key)
            if cell is None:
                cell = program.memo[key] = Cell(initial)
            elif cell.mark == SETTLED:
                return cell.answer  # type: ignore[no-any-return]
            return program.solver.solve(cell, unpacked, key)  # type: ignore[no-any-return]

        return query

    return decorate
