"""Tie each name in the file to one value, and inline the model's own functions."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    OperatorSetIdProto,
)

from tensortune.core.names import Names
from tensortune.graph.formats.onnx.scopes import scope_of
from tensortune.graph.formats.onnx.values import (
    DamagedError,
    Store,
    Value,
    attribute_value,
    literal,
    text,
)
from tensortune.graph.ir import MAX_DEPTH, MAX_NODES, Origin


class TooLargeError(Exception):
    """What the model has too much of."""


@dataclass(slots=True, eq=False)
class Step:
    """A node, before its shapes are known."""

    name: str
    domain: str
    op: str
    version: int
    inputs: list[Value | None]
    """None stands for one that is left out."""
    outputs: list[Value | None]
    scope: tuple[str, ...]
    attributes: dict[str, AttributeProto] = field(default_factory=dict)
    bodies: dict[str, "Body"] = field(default_factory=dict)
    is_made_up: bool = False

    @property
    def used(self) -> list[Value]:
        """Its inputs, and what its subgraphs capture."""
        captured = dict.fromkeys(each for body in self.bodies.values() for each in body.captured)
        own = [each for each in self.inputs if each]
        return own + list(captured) if captured else own

    def input(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def setting(self, name: str, default: Any) -> Any:
        """Return an attribute, if it has the type of its default."""
        found = self.attributes.get(name)
        value = found and attribute_value(found)
        return value if isinstance(value, type(default)) else default


@dataclass(slots=True, eq=False)
class Body:
    """A graph or a subgraph whose names are resolved."""

    steps: list[Step]
    inputs: list[Value]
    outputs: list[Value]
    captured: list[Value]
    """What it uses of the graphs around it."""

    def all_steps(self) -> Iterator[Step]:
        for step in self.steps:
            yield step
            for body in step.bodies.values():
                yield from body.all_steps()


@dataclass(frozen=True, slots=True)
class Environment:
    """What names mean in one graph, or in one call of a function."""

    values: ChainMap[str, Value | None]
    versions: dict[str, int]
    arguments: dict[str, tuple[AttributeProto, "Environment"]] = field(default_factory=dict)
    """The attributes of the call that is being inlined, each with where it was written."""
    prefix: str = ""
    scope: tuple[str, ...] = ()

    def find(self, name: str) -> Value | None:
        if name and name not in self.values:
            raise DamagedError(f"it uses the tensor {name}, which nothing gives")
        return self.values[name] if name else None


class Resolver:
    """Turns a `ModelProto` into a `Body`, and registers its stored tensors with a `Store`."""

    def __init__(self, model: ModelProto, store: Store) -> None:
        self._model, self._store = model, store
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._sizes: dict[int, int] = {}
        self._node_names, self._value_names = Names(), Names()
        self._visits = 0

    def resolve(self) -> Body:
        _limit(self._size(self._model.graph.node, 0), 0)
        env = Environment(ChainMap(), {"": 1} | _versions(self._model.opset_import))
        return self._body(self._model.graph, env, 0)

    def _callee(self, node: NodeProto) -> FunctionProto | None:
        return self._functions.get((node.domain, node.op_type, node.overload))

    def _size(self, nodes: Sequence[NodeProto], depth: int) -> int:
        """Count the nodes without inlining, as a small file can call its way to any size."""
        _limit(0, depth)
        size = len(nodes)
        for node in nodes if self._functions else ():
            size += sum(self._size(a.g.node, depth + 1) for a in node.attribute if a.HasField("g"))
            if callee := self._callee(node):
                if id(callee) not in self._sizes:
                    self._sizes[id(callee)] = self._size(callee.node, depth + 1)
                size += self._sizes[id(callee)]
        return size

    def _define(self, env: Environment, name: str, origin: Origin = Origin.COMPUTED) -> Value:
        if name in env.values.maps[0]:
            raise DamagedError(f"it gives the tensor {name} twice")
        value = Value(self._value_names.unique(env.prefix + text(name)), origin)
        env.values[name] = value
        return value

    def _body(self, graph: GraphProto, outer: Environment, depth: int) -> Body:
        env = replace(outer, values=outer.values.new_child())
        own = env.values.maps[0]
        listed = {each.name for each in graph.input}
        weights: list[tuple[str, Any]] = [(each.name, each) for each in graph.initializer]
        weights += [(each.values.name, each) for each in graph.sparse_initializer]
        for name, stored in weights:
            # Callers may replace one that is also an input. Before IR 4 all had to be listed.
            is_open = name in listed and self._model.ir_version >= 4
            origin = Origin.VARIABLE if is_open else Origin.CONSTANT
            self._store.add(self._define(env, name, origin), stored)
        names = [each.name for each in graph.input if each.name not in own]
        inputs = [self._define(env, name, Origin.INPUT) for name in names]
        self._define_outputs(graph.node, env)
        for each in (*graph.value_info, *graph.output, *graph.input):
            if value := own.get(each.name):
                value.declared = each.type
        steps = list(self._steps(graph.node, env, depth))
        outputs = [value for each in graph.output if (value := env.find(each.name))]
        if len(outputs) < len(graph.output):
            raise DamagedError("one of its graphs has an output without a name")
        given = {*own.values(), *(each for step in steps for each in step.outputs)}
        used = dict.fromkeys([*(each for step in steps for each in step.used), *outputs])
        return Body(steps, inputs, outputs, [each for each in used if each not in given])

    def _define_outputs(self, nodes: Iterable[NodeProto], env: Environment) -> None:
        for node in nodes:
            for name in filter(None, node.output):
                self._define(env, name)

    def _steps(self, nodes: Sequence[NodeProto], env: Environment, depth: int) -> Iterator[Step]:
        self._visits += len(nodes)
        _limit(self._visits, depth)
        for node in nodes:
            domain, op = _domain(node.domain), text(node.op_type)
            if not op:
                raise DamagedError("one of its nodes has no operator")
            step = Step(
                self._node_names.unique(env.prefix + text(_name_of(node))),
                domain,
                op,
                env.versions.get(domain, 1),
                [env.find(name) for name in node.input],
                [env.find(name) for name in node.output],
                env.scope + scope_of(node),
            )
            attributes = {
                text(a.name): env.arguments[a.ref_attr_name] if a.ref_attr_name else (a, env)
                for a in node.attribute
                if not a.ref_attr_name or a.ref_attr_name in env.arguments
            }
            if callee := self._callee(node):
                defaults = {each.name: (each, env) for each in callee.attribute_proto}
                versions = env.versions | _versions(callee.opset_import)
                scope = (*step.scope, step.name.rpartition("/")[2] if node.name else op)
                inner = Environment(
                    ChainMap(), versions, defaults | attributes, f"{step.name}/", scope
                )
                yield from self._inlined(step, callee, inner, depth + 1)
                continue
            for name, (attribute, home) in attributes.items():
                if attribute.HasField("g"):
                    step.bodies[name] = self._body(attribute.g, home, depth + 1)
                else:
                    step.attributes[name] = attribute
            if (domain, op) == ("", "Constant"):
                self._constant(step)
            yield step

    def _constant(self, step: Step) -> None:
        if len(step.attributes) != 1 or len(step.outputs) != 1:
            raise DamagedError(f"the Constant node {step.name} does not hold one value")
        if value := step.outputs[0]:
            value.origin = Origin.CONSTANT
            self._store.add(value, literal(*step.attributes.popitem()))

    def _inlined(
        self, call: Step, callee: FunctionProto, env: Environment, depth: int
    ) -> list[Step]:
        env.values.update({name: call.input(at) for at, name in enumerate(callee.input)})
        self._define_outputs(callee.node, env)
        copies = []
        given = {name for node in callee.node for name in node.output}
        for name, result in zip(callee.output, call.outputs, strict=False):
            if result and name in given:
                given.remove(name)
                env.values[name] = result
            elif result:  # It hands back an input, or one value twice.
                own_name, source = self._node_names.unique(call.name), env.find(name)
                copy = Step(own_name, "", "Identity", 21, [source], [result], env.scope)
                copies.append(replace(copy, is_made_up=True))
        return [*self._steps(callee.node, env, depth), *copies]


def _limit(nodes: int, depth: int) -> None:
    if nodes > MAX_NODES:
        raise TooLargeError(f"more than {MAX_NODES:,} nodes with its functions inlined")
    if depth > MAX_DEPTH:
        raise TooLargeError(f"a recursive function, or calls nested more than {MAX_DEPTH} deep")


def _versions(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in imports}


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else text(name)


def _name_of(node: NodeProto) -> str:
    return node.name or next(filter(None, node.output), node.op_type)
