"""Decorators that memoise queries for as long as the program lives."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar, TypeVarTuple

from tensortune.checker.model.program import (
    Program,
)
from tensortune.checker.model.solver import Cell

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound="InProgram")
Rest = TypeVarTuple("Rest")


class InProgram(Protocol):
    @property
    def program(self) -> Program: ...


def remembered(compute: Callable[[Subject, *Rest], Answer]) -> Callable[[Subject, *Rest], Answer]:
    """Memoise a query that never needs its own answer, nor one that is still unsettled."""

    @wraps(compute)
    def query(subject: Subject, *rest: *Rest) -> Answer:
        memo, key = subject.program.memo, (compute, subject, *rest)
        try:
            return memo[key]  # type: ignore[no-any-return]
        except KeyError:
            answer = memo[key] = compute(subject, *rest)
            return answer

    return query


def solved(
    initial: Any,
) -> Callable[[Callable[[Subject, *Rest], Answer]], Callable[[Subject, *Rest], Answer]]:
    """Memoise a query that may depend on itself, starting from the `initial` answer."""

    def decorate(compute: Callable[[Subject, *Rest], Answer]) -> Callable[[Subject, *Rest], Answer]:
        def unpacked(key: tuple[Any, ...]) -> Answer:
            return compute(*key[1:])

        @wraps(compute)
        def query(subject: Subject, *rest: *Rest) -> Answer:
            program, key = subject.program, (compute, subject, *rest)
            cell = program.memo.get(key)
            if cell is None:
                cell = program.memo[key] = Cell(initial)
            return program.solver.solve(cell, unpacked, key)  # type: ignore[no-any-return]

        return query

    return decorate
