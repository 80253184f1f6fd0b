"""The variables of rewritten code, and how their values from two paths become one."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.recording import Recording, Unscriptable
from tensortune.optimize.targets.torchscript.sequences import TracedList, items_of
from tensortune.optimize.targets.torchscript.syntax import Line

UNSET = object()
State = dict[str, Any]
Join = Callable[[Any, Any], Any]


class Unreached(Unscriptable):
    """Code raised an error on values that would never have reached it."""


class Mismatch(Exception):
    """No one value of a graph can stand for both."""


@dataclass(frozen=True)
class Lost:
    """The value of a variable after a mismatch, which matters only if the variable is read."""

    line: Line


class Variables:
    """Those that some blocks use. Each block is a closure that declares what it assigns."""

    def __init__(self, *blocks: Any) -> None:
        self.cells = {
            name: cell
            for block in blocks
            for name, cell in zip(block.__code__.co_freevars, block.__closure__ or (), strict=True)
        }
        self._mutated: set[str] = set()

    def read(self) -> State:
        return {name: _content(name, cell) for name, cell in self.cells.items()}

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
        before = _attributes(state)
        block()
        self._mutated |= {name for name in state if not is_same(state[name], own[name])}
        after = _attributes(state)
        for key in before.keys() | after.keys():
            if before.get(key) != after.get(key):
                raise Unscriptable(line, f"the attribute `{key[1]}` changes on some paths only")
        return self.read()

    def settle(self, before: State, after: State) -> None:
        """Other names may refer to the lists and dictionaries, of which the blocks had copies."""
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


def lost_variable(error: BaseException) -> Unscriptable | None:
    name = re.search(r"variable '(\w+)'", str(error)) if isinstance(error, NameError) else None
    lost = [
        each for (key, _), (each, _) in Recording.current.lost.items() if name and key == name[1]
    ]
    if not name or not lost:
        return None
    subject = "the result" if name[1].startswith("_tt_") else f"`{name[1]}`"
    clause = f"{subject} differs in type or rank from one path to another, which cannot be scripted"
    return Unscriptable(lost[-1].line, clause)


def copied(value: Any) -> Any:
    if isinstance(value, TracedList):
        return TracedList(value)
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return type(value)(map(copied, value)) if type(value) in (list, tuple) else value


def mapped(value: Any, change: Join, other: Any = UNSET) -> Any:
    """`change` gets each leaf, and what `other` has in its place."""
    if (keys := _keys(value)) is None:
        return change(value, other)
    known = _keys(other) or ()
    parts = {key: mapped(value[key], change, other[key] if key in known else UNSET) for key in keys}
    return value if all(parts[key] is value[key] for key in keys) else _rebuilt(value, parts)


def merged(first: State, second: State, join: Join, line: Line) -> State:
    """`join` gets each pair of tensors, numbers or lists of tensors that differ."""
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
        parts = {
            key: _merged(*(each if each is UNSET else each[key] for each in (one, other)), join)
            for key in keys[0]
        }
        return _rebuilt(known, parts)
    if all(isinstance(each, list) and all(map(torch.is_tensor, items_of(each))) for each in pair):
        return join(*([] if each is UNSET else each for each in (one, other)))
    if len(pair) == 1:
        return known
    raise Mismatch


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
    if one is other or type(one) is not type(other):
        return one is other
    if isinstance(one, TracedList):
        return bool(one.value.unique() == other.value.unique())
    if (keys := _keys(one)) is not None:
        return keys == _keys(other) and all(is_same(one[key], other[key]) for key in keys)
    return isinstance(one, int | float | str) and one == other


def _attributes(state: State) -> dict[tuple[int, str], Any]:
    """Leave out tensors: the graph's own check finds one that is used outside of its block."""
    owners = [each for each in state.values() if not isinstance(each, torch.Tensor | type | list)]
    owners += [
        part for each in owners if isinstance(each, torch.nn.Module) for part in each.modules()
    ]
    return {
        (id(owner), name): len(items_of(value)) if isinstance(value, list | dict | set) else value
        for owner in owners
        for name, value in getattr(owner, "__dict__", {}).items()
        if isinstance(value, int | float | str | list | dict | set)
    }
