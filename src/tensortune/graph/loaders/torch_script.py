"""Load TorchScript, and put arrays into the arguments that it takes."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import Array

NUMBERS = {"IntType": int, "FloatType": float, "BoolType": bool}


def load_method(path: Path, name: str | None, device: str = "cpu") -> tuple[Any, Any]:
    """Return the loaded module, and its method of this name or else `forward`."""
    warnings.simplefilter("ignore")
    module = torch.jit.load(str(path), map_location=device)
    return module, module._c._get_method(name or "forward")


def arguments(
    method: Any, feeds: Mapping[str, Array], dtypes: Mapping[str, str | None]
) -> dict[str, Any]:
    """Return a method's keyword arguments. `dtypes` tell which arrays stand for bfloat16."""
    tensors = {
        name: torch.tensor(array, dtype=torch.bfloat16 if dtypes.get(name) == "bfloat16" else None)
        for name, array in feeds.items()
        if array.dtype != object
    }
    return {
        argument.name: _argument(argument.name, argument.type, {**feeds, **tensors})
        for argument in method.schema.arguments[1:]
        if _keys(argument.name, feeds) or argument.name in feeds
    }


def _keys(name: str, feeds: Mapping[str, Array]) -> list[str]:
    return [each.removeprefix(f"{name}.") for each in feeds if each.startswith(f"{name}.")]


def _argument(name: str, declared: Any, feeds: Mapping[str, Any]) -> Any:
    """Build one argument. The items of a container are fed as `pair.0` and `batch.ids`."""
    kind, types, keys = declared.kind(), declared.containedTypes(), _keys(name, feeds)
    if kind == "OptionalType":
        return _argument(name, types[0], feeds)
    if kind == "TensorType":
        return feeds[name]
    if kind in NUMBERS:
        return NUMBERS[kind](feeds[name].item())
    if kind == "DictType" and keys:
        if types[1].containedTypes():
            keys = [key.partition(".")[0] for key in keys]
        return {key: _argument(f"{name}.{key}", types[1], feeds) for key in keys}
    if kind == "TupleType" or (kind == "ListType" and keys):
        types = types if kind == "TupleType" else types * len({k.partition(".")[0] for k in keys})
        items = [_argument(f"{name}.{i}", each, feeds) for i, each in enumerate(types)]
        return tuple(items) if kind == "TupleType" else items
    raise UsageError(f"No value can be made up for the input {name}, of type {declared}.")
