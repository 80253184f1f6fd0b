"""Propagate partly known shape tensors, so that one free axis does not hide the other sizes."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
from onnx import TensorProto, numpy_helper

from tensortune.graph.formats.onnx.inference import Inference, Result
from tensortune.graph.formats.onnx.name_resolution import Step
from tensortune.graph.formats.onnx.values import Value, is_small, shape_of, typed
from tensortune.graph.ir import Shape

GAP = -(2**62) - 1
"""Stands for an unknown size. It is only ever moved about, and never computed with."""
MOVES = {"Identity", "Gather", "Slice", "Squeeze", "Unsqueeze", "Cast", "Concat"}
SHAPED_BY = {"Reshape": 1, "Expand": 1, "ConstantOfShape": 0}


class Gaps:
    """Remembers the shape tensors with unknown entries, which ONNX's own inference drops."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._lists: dict[Value | None, TensorProto] = {}

    def refine(self, step: Step, result: Result) -> Result:
        """Add to ONNX's result for a standard operator with one output."""
        type_, data = result
        code, first = type_.tensor_type.elem_type, step.input(0)
        self._lists.pop(step.outputs[0], None)  # From a loop's earlier iteration.
        if data or not code or not first:
            return result
        if step.op in SHAPED_BY:
            shape = self._shape(step, first.shape)
            return result if shape is None else (typed(code, shape), None)
        if code != TensorProto.INT64 or not is_small(shape_of(type_)):
            return result
        if step.op == "Shape" and (shape := first.shape) is not None:
            sizes = shape[step.setting("start", 0) : step.setting("end", len(shape))]
            filled = [GAP if size is None else size for size in sizes]
            data = numpy_helper.from_array(np.array(filled, np.int64))
        elif step.op in MOVES:
            moved = len(step.inputs) if step.op == "Concat" else 1
            inputs = [*map(self._filled, step.inputs[:moved]), *step.inputs[moved:]]
            ((_, data),) = self._inference.results(replace(step, inputs=inputs)) or [result]
        if data and GAP in numpy_helper.to_array(data):
            self._lists[step.outputs[0]] = data
            return result
        return type_, data

    def _filled(self, value: Value | None) -> Value | None:
        if not value or value.data or value.code != TensorProto.INT64 or not is_small(value.shape):
            return value
        gaps = np.full([size or 0 for size in value.shape or ()], GAP, np.int64)
        return replace(value, data=self._lists.get(value) or numpy_helper.from_array(gaps))

    def _shape(self, step: Step, source: Shape) -> Shape:
        given = step.input(SHAPED_BY[step.op])
        if not given or given.data or len(given.shape or ()) != 1:
            return None
        if (numbers := (self._filled(given) or given).numbers()) is None:
            return None
        sizes = [int(size) if size > 0 else None for size in numbers]  # 0 and -1 are not sizes.
        if step.op != "Expand":
            return tuple(sizes)
        if source is None:
            return None
        pairs = zip_longest(reversed(source), reversed(sizes), fillvalue=1)
        return tuple(b if a == 1 or (a is None and b != 1) else a for a, b in pairs)[::-1]
