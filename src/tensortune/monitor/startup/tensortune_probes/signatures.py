"""Say how the arguments of two calls differ, without running any of the user's code."""

from __future__ import annotations

import inspect
from itertools import islice
from typing import Any, Dict, Iterator, NamedTuple

SCALARS = (bool, int, float, complex, str, bytes, type(None))
MAX_ITEMS, MAX_DEPTH, MAX_REPR = 50, 3, 30


class ArgumentKey(NamedTuple):
    """What TensorFlow's cache key holds of one argument."""

    type: str
    aspect: str
    """What else tells two of that type apart: `shape`, `length`, `value` or `object`."""
    detail: Any
    is_tensor: bool = False


Signature = Dict[str, ArgumentKey]


class Difference(NamedTuple):
    """One way in which an argument changed between two calls."""

    argument: str
    aspect: str
    text: str
    is_python: bool
    """Whether a tensor in its place would avoid the trace."""


def signature(function: Any, args: Any, kwargs: Any, tensors: tuple[type, ...]) -> Signature:
    """Describe a call's arguments by name, with the items of lists, tuples and dictionaries."""
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        named = dict(bound.arguments)
    except (TypeError, ValueError):
        named = {**{f"args[{index}]": value for index, value in enumerate(args)}, **kwargs}
    return dict(pair for name in named for pair in _keys(name, named[name], tensors, MAX_DEPTH))


def _keys(
    name: str, value: Any, tensors: tuple[type, ...], depth: int
) -> Iterator[tuple[str, ArgumentKey]]:
    kind = type(value)
    if issubclass(kind, tensors):
        dtype = getattr(value.dtype, "name", "")
        shape = tuple(value.shape) if getattr(value.shape, "ndims", 0) is not None else None
        sizes = shape and tuple(getattr(size, "value", size) for size in shape)
        yield name, ArgumentKey(f"{dtype} tensor", "shape", sizes, is_tensor=True)
    elif kind in SCALARS:
        yield name, ArgumentKey(kind.__name__, "value", value)
    elif kind in (list, tuple, dict) and depth:
        yield name, ArgumentKey(kind.__name__, "length", len(value))
        for key, item in islice(value.items() if kind is dict else enumerate(value), MAX_ITEMS):
            yield from _keys(f"{name}[{_short_repr(key)}]", item, tensors, depth - 1)
    else:
        yield name, ArgumentKey(kind.__name__, "object", id(value))


def _short_repr(value: Any) -> str:
    text = repr(value) if type(value) in SCALARS else "..."
    return text if len(text) <= MAX_REPR else text[: MAX_REPR - 3] + "..."


def flags(of: Signature) -> frozenset[str]:
    """Return the arguments that are `True`, such as `training`."""
    return frozenset(name for name, key in of.items() if key.detail is True)


def differences(before: Signature, after: Signature) -> list[Difference]:
    """Return how the arguments changed.

    Objects come last and alone: a framework may tell them by their contents.
    """
    found = [
        _difference(name, before[name], new)
        for name, new in after.items()
        if name in before and before[name] != new
    ]
    return [each for each in found if each.aspect != "object"] or found


def _difference(name: str, old: ArgumentKey, new: ArgumentKey) -> Difference:
    is_python, subject = not (old.is_tensor and new.is_tensor), f"`{name}`"
    aspect, before, after = new.aspect, old.detail, new.detail
    if old.type != new.type:
        aspect, before, after = "type", old.type, new.type
    elif aspect == "object":
        return Difference(name, aspect, f"{subject} is a new `{new.type}` object", is_python)
    elif aspect == "value":
        subject, before, after = (
            f"{subject} (Python {new.type})",
            _short_repr(before),
            _short_repr(after),
        )
    text = f"{subject} changed {aspect} from {before} to {after}"
    return Difference(name, aspect, text, is_python)
