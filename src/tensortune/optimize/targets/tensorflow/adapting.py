"""Respell in TensorFlow's own operators what tf2onnx would refuse or drop."""

from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.formats.tf.functions import IFS
from tensortune.optimize.targets.tensorflow.editing import Editor
from tensortune.optimize.targets.tensorflow.nodes import FRAME_OPS, data_inputs, make_node


def adapt(editor: Editor) -> None:
    """A graph with TensorFlow 1's loops or branches stays, as tf2onnx matches those as patterns."""
    nodes = list(editor.nodes.values())
    if any(node.op in FRAME_OPS for node in nodes):
        return
    for node in nodes:
        node.input[:] = data_inputs(node)
        if node.op == "Erfc":
            dtype = editor.dtype(node.name)
            one = editor.constant(f"{node.name}/one", np.ones((), dtype.as_numpy_dtype))
            erf = editor.add("Erf", f"{node.name}/erf", node.input, T=dtype)
            editor.put(make_node("Sub", node.name, [one, erf], T=dtype))
    if conditions := [node.input[0] for node in nodes if _is_assertion(node)]:
        _assert_all(editor, conditions)


def _is_assertion(node: Any) -> bool:
    """`tf.Assert` wraps most assertions in a branch on their own condition."""
    is_guard = node.op in IFS and "AssertGuard_false" in node.attr["else_branch"].func.name
    return bool(node.op == "Assert" or is_guard)


def _assert_all(editor: Editor, conditions: list[str]) -> None:
    """ONNX has no assertion, so an output waits for a lookup that fails with any condition."""
    int32, zero = tf.int32, editor.constant("assertions/zero", 0)
    holds = conditions[0]
    for condition in conditions[1:]:
        holds = editor.add("LogicalAnd", "assertions/hold", [holds, condition])
    fails = editor.add("LogicalNot", "assertions/fail", [holds])
    index = editor.add("Cast", "assertions/index", [fails], SrcT=tf.bool, DstT=int32)
    inputs = editor.constant("assertions/zeros", [0]), index, zero
    checked = editor.add(
        "GatherV2", "assertion_failed", inputs, Tparams=int32, Tindices=int32, Taxis=int32
    )
    name, output = next(iter(editor.outputs.items()))
    dtype = editor.dtype(output)
    shape = editor.add("Shape", "assertions/shape", [output], T=dtype)
    shape = editor.add("AddV2", "assertions/same_shape", [shape, checked], T=int32)
    editor.outputs[name] = editor.add("Reshape", "assertions/output", [output, shape], T=dtype)
