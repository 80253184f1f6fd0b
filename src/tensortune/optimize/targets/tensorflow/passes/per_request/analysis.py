"""Find the tensors whose rows are equal for all items of a request.

The rule `per_request_work` of `graph` only estimates this, for any format. A rewrite needs proof,
so this follows only the operators that are known to keep rows apart.
"""

from collections.abc import Collection
from enum import Enum, auto
from typing import Any

from tensortune.graph.formats.tf.references import tensor_name
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs, output_types
from tensortune.optimize.targets.tensorflow.passes.per_request.rowwise_ops import (
    BATCH_NORMS,
    BROADCASTING,
    row_inputs,
)
from tensortune.optimize.targets.tensorflow.passes.unpack_examples import parsed_features, parsers


class Level(Enum):
    """What is known of a tensor's rows."""

    ITEMS = auto()
    """A row for each item."""
    ONE = auto()
    """Equal rows, from inputs that will have one."""
    EQUAL = auto()
    """Equal rows, parsed from each example."""
    INDICES = auto()
    VALUES = auto()
    SHAPE = auto()
    """The parts of a sparse tensor whose rows are equal."""


REQUEST = frozenset({Level.ONE, Level.EQUAL})
SPARSE = Level.INDICES, Level.VALUES, Level.SHAPE


def propagate_levels(
    editor: Editor, names: Collection[str], one_row: Collection[str]
) -> dict[str, Level]:
    """Return each tensor's level. Nothing is known of the tensors that are left out."""
    results = editor.fused.results if editor.fused else ()
    found = dict.fromkeys(map(tensor_name, results), Level.ITEMS)
    if (items := item_input(editor, names)) is not None:
        rows = (editor.shape(items) or ())[:1]
        inputs = (each for each in editor.inputs.values() if (editor.shape(each) or ())[:1] == rows)
        found |= dict.fromkeys(inputs, Level.ITEMS)
    named = (tensor for name, tensor in editor.inputs.items() if name in names)
    found |= dict.fromkeys((*named, *map(tensor_name, one_row)), Level.ONE)
    for feature in (each for node in parsers(editor) for each in parsed_features(editor, node)):
        if feature.kind == "dense":
            found[feature.tensors[0]] = Level.EQUAL if feature.key in names else Level.ITEMS
        elif feature.kind == "sparse" and feature.key in names:
            found.update(zip(feature.tensors, SPARSE, strict=True))
    for node in editor.nodes.values():
        given = [found.get(each) for each in data_inputs(node)]
        if any(given):
            levels = _sparse_levels(editor, node, given, found) or _dense_levels(
                editor, node, given
            )
            found |= {f"{node.name}:{index}": level for index, level in enumerate(levels)}
    return found


def item_input(editor: Editor, names: Collection[str]) -> str | None:
    """Return an input that has a row for each item."""
    shapes = {name: editor.shape(tensor) for name, tensor in editor.inputs.items()}
    rows = {shape[0] for name, shape in shapes.items() if name in names and shape}
    others = [name for name, shape in shapes.items() if name not in names and shape != ()]
    fitting = (name for name in others if (shapes[name] or (None,))[0] in (rows or {None}))
    return editor.inputs[next(fitting, others[0])] if others else None


def varying_inputs(editor: Editor, node: Any, given: list[Level | None]) -> list[int]:
    """As `row_inputs`, but for a single row that is broadcast anyway."""
    inputs, broadcasts = data_inputs(node), node.op in BROADCASTING
    return [
        n
        for n in row_inputs(editor, node)
        if given[n] or not (broadcasts and (editor.shape(inputs[n]) or ())[:1] == (1,))
    ]


def _dense_levels(editor: Editor, node: Any, given: list[Level | None]) -> list[Level]:
    levels = {given[n] for n in varying_inputs(editor, node, given)}
    if levels and levels <= REQUEST:
        level = Level.ONE if levels == {Level.ONE} else Level.EQUAL
    elif levels == {Level.VALUES}:
        level = Level.VALUES
    elif levels & {*REQUEST, Level.ITEMS}:
        level = Level.ITEMS
    else:
        return []
    return [level] * (1 if node.op in BATCH_NORMS else len(output_types(node)))


def _sparse_levels(
    editor: Editor, node: Any, given: list[Level | None], found: dict[str, Level]
) -> list[Level]:
    match node.op, given:
        case "Identity", [Level.INDICES | Level.SHAPE as level]:
            return [level]
        case "Where", [Level.ONE | Level.EQUAL]:
            return [Level.INDICES]
        case "GatherNd", [Level.ONE | Level.EQUAL, Level.INDICES]:
            return [Level.VALUES]
        case "Shape", [Level.ONE | Level.EQUAL]:
            return [Level.SHAPE]
        case "SparseCross" | "SparseCrossV2" | "SparseCrossHashed", _:
            shapes = (editor.shape(each) for each in data_inputs(node))
            parts = (level for level, shape in zip(given, shapes, strict=True) if shape != ())
            return list(SPARSE) if all(level in (*REQUEST, *SPARSE) for level in parts) else []
        case "SparseReshape", [Level.INDICES, Level.SHAPE, _]:
            if _starts_with_rows(editor, node.input[2], found):
                return [Level.INDICES, Level.SHAPE]
    return []


def _starts_with_rows(editor: Editor, shape: str, found: dict[str, Level]) -> bool:
    """Whether a new shape is `[old[0], ...]`."""
    steps, ops = [], ("Cast", "Pack", "StridedSlice")
    while (node := editor.node(shape := editor.source(shape))).op in ops:
        if node.op == "StridedSlice":
            start = editor.value(node.input[1])
            if start is None or start.tolist() != [0] or not node.attr["shrink_axis_mask"].i:
                return False
        if node.op != "Cast":
            steps.append(node.op)
        shape = node.input[0]
    return steps == ["Pack", "StridedSlice"] and found.get(shape) is Level.SHAPE
