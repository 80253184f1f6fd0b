"""Time the waits for `DataLoader`s."""

from __future__ import annotations

from typing import Any

from .hooks import RAISED, Hook, Probe, first_module
from .waits import Facts, Reader, on_source, origins, readers, wait
from .writer import clock


def _on_iterator(probe: Probe, args: Any, kwargs: Any) -> Hook:
    """Start a new reader. Persistent workers come with the same iterator in each epoch."""
    start = clock()
    iterator = yield
    if iterator is not RAISED:
        readers[iterator] = Reader(_facts(args[0]), clock() - start)


def _facts(loader: Any) -> Facts:
    yield from origins(loader)
    if loader.num_workers and not getattr(loader, "persistent_workers", False):
        yield "starts workers", True
    yield "overlaps", bool(loader.num_workers)
    if type(loader.dataset).__name__ == "TensorDataset":
        yield "in memory", True


def _on_next(probe: Probe, args: Any, kwargs: Any) -> Hook:
    iterator = args[0]
    has_workers = not getattr(iterator, "_shutdown", True)
    return wait(probe, iterator, is_ready=has_workers and not iterator._data_queue.empty())


def attach(probe: Probe) -> None:
    module = first_module("torch.utils.data.dataloader")
    probe.wrap(module.DataLoader, "__init__", on_source)
    probe.wrap(module.DataLoader, "__iter__", _on_iterator)
    probe.wrap(module._BaseDataLoaderIter, "__next__", _on_next)
