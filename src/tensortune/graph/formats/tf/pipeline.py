"""The steps from a GraphDef to the IR, which all three of TensorFlow's formats share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensortune.core.quantities import listed
from tensortune.graph.formats.tf import constants, frames
from tensortune.graph.formats.tf.features import parsed_features
from tensortune.graph.formats.tf.functions import Library
from tensortune.graph.formats.tf.inliner import PLACEHOLDERS, Inliner
from tensortune.graph.formats.tf.roles import VARIABLES
from tensortune.graph.formats.tf.shapes.facts import merged
from tensortune.graph.formats.tf.shapes.inference import Inference, as_shape
from tensortune.graph.formats.tf.signatures import End
from tensortune.graph.formats.tf.sinks import sinks
from tensortune.graph.formats.tf.to_ir import IRBuilder
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Port, Runtime, Tensor


@dataclass(frozen=True)
class Source:
    """A graph and its signature, as one format's reader found them."""

    path: Path
    format: str
    runtime: Runtime
    nodes: Sequence[Any]
    library: Any
    inputs: Mapping[str, End] = field(default_factory=dict)
    """If there are none, the placeholders are taken."""
    outputs: Mapping[str, End] = field(default_factory=dict)
    """If there are none, the sinks are taken."""
    read_constant: Callable[[Any], constants.Constant] = constants.of_node


def build(source: Source, given: InputOptions) -> Model:
    """Inline calls, fold frames, infer shapes, and convert the result to the IR."""
    ends = source.inputs or _placeholders(source.nodes)
    inliner = Inliner(Library(source.path, source.library))
    fed = {end.tensor: end.dtype for end in ends.values()}
    fetched = [end.tensor for end in source.outputs.values()]
    top, placeholders = inliner.inline(source.nodes, fed, fetched)
    for body in list(top.bodies()):
        frames.fold(source.path, body, inliner.names)
    top.outputs = top.outputs or sinks(top, {node.name for node in source.nodes})

    ops = [op for body in top.bodies() for op in body.ops]
    inputs = {name: placeholders[end.tensor] for name, end in ends.items()}
    shapes = {op: as_shape(op.attrs.get("shape")) for op in ops if op.type in PLACEHOLDERS}
    declared = {name: merged(shapes[op], ends[name].shape) for name, op in inputs.items()}
    shapes |= {inputs[name]: shape for name, shape in given.bind(declared).items()}
    stored = {op: source.read_constant(op.proto) for op in ops if op.type == "Const"}
    inference = Inference(shapes, stored)
    inference.run(top, [])

    builder = IRBuilder(inference, stored, has_variables=any(op.type in VARIABLES for op in ops))
    graph = builder.graph(top, dict.fromkeys(inputs.values()))
    outputs = _output_ports(source.outputs, graph.outputs)
    taken = listed([port.name for port in outputs]) or "none"
    remark = f"The file declares no outputs, so those that no node uses were taken: {taken}."
    return Model(
        source.path,
        source.format,
        source.runtime,
        graph,
        inputs=tuple(Port(n, builder.tensor((op, 0)), declared[n]) for n, op in inputs.items()),
        outputs=outputs,
        stored=tuple(tensor for tensor in builder.tensors.values() if tensor.is_stored),
        features={k: tuple(map(builder.tensor, refs)) for k, refs in parsed_features(ops).items()},
        remarks=() if source.outputs else (remark,),
    )


def _placeholders(nodes: Sequence[Any]) -> dict[str, End]:
    """Return the placeholders that are inputs.

    Freezing leaves others behind, in the place of a branch's or a loop's variables.
    """
    names = (node.name for node in nodes if node.op in PLACEHOLDERS)
    return {name: End(name) for name in names if not name.startswith("unused_control_flow_input")}


def _output_ports(ends: Mapping[str, End], tensors: Sequence[Tensor]) -> tuple[Port, ...]:
    ends = ends or {tensor.name.removesuffix(":0"): End(tensor.name) for tensor in tensors}
    return tuple(
        Port(name, tensor, tensor.shape if end.shape is None else end.shape)
        for (name, end), tensor in zip(ends.items(), tensors, strict=False)
    )
