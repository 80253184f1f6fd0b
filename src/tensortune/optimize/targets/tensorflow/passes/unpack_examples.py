"""Let a model that parses `tf.Example`s take their features as plain tensors."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tensortune.core.errors import UsageError
from tensortune.graph.tf_example import PADDING
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import PREDICT, FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.nodes import PARSERS, data_inputs, scope_for
from tensortune.optimize.types import Inapplicable


@dataclass(frozen=True)
class Parsed:
    """One feature that a `ParseExample` node gives."""

    key: str
    kind: Literal["dense", "sparse", "ragged"]
    tensors: tuple[str, ...]
    """The values; or indices, values and shape; or values and splits."""
    default: str | None = None

    @property
    def values(self) -> str:
        return self.tensors[1 if self.kind == "sparse" else 0]


def parsers(editor: Editor) -> list[Any]:
    return [node for node in editor.nodes.values() if node.op in PARSERS]


def parsed_features(editor: Editor, node: Any) -> list[Parsed]:
    inputs = data_inputs(node)
    if node.op == "ParseExampleV2":
        sparse, dense, ragged = (_keys(editor, [each]) for each in inputs[2:5])
    else:
        middle = 2 + node.attr["Nsparse"].i
        end = middle + node.attr["Ndense"].i
        sparse, dense = _keys(editor, inputs[2:middle]), _keys(editor, inputs[middle:end])
        ragged = []
    defaults = dict(zip(dense, inputs[len(inputs) - len(dense) :], strict=True))
    features, first = [], 0
    groups: Any = ("sparse", sparse, 3), ("dense", dense, 1), ("ragged", ragged, 2)
    for kind, keys, parts in groups:
        for n, key in enumerate(keys):
            tensors = tuple(f"{node.name}:{first + n + part * len(keys)}" for part in range(parts))
            features.append(Parsed(key, kind, tensors, defaults.get(key)))
        first += parts * len(keys)
    return features


def _keys(editor: Editor, tensors: list[str]) -> list[str]:
    values = [value for each in tensors if (value := editor.value(each)) is not None]
    if len(values) < len(tensors):
        raise Inapplicable("it computes the keys of the features that it parses")
    return [key.decode() for value in values for key in value.ravel().tolist()]


def unpack_examples(frozen: FrozenGraph) -> FrozenGraph:
    """Replace the serialised input by one padded, dense input for each feature."""
    editor = Editor(frozen)
    examples = {_origin(editor, node.input[0]) for node in parsers(editor)}
    if not examples:
        raise UsageError("--unpack-examples: the model parses no tf.Example.")
    serialised = examples.pop()
    if examples or serialised not in frozen.inputs.values() or editor.shape(serialised) == ():
        raise Inapplicable("what it parses is not one input with a batch of examples")
    others = {name: tensor for name, tensor in frozen.inputs.items() if tensor != serialised}
    editor.inputs = {}
    replacements: dict[str, str] = {}
    for feature in (each for node in parsers(editor) for each in parsed_features(editor, node)):
        if feature.key in others:
            raise Inapplicable(f"{feature.key} is the name of both an input and a feature")
        replacements.update(zip(feature.tensors, _unpacked(editor, feature), strict=True))
    for node in list(editor.nodes.values()):
        if node.op in ("Shape", "Size") and _origin(editor, node.input[0]) == serialised:
            replacements[f"{node.name}:0"] = _batch_size(editor, node)
    note = f"Takes the {len(editor.inputs):,} features as tensors, in place of tf.Examples."
    shapes = (editor.node(each).attr["shape"].shape for each in editor.inputs.values())
    if any(axis.size < 0 for shape in shapes for axis in shape.dim[1:]):
        note += " In a list, each -1, 0.0 or empty string counts as padding."
    editor.inputs |= others
    editor.rewire(replacements)
    if editor.node(serialised) in needed(editor.nodes, editor.ends()):
        raise Inapplicable("it uses the serialised examples for more than parsing")
    return replace(editor.finish(note), method=PREDICT)


def _origin(editor: Editor, tensor: str) -> str:
    while editor.node(tensor := editor.source(tensor)).op in ("Reshape", "Squeeze"):
        tensor = editor.node(tensor).input[0]
    return tensor


def _unpacked(editor: Editor, feature: Parsed) -> list[str]:
    """Return the tensors that take the place of a parsed feature's."""
    dtype, stated = editor.dtype(feature.values), editor.shape(feature.values)
    shape = (None, *stated[1:]) if feature.kind == "dense" and stated else (None, None)
    name = f"features/{scope_for(feature.key)}"
    if feature.key not in editor.inputs:
        editor.inputs[feature.key] = editor.placeholder(name, dtype, shape)
    dense = editor.inputs[feature.key]
    declared = editor.node(dense).attr
    if declared["dtype"].type != dtype or tf.TensorShape(declared["shape"].shape) != shape:
        raise Inapplicable(f"it parses the feature {feature.key} in two ways")
    if None not in shape[1:]:
        return [dense]
    padding = editor.constant(
        f"{name}/padding", np.array(PADDING[dtype.name], dtype.as_numpy_dtype)
    )
    is_present = editor.add("NotEqual", f"{name}/is_present", [dense, padding], T=dtype)
    if feature.default and feature.kind == "dense":
        return [editor.add("SelectV2", name, [is_present, dense, feature.default], T=dtype)]
    # This is how feature columns make a dense tensor sparse.
    indices = editor.add("Where", f"{name}/indices", [is_present], T=tf.bool)
    values = editor.add(
        "GatherNd", f"{name}/values", [dense, indices], Tparams=dtype, Tindices=tf.int64
    )
    if feature.kind == "ragged":
        return [values, _splits(editor, name, is_present, editor.dtype(feature.tensors[1]))]
    sizes = editor.add("Shape", f"{name}/shape", [dense], T=dtype, out_type=tf.int64)
    return [indices, values, sizes]


def _splits(editor: Editor, name: str, is_present: str, dtype: Any) -> str:
    rows, columns = (editor.constant(f"{name}/axis", axis) for axis in (0, 1))
    counts = editor.add("Cast", f"{name}/counts", [is_present], SrcT=tf.bool, DstT=dtype)
    lengths = editor.add("Sum", f"{name}/lengths", [counts, columns], T=dtype)
    ends = editor.add("Cumsum", f"{name}/ends", [lengths, rows], T=dtype)
    return editor.add(
        "Pad", f"{name}/splits", [ends, editor.constant(f"{name}/start", [[1, 0]])], T=dtype
    )


def _batch_size(editor: Editor, node: Any) -> str:
    """Return what a `Shape` or a `Size` of the examples gave."""
    dtype, feature = editor.dtype(node.name), next(iter(editor.inputs.values()))
    shape = editor.add("Shape", node.name, [feature], T=editor.dtype(feature), out_type=dtype)
    first = editor.constant(f"{node.name}/first", [0] if node.op == "Shape" else 0)
    inputs = shape, first, editor.constant(f"{node.name}/axis", 0)
    return editor.add(
        "GatherV2", node.name, inputs, Tparams=dtype, Tindices=tf.int32, Taxis=tf.int32
    )
