"""Let a SavedModel raise an error if a request's rows are not what `--per-request` promised."""

from collections import defaultdict
from collections.abc import Collection

import tensorflow as tf

from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.nodes import make_node, scope_for
from tensortune.optimize.targets.tensorflow.passes.unpack_examples import (
    Parsed,
    parsed_features,
    parsers,
)


def guard_requests(frozen: FrozenGraph, names: Collection[str]) -> FrozenGraph:
    """Add the checks. ONNX needs none of them, as onnxruntime checks the declared shapes."""
    if not names:
        return frozen
    editor = Editor(frozen)
    _require_one_row(editor, names)
    waits = []
    for parser in parsers(editor):
        features = [each for each in parsed_features(editor, parser) if each.key in names]
        if editor.shape(parser.input[0]) != ():
            waits += _require_equal_rows(editor, features)
    for name, tensor in editor.outputs.items() if waits else ():
        inputs = [tensor, *(f"^{node_name(each)}" for each in waits)]
        editor.outputs[name] = editor.add("Identity", "checked", inputs, T=editor.dtype(tensor))
    return editor.finish()


def _require_one_row(editor: Editor, names: Collection[str]) -> None:
    """Check the shared inputs' shapes. Neither a signature nor TensorFlow Serving does."""
    shared = {name: tensor for name, tensor in editor.inputs.items() if name in names}
    checked = {
        name: editor.unique(f"per_request/{scope_for(name)}/takes_one_row") for name in shared
    }
    editor.rewire({shared[name]: f"{checked[name]}:0" for name in shared})
    for name, tensor in shared.items():
        shape = tf.TensorShape([1, *(editor.shape(tensor) or ())[1:]])
        dtype = editor.dtype(tensor)
        editor.put(make_node("EnsureShape", checked[name], [tensor], shape=shape, T=dtype))


def _require_equal_rows(editor: Editor, features: list[Parsed]) -> list[str]:
    """Return assertions that each feature is equal in all examples.

    All features of one type are compared at once. Ragged ones are read from each example.
    """
    by_type = defaultdict(list)
    for feature in (each for each in features if each.kind != "ragged"):
        by_type[editor.dtype(feature.values)].append(feature)
    waits = []
    for dtype, group in by_type.items():
        name = f"per_request/{dtype.name}"
        parts = [_as_rows(editor, each) for each in group]
        rows = parts[0]
        if len(parts) > 1:
            inputs = [*parts, editor.constant(f"{name}/axis", 1)]
            rows = editor.add("ConcatV2", name, inputs, T=dtype, N=len(parts))
        if dtype.is_floating:  # NaN must equal itself.
            rows, dtype = editor.add("Bitcast", name, [rows], T=dtype, type=tf.int32), tf.int32
        first = editor.start(rows, f"{name}/first")
        is_equal = editor.add("Equal", name, [rows, first], T=dtype)
        holds = editor.add("All", name, [is_equal, editor.constant(f"{name}/axes", [0, 1])])
        keys = ", ".join(each.key for each in group)
        told = editor.constant(f"{name}/text", f"All examples must have the same {keys}.")
        types = tf.compat.v1.AttrValue(list={"type": [tf.string.as_datatype_enum]})
        waits.append(editor.add("Assert", f"{name}/differs", [holds, told], T=types))
    return waits


def _as_rows(editor: Editor, feature: Parsed) -> str:
    """Reshape a feature to a matrix, which fails unless a list is as long in each example."""
    name = f"per_request/{scope_for(feature.key)}/must_be_equal_in_all_examples"
    dtype, shape = editor.dtype(feature.values), editor.shape(feature.values) or ()
    if feature.kind == "sparse":
        inputs = feature.values, feature.tensors[2]
        return editor.add("Reshape", name, inputs, T=dtype, Tshape=tf.int64)
    if len(shape) == 2:
        return feature.values
    sizes = editor.add("Shape", name, [feature.values], T=dtype)
    rest = editor.add(
        "Slice",
        name,
        [sizes, *(editor.constant(name, [n]) for n in (1, -1))],
        T=tf.int32,
        Index=tf.int32,
    )
    width = editor.add("Prod", name, [rest, editor.constant(name, 0)], T=tf.int32, keep_dims=True)
    parts = editor.start(sizes, name), width, editor.constant(name, 0)
    wanted = editor.add("ConcatV2", name, parts, T=tf.int32, N=2)
    return editor.add("Reshape", name, [feature.values, wanted], T=dtype)
