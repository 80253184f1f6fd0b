"""Respell in TensorFlow's own operators what tf2onnx would refuse or drop."""

from functools import partial, reduce
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.optimize.targets.tensorflow.input_checks import NUMERIC_CHECKS, is_assertion
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs, make_node


def adapt(editor: Editor) -> None:
    """Respell `Erfc`, assertions and empty batches, and drop control edges.

    A graph with TensorFlow 1's loops or branches stays, as tf2onnx matches those as patterns.
    """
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
    conditions = [node.input[0] for node in nodes if is_assertion(node)]
    conditions += [_is_finite(editor, node) for node in nodes if node.op in NUMERIC_CHECKS]
    if any(node.op.startswith("Sparse") for node in nodes):
        conditions += _allow_empty_batch(editor)
    if conditions:
        _assert_all(editor, conditions)


def _is_finite(editor: Editor, check: Any) -> str:
    name, tensor, dtype = f"{check.name}/is_finite", check.input[0], check.attr["T"]
    editor.put(make_node("Identity", check.name, [tensor], T=dtype))
    vector = editor.add("Reshape", name, [tensor, editor.constant(name, [-1])], T=dtype)
    is_finite = editor.add("IsFinite", name, [vector], T=dtype)
    return editor.add("All", name, [is_finite, editor.constant(name, [0])])


def _allow_empty_batch(editor: Editor) -> list[str]:
    """Give an empty batch a row of zeros, and cut it off again at the outputs.

    tf2onnx's sparse operators fail without a row. Return the conditions under which this is right:
    each output then has one row.
    """
    batched = [each for each in editor.inputs.values() if (editor.shape(each) or (1,))[0] is None]
    has_rows = all((editor.shape(each) or (1,))[0] is None for each in editor.outputs.values())
    if not batched or not has_rows or tf.string in map(editor.dtype, batched):
        return []
    name, int32 = "empty_batch", tf.int32
    padded = {tensor: editor.unique(f"{name}/padded") for tensor in batched}
    editor.rewire({tensor: f"{own}:0" for tensor, own in padded.items()})

    def add(op: str, *inputs: Any, dtype: Any = int32, **attributes: Any) -> str:
        tensors = [x if isinstance(x, str) else editor.constant(name, x) for x in inputs]
        return editor.add(op, name, tensors, T=dtype, **attributes)

    def rows(tensor: str) -> str:
        return editor.start(add("Shape", tensor, dtype=editor.dtype(tensor)), name)

    added = add("Sub", 1, add("Minimum", reduce(partial(add, "AddV2"), map(rows, batched)), 1))
    for tensor, own in padded.items():
        places = np.zeros((len(editor.shape(tensor) or ()), 2), "int32")
        places[0, 1] = 1
        inputs = tensor, add("Mul", added, places)
        editor.put(make_node("Pad", own, inputs, T=editor.dtype(tensor)))
    conditions = []
    for key, tensor in editor.outputs.items():
        count, dtype = add("Sub", rows(tensor), added), editor.dtype(tensor)
        editor.outputs[key] = add("StridedSlice", tensor, [0], count, [1], dtype=dtype, Index=int32)
        conditions.append(add("Equal", add("Sum", add("Mul", count, added), 0), 0))
    return conditions


def _assert_all(editor: Editor, conditions: list[str]) -> None:
    """Let an output wait for a lookup that fails with any condition, as ONNX has no assertion."""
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
