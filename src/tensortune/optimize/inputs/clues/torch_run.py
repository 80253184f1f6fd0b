"""Record one run of a PyTorch model, to learn how it uses its inputs."""

from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.weak import WeakIdKeyDictionary

from tensortune.graph.formats.torch.operators import ROLES, pure_name
from tensortune.graph.ir import Node, Role, Tensor
from tensortune.optimize.inputs.clues import operators
from tensortune.optimize.inputs.clues.dataflow import clues_in
from tensortune.optimize.inputs.clues.types import Clues
from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import as_array, leaves, named_outputs
from tensortune.optimize.types import MAX_CONSTANT_SIZE, Artifact

INTO_PYTHON = {"_local_scalar_dense", "is_nonzero", "equal", "allclose"}


def clues_of_run(model: Artifact) -> Clues:
    """Run a PyTorch model on its example, and return the clues of the operators that ran."""
    source = open_source(model)
    inputs = source.tensors(model.examples[0])
    watch = _Watch()
    ports = {name: watch.made(tensor) for name, tensor in inputs.items()}
    with torch.no_grad(), _Exits(watch), watch:
        results = named_outputs(source.call(inputs))
    names = [name for name in model.outputs if plain_name(name) in results]
    outputs = {name: watch.final(results[plain_name(name)]) for name in names}
    return clues_in(watch.nodes, ports, outputs, {})


class _Watch(TorchDispatchMode):  # type: ignore[misc]
    """Records each dispatched operator as a node of the graph IR."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.in_python: list[Tensor] = []
        """Values that Python has read, or may through a size. They may decide any result."""
        self._tensors = WeakIdKeyDictionary()
        self._writes: dict[int, Tensor] = {}
        """The last result that was written in place into a storage, through whichever view."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or it is imported, which takes seconds.

    def made(self, value: Any, values: Any = None) -> Tensor:
        tensor = self._tensors[value] = Tensor("", None, _shape(value), values=values)
        return tensor

    def read(self, value: Any) -> Tensor:
        if not isinstance(value, torch.Tensor):
            return Tensor("", None, (), values=value if isinstance(value, int | float) else None)
        if value not in self._tensors:
            is_small = (
                _storage(value) and value.numel() <= MAX_CONSTANT_SIZE and not value.is_complex()
            )
            self.made(value, as_array(value) if is_small else None)
        tensor: Tensor = self._tensors[value]
        written = self._writes.get(_storage(value), tensor)
        return tensor if written is tensor else self._merged("where", tensor, written)

    def final(self, value: Any) -> Tensor:
        return self._merged("where", self.read(value), *self.in_python)

    def _merged(self, op: str, *parts: Tensor) -> Tensor:
        merged = Tensor("", None, parts[0].shape)
        self.nodes.append(Node("", op, Role.OTHER, parts, (merged,)))
        return merged

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        op = operator.name().partition(".")[0]
        name = pure_name(op)
        inputs = tuple(map(self.read, _operands(args)))
        result = operator(*args, **(kwargs or {}))
        tensors = [leaf for _, leaf in leaves("", result) if isinstance(leaf, torch.Tensor)]
        selects = name == "index" and any(getattr(e, "dtype", 0) is torch.bool for e in args[1])
        if name in INTO_PYTHON or selects or operators.plain_name(op) in operators.SELECTING:
            self.in_python += [self._merged("", each) for each in inputs]
        outputs = tuple(map(self.made, tensors))
        for value, tensor in zip(tensors, outputs, strict=True):
            if getattr(getattr(operator, "_schema", None), "is_mutable", False):
                self._writes[_storage(value)] = tensor
            elif not getattr(operator, "is_view", False):
                self._writes.pop(_storage(value), None)
        role = Role.ELEMENTWISE if name == "copy" else ROLES.get(name, Role.OTHER)
        self.nodes.append(Node("", "where" if name == "copy" else op, role, inputs, outputs))
        return result


class _Exits(TorchFunctionMode):  # type: ignore[misc]
    """Notes `tolist` and `numpy`, which take values out of a tensor without any operator."""

    def __init__(self, watch: _Watch) -> None:
        super().__init__()
        self._watch = watch

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(function, "__name__", "") in ("tolist", "numpy", "__array__"):
            self._watch.in_python.append(self._watch.read(args[0]))
        return function(*args, **(kwargs or {}))


def _operands(arguments: Any) -> Iterator[Any]:
    """Yield an operator's tensors and numbers.

    A list of tensors is spelt out. Flags, sizes and what is left out are dropped.
    """
    for each in arguments:
        if isinstance(each, list | tuple):
            yield from (item for item in each if isinstance(item, torch.Tensor))
        elif isinstance(each, torch.Tensor | int | float) and not isinstance(each, bool):
            yield each


def _storage(value: Any) -> int:
    is_plain = value.layout is torch.strided and not (value.is_nested or value.is_quantized)
    return value.untyped_storage().data_ptr() if is_plain else 0


def _shape(value: Any) -> tuple[int, ...] | None:
    return None if value.is_nested else tuple(value.shape)
