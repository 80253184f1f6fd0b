"""Carry types, shapes and small values from the inputs through a graph and its subgraphs.

ONNX's pass over a whole model stalls at the first size that is computed by `Where` or `Div`,
and believes shapes in the file that were written for other inputs. So it is asked node by node.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from onnx import TensorProto, TypeProto, helper, numpy_helper

from tensortune.core.graphs import topological_order
from tensortune.graph.formats.onnx.fused import ABSENT, fused_types
from tensortune.graph.formats.onnx.inference import Inference, Result
from tensortune.graph.formats.onnx.name_resolution import Body, Step
from tensortune.graph.formats.onnx.partial_shapes import Gaps
from tensortune.graph.formats.onnx.values import (
    UNKNOWN,
    Value,
    declared_shape,
    is_fixed,
    shape_of,
    typed,
)
from tensortune.graph.ir import Origin, Shape, common_shape

TRUE = numpy_helper.from_array(np.array(True))
MAX_WIDENINGS = 3
"""Of a loop's shapes, before all are given up. It keeps nested loops from multiplying the work."""


def infer_shapes(main: Body, shapes: Mapping[str, Shape]) -> bool:
    """Fill in each value's type. Return whether the file's own shapes proved to be stale."""
    sizes: dict[str, int | None] = {}
    is_static = True
    for value in main.inputs:
        declared = value.declared or UNKNOWN
        said, bound = declared_shape(declared), shapes[value.name]
        is_tensor = declared.HasField("tensor_type")
        value.type = typed(declared.tensor_type.elem_type, bound) if is_tensor else declared
        is_static &= is_fixed(said)
        for axis, size in zip(said or (), bound or (), strict=False):
            if isinstance(axis, str):
                sizes[axis] = size if sizes.get(axis, size) == size else None
    first = Propagation(sizes, is_static)
    first.run(main)
    if is_stale := first.has_believed and first.has_seen_conflict:
        Propagation({}, is_static=False).run(main)
    return is_stale


class Propagation:
    """One sweep of inference. It notes if it used or contradicted the file's own shapes."""

    def __init__(self, sizes: Mapping[str, int | None], is_static: bool) -> None:
        self.has_believed = self.has_seen_conflict = False
        self._sizes, self._is_static = sizes, is_static
        self._inference = Inference()
        self._gaps = Gaps(self._inference)
        self._carried: dict[Body, list[TypeProto]] = {}
        self._widenings: Counter[Body] = Counter()

    def run(self, body: Body) -> None:
        for step in _in_order(body.steps):
            results = iter(self._results(step))
            for value in step.outputs:
                result = next(results, None)
                if value and value.origin is Origin.COMPUTED:
                    self._settle(value, result)

    def _settle(self, value: Value, result: Result | None) -> None:
        """Record a value's type. Fall back on the file's only for an operator without a rule."""
        value.type, value.data = result or (UNKNOWN, None)
        if value.declared is None:
            return
        said, code = self._believable(value.declared), value.declared.tensor_type.elem_type
        if result is None:
            value.type = typed(code, said)
            self.has_believed |= any(said or ())
        elif value.type == UNKNOWN:
            value.type = typed(code, None)
        elif said is not None and (found := value.shape) is not None:
            pairs = zip(said, found, strict=False)
            self.has_seen_conflict |= any(None not in pair and pair[0] != pair[1] for pair in pairs)

    def _believable(self, declared: TypeProto) -> Shape:
        """Return the part of a declared shape that holds for the bound inputs.

        A shape that names none of the inputs' free axes may date from before they were freed.
        """
        said = declared_shape(declared)
        if said is None:
            return None
        if not self._is_static and not any(axis in self._sizes for axis in said):
            return (None,) * len(said)
        return tuple(self._sizes.get(axis) if isinstance(axis, str) else axis for axis in said)

    def _results(self, step: Step) -> Sequence[Result | None]:
        if step.bodies:
            return self._nested(step)
        if (results := self._inference.results(step)) is not None:
            is_plain = len(results) == 1 and not step.domain
            return [self._gaps.refine(step, results[0])] if is_plain else results
        types = fused_types(step, self._inference)
        return [None if shape_of(each) is None else (each, None) for each in types]

    def _nested(self, step: Step) -> Sequence[Result]:
        if not step.domain and step.bodies.keys() == {"body"}:
            if step.op == "Loop":
                return [(each, None) for each in self._loop(step, step.bodies["body"])]
            if step.op == "Scan" and step.version >= 9:
                return [(each, None) for each in self._scan(step, step.bodies["body"])]
        for body in step.bodies.values():
            _enter(body, [])
            self.run(body)
        if step.domain or step.op != "If" or step.bodies.keys() != {"then_branch", "else_branch"}:
            return []
        then, otherwise = step.bodies["then_branch"].outputs, step.bodies["else_branch"].outputs
        if condition := (step.input(0) or ABSENT).numbers():
            return [(each.type, each.data) for each in (then if condition[0] else otherwise)]
        return [(_common(a.type, b.type), None) for a, b in zip(then, otherwise, strict=False)]

    def _loop(self, step: Step, body: Body) -> list[TypeProto]:
        counter, flag = typed(TensorProto.INT64, ()), typed(TensorProto.BOOL, ())
        limit, condition = step.input(0), step.input(1)
        # A body may declare these two with one axis, and then gets them so.
        before: list[Result] = [
            (typed(type_.tensor_type.elem_type, (1,)), None)
            if shape_of(value.declared or UNKNOWN) == (1,)
            else (type_, data)
            for value, type_, data in zip(body.inputs, (counter, flag), (None, TRUE), strict=False)
        ]
        carried = self._carry(body, step.inputs[2:], before, [], first_output=1)
        flags = [*body.outputs[:1], *filter(None, [condition])]
        counts = limit.numbers() if limit and limit.code == TensorProto.INT64 else None
        is_counted = counts and counts[0] > 0 and all(each.numbers() == [True] for each in flags)
        iterations = int(counts[0]) if counts and is_counted else None
        return carried + [
            _with_axis(each, 0, iterations) for each in body.outputs[1 + len(carried) :]
        ]

    def _scan(self, step: Step, body: Body) -> list[TypeProto]:
        states = max(0, len(step.inputs) - step.setting("num_scan_inputs", 1))
        iterations, slices = None, []
        for at, scanned in enumerate(each or ABSENT for each in step.inputs[states:]):
            axis, sizes = _axis(step, "scan_input_axes", at), list(scanned.shape or ())
            if has_axis := -len(sizes) <= axis < len(sizes):
                iterations = sizes.pop(axis)
            slices.append((typed(scanned.code, tuple(sizes) if has_axis else None), None))
        carried = self._carry(body, step.inputs[:states], [], slices, first_output=0)
        return carried + [
            _with_axis(each, _axis(step, "scan_output_axes", at), iterations)
            for at, each in enumerate(body.outputs[states:])
        ]

    def _carry(
        self,
        body: Body,
        initial: Sequence[Value | None],
        before: Sequence[Result],
        after: Sequence[Result],
        first_output: int,
    ) -> list[TypeProto]:
        """Return types that hold in every iteration: a size that changes becomes unknown."""
        types = [(each or ABSENT).type for each in initial]
        types = list(map(_common, types, self._carried.get(body, types)))
        while True:
            _enter(body, [*before, *((each, None) for each in types), *after])
            self.run(body)
            results = [each.type for each in body.outputs[first_output:]] + [UNKNOWN] * len(types)
            widened = list(map(_common, types, results))
            if widened == types:
                self._carried[body] = types
                return types
            self._widenings[body] += 1
            may_widen = self._widenings[body] <= MAX_WIDENINGS
            types = widened if may_widen else [_common(each, UNKNOWN) for each in types]


def _enter(body: Body, arguments: Sequence[Result]) -> None:
    given = iter(arguments)
    for value in body.inputs:
        value.type, value.data = next(given, (UNKNOWN, None))
        if value.type == UNKNOWN and value.declared:
            value.type = typed(value.declared.tensor_type.elem_type, None)


def _common(one: TypeProto, other: TypeProto) -> TypeProto:
    """Return what is true of both. ONNX requires them to hold the same type of element."""
    if one.HasField("sequence_type"):
        inner = _common(one.sequence_type.elem_type, other.sequence_type.elem_type)
        return helper.make_sequence_type_proto(inner)
    return typed(one.tensor_type.elem_type, common_shape(shape_of(one), shape_of(other)))


def _axis(step: Step, name: str, position: int) -> int:
    axes = step.attributes[name].ints if name in step.attributes else ()
    return axes[position] if position < len(axes) else 0


def _with_axis(value: Value, axis: int, size: int | None) -> TypeProto:
    if (shape := value.shape) is None:
        return typed(value.code, None)
    axis %= len(shape) + 1
    return typed(value.code, (*shape[:axis], size, *shape[axis:]))


def _in_order(steps: Sequence[Step]) -> list[Step]:
    """Sort steps topologically, without those in or behind a cycle."""
    producers = {value: step for step in steps for value in step.outputs if value}
    return topological_order({s: [producers[v] for v in s.used if v in producers] for s in steps})
