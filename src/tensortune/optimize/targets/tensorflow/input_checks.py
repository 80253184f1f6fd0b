"""Find a graph's checks of its inputs' values, and name those that a result loses."""

from collections.abc import Iterable
from typing import Any

from tensortune.graph.formats.tf.functions import IFS
from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.optimize.targets.tensorflow.ir.editor import needed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs, functions_named

NUMERIC_CHECKS = ("CheckNumerics", "CheckNumericsV2")
READ_SIZES = ("Shape", "ShapeN", "Size", "Rank", "TensorListLength")


def is_assertion(node: Any) -> bool:
    """Whether it is an `Assert`, or the branch that `tf.Assert` wraps most of them in."""
    is_guard = node.op in IFS and "AssertGuard_false" in node.attr["else_branch"].func.name
    return bool(node.op == "Assert" or is_guard)


def checks_in(frozen: FrozenGraph) -> list[str]:
    """Name the checks that depend on inputs.

    One in a loop or a branch has that node's name first.
    """
    functions = {each.signature.name: each for each in frozen.graph.library.function}
    fed = {node_name(each) for each in frozen.inputs.values()}
    fed |= set(map(node_name, frozen.fused.results)) if frozen.fused else set()
    return _checks(frozen.graph.node, fed, functions)


def _checks(nodes: Iterable[Any], fed: set[str], functions: dict[str, Any]) -> list[str]:
    found, reached, named = [], set(fed), {node.name: node for node in nodes}
    for node in needed(named, named):
        producers = list(map(node_name, data_inputs(node)))
        if is_assertion(node) or node.op in NUMERIC_CHECKS:
            if producers[0] in reached:
                found.append(node.name)
        elif not reached.isdisjoint(producers):
            for function in (functions[each.name] for each in functions_named(node)):
                arguments = {each.name for each in function.signature.input_arg}
                inner = _checks(function.node_def, arguments, functions)
                found += [f"{node.name}/{name}" for name in inner]
        if node.op not in READ_SIZES and not reached.isdisjoint(producers):
            reached.add(node.name)
    return found


def lost_in_onnx(frozen: FrozenGraph) -> list[str]:
    """Say which checks a conversion to ONNX drops.

    `adapt` keeps those of the main graph, unless that has TensorFlow 1's control flow.
    """
    nodes = frozen.graph.node
    kept = set() if any(node.op in FRAME_OPS for node in nodes) else {n.name for n in nodes}
    return dropped([name for name in checks_in(frozen) if name not in kept])


def lost_between(before: FrozenGraph, after: FrozenGraph) -> list[str]:
    """Say which checks the passes have dropped."""
    kept = {node.name for node in after.graph.node}.union(checks_in(after))
    return dropped([name for name in checks_in(before) if name not in kept])


def dropped(names: list[str]) -> list[str]:
    """Return a sentence about these lost checks, if there are any."""
    subject = f"the {'checks' if len(names) > 1 else 'check'} of the inputs' values"
    told = f"It drops {subject} in {', '.join(names)}, and may answer where the original raises."
    return [told] if names else []
