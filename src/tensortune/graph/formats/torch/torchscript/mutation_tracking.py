"""Keep track of which lists and small tensors still hold what they were last seen to hold."""

from collections import ChainMap
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.values import (
    NEVER,
    UNKNOWN,
    Box,
    Sketch,
    as_meta,
    common,
    sketch,
)

LONGEST_LIST = 10_000


class MutationTracker:
    """Records which values a write may have invalidated, so that readers see them as unknown."""

    def __init__(self, changing_types: set[str]) -> None:
        self._changing_types = changing_types
        self._clock = count(1)
        self._lost: ChainMap[Hashable, Any] = ChainMap()
        self.conditional_since = 0
        """When the branch or the loop began that may or may not be running. Else 0."""

    def box(self, items: Any, declared: object) -> Any:
        return Box(items, str(declared), self.now()) if len(items) <= LONGEST_LIST else UNKNOWN

    def current(self, value: Any) -> Any:
        """Return a value without what has been invalidated since it was made."""
        if isinstance(value, Box) and value.born < self._lost.get(value.type, 0):
            return UNKNOWN
        if isinstance(value, torch.Tensor):
            if ("shape", id(value)) in self._lost:
                return UNKNOWN
            if not value.is_meta and _memory(value) in self._lost:
                return as_meta(value)
        return value

    def now(self) -> int:
        return next(self._clock)

    def loop_state(self, values: list[Any], start: int) -> object:
        """Return a key that is equal before and after an iteration if the loop is at a fixpoint."""
        lost_types = sum(self._lost.get(each, 0) > start for each in self._changing_types)
        return len(self._lost), lost_types, [self.snapshot(value) for value in values]

    def may_change(self, box: object) -> bool:
        """Whether a change to a list can be followed: it is sure to happen if the list exists."""
        return isinstance(box, Box) and box.born > self.conditional_since

    def lose_boxes(self, declared: object) -> None:
        self._lost[str(declared)] = next(self._clock)

    def lose_values(self, *values: Any) -> None:
        for value in values:
            if isinstance(value, torch.Tensor) and not value.is_meta:
                self._lost[_memory(value)] = value  # Kept, so that no other gets its address.
            elif isinstance(value, tuple | list):
                self.lose_values(*value)
            elif isinstance(value, Box):
                items = value.items
                self.lose_values(*(items.values() if isinstance(items, dict) else items))

    def lose_shape(self, tensor: object) -> None:
        self._lost["shape", id(tensor)] = tensor

    @contextmanager
    def conditionally(self, is_unreached: bool = False) -> Iterator[None]:
        """Mark code that may or may not run. What is known to be unreached leaves no trace."""
        before = self.conditional_since, self._lost
        self.conditional_since = next(self._clock)
        self._lost = self._lost.new_child() if is_unreached else self._lost
        yield
        self.conditional_since, self._lost = before

    def either(self, first: Any, second: Any) -> Any:
        """Join the values from two paths."""
        first, second = self.current(first), self.current(second)
        if first is second or first is NEVER or second is NEVER:
            return second if first is NEVER else first
        if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
            return tuple(map(self.either, first, second))
        self.lose_values(first, second)
        both = common(self.snapshot(first), self.snapshot(second))
        if isinstance(first, torch.Tensor) and both == sketch(first):
            return hollow if isinstance(hollow := as_meta(first), Sketch) else hollow.detach()
        if isinstance(first, Box) and isinstance(both, tuple) and isinstance(first.items, list):
            is_unchanging = first.type not in self._changing_types and "Tensor" not in first.type
            return self.box(list(both), first.type) if is_unchanging else UNKNOWN
        return UNKNOWN if isinstance(both, tuple) else both

    def snapshot(self, value: Any, depth: int = 3) -> Any:
        """Return a description that later changes leave alone."""
        value = self.current(value)
        if isinstance(value, torch.Tensor):
            return sketch(value)
        if not isinstance(value, tuple | Box):
            return value
        items = value.items if isinstance(value, Box) else value
        if isinstance(items, dict) or not depth or len(items) > 64:
            return UNKNOWN
        return tuple(self.snapshot(item, depth - 1) for item in items)


def _memory(tensor: Any) -> Hashable:
    return "values", tensor.untyped_storage().data_ptr()
