"""Copy everything that a model could store something in, to tell a call's changes and undo them."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

from tensortune.optimize.targets.pytorch.entry_points import attributes_of
from tensortune.optimize.targets.pytorch.libraries import is_own
from tensortune.optimize.targets.pytorch.syntax import codes_in

HOOKS = frozenset(vars(torch.nn.Module())) - {"_parameters", "_buffers", "_modules"}
PLAIN = (int, float, complex, str, bytes, np.generic, type(None))
Changes = dict[str, Any]
"""New values by their paths, such as `blocks.0.count`."""


@dataclass(frozen=True)
class Opaque:
    """What shows of an object, beside its attributes."""

    text: str


GONE = Opaque("gone")


class Snapshot:
    """The values that can be reached from a model, at one moment."""

    def __init__(self, root: Any) -> None:
        self._root, walk = root, _Walk(root)
        self.codes, self._undo = walk.codes, walk.undo
        self._held = walk.values
        self._values = {path: _copied(value) for path, value in walk.values.items()}

    def changes(self) -> Changes:
        now = dict.fromkeys(self._values, GONE) | _Walk(self._root).values
        return {
            path: _copied(value)
            for path, value in now.items()
            if not is_same(value, self._values.get(path, GONE))
        }

    def restore(self) -> None:
        for undo in self._undo:
            undo()
        for path, held in self._held.items():
            before = self._values[path]
            if torch.is_tensor(held) and not is_same(held, before):
                if held.shape == before.shape:
                    held.detach().copy_(before)
                else:
                    held.data = before.clone()
            elif isinstance(held, np.ndarray) and not is_same(held, before):
                held[...] = before


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are exactly equal, where NaN equals itself."""
    if torch.is_tensor(one) and torch.is_tensor(other):
        if (one.shape, one.dtype, one.layout) != (other.shape, other.dtype, other.layout):
            return False
        if one.layout != torch.strided:
            return is_same(one.coalesce().values(), other.coalesce().values())
        return one.equal(other) or bool(((one == other) | (one.isnan() & other.isnan())).all())
    if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    return type(one) is type(other) and bool(one == other or (one != one and other != other))


def _copied(value: Any) -> Any:
    if torch.is_tensor(value):
        return value.detach().clone()
    return value.copy() if isinstance(value, np.ndarray) else value


class _Walk:
    """Collects the values that can be reached from a model, and the steps that restore them.

    It also reaches the classes, globals, closures and defaults of the model's own code.
    """

    def __init__(self, root: Any) -> None:
        self.values: dict[str, Any] = {}
        self.undo: list[Callable[[], object]] = []
        self.codes: list[CodeType] = []
        seen: dict[int, Any] = {}
        pending = deque([("", root)])
        while pending:
            path, value = pending.popleft()
            if torch.is_tensor(value) and not torch.nn.parameter.is_lazy(value):
                is_sparse = value.layout not in (torch.strided, torch.sparse_coo)
                self.values[path] = value.to_sparse_coo() if is_sparse else value
            elif isinstance(value, (*PLAIN, np.ndarray)):
                self.values[path] = value
            else:
                self.values[path] = _outside(value)
                if id(value) not in seen:
                    seen[id(value)] = value
                    pending += self._parts(path, value)

    def _parts(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        def named(table: Any, owner: str = path) -> Iterator[tuple[str, Any]]:
            return ((f"{owner}.{key}".lstrip("."), item) for key, item in table.items())

        if isinstance(value, dict | list | set | deque):
            self.undo.append(partial(_refill, value, dict(value) if _is_map(value) else [*value]))
        if isinstance(value, dict):
            yield from ((f"{path}[{key!r}]", item) for key, item in value.items())
        elif isinstance(value, list | tuple | deque):
            yield from ((f"{path}[{index}]", item) for index, item in enumerate(value))
        elif isinstance(value, torch.jit.ScriptModule):
            self.undo += (partial(value._c.setattr, *each) for each in _settable(value))
            yield from named(attributes_of(value) | dict(value.named_children()))
        elif isinstance(value, FunctionType):
            yield from self._used_by(value)
        elif isinstance(value, MethodType | staticmethod | classmethod | partial):
            for name in ("__func__", "__self__", "func", "args", "keywords"):
                yield f"{path}.{name}", getattr(value, name, None)
        elif isinstance(value, type | ModuleType):
            if is_own(value.__module__ if isinstance(value, type) else value.__name__):
                table = {k: v for k, v in vars(value).items() if k == "__call__" or k[:2] != "__"}
                if isinstance(value, ModuleType):  # Another library would lead everywhere.
                    table = {k: v for k, v in table.items() if isinstance(v, PLAIN)}
                self.undo += (partial(_reset, value, *each) for each in table.items())
                yield from named(table, value.__name__)
        elif not isinstance(value, logging.Logger | torch.fx.Graph):
            yield from named(self._attributes(value))
            if is_own(type(value).__module__):
                yield from ((f"<{each.__qualname__}>", each) for each in type(value).__mro__)

    def _attributes(self, value: Any) -> dict[str, Any]:
        own = getattr(value, "__dict__", {})
        slots = {slot: _read_slot(value, slot) for slot in _slots_of(type(value))}
        self.undo += (partial(_reset_slot, value, *each) for each in slots.items())
        found = {slot.__name__: item for slot, item in slots.items() if item is not GONE}
        tables = [own]
        if isinstance(value, torch.nn.Module):
            tables += (item for name, item in own.items() if name in HOOKS and _is_map(item))
            tables += (own[name] for name in ("_parameters", "_buffers", "_modules"))
            found |= own["_parameters"] | own["_buffers"] | own["_modules"]
            skipped = vars(torch.nn.Module()).keys() - {"training"}
            own = {name: item for name, item in own.items() if name not in skipped}
        self.undo += (partial(_refill, each, dict(each)) for each in tables if _is_map(each))
        return found | dict(own)

    def _used_by(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        home, name = function.__globals__, function.__qualname__
        yield f"{name}.__wrapped__", getattr(function, "__wrapped__", None)
        if not is_own(home.get("__name__")):
            return
        codes = codes_in(function.__code__)
        self.codes += codes
        for key in sorted({key for code in codes for key in code.co_names} & home.keys()):
            self.undo.append(partial(home.__setitem__, key, home[key]))
            yield f"{home.get('__name__')}.{key}", home[key]
        for key, cell in zip(codes[0].co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is empty.
                self.undo.append(partial(setattr, cell, "cell_contents", cell.cell_contents))
                yield f"{name}.{key}", cell.cell_contents
        yield f"{name}.__defaults__", (function.__defaults__, function.__kwdefaults__)
        yield f"{name}.__dict__", vars(function)


def _outside(value: Any) -> Opaque:
    if isinstance(value, set | frozenset):
        return Opaque(repr(sorted(map(repr, value))))
    if type(value).__module__ == "itertools":  # Only a `count` shows how far it has come.
        return Opaque(repr(value).partition(" at ")[0])
    return Opaque(type(value).__qualname__)


def _is_map(value: Any) -> bool:
    return isinstance(value, dict)


def _settable(script: Any) -> list[tuple[str, Any]]:
    """Return the attributes to put back whole, as Python gets copies of a script's containers."""
    return [
        (name, value)
        for name, value in attributes_of(script).items()
        if not isinstance(value, torch.ScriptObject)
    ]


def _slots_of(kind: type) -> list[MemberDescriptorType]:
    tables = (vars(base) for base in kind.__mro__ if "__slots__" in vars(base))
    return [
        each for table in tables for each in table.values() if type(each) is MemberDescriptorType
    ]


def _read_slot(owner: Any, slot: MemberDescriptorType) -> Any:
    with suppress(AttributeError):
        return slot.__get__(owner)
    return GONE


def _reset_slot(owner: Any, slot: MemberDescriptorType, value: Any) -> None:
    """Write a slot directly, as the class's own `__setattr__` may refuse."""
    if value is not GONE:
        slot.__set__(owner, value)
    elif _read_slot(owner, slot) is not GONE:
        slot.__delete__(owner)


def _reset(owner: Any, name: str, value: Any) -> None:
    if getattr(owner, "__dict__", {}).get(name, GONE) is not value:
        with suppress(AttributeError, TypeError):  # Then no call has changed it either.
            setattr(owner, name, value)


def _refill(container: Any, items: Any) -> None:
    now = [*container, *container.values()] if _is_map(container) else list(container)
    before = [*items, *items.values()] if _is_map(container) else items
    if list(map(id, now)) != list(map(id, before)):
        container.clear()
        (container.extend if isinstance(container, list | deque) else container.update)(items)
