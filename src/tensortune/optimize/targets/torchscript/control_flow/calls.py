"""What rewritten code calls in place of a function that would turn a tensor into a number."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import torch

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.branches import choose
from tensortune.optimize.targets.torchscript.control_flow.loops import for_each
from tensortune.optimize.targets.torchscript.control_flow.operators import (
    all_of,
    any_of,
    both,
    collected,
    equal,
    number,
    scalar,
    truth,
)
from tensortune.optimize.targets.torchscript.control_flow.sequences import (
    Steps,
    TracedList,
    items_of,
    steps_of,
)
from tensortune.optimize.targets.torchscript.detect.input_dependence import tensors_in
from tensortune.optimize.targets.torchscript.detect.recorder import (
    LIST,
    NUMBER,
    SPLITS,
    Recording,
    is_scripted,
)


def callee(function: Any) -> Any:
    """Return the stand-in for a function that rewritten code calls, or else the function itself."""
    if not torch.jit.is_tracing():
        return function
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if name in SPLITS or name in AGREEMENTS:
        standin = AGREEMENTS.get(name, partial(_split, name))
        if torch.is_tensor(owner):
            return partial(standin, owner)
        if function is getattr(torch, name):
            return standin
    if torch.is_tensor(owner) and name in ("item", "tolist") and is_scripted(NUMBER, owner):
        return partial(_numbers if name == "tolist" else number, owner)
    if function is torch.tensor or function is torch.as_tensor:
        return partial(_tensor, function)
    if function is all or function is any:
        return partial(_over_tests, function)
    for table, kind in ((ON_NUMBERS, _on_numbers), (ON_SEQUENCES, _on_sequences)):
        for original, standin in table.items():
            if function is original:
                return partial(kind, original, standin)
    return function


def _on_numbers(original: Any, standin: Any, *args: Any, **kwargs: Any) -> Any:
    if original in (min, max) and len(args) == 1 and not kwargs:
        return _extreme(original, standin, args[0])
    if kwargs or not is_scripted(NUMBER, *args):
        return original(*args, **kwargs)
    return standin(*args)


def _extreme(original: Any, standin: Any, items: Any) -> Any:
    if isinstance(items, Steps):
        items = collected(items, lambda each: [each], False)
    if isinstance(items, TracedList | torch.Tensor):
        whole = torch.stack(items) if isinstance(items, TracedList) else items
        return getattr(torch, original.__name__)(whole)
    items = list(items)
    return standin(*items) if is_scripted(NUMBER, *items) else original(items)


def _on_sequences(original: Any, standin: Any, *args: Any, **kwargs: Any) -> Any:
    parts = [steps_of(each) for each in (args if original is zip else args[:1])]
    if not parts or not all(parts) or not is_scripted(NUMBER, *(p.count for p in parts if p)):
        return original(*args, **kwargs)
    return standin(*parts, *args[len(parts) :], **kwargs)


def _numbers(tensor: Any) -> Any:
    if not tensor.dim():
        return number(tensor)
    if Recording.current.parts("unbind", [tensor], {}):
        return Steps(tensor.size(0), lambda index: _numbers(tensor[index]))
    return [_numbers(each) for each in tensor]


def _split(name: str, *args: Any, **kwargs: Any) -> Any:
    cause = Recording.current.parts(name, args, kwargs)
    if not Recording.current.must_script(LIST, cause):
        return getattr(torch, name)(*args, **kwargs)
    with torch._C.DisableTorchFunction():
        parts = getattr(torch, name)(*args, **kwargs)
    return TracedList(parts, jit_ir.value_of(parts[0]).node().inputsAt(0), cause)


def _tensor(original: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
    is_number = Recording.current.numbers.has
    items = items_of(data) if isinstance(data, TracedList) else list(tensors_in(data))
    if any(is_number(each) and each.is_floating_point() for each in items):
        kwargs = {"dtype": torch.get_default_dtype()} | kwargs
    if isinstance(data, TracedList):
        return original(torch.stack(data), *args, **kwargs)
    if isinstance(data, list | tuple) and is_scripted(NUMBER, *tensors_in(data)):
        data = torch.stack([_tensor(torch.as_tensor, each, **kwargs) for each in data])
    made = original(data, *args, **kwargs)
    return made if torch.is_tensor(data) else made.clone()  # A constant must not be written to.


def _range(*args: Any) -> Steps:
    if len(args) == 1:
        return Steps(torch.clamp(scalar(args[0]), min=0), lambda index: index)
    start, stop, step = (*args, 1)[:3]
    count = torch.clamp(-((start - stop) // step), min=0)
    return Steps(scalar(count), lambda index: start + index * step)


def _float(value: Any) -> Any:
    return scalar(value).double()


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
    return (all_of if original is all else any_of)(tests)


def _zip(*parts: Steps, strict: bool = False) -> Steps:
    count = reduce(torch.minimum, (each.count for each in parts))
    return Steps(count, lambda index: tuple(each.at(index) for each in parts))


AGREEMENTS: dict[str, Callable[..., Any]] = {
    "allclose": lambda *args, **kwargs: torch.isclose(*args, **kwargs).all(),
    "equal": lambda one, other: both(equal(one.shape, other.shape), lambda: (one == other).all()),
}
ON_NUMBERS: dict[Any, Any] = {
    int: lambda value: number(scalar(value).long()),
    float: _float,
    bool: truth,
    range: _range,
    min: lambda *values: reduce(_least, values),
    max: lambda *values: reduce(partial(_least, sign=operator.gt), values),
    round: lambda value: number(_float(value).round().long()),
    math.floor: lambda value: number(_float(value).floor().long()),
    math.ceil: lambda value: number(_float(value).ceil().long()),
    **{
        getattr(library, name): lambda value, name=name: getattr(torch, name)(_float(value))
        for name in "sqrt exp log log2 log10 sin cos tanh isnan isinf isfinite".split()
        for library in (math, np)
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
