"""Call a PyTorch module for timing: what its three runtimes share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch

from tensortune.optimize.pytorch.source import leaves, mapped
from tensortune.optimize.pytorch.torchscript_file import joined


def start_torch(threads: int | None) -> str:
    torch.set_grad_enabled(False)
    torch.set_num_threads(threads or torch.get_num_threads())
    return f"PyTorch {torch.__version__}"


def as_output(value: Any) -> Any:
    """Return a result as a tensor that NumPy can take, which has no bfloat16."""
    value = joined(value)
    if not isinstance(value, torch.Tensor):
        return value
    return (value.float() if value.dtype == torch.bfloat16 else value).detach()


def fresh(make: Callable[[], tuple[Any, Any]]) -> Callable[[], tuple[Any, Any]]:
    """Give the same positional and named arguments each time, though a module changes them."""
    arguments: Any = None
    versions: list[tuple[Any, int]] = []
    is_nested = False

    def get() -> tuple[Any, Any]:
        nonlocal arguments, versions, is_nested
        if arguments is None or any(tensor._version != first for tensor, first in versions):
            arguments = make()
            found = leaves("", arguments)
            versions = [(t, t._version) for _, t in found if isinstance(t, torch.Tensor)]
            is_nested = any(
                isinstance(v, dict | list) for v in (*arguments[0], *arguments[1].values())
            )
        return mapped("", arguments, lambda _, leaf: leaf) if is_nested else arguments  # type: ignore[no-any-return]

    get()
    return get


class Outputs(Sequence[Any]):
    """Takes a result apart only when it is read, so that the timing leaves that out."""

    def __init__(self, result: Any, pick: Callable[[Any], Sequence[Any]]) -> None:
        self._result, self._pick = result, pick

    @cached_property
    def _items(self) -> list[Any]:
        return list(map(as_output, self._pick(self._result)))

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)


def with_copies(function: Callable[..., Any], device: str, is_half: bool) -> Callable[..., Any]:
    """Take and give tensors on the CPU. Copying the results back waits for the device."""
    torch.backends.cudnn.allow_tf32 = False

    def moved(value: Any, to: str) -> Any:
        return mapped("", value, lambda _, leaf: leaf.to(to) if torch.is_tensor(leaf) else leaf)

    def call(*ordered: Any, **named: Any) -> Any:
        with torch.autocast(device, torch.float16, enabled=is_half):
            return moved(function(*moved(ordered, device), **moved(named, device)), "cpu")

    return call


def gpu_name() -> str:
    return f" on {torch.cuda.get_device_name()}"
