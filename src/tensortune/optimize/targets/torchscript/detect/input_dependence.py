"""Track what of the inputs each tensor of a trace depends on. In a trace, sizes are tensors too."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from tensortune.optimize.pytorch.source import leaves
from tensortune.optimize.targets.torchscript.control_flow.jit_ir import is_in_block, plain

SIZES = ("size", "shape", "numel", "nelement")
RAGGED = "nonzero argwhere masked_select unique unique_consecutive bincount repeat_interleave"


@dataclass(frozen=True)
class Dependence:
    """Whether a tensor depends on the inputs' values, and on which sizes. False if on none."""

    values: bool = False
    sizes: frozenset[int] = frozenset()
    """As they were in this run."""
    is_ragged: bool = False
    """Whether values decide a size on the way, as that of `x[mask]`."""

    def __bool__(self) -> bool:
        return self.values or bool(self.sizes)

    def __or__(self, other: "Dependence") -> "Dependence":
        return Dependence(
            self.values or other.values, self.sizes | other.sizes, self.is_ragged or other.is_ragged
        )

    @property
    def is_on_shapes(self) -> bool:
        return not self.values and not self.is_ragged


ANYTHING = Dependence(values=True, is_ragged=True)


class Dependences:
    """The `Dependence` of each tensor that a trace has seen."""

    def __init__(self) -> None:
        self._known = WeakIdKeyDictionary()

    def of(self, *values: Any) -> Dependence:
        found = Dependence()
        with torch._C.DisableTorchFunction():
            for tensor in tensors_in(values):
                found |= self._own(tensor) | self._known.get(_base(tensor), found)
        return found

    def set(self, tensor: Any, dependence: Dependence) -> None:
        self._known[tensor] = dependence

    def follow(self, name: str, arguments: tuple[Any, ...], result: Any) -> None:
        """Propagate the arguments' dependence to the result of one call, and to what it writes."""
        found = self.of(arguments)
        if name in SIZES and found:
            for size in tensors_in(result):
                self.set(size, Dependence(False, frozenset([plain(size)]), found.is_ragged))
            return
        if found.values and self._is_ragged(name, arguments):
            found = replace(found, is_ragged=True)
        written: Iterable[Any] = ()
        if name == "__setitem__" or (arguments and result is arguments[0]):
            written = (arguments[0], _base(arguments[0]))
            is_changed = name.endswith("_") and is_in_block()  # So on some paths only.
            found |= Dependence(values=is_changed)
        for tensor in tensors_in((result, *written)):
            self.set(tensor, found)

    def _own(self, tensor: Any) -> Dependence:
        """Return a tensor's dependence. What TorchScript computed was not seen, and may vary."""
        if tensor not in self._known:
            kind = torch._C._get_value_trace(tensor).node().kind()
            self.set(tensor, Dependence(values=kind not in ("prim::Constant", "prim::TracedAttr")))
        known: Dependence = self._known[tensor]
        return known

    def _is_ragged(self, name: str, arguments: tuple[Any, ...]) -> bool:
        """Whether values decide the size of the call's result, as in `x[mask]` or `x[:count]`."""
        return (
            name in RAGGED.split()
            or (name == "where" and len(arguments) == 1)
            or any(
                name == "__getitem__" if each.dtype == torch.bool else is_integer(each)
                for each in tensors_in(arguments)
                if self.of(each).values
            )
        )


def is_integer(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and not value.dim() and not value.is_floating_point()


def tensors_in(value: Any) -> Iterator[Any]:
    for _, leaf in leaves("", value):
        if isinstance(leaf, slice):
            yield from tensors_in((leaf.start, leaf.stop, leaf.step))
        elif isinstance(leaf, torch.Tensor):
            yield leaf


def _base(tensor: Any) -> Any:
    base = getattr(tensor, "_base", None)
    return tensor if base is None else base
