"""What rewritten code calls in place of Python's own. Numbers stay tensors, which a trace follows."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import torch

from tensortune.optimize.targets.torchscript import graphs
from tensortune.optimize.targets.torchscript.branching import Block, branch, choose
from tensortune.optimize.targets.torchscript.dependence import is_integer
from tensortune.optimize.targets.torchscript.looping import for_each, while_true
from tensortune.optimize.targets.torchscript.recording import (
    BRANCH,
    LIST,
    LOOP,
    NUMBER,
    SPLITS,
    Recording,
    is_scripted,
)
from tensortune.optimize.targets.torchscript.sequences import Steps, TracedList, steps_of

__all__ = ["branch", "choose", "for_each", "while_true"]


def truth(value: Any) -> Any:
    if isinstance(value, TracedList) and torch.jit.is_tracing():
        value = value.length()
    return _scalar(value).to(torch.bool) if is_scripted(BRANCH, value) else bool(value)


def negated(value: Any) -> Any:
    value = truth(value)
    return torch.logical_not(value) if torch.is_tensor(value) else not value


def check(test: Any, valid: bool) -> bool:
    """A check of the inputs is dropped, as it is from any trace."""
    is_traced = torch.jit.is_tracing() and torch.is_tensor(test)
    return valid if is_traced and Recording.current.dependences.of(test) else bool(test)


def both(first: Any, second: Block) -> Any:
    return choose(first, second, lambda: first)


def either(first: Any, second: Block) -> Any:
    return choose(first, lambda: first, second)


def equal(one: Any, other: Any) -> Any:
    if not isinstance(one, tuple) or not isinstance(other, tuple) or len(one) != len(other):
        return one == other
    return _all(map(equal, one, other))


def unequal(one: Any, other: Any) -> Any:
    return negated(equal(one, other)) if isinstance(one, tuple) else one != other


def within(item: Any, items: Any) -> Any:
    if isinstance(items, tuple | list | set) and is_scripted(BRANCH, item):
        return _any(item == each for each in items)
    return item in items


def augmented(name: str, target: Any, value: Any) -> Any:
    """What was a number must not be changed in place."""
    with graphs.paused():
        was_number = torch.is_tensor(target) and target.numel() == 1
    return getattr(operator, f"__{name}__" if was_number else f"__i{name}__")(target, value)


def exact(value: Any) -> Any:
    """Python would compute with doubles, and the rounding of `int(n * 0.29)` shows it."""
    return value.double() if is_integer(value) and is_scripted(NUMBER, value) else value


def item_of(items: Any, index: Any) -> Any:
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


def callee(function: Any) -> Any:
    if not torch.jit.is_tracing():
        return function
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if name in SPLITS and (torch.is_tensor(owner) or function is getattr(torch, name)):
        return partial(_split, name, *[owner][: torch.is_tensor(owner)])
    if torch.is_tensor(owner) and name in ("item", "tolist") and is_scripted(NUMBER, owner):
        return partial(_numbers if name == "tolist" else _scalar, owner)
    if function is all or function is any:
        return partial(_over_tests, function)
    for table, kind in ((ON_NUMBERS, _on_numbers), (ON_SEQUENCES, _on_sequences)):
        for original, standin in table.items():
            if function is original:
                return partial(kind, original, standin)
    return function


def _on_numbers(original: Any, standin: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs or (original in (min, max) and len(args) == 1) or not is_scripted(NUMBER, *args):
        return original(*args, **kwargs)
    return standin(*args)


def _on_sequences(original: Any, standin: Any, *args: Any, **kwargs: Any) -> Any:
    parts = [steps_of(each) for each in (args if original is zip else args[:1])]
    if not parts or not all(parts) or not is_scripted(LIST, *(p.count for p in parts if p)):
        return original(*args, **kwargs)
    return standin(*parts, *args[len(parts) :], **kwargs)


def _scalar(value: Any) -> Any:
    return value.reshape(()) if value.dim() else value


def _numbers(tensor: Any) -> Any:
    if not tensor.dim():
        return tensor
    if Recording.current.parts("unbind", [tensor], {}):
        return Steps(tensor.size(0), lambda index: _numbers(tensor[index]))
    return [_numbers(each) for each in tensor]


def _split(name: str, *args: Any, **kwargs: Any) -> Any:
    cause = Recording.current.parts(name, args, kwargs)
    if not Recording.current.scripts(LIST, cause):
        return getattr(torch, name)(*args, **kwargs)
    with torch._C.DisableTorchFunction():
        parts = getattr(torch, name)(*args, **kwargs)
    return TracedList(parts, graphs.value_of(parts[0]).node().inputsAt(0), cause)


def _range(*args: Any) -> Steps:
    start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
    if len(args) == 1:
        return Steps(torch.clamp(_scalar(stop), min=0), lambda index: index)
    count = torch.clamp(-((start - stop) // step), min=0)
    return Steps(_scalar(count), lambda index: start + index * step)


def _float(value: Any) -> Any:
    return _scalar(value if value.is_floating_point() else value.float())


def _least(one: Any, other: Any, sign: Callable[[Any, Any], Any] = operator.lt) -> Any:
    return choose(sign(other, one), lambda: other, lambda: one)


def _sum(steps: Steps, start: Any = 0) -> Any:
    _tt_total = start

    def add(item: Any) -> None:
        nonlocal _tt_total
        _tt_total = _tt_total + item

    for_each(steps, add)
    return _tt_total


def _over_tests(original: Any, tests: Any) -> Any:
    if torch.is_tensor(tests) and tests.dim() == 1:
        return getattr(torch, original.__name__)(tests)
    return (_all if original is all else _any)(tests)


def _all(tests: Iterable[Any]) -> Any:
    return reduce(lambda known, test: both(known, lambda: truth(test)), tests, True)


def _any(tests: Iterable[Any]) -> Any:
    return reduce(lambda known, test: either(known, lambda: truth(test)), tests, False)


def _zip(*parts: Steps, strict: bool = False) -> Steps:
    count = reduce(torch.minimum, (each.count for each in parts))
    return Steps(count, lambda index: tuple(each.at(index) for each in parts))


ON_NUMBERS: dict[Any, Any] = {
    int: lambda value: _scalar(value).long(),
    float: _float,
    bool: truth,
    range: _range,
    min: lambda *values: reduce(_least, values),
    max: lambda *values: reduce(partial(_least, sign=operator.gt), values),
    round: lambda value: _float(value).round().long(),
    math.floor: lambda value: _float(value).floor().long(),
    math.ceil: lambda value: _float(value).ceil().long(),
    **{
        getattr(math, name): lambda value, name=name: getattr(torch, name)(_float(value))
        for name in "sqrt exp log log2 log10 sin cos tanh isnan isinf isfinite".split()
    },
}
ON_SEQUENCES: dict[Any, Any] = {
    len: lambda steps: steps.count,
    sum: _sum,
    zip: _zip,
    list: lambda steps: collected(steps, lambda each: [each], False),
    tuple: lambda steps: collected(steps, lambda each: [each], False),
    enumerate: lambda steps, start=0: Steps(steps.count, lambda n: (n + start, steps.at(n))),
    reversed: lambda steps: Steps(steps.count, lambda n: steps.at(steps.count - 1 - n)),
}
