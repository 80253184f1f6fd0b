"""Whether a Python loop under `tf.function` can become a loop of the graph."""

from tensortune.checker.edits.bindings import has_start, is_live
from tensortune.checker.frameworks.tensorflow.tensor_types import Shapes, have_one_dtype
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Loop
from tensortune.checker.rules.tensorflow.shared.graph_values import (
    can_be_tensor,
    can_run_in_graph,
    is_converted,
)
from tensortune.checker.semantic.kinds import GRAPH_VALUES, NUMBERS, Kind
from tensortune.checker.semantic.points_to.objects import Allocation, Holds, is_a, kind_of
from tensortune.checker.semantic.program import Pointee, Value


def can_loop_in_graph(loop: Loop) -> bool:
    """Whether the loop still runs with a tensor for its counter, and its body traced once."""
    frame, regions = loop.frame, loop.frame.body.code.regions
    terms = list(map(frame.value, range(loop.first, loop.end)))
    counters = [t for t in terms if t.tag == Tag.ELEMENT and regions[t.loop_number] == loop.region]
    carried = [t for t in terms if t.tag == Tag.LOOP_PHI and regions[t.loop_number] == loop.region]
    live = list(filter(is_live, carried))
    shapes = Shapes(steady=live)
    return (
        is_converted(frame)
        and not any(term.tag == Tag.RETURN for term in terms)
        and can_run_in_graph(frame, loop.first, loop.end)
        and all(can_be_tensor(counter, "int32") for counter in counters)
        and all(map(has_start, live))
        and all(_can_be_carried(variable, shapes) for variable in live)
    )


def _can_be_carried(carried: Value, shapes: Shapes) -> bool:
    """Whether a loop-carried variable is a tensor that keeps its shape and dtype."""
    start, *ends = carried.operands
    is_steady = len(set(map(shapes.of, carried.operands))) == 1 and have_one_dtype([carried, *ends])
    if is_a(start, NUMBERS):
        dtype = "float32" if is_a(start, (Kind.FLOAT,)) is Holds.MUST else "int32"
        return is_steady and can_be_tensor(carried, dtype)
    kinds = {*GRAPH_VALUES, None, *([Kind.ARRAY] if start.tag == Tag.PARAM else [])}
    return is_steady and all(kind_of(o) in kinds or _is_tensor_array(o) for o in start.points_to)


def _is_tensor_array(pointee: Pointee) -> bool:
    return type(pointee) is Allocation and (pointee.maker or "").endswith(".TensorArray")
