"""Sequences whose length is known only when the converted model runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.detect.input_dependence import ANYTHING, Dependence
from tensortune.optimize.targets.torchscript.detect.recorder import LIST, Recording, varying


@dataclass(frozen=True)
class Steps:
    """Stands for a range, or for what `enumerate`, `zip` or `reversed` gives."""

    count: Any
    at: Callable[[Any], Any]

    def __iter__(self) -> Iterator[Any]:
        return map(self.at, range(self.count))

    def __getitem__(self, index: Any) -> Any:
        return self.at(index + self.count if isinstance(index, int) and index < 0 else index)


class TracedList(list[Any]):
    """A list of tensors in the graph. Its items are only those of this run."""

    def __init__(self, items: Any, value: Any = None, cause: Dependence = ANYTHING) -> None:
        """`cause` is what its length depends on."""
        super().__init__(items_of(items))
        if value is None and isinstance(items, TracedList):
            value, cause = items.value, items.cause
        elif value is None:
            value = jit_ir.computed(
                "prim::ListConstruct", jit_ir.TENSORS, *map(jit_ir.value_of, items)
            )
        self.value: Any = value
        self.cause: Dependence = cause
        self._contents = Dependence(values=True, is_ragged=not cause.is_on_shapes)

    def append(self, item: Any) -> None:
        super().append(item)
        if torch.jit.is_tracing():
            jit_ir.computed("aten::append", jit_ir.TENSORS, self.value, jit_ir.value_of(item))

    def __iadd__(self, items: Any) -> "TracedList":
        for item in items:
            self.append(item)
        return self

    def __add__(self, items: Any) -> Any:
        return _joined(self, items)

    def __radd__(self, items: Any) -> Any:
        return _joined(items, self)

    def __getitem__(self, index: Any) -> Any:
        if not torch.jit.is_tracing():
            return super().__getitem__(index)
        if isinstance(index, slice):
            with jit_ir.paused():
                items = items_of(self)[index]
            ends = [
                jit_ir.value_of(e, None if e is None else int) for e in (index.start, index.stop)
            ]
            step = jit_ir.value_of(1 if index.step is None else index.step, int)
            part = jit_ir.computed("aten::slice", jit_ir.TENSORS, self.value, *ends, step)
            return TracedList(items, part, self.cause)
        position = jit_ir.value_of(index, int)
        item = jit_ir.computed("aten::__getitem__", jit_ir.TENSOR, self.value, position)
        return varying(items_of(self)[jit_ir.plain(index)], item, self._contents)

    def length(self) -> Any:
        value = jit_ir.computed("aten::len", jit_ir.TYPES[int], self.value)
        return varying(super().__len__(), value, self.cause)

    def joined(self, function: Any, dim: int = 0) -> Any:
        """Stands for `torch.cat` or `torch.stack` of this list."""
        kind = "aten::stack" if function is torch.stack else "aten::cat"
        with jit_ir.paused():
            example = function(items_of(self), dim)
        value = jit_ir.computed(kind, jit_ir.TENSOR, self.value, jit_ir.value_of(dim))
        return varying(example, value, self._contents)

    def insert(self, index: Any, item: Any) -> None:
        super().insert(jit_ir.plain(index), item)
        if torch.jit.is_tracing():
            jit_ir.add(
                "aten::insert", self.value, jit_ir.value_of(index, int), jit_ir.value_of(item)
            )

    def reverse(self) -> None:
        self.value = getattr(self[::-1], "value", self.value)
        super().reverse()

    extend = __iadd__  # type: ignore[assignment]


def _noting(name: str) -> Callable[..., Any]:
    """Return a method of `list` that records an event, since it takes the length as fixed."""

    def method(self: TracedList, *arguments: Any) -> Any:
        Recording.current.note(LIST, self.cause)
        return getattr(list, name)(self, *arguments)

    return method


for _name in "__iter__ __reversed__ __len__ __setitem__ __delitem__ clear copy pop".split():
    setattr(TracedList, _name, _noting(_name))


def items_of(items: Any) -> list[Any]:
    """Return a plain list of the items, without recording an event."""
    return list(list.__iter__(items) if isinstance(items, list) else items)


def _joined(first: Any, second: Any) -> Any:
    items = items_of(first) + items_of(second)
    if not torch.jit.is_tracing():
        return items
    values = TracedList(first).value, TracedList(second).value
    return TracedList(items, jit_ir.computed("aten::add", jit_ir.TENSORS, *values))


def steps_of(sequence: Any) -> Steps | None:
    """Return a sequence as `Steps` if its length may depend on the inputs."""
    if not torch.jit.is_tracing():
        return None
    if isinstance(sequence, TracedList):
        return Steps(sequence.length(), sequence.__getitem__)
    if isinstance(sequence, torch.Tensor) and Recording.current.dependences.of(sequence):
        return Steps(sequence.size(0), sequence.__getitem__)
    return sequence if isinstance(sequence, Steps) else None
