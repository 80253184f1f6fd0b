"""The attributes of the objects that a block uses. It may assign them as it does variables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.sequences import items_of

OF_EVERY_MODULE = frozenset(vars(torch.nn.Module()))


@dataclass
class Attribute:
    """Acts as the cell of a closure does."""

    table: dict[str, Any]
    name: str

    @property
    def cell_contents(self) -> Any:
        if self.name not in self.table:
            raise ValueError(self.name)
        return self.table[self.name]

    @cell_contents.setter
    def cell_contents(self, value: Any) -> None:
        self.table[self.name] = value

    @cell_contents.deleter
    def cell_contents(self) -> None:
        del self.table[self.name]


def attributes_of(values: Iterable[Any]) -> dict[str, Attribute]:
    """Return those of modules that hold a tensor, a number or None."""
    return {
        f"{id(owner)}.{name}": Attribute(table, name)
        for owner in _modules(values)
        for table in (vars(owner), owner._buffers)
        for name, value in table.items()
        if isinstance(value, torch.Tensor | int | float | None) and name not in OF_EVERY_MODULE
    }


def outline(values: list[Any]) -> dict[str, Any]:
    """Return enough to tell a change. The graph's lint finds a tensor that leaves its block."""
    owners = [each for each in values if not isinstance(each, torch.Tensor | type | list)]
    return {
        f"{id(owner)}.{name}": len(items_of(item)) if isinstance(item, list | dict | set) else item
        for owner in (*owners, *_modules(values))
        for name, item in getattr(owner, "__dict__", {}).items()
        if isinstance(item, int | float | str | list | dict | set)
    }


def _modules(values: Iterable[Any]) -> list[Any]:
    parts = (p for each in values if isinstance(each, torch.nn.Module) for p in each.modules())
    return [part for part in parts if not isinstance(part, torch.jit.ScriptModule)]
