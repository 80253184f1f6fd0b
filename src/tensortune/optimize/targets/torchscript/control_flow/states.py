"""Read and write the variables of rewritten code, and merge their values from two paths."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.control_flow.attributes import (
    attributes_of,
    new_attributes,
    outline,
)
from tensortune.optimize.targets.torchscript.control_flow.sequences import TracedList, items_of
from tensortune.optimize.targets.torchscript.detect.recorder import Recording, Unscriptable

UNSET = object()
State = dict[str, Any]
Join = Callable[[Any, Any], Any]


class Unreached(Unscriptable):
    """Code raised an error on values that would never have reached it."""

    def __init__(self, line: Line, error: Exception) -> None:
        message = str(error).partition("\n")[0]
        super().__init__(line, f"no input was found on which all paths run ({message})")
        self.__cause__ = error


class Mismatch(Exception):
    """No one value of a graph can stand for both."""


@dataclass(frozen=True)
class Lost:
    """The value of a variable after a mismatch, which matters only if the variable is read."""

    line: Line


class Variables:
    """The variables that some blocks use. Each block is a closure that declares what it assigns."""

    def __init__(self, *blocks: Any) -> None:
        self.cells: dict[str, Any] = {
            name: cell
            for block in blocks
            for name, cell in zip(block.__code__.co_freevars, block.__closure__ or (), strict=True)
        }
        if torch.jit.is_tracing():
            values, codes = self.read().values(), [block.__code__ for block in blocks]
            self.cells |= attributes_of(values) | new_attributes(values, codes)
        self._mutated: set[str] = set()

    def read(self) -> State:
        return {name: _content(name, cell) for name, cell in self.cells.items()}

    def get(self, name: str, default: Any) -> Any:
        return _content(name, self.cells[name]) if name in self.cells else default

    def write(self, state: State) -> None:
        lost = Recording.current.lost
        for name, cell in self.cells.items():
            cell.cell_contents = value = state[name]
            lost.pop((name, id(cell)), None)
            if isinstance(value, Lost):
                lost[name, id(cell)] = value, cell  # Holding the cell keeps its identity unique.
            if value is UNSET or isinstance(value, Lost):
                del cell.cell_contents

    def run(self, state: State, block: Callable[[], Any], line: Line) -> State:
        """Run the block on a copy of the state, and return what it leaves."""
        self.write(own := copied(state))
        before = outline(list(state.values()))
        block()
        self._mutated |= {name for name in state if not is_same(state[name], own[name])}
        after = outline(list(state.values()))
        for key in (before.keys() | after.keys()) - self.cells.keys():
            if before.get(key) != after.get(key):
                name = key.partition(".")[2]
                raise Unscriptable(line, f"the attribute `{name}` changes on some paths only")
        return self.read()

    def settle(self, before: State, after: State) -> None:
        """Write the merged state, and update in place the lists and dictionaries that were mutated.

        Other names may refer to those, and the blocks had copies.
        """
        after = dict(after)
        for name, old in before.items():
            if is_same(old, after[name]):
                after[name] = old
            elif type(old) in (list, dict) and name in self._mutated:
                new = copy.copy(after[name]) if type(after[name]) is type(old) else None
                old.clear()
                if new is not None:
                    (old.extend if isinstance(old, list) else old.update)(new)
                    after[name] = old
                elif isinstance(old, list):
                    old.append(UNSET)  # So that no use of it can succeed.
        self.write(after)


def _content(name: str, cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return Recording.current.lost.get((name, id(cell)), (UNSET,))[0]


def unset_variable(error: BaseException) -> str | None:
    """Return the name of the variable that a `NameError` is about."""
    name = re.search(r"variable '(\w+)'", str(error)) if isinstance(error, NameError) else None
    return name[1] if name else None


def lost_variable(error: BaseException) -> Unscriptable | None:
    """Explain an error that comes from reading a `Lost` variable."""
    name = unset_variable(error)
    lost = [each for (key, _), (each, _) in Recording.current.lost.items() if key == name]
    if not name or not lost:
        return None
    subject = "the result" if name.startswith("_tt_") else f"`{name}`"
    clause = f"{subject} differs in type or rank from one path to another, which cannot be scripted"
    return Unscriptable(lost[-1].line, clause)


def copied(value: Any) -> Any:
    """Copy the containers, but not the tensors in them."""
    if isinstance(value, TracedList):
        return TracedList(value)
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return type(value)(map(copied, value)) if type(value) in (list, tuple) else value


def mapped(value: Any, change: Join, other: Any = UNSET) -> Any:
    """Replace each leaf by `change(leaf, what other has in its place)`."""
    if (keys := _keys(value)) is None:
        return change(value, other)
    known = _keys(other) or ()
    parts = {key: mapped(value[key], change, other[key] if key in known else UNSET) for key in keys}
    return value if all(parts[key] is value[key] for key in keys) else _rebuilt(value, parts)


def merged(first: State, second: State, join: Join, line: Line) -> State:
    """Merge two states. `join` gets each differing pair of tensors, numbers or tensor lists."""
    state = {}
    for name, one in first.items():
        other = second[name]
        lost = next((each for each in (one, other) if isinstance(each, Lost)), None)
        try:
            state[name] = lost or _merged(one, other, join)
        except Mismatch:
            state[name] = Lost(line)
    return state


def _merged(one: Any, other: Any, join: Join) -> Any:
    if is_same(one, other):
        return one
    known = other if one is UNSET else one
    pair = [each for each in (one, other) if each is not UNSET]
    if all(isinstance(each, torch.Tensor | int | float) for each in pair):
        return join(one, other)
    keys = [_keys(each) for each in pair]
    if keys[0] is not None and keys[0] == keys[-1] and type(pair[0]) is type(pair[-1]):
        parts = {key: _merged(_part(one, key), _part(other, key), join) for key in keys[0]}
        return _rebuilt(known, parts)
    if all(isinstance(each, list) and all(map(torch.is_tensor, items_of(each))) for each in pair):
        return join(*([] if each is UNSET else each for each in (one, other)))
    if len(pair) == 1:
        return known
    raise Mismatch


def _part(value: Any, key: Any) -> Any:
    return value if value is UNSET else value[key]


def _keys(value: Any) -> list[Any] | None:
    if isinstance(value, TracedList) or not isinstance(value, dict | list | tuple):
        return None
    return list(value if isinstance(value, dict) else range(len(value)))


def _rebuilt(like: Any, parts: dict[Any, Any]) -> Any:
    if isinstance(like, tuple):
        like = () if isinstance(like, torch.Size) else like
        return getattr(like, "_make", type(like))(parts.values())
    result = copy.copy(like)
    for key, part in parts.items():
        result[key] = part
    return result


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are the same to the graph. Tensors are compared by identity."""
    if one is other or type(one) is not type(other):
        return one is other
    if isinstance(one, TracedList):
        return bool(one.value.unique() == other.value.unique())
    if (keys := _keys(one)) is not None:
        return keys == _keys(other) and all(is_same(one[key], other[key]) for key in keys)
    return isinstance(one, int | float | str) and one == other
