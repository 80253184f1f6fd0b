"""Arithmetic on Python's numbers, with bounds on their size: a tensor holds fewer of them."""

import operator
from collections.abc import Callable
from typing import Any

from tensortune.checker.proofs.events import Call
from tensortune.checker.proofs.libraries.registry import ARITHMETIC, COMPARISONS, models, require
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    BOOL,
    INT64_BITS,
    STR,
    UNLIMITED_BITS,
    VARIES,
    Scalar,
    Value,
    join,
    literal,
    varying,
)

FOLDED: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SMALL_STEP_BITS = 16
"""A counter that moves by less cannot outgrow 63 bits in any program's lifetime."""


@models("<scalar>", f"{ARITHMETIC} {COMPARISONS} << >>")
def _operator(machine: Machine, call: Call) -> Value:
    given = [atom for (atom,) in call.args if type(atom) is Scalar]
    require(len(given) == len(call.args))
    symbol, types = call.word, {each.type for each in given}
    are_numbers = types <= {int, bool, float}
    if are_numbers and _can_fold(symbol, given):
        return literal(FOLDED[symbol](*(each.value for each in given)))
    if symbol in COMPARISONS.split():
        return BOOL
    if types & {str, bytes}:
        return STR if str in types else (Scalar(bytes),)
    require(are_numbers)
    kinds: list[type] = [float if float in types or symbol == "/" else int]
    if symbol == "**":
        kinds += [complex] if given[1].type is float and not given[0].is_natural else []
        kinds += [] if given[1].is_natural else [float]
    kinds += [bool] if symbol in "&|^" and types == {bool} else []
    is_natural = symbol not in ("-", "neg", "~") and all(each.is_natural for each in given)
    return join(tuple(varying(kind, _bits(symbol, given), is_natural) for kind in kinds))


def _can_fold(symbol: str, given: list[Scalar]) -> bool:
    if symbol not in FOLDED or any(e.value is VARIES or e.bits > INT64_BITS for e in given):
        return False
    first, last = given[0], given[-1]
    if symbol == "**":
        return last.type is int and last.is_natural and first.bits * last.value < UNLIMITED_BITS
    return symbol != "/" or last.value != 0


def _bits(symbol: str, given: list[Scalar]) -> int:
    """Return a bound on the magnitude of an operator's result."""
    first, last = given[0], given[-1]
    sizes = [each.bits for each in given]
    if symbol in ("+", "-"):
        is_counter = max(sizes) == INT64_BITS and min(sizes) < SMALL_STEP_BITS
        return max(sizes) + (not is_counter)
    if symbol in ("/", "//"):
        shrinks = last.type is not float or (last.value is not VARIES and abs(last.value) >= 1)
        return first.bits if shrinks else UNLIMITED_BITS
    if symbol == "**":
        return 1 if first.bits == 0 and last.is_natural else UNLIMITED_BITS
    return {"*": sum(sizes), "%": last.bits, "<<": UNLIMITED_BITS}.get(symbol, max(sizes))
