"""Turn the JSON graph of an exported program into calls."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.core.names import Names
from tensortune.graph.formats.torch.calls import (
    Body,
    Call,
    is_contiguous,
    scope_of,
    tensors_in,
)
from tensortune.graph.formats.torch.pt2.sizes import Json, Sizes
from tensortune.graph.formats.torch.pt2.weights import DTYPES
from tensortune.graph.ir import MAX_DEPTH, MAX_NODES, Origin, Tensor

NUMBERS = {"sym_int_values": "int64", "sym_bool_values": "bool", "sym_float_values": "float64"}
WRAPPERS = {
    f"higher_order::{name}"
    for name in "wrap wrap_with_set_grad_enabled wrap_with_autocast hints_wrapper".split()
} | {"higher_order::invoke_subgraph", "higher_order::tag_activation_checkpoint"}
SUBGRAPHS = {
    "higher_order::cond": ("then", "else"),
    "higher_order::while_loop": ("condition", "body"),
}
REFERENCES = {"as_tensor", "as_custom_obj", "as_sym_int", "as_sym_bool", "as_sym_float"}
LISTS = {"as_tensors", "as_optional_tensors", "as_sym_ints", "as_sym_bools", "as_sym_floats"}
Environment = dict[str, Tensor]


def name_of(argument: Json) -> str | None:
    """Return the name of the one value that an argument refers to, if it does."""
    if "name" in argument or "as_name" in argument:
        return str(argument.get("name", argument.get("as_name")))
    ((kind, value),) = argument.items()
    return name_of(value) if kind in REFERENCES or kind == "as_optional_tensor" else None


def _argument(argument: Json, env: Environment) -> Any:
    if (name := name_of(argument)) is not None:
        return env[name]
    ((kind, value),) = argument.items()
    if kind in LISTS:
        return tuple(_argument(item, env) for item in value)
    if kind == "as_nested_tensors":
        return tuple(_argument({"as_tensors": item}, env) for item in value)
    if kind == "as_string_to_argument":
        return tuple((key, _argument(item, env)) for key, item in value.items())
    if kind in REFERENCES or kind == "as_optional_tensor":
        return _argument(value, env)
    if isinstance(value, dict):
        return json.dumps(value, sort_keys=True)
    return None if kind == "as_none" else tuple(value) if isinstance(value, list) else value


def _names(arguments: list[Json]) -> Iterator[str]:
    for argument in arguments:
        ((kind, value),) = argument.items()
        yield from filter(None, map(name_of, value if kind in LISTS else [argument]))


def _operator(target: str) -> str:
    """Turn `torch.ops.aten.add.Tensor` into `aten::add`, and `_operator.add` likewise."""
    return "::".join(target.removeprefix("torch.ops.").removeprefix("_").split(".")[:2])


def _scope(node: Json, outer: tuple[str, ...]) -> tuple[str, ...]:
    """Return the path of the innermost module around a node.

    The stack has `key,path,class` for each module. torch's own nodes have a dummy.
    """
    innermost = node["metadata"].get("nn_module_stack", "").rpartition(";")[2]
    path = innermost.partition(",")[2].rpartition(",")[0]
    if "L['" in path:  # As in `getattr(L['self'].layers[0], '1')`, from a strict export.
        path = ".".join(re.findall(r"\w+", re.sub(r"L\['\w+'\]|getattr\(|\._modules", "", path)))
    return outer if path.startswith("_empty_nn_module_stack") else scope_of(path) or outer


class Reader:
    """Converts the graphs of one program, and inlines wrappers such as autocast.

    Names within a subgraph start with its own, as in `true_graph_0/sin`.
    """

    def __init__(self, path: Path, sizes: Sizes) -> None:
        self._path, self._sizes = path, sizes
        self._names, self._count = Names(), 0
        self._scattered: set[Tensor] = set()
        self.env: Environment = {}
        """Of the outermost graph."""
        self.numbers: dict[Tensor, Any] = {}
        self.remarks: list[str] = []

    def top(self, graph: Json, stored: Mapping[str, Tensor], inputs: Collection[str]) -> Body:
        for name in _names(graph["inputs"]):
            origin = Origin.INPUT if name in inputs else Origin.VARIABLE
            self.env[name] = stored.get(name) or self._tensor(graph, name, "", origin)
        calls, outputs = self._calls(graph, self.env, "", ())
        return Body("main", tuple(calls), tuple(self.env[name] for name in inputs), outputs)

    def _tensor(self, graph: Json, name: str, prefix: str, origin: Origin) -> Tensor:
        if meta := graph["tensor_values"].get(name):
            shape = self._sizes.shape(meta["sizes"])
            tensor = Tensor(prefix + name, DTYPES.get(meta["dtype"]), shape, origin)
            if not is_contiguous(shape, self._sizes.shape(meta["strides"])):
                self._scattered.add(tensor)
            return tensor
        for table, dtype in NUMBERS.items():
            if name in graph.get(table, ()):
                tensor = Tensor(prefix + name, dtype, (), origin)
                self.numbers[tensor] = self._sizes.value(graph[table][name])
                return tensor
        return Tensor(prefix + name, None, None, origin)

    def _calls(
        self, graph: Json, env: Environment, prefix: str, outer: tuple[str, ...]
    ) -> tuple[list[Call], tuple[Tensor, ...]]:
        self._count += len(graph["nodes"])
        if self._count > MAX_NODES or prefix.count("/") > MAX_DEPTH:
            most = f"{MAX_NODES:,} nodes, or {MAX_DEPTH} levels of subgraphs"
            raise UsageError(f"{self._path} has more than {most}.")
        for node in graph["nodes"]:  # First all of them, as the nodes may be out of order.
            for name in _names(node["outputs"]):
                if name in env:
                    raise ValueError(f"two values are named {name}")
                env[name] = self._tensor(graph, name, prefix, Origin.COMPUTED)
        calls = [call for node in graph["nodes"] for call in self._node(node, env, prefix, outer)]
        return calls, tuple(env[name] for name in _names(graph["outputs"]))

    def _node(
        self, node: Json, env: Environment, prefix: str, outer: tuple[str, ...]
    ) -> list[Call]:
        op, scope, results = _operator(node["target"]), _scope(node, outer), node["outputs"]
        graphs = [each["arg"]["as_graph"] for each in node["inputs"] if "as_graph" in each["arg"]]
        arguments = {
            each["name"] or str(position): _argument(each["arg"], env)
            for position, each in enumerate(node["inputs"])
            if "as_graph" not in each["arg"]
        }
        inputs = tuple(tensors_in(tuple(arguments.values())))
        if op in WRAPPERS and len(graphs) == 1:
            graph = graphs[0]["graph"]
            inner = dict(zip(_names(graph["inputs"]), inputs, strict=True))
            calls, outputs = self._calls(graph, inner, f"{prefix}{graphs[0]['name']}/", scope)
            env.update(zip(_names(results), outputs, strict=True))
            return calls

        outputs = tuple(env[name] for name in _names(results))
        own = node.get("name") or next(_names(results), op.partition("::")[2])
        name = self._names.unique(prefix + own)
        if op == "aten::_assert_scalar" and inputs and self.numbers.get(inputs[0]) is False:
            self.remarks.append(f"At these input shapes the model would fail, in `{name}`.")
        parts = SUBGRAPHS.get(op, ("body",) * len(graphs))
        bodies = [self._body(*each, prefix, scope) for each in zip(parts, graphs, strict=True)]
        copies = len({tensor in self._scattered for tensor in (*inputs[:1], *outputs[:1])}) > 1
        return [Call(name, op, inputs, outputs, arguments, scope, tuple(bodies), copies)]

    def _body(self, part: str, argument: Json, prefix: str, scope: tuple[str, ...]) -> Body:
        graph, prefix = argument["graph"], f"{prefix}{argument['name']}/"
        names = _names(graph["inputs"])
        env = {name: self._tensor(graph, name, prefix, Origin.INPUT) for name in names}
        inputs = tuple(env.values())
        calls, outputs = self._calls(graph, env, prefix, scope)
        return Body(part, tuple(calls), inputs, outputs)
