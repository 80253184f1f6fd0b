"""Watch a run, to see which inputs index a table and how long it is."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tensortune.optimize.pytorch.source import Source, leaves
from tensortune.optimize.types import Arrays

LOOKUPS = {"embedding", "embedding_bag", "_embedding_bag", "_embedding_bag_forward_only"}
COPIES = """_to_copy _unsafe_view cat clone constant_pad_nd flip index index_select repeat roll
    stack""".split()
"""Like views, these give the values of their first argument."""


def table_lengths(source: Source, arrays: Arrays) -> dict[str, int]:
    """Return the length of the shortest table that each input indexes, as far as the run gets."""
    tensors = source.tensors(arrays)
    watch = _Watch(tensors)
    with suppress(Exception), torch.no_grad(), watch:
        source.call(tensors)
    return watch.lengths


class _Watch(TorchDispatchMode):  # type: ignore[misc]
    """Follows the inputs to lookups. Unlike hooks, it sees into TorchScript and `F.embedding`."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        super().__init__()
        self.lengths: dict[str, int] = {}
        self._origins = {tensor: {name} for name, tensor in inputs.items()}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or it is imported, which takes seconds.

    def _names(self, value: Any) -> set[str]:
        tensors = [leaf for _, leaf in leaves("", value) if isinstance(leaf, torch.Tensor)]
        return {name for tensor in tensors for name in self._origins.get(tensor, ())}

    def _note(self, ids: Any, length: int) -> None:
        for name in self._names(ids):
            self.lengths[name] = min(length, self.lengths.get(name, length))

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kind = operator.__name__.partition(".")[0]
        is_weight = bool(args) and isinstance(args[0], torch.nn.Parameter)
        if kind in LOOKUPS:
            self._note(args[1], len(args[0]))
        elif kind == "index" and is_weight:
            self._note(args[1][:1], len(args[0]))
        elif kind == "index_select" and is_weight:
            self._note(args[2], args[0].shape[args[1]])
        result = operator(*args, **(kwargs or {}))
        keeps_values = kind in COPIES or getattr(operator, "is_view", False)
        if keeps_values and (names := self._names(args[0])):
            self._origins |= {tensor: names for _, tensor in leaves("", result)}
        return result
