"""Ask ONNX for one node's types, and for its values where they are small and known."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
from onnx import (
    NodeProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
    defs,
    helper,
    numpy_helper,
    shape_inference,
)
from onnx.reference import ReferenceEvaluator

from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.formats.onnx.values import UNKNOWN, is_small, shape_of

Result = tuple[TypeProto, TensorProto | None]
WORKED_OUT = frozenset(
    """Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Concat Gather GatherElements
    GatherND ScatterND ScatterElements Expand Tile Cast CastLike ConstantOfShape Range Where Add Sub
    Mul Div Mod Neg Abs Sign Floor Ceil Round Sqrt Pow Reciprocal Min Max Sum Clip Equal Less
    Greater LessOrEqual GreaterOrEqual Not And Or Xor ReduceProd ReduceSum ReduceMin ReduceMax
    CumSum""".split()
)
"""What exporters compute sizes with."""


def signature(step: Step) -> tuple[tuple[str, bytes], ...]:
    """Return a step's attributes in a hashable form."""
    return tuple(sorted((name, each.SerializeToString()) for name, each in step.attributes.items()))


class Inference:
    """ONNX's type inference and constant folding for single nodes, memoized, as layers repeat."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, list[Result] | None] = {}

    def results(self, step: Step) -> list[Result] | None:
        """Return each output's type and any known value, or None if ONNX has no rule for it."""
        inputs = [
            each and (each.type.SerializeToString(), each.data and each.data.SerializeToString())
            for each in step.inputs
        ]
        outputs = tuple(map(bool, step.outputs))
        key = step.domain, step.op, step.version, signature(step), outputs, *inputs
        if key not in self._answers:
            self._answers[key] = _results(step)
        return self._answers[key]


def _results(step: Step) -> list[Result] | None:
    try:
        schema = defs.get_schema(step.op, step.version, step.domain)
    except (defs.SchemaError, TypeError):
        return None
    node = _proto(step)
    inputs = {name: each for name, each in zip(node.input, step.inputs, strict=True) if each}
    data = {name: each.data for name, each in inputs.items() if each.data}
    imports = [helper.make_opsetid(step.domain, step.version)]
    try:
        known = {name: each.type for name, each in inputs.items()}
        found = shape_inference.infer_node_outputs(schema, node, known, data, None, imports)
    except Exception:  # Its checks raise many kinds. The outputs are then simply unknown.
        return [(UNKNOWN, None)] * len(step.outputs)
    if not found and not schema.has_type_and_shape_inference_function:
        return None
    types = [found.get(name, UNKNOWN) for name in node.output]
    arrays: list[Any] = [None] * len(types)
    if not step.domain and all(is_small(shape_of(each)) for each in types):
        if step.op in ("Shape", "Size"):
            arrays = [_measured(step)]
        elif step.op in WORKED_OUT and len(data) == len(inputs):
            arrays = _evaluated(node, step.version, data) or arrays
    return [(type_, _fitted(type_, array)) for type_, array in zip(types, arrays, strict=False)]


def _proto(step: Step) -> NodeProto:
    node = NodeProto(
        op_type=step.op,
        domain=step.domain,
        input=[f"in{at}" if each else "" for at, each in enumerate(step.inputs)],
        output=[f"out{at}" if each else "" for at, each in enumerate(step.outputs)],
        attribute=step.attributes.values(),
    )
    for name, attribute in zip(step.attributes, node.attribute, strict=True):
        attribute.name = name  # A function's argument has the name that its caller uses.
    return node


def _measured(step: Step) -> Any:
    shape = step.inputs[0].shape if step.inputs[0] else None
    if shape is None:
        return None
    sizes = shape[step.setting("start", 0) : step.setting("end", len(shape))]
    if None in sizes:
        return None
    array = np.array(sizes, np.int64)
    return array if step.op == "Shape" else np.array(array.prod())


def _evaluated(node: NodeProto, version: int, data: dict[str, TensorProto]) -> Any:
    feeds = {name: numpy_helper.to_array(each) for name, each in data.items()}
    ins, outs = ([ValueInfoProto(name=name) for name in each] for each in (feeds, node.output))
    graph = helper.make_graph([node], "", ins, outs)  # A bare node is run at the newest version.
    with warnings.catch_warnings(action="ignore"):
        try:
            return ReferenceEvaluator(graph, opsets={"": version}).run(None, feeds)
        except Exception:  # An index out of range, say, in a branch that is not taken.
            return None


def _fitted(type_: TypeProto, array: Any) -> TensorProto | None:
    if array is None:
        return None
    data = numpy_helper.from_array(np.asarray(array))
    agrees = data.data_type == type_.tensor_type.elem_type and tuple(data.dims) == shape_of(type_)
    return data if agrees else None
