"""Work out the inputs of a TorchScript method, whose types say nothing of shapes."""

import io
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from tensortune.core.quantities import listed
from tensortune.graph.formats.torch import operators
from tensortune.graph.formats.torch.pickles import STORAGES
from tensortune.graph.formats.torch.torchscript.mutation_tracking import MutationTracker
from tensortune.graph.formats.torch.torchscript.values import UNKNOWN, Sketch
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import DeclaredShape, Origin, Port, Tensor

NUMBERS = {"IntType": "int64", "FloatType": "float64", "BoolType": "bool"}
VIEWS = {*operators.VIEWS.split(), *operators.RESHAPES}
TAKE_IDS = {("embedding", 1), ("embedding_bag", 1), ("embedding_bag", 2), ("index_select", 2)}


class _Examples(pickle.Unpickler):
    """Unpickles traced examples safely: it knows only these names, and builds `Sketch`es."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "_rebuild_tensor_v2":
            return lambda dtype, offset, shape, *rest: Sketch(dtype, tuple(map(int, shape)))
        if name in ("restore_type_tag", "build_tensorlist", "build_intlist", "OrderedDict"):
            return lambda value=None, *rest: value
        return STORAGES[name.removesuffix("Storage")]

    def persistent_load(self, storage: Any) -> Any:
        return storage[1]


def examples_in(pickled: bytes | None, method: str) -> list[Any]:
    """Return the inputs that a method was traced with, as `Sketch`es.

    They are only a help, so a model whose examples cannot be read has none.
    """
    try:
        return list(_Examples(io.BytesIO(pickled or b"")).load()[method])
    except Exception:
        return []


@dataclass(frozen=True)
class Leaf:
    """One tensor or number among a method's arguments."""

    name: str
    type: Any
    example: Sketch | None
    value: Any
    """The graph's input, if this is not a mere part of one."""


class Inputs:
    """A method's inputs, with shapes and types from the user or from the traced examples.

    The items of a tuple, a list or a dictionary are inputs like `pair.0` and `batch.ids`.
    """

    def __init__(
        self, arguments: list[tuple[Any, Any]], examples: list[Any], given: InputOptions
    ) -> None:
        self._given = given
        self._specified = [*given.specifications, *given.sample]
        self._arguments = arguments
        examples = examples if len(examples) == len(arguments) else [None] * len(arguments)
        self._trees = [
            argument.default_value
            if argument.has_default_value()
            and not example
            and not self._is_specified(argument.name)
            else self._tree(argument.name, argument.type, example, value)
            for (argument, value), example in zip(arguments, examples, strict=True)
        ]
        self._leaves = list(_leaves(self._trees))
        self._declared = {leaf.name: self._declare(leaf) for leaf in self._leaves}
        self._shapes = given.bind(self._declared)
        self._guessed: list[str] = []
        self._dtypes = {leaf.name: self._dtype(leaf) for leaf in self._leaves}

    def _is_specified(self, name: str) -> bool:
        return any(f"{each}.".startswith(f"{name}.") for each in self._specified)

    def _tree(self, name: str, declared: Any, example: Any, value: Any = None) -> Any:
        kind, types = declared.kind(), declared.containedTypes()
        specified = [
            each[len(name) + 1 :] for each in self._specified if each.startswith(f"{name}.")
        ]
        if kind == "OptionalType":
            return self._tree(name, types[0], example, value)
        if kind == "DictType" and (example or specified) and types[0].kind() == "StringType":
            items = example if isinstance(example, dict) else dict.fromkeys(specified)
            return {key: self._tree(f"{name}.{key}", types[1], items[key]) for key in items}
        if kind == "TupleType" or (kind == "ListType" and (example or specified)):
            count = len(types) if kind == "TupleType" else len(example or specified)
            parts = zip(types * count, example or [None] * count, strict=False)
            trees = [self._tree(f"{name}.{i}", *part) for i, part in enumerate(parts)]
            return tuple(trees) if kind == "TupleType" else trees
        return Leaf(name, declared, example if isinstance(example, Sketch) else None, value)

    def _declare(self, leaf: Leaf) -> DeclaredShape:
        if not leaf.example or not (shape := leaf.example.shape):
            return () if leaf.example or leaf.type.kind() in NUMBERS else None
        if leaf.name in self._specified:
            return (None,) * len(shape)
        return (None, *shape[1:])

    def _dtype(self, leaf: Leaf) -> str | None:
        if leaf.type.kind() != "TensorType":
            return NUMBERS.get(leaf.type.kind())
        if leaf.example:
            return leaf.example.dtype
        if leaf.name in self._given.sample:
            return str(self._given.sample[leaf.name].dtype)
        if leaf.value is not None and _holds_ids(leaf.value):
            return "int64"
        self._guessed.append(leaf.name)
        return "float32"

    def take_examples(self) -> bool:
        """Go back to the traced shapes, unless the user has asked for others. Tell if it helps."""
        traced = {leaf.name: leaf.example.shape for leaf in self._leaves if leaf.example}
        if self._specified or self._given.batch_size or traced.items() <= self._shapes.items():
            return False
        self._shapes.update(traced)
        self._declared.update(traced)
        return True

    def ports(self) -> list[list[Port]]:
        """Return the ports of each argument."""

        def port(name: str) -> Port:
            tensor = Tensor(name, self._dtypes[name], self._shapes[name], Origin.INPUT)
            return Port(name, tensor, self._declared[name])

        return [[port(leaf.name) for leaf in _leaves(tree)] for tree in self._trees]

    def values(self, tracker: MutationTracker) -> list[Any]:
        """Return the arguments as the interpreter takes them."""

        def value(tree: Any, declared: Any) -> Any:
            if isinstance(tree, Leaf):
                return self._value(tree)
            if declared.kind() == "OptionalType":
                return value(tree, declared.getElementType())
            types = declared.containedTypes()
            if isinstance(tree, dict):
                return tracker.box({k: value(tree[k], types[1]) for k in tree}, declared)
            if isinstance(tree, list):
                return tracker.box([value(each, types[0]) for each in tree], declared)
            return tuple(map(value, tree, types)) if isinstance(tree, tuple) else tree

        return list(map(value, self._trees, (argument.type for argument, _ in self._arguments)))

    def _value(self, leaf: Leaf) -> Any:
        dtype, shape = self._dtypes[leaf.name], self._shapes[leaf.name]
        if leaf.type.kind() != "TensorType":
            is_given = leaf.name in self._given.sample and leaf.type.kind() in NUMBERS
            return self._given.sample[leaf.name].astype(dtype).item() if is_given else UNKNOWN
        if shape is None or None in shape or not hasattr(torch, dtype or ""):
            return Sketch(dtype, shape)
        return torch.empty(shape, dtype=getattr(torch, dtype or ""), device="meta")

    def remarks(self) -> Iterator[str]:
        if names := [n for n, shape in self._shapes.items() if shape is None or None in shape]:
            yield (
                f"The file does not give the shape of {listed(names)}, so what follows from it is "
                f"unknown. Give it with `--input {names[0]}:SHAPE`."
            )
        if self._guessed:
            yield f"The type of {listed(self._guessed)} is taken as float32: `--inputs` sets it."


def _leaves(tree: Any) -> Iterator[Leaf]:
    if isinstance(tree, Leaf):
        yield tree
    elif isinstance(tree, dict | list | tuple):
        for each in tree.values() if isinstance(tree, dict) else tree:
            yield from _leaves(each)


def _holds_ids(value: Any) -> bool:
    """Whether an input is used as indices, as in `self.embedding(x.view(-1))`."""
    pending = [value]
    for each in pending:
        for use in each.uses():
            name = operators.pure_name(use.user.kind())
            if (name, use.offset) in TAKE_IDS:
                return True
            if name in VIEWS and use.offset == 0:
                pending += use.user.outputs()
    return False
