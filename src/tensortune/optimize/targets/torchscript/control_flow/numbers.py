"""Compute in doubles, as Python would, with the tensors that stand for its numbers in a trace."""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from tensortune.optimize.targets.torchscript.detect.input_dependence import (
    SIZES,
    Dependences,
    tensors_in,
)

ALWAYS_FLOAT = "div truediv rtruediv rdiv sqrt exp log log2 log10 sin cos tanh".split()
ARITHMETIC = [
    *ALWAYS_FLOAT,
    *"add radd sub rsub mul rmul floordiv rfloordiv floor_divide mod rmod remainder".split(),
    *"pow rpow neg abs floor ceil round gt ge lt le eq ne".split(),
]


class Numbers:
    """Knows which tensors stand for Python's numbers.

    Any double without an axis counts as one. Integers must be told from real tensors.
    """

    def __init__(self, dependences: Dependences) -> None:
        self._dependences, self._integers = dependences, WeakIdKeyDictionary()

    def add(self, tensor: Any) -> Any:
        self._integers[tensor] = True
        return tensor

    def has(self, tensor: Any) -> bool:
        return not tensor.dim() and (tensor.dtype == torch.float64 or tensor in self._integers)

    def operands(self, name: str, args: Any, kwargs: Any) -> tuple[Any, Any, bool]:
        """Return the arguments in the types that count, and whether all have got an axis.

        ONNX's exporter takes a double without one for a float.
        """
        name, tensors = name.strip("_"), list(tensors_in((args, kwargs)))
        real = [each for each in tensors if not self.has(each)]
        has_double = any(self.has(each) and each.is_floating_point() for each in tensors)
        is_float = has_double or name in ALWAYS_FLOAT or float in map(type, args)
        if tensors and not real and name in ARITHMETIC and is_float and not kwargs:
            return self._changed(args, lambda each: each.double().reshape(1)), kwargs, True
        if not real or not has_double:
            return args, kwargs, False
        types = (each.dtype for each in real if each.is_floating_point())
        dtype = next(types, torch.get_default_dtype())
        args, kwargs = self._changed(
            (args, kwargs), lambda each: each.to(dtype) if each.is_floating_point() else each
        )
        return args, kwargs, False

    def follow(self, name: str, arguments: Any, result: Any) -> None:
        """Mark the integers that a call gives, if they are sizes or arithmetic on numbers."""
        tensors = list(tensors_in(arguments))
        is_kept = name.strip("_") in ARITHMETIC and all(map(self.has, tensors))
        for tensor in tensors_in(result) if name in SIZES or is_kept else ():
            if not tensor.is_floating_point():
                self.add(tensor)

    def _changed(self, values: Any, change: Any) -> Any:
        def changed(tensor: Any) -> Any:
            if not self.has(tensor):
                return tensor
            self._dependences.set(new := change(tensor), self._dependences.of(tensor))
            return new

        return tree_map_only(torch.Tensor, changed, values)
