"""What rewritten code calls in place of Python's statements and operators."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.branches import Block, branch, choose
from tensortune.optimize.targets.torchscript.control_flow.loops import for_each, while_true
from tensortune.optimize.targets.torchscript.control_flow.sequences import TracedList, steps_of
from tensortune.optimize.targets.torchscript.control_flow.unverified_sides import guard_branch
from tensortune.optimize.targets.torchscript.detect.recorder import (
    BRANCH,
    LOOP,
    Recording,
    is_scripted,
)

__all__ = ["branch", "choose", "for_each", "guard_branch", "while_true"]


def truth(value: Any) -> Any:
    if isinstance(value, TracedList) and torch.jit.is_tracing():
        value = value.length()
    return scalar(value).to(torch.bool) if is_scripted(BRANCH, value) else bool(value)


def negated(value: Any) -> Any:
    value = truth(value)
    return torch.logical_not(value) if torch.is_tensor(value) else not value


def check(test: Any, valid: bool) -> bool:
    """Return the test of a check, or `valid` if the inputs decide it, as traces drop checks."""
    is_traced = torch.jit.is_tracing() and torch.is_tensor(test)
    return valid if is_traced and Recording.current.dependences.of(test) else bool(test)


def both(first: Any, second: Block) -> Any:
    """Stands for `and`."""
    return choose(first, second, lambda: first)


def either(first: Any, second: Block) -> Any:
    """Stands for `or`."""
    return choose(first, lambda: first, second)


def all_of(tests: Iterable[Any]) -> Any:
    return reduce(lambda known, test: both(known, lambda: truth(test)), tests, True)


def any_of(tests: Iterable[Any]) -> Any:
    return reduce(lambda known, test: either(known, lambda: truth(test)), tests, False)


def equal(one: Any, other: Any) -> Any:
    if not isinstance(one, tuple) or not isinstance(other, tuple) or len(one) != len(other):
        return one == other
    return all_of(map(equal, one, other))


def unequal(one: Any, other: Any) -> Any:
    return negated(equal(one, other)) if isinstance(one, tuple) else one != other


def within(item: Any, items: Any) -> Any:
    """Stands for `in`."""
    if isinstance(items, tuple | list | set) and is_scripted(BRANCH, item):
        return any_of(item == each for each in items)
    return item in items


def augmented(name: str, target: Any, value: Any) -> Any:
    """Stands for `+=` and its kin. What was a number must not be changed in place."""
    with jit_ir.paused():
        was_number = torch.is_tensor(target) and target.numel() == 1
    return getattr(operator, f"__{name}__" if was_number else f"__i{name}__")(target, value)


def number(value: Any) -> Any:
    """Stands for `item`."""
    if value.is_floating_point():
        return scalar(value).double()
    return Recording.current.numbers.add(value.reshape(()))


def item_of(items: Any, index: Any) -> Any:
    """Stands for `items[index]`. `self.experts[index]` becomes a chain of branches."""
    is_plain = isinstance(items, list | tuple | torch.nn.ModuleList | torch.nn.Sequential)
    if not is_plain or isinstance(items, TracedList) or not is_scripted(BRANCH, index):
        return items[index]

    def pick(use: Callable[[Any], Any], first: int = 0) -> Any:
        if first == len(items) - 1:
            return use(items[first])
        test = index % len(items) == first
        return choose(test, lambda: use(items[first]), lambda: pick(use, first + 1))

    if all(map(callable, items)):
        return lambda *args, **kwargs: pick(lambda each: each(*args, **kwargs))
    return pick(lambda each: each)


def collected(sequence: Any, items_for: Callable[[Any], Iterable[Any]], is_lazy: bool) -> Any:
    """Stands for a comprehension."""
    steps = steps_of(sequence)
    if not steps or not is_scripted(LOOP, steps.count):
        lazy = (item for each in sequence for item in items_for(each))
        return lazy if is_lazy else list(lazy)
    _tt_items: list[Any] = []
    for_each(steps, lambda each: _tt_items.extend(items_for(each)))
    return _tt_items


def scalar(value: Any) -> Any:
    return value.reshape(()) if value.dim() else value
