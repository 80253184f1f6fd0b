"""Treat the attributes of the modules that a block uses as variables, since it may assign them."""

import dis
from collections.abc import Iterable
from dataclasses import dataclass
from types import CodeType
from typing import Any

import torch

from tensortune.optimize.targets.pytorch.syntax import codes_in
from tensortune.optimize.targets.torchscript.control_flow.sequences import items_of

OF_EVERY_MODULE = frozenset(vars(torch.nn.Module()))


@dataclass
class Attribute:
    """An entry of a module's dictionary, with the interface of a closure's cell."""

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
    """Return the attributes of these modules that hold a tensor, a number or None."""
    return {
        f"{id(owner)}.{name}": Attribute(table, name)
        for owner in _modules(values)
        for table in (vars(owner), owner._buffers)
        for name, value in table.items()
        if isinstance(value, torch.Tensor | int | float | None) and name not in OF_EVERY_MODULE
    }


def new_attributes(values: Iterable[Any], codes: Iterable[CodeType]) -> dict[str, Attribute]:
    """Return the attributes that the code may be the first to set."""
    steps = (s for code in codes for inner in codes_in(code) for s in dis.get_instructions(inner))
    names = sorted({each.argval for each in steps if each.opname == "STORE_ATTR"})
    return {
        f"{id(owner)}.{name}": Attribute(vars(owner), name)
        for owner in values
        for name in names
        if isinstance(owner, torch.nn.Module) and not hasattr(owner, name)
    }


def outline(values: list[Any]) -> dict[str, Any]:
    """Return enough of the attributes to tell a change.

    Tensors are left out, as the graph's lint finds one that leaves its block.
    """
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
