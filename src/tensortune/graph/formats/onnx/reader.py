"""Read an ONNX model, without its external weights and without onnxruntime."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path

from google.protobuf.message import DecodeError
from onnx import ModelProto

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import contents
from tensortune.graph.formats.onnx.flops import multiply_adds
from tensortune.graph.formats.onnx.inference import signature
from tensortune.graph.formats.onnx.name_resolution import Body, Resolver, Step, TooLargeError
from tensortune.graph.formats.onnx.operators import effect_of, role_of
from tensortune.graph.formats.onnx.ort_optimizations import runtime
from tensortune.graph.formats.onnx.parameters import parameters, unpack_weights
from tensortune.graph.formats.onnx.shapes import infer_shapes
from tensortune.graph.formats.onnx.values import (
    NUMERIC,
    UNKNOWN,
    DamagedError,
    Store,
    Value,
    attribute_value,
    declared_shape,
    dtype_of,
    is_fixed,
    numbers_in,
)
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import PRODUCTS, Graph, Model, Node, Origin, Port, Role, Tensor

STALE = "The shapes written in the file do not fit these inputs, and were ignored."


def read(path: Path, given: InputOptions) -> Model:
    try:
        return _read(path, ModelProto.FromString(contents(path)), given)
    except DecodeError as error:
        raise UsageError(f"{path} is truncated or damaged, or is not an ONNX model.") from error
    except DamagedError as error:
        raise UsageError(f"{path} is not a valid ONNX model: {error}.") from error
    except TooLargeError as error:
        raise UsageError(f"{path} has {error}.") from error


def _read(path: Path, proto: ModelProto, given: InputOptions) -> Model:
    if not proto.graph.output or (proto.ir_version >= 3 and not proto.opset_import):
        lacking = "operator set" if proto.graph.output else "graph with outputs"
        raise UsageError(f"{path} is truncated, or is not an ONNX model: it has no {lacking}.")
    store = Store(path)
    main = Resolver(proto, store).resolve()
    store.check_files()
    declared = {each.name: declared_shape(each.declared or UNKNOWN) for each in main.inputs}
    is_stale = infer_shapes(main, given.bind(declared))
    steps = list(main.all_steps())
    unpack_weights(steps)
    builder = IRBuilder(parameters(steps, store.values, proto.producer_name))
    return Model(
        path,
        "onnx",
        runtime(all(is_fixed(shape) for shape in declared.values())),
        builder.graph("main", main),
        inputs=tuple(map(builder.port, main.inputs)),
        outputs=tuple(map(builder.port, main.outputs)),
        stored=tuple(map(builder.tensor, store.values)),
        remarks=(STALE,) if is_stale else (),
    )


class IRBuilder:
    """Turns resolved steps and values into the IR's nodes and tensors."""

    def __init__(self, weights: set[Value]) -> None:
        self._weights = weights
        self.tensor = cache(self._tensor)

    def _tensor(self, value: Value) -> Tensor:
        data = value.data if value.origin is Origin.CONSTANT else None
        return Tensor(
            value.name,
            dtype_of(value.type),
            value.shape,
            value.origin,
            is_parameter=value in self._weights,
            content=data.SerializeToString() if data else None,
            values=numbers_in(data) if data else None,
        )

    def port(self, value: Value) -> Port:
        return Port(value.name, self.tensor(value), declared_shape(value.declared or value.type))

    def graph(self, name: str, body: Body) -> Graph:
        inputs, outputs = (tuple(map(self.tensor, each)) for each in (body.inputs, body.outputs))
        return Graph(name, tuple(map(self._node, body.steps)), inputs, outputs)

    def _node(self, step: Step) -> Node:
        role = role_of(step)
        outputs = tuple(self.tensor(each) for each in step.outputs if each)
        bodies = sorted(step.bodies.items(), key=lambda item: item[0] != "then_branch")
        subgraphs = tuple(self.graph(name.removesuffix("_branch"), body) for name, body in bodies)
        effects = [effect_of(step), *(node.effect for each in subgraphs for node in each.nodes)]
        # Which inputs and outputs are left out decides what the others mean.
        slots = tuple(map(bool, step.inputs)), tuple(map(bool, step.outputs))
        # Quantisers give each reader its own `DequantizeLinear`, for the runtime to fuse with it.
        identity: Hashable = step.name if subgraphs or step.op == "DequantizeLinear" else None
        if role is Role.SOURCE and outputs:
            identity = outputs[0].content or step.name
        return Node(
            step.name,
            step.op,
            role,
            tuple(map(self.tensor, step.used)),
            outputs,
            scope=step.scope,
            effect=max(effects),
            attributes=(signature(step), step.domain, step.version, slots, identity),
            numbers={
                n: attribute_value(a) for n, a in step.attributes.items() if a.type in NUMERIC
            },
            texts=tuple(text for each in step.attributes.values() for text in each.strings),
            multiply_adds=multiply_adds(step, role) if role in PRODUCTS else None,
            subgraphs=subgraphs,
            is_made_up=step.is_made_up,
        )
