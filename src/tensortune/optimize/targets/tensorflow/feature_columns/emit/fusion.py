"""Replace the matched columns by a fused subgraph that computes them all with few operators."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.core.quantities import counted
from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Column,
    Matches,
    Numeric,
    sources,
    tensors_of,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.backends import Onnx, TensorFlow
from tensortune.optimize.targets.tensorflow.feature_columns.emit.batches import Batches
from tensortune.optimize.targets.tensorflow.feature_columns.emit.blocks import (
    Builder,
    Layout,
    Tables,
)
from tensortune.optimize.targets.tensorflow.feature_columns.emit.steps import grouped
from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Backend, Value
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, FusedSubgraph
from tensortune.optimize.targets.tensorflow.ir.nodes import control_inputs, data_inputs
from tensortune.optimize.targets.tensorflow.passes.per_request.rewrite import Levels


@dataclass(frozen=True)
class _Junction:
    """A tensor in which columns meet each other, and perhaps other tensors. Or a lone column."""

    tensor: str
    inputs: Sequence[str]
    adds: bool = False


@dataclass(frozen=True)
class _Block:
    """One result of the fused subgraph: a junction's columns that have one row, or the others."""

    groups: Sequence[Sequence[Column]]
    adds: bool
    has_one_row: bool


def fuse(frozen: FrozenGraph, matches: Matches, levels: Levels) -> tuple[FrozenGraph, set[str]]:
    """Return the graph with its columns fused, and the fused results that have one row."""
    editor = Editor(frozen)
    junctions = list(_junctions(editor, matches.columns))
    columns = {t: matches.columns[t] for j in junctions for t in j.inputs if t in matches.columns}
    tables = Tables(columns.values(), frozen.weights)
    meeting = [[s for t in j.inputs for s in sources(columns.get(t))] for j in junctions]
    layout = Layout(tables, Batches(meeting, levels.one_row, levels.equal_rows))
    blocks: dict[str, _Block] = {}
    editor.rewire({j.tensor: _rebuild(editor, j, columns, layout, blocks) for j in junctions})

    merged = {
        size: editor.weight(f"tables_of_{size}", each) for size, each in tables.merged.items()
    }
    read = [tensor for each in meeting for source in each for tensor in tensors_of(source)]
    dtypes = {tensor: editor.dtype(tensor).name for tensor in (*read, *merged.values())}

    def build(backend: Backend, given: list[Any]) -> list[Any]:
        tensors = {t: Value(backend, g, dtypes[t]) for t, g in zip(dtypes, given, strict=True)}
        by_size = {size: tensors[tensor] for size, tensor in merged.items()}
        builder = Builder(layout, columns.values(), tensors, by_size)
        return [_result(builder, layout, block).tensor for block in blocks.values()]

    editor.fused = FusedSubgraph(
        sources=list(dtypes),
        results=list(blocks),
        in_tensorflow=lambda given: build(TensorFlow(), given),
        in_onnx=lambda graph, given: build(Onnx(graph), given),
    )
    one_row = {tensor for tensor, block in blocks.items() if block.has_one_row}
    return editor.finish(*_notes(blocks, tables)), one_row


def _junctions(editor: Editor, columns: Mapping[str, Column]) -> Iterator[_Junction]:
    others = {name: node for name, node in editor.nodes.items() if f"{name}:0" not in columns}
    alone = list(editor.outputs.values())
    for node in needed(others, editor.ends()):
        inputs = data_inputs(node)
        if not any(tensor in columns for tensor in inputs):
            continue
        if node.op == "AddN":
            yield _Junction(f"{node.name}:0", inputs, adds=True)
        elif (
            node.op == "ConcatV2"
            and editor.value(inputs[-1]) in (1, -1)
            and all(tensor in columns or _size(editor, tensor) for tensor in inputs[:-1])
        ):
            yield _Junction(f"{node.name}:0", inputs[:-1])
        else:
            alone += inputs
    for tensor in dict.fromkeys(alone):
        if tensor in columns and not isinstance(columns[tensor], Numeric):
            yield _Junction(tensor, [tensor])


def _size(editor: Editor, tensor: str) -> int:
    """Return the size of the last axis, or 0 if it is unknown."""
    return (editor.shape(tensor) or [0])[-1] or 0


def _rebuild(
    editor: Editor,
    junction: _Junction,
    columns: Mapping[str, Column],
    layout: Layout,
    blocks: dict[str, _Block],
) -> str:
    """Add the junction's blocks, and return the tensor that takes its place."""
    name, inputs = f"{node_name(junction.tensor)}/fused", junction.inputs
    rows = (editor.shape(junction.tensor) or [None])[0]
    found = {place: columns[tensor] for place, tensor in enumerate(inputs) if tensor in columns}
    sizes = [
        layout.size(found[n]) if n in found else _size(editor, t) for n, t in enumerate(inputs)
    ]
    parts, order = [], []
    for level, has_one_row in (("request", True), ("items", False)):
        places = [
            n for n in found if has_one_row != bool(layout.batches.of(*layout.steps(found[n])))
        ]
        if groups := grouped(places, lambda place: layout.kind(found[place])):
            size = sum(sizes[place] for place in (places[:1] if junction.adds else places))
            parts.append(editor.placeholder(f"{name}/{level}", tf.float32, [rows, size]))
            members = [[found[place] for place in group] for group in groups]
            blocks[parts[-1]] = _Block(members, junction.adds, has_one_row)
            order += [place for group in groups for place in group]
    unknown = [place for place in range(len(inputs)) if place not in found]
    parts += [inputs[place] for place in unknown]
    order += unknown

    joined, axis = parts[0], editor.constant(f"{name}/axis", 1)
    if len(parts) > 1 and junction.adds:
        joined = editor.add("AddN", name, parts, N=len(parts), T=tf.float32)
    elif len(parts) > 1:
        joined = editor.add("ConcatV2", name, [*parts, axis], N=len(parts), T=tf.float32)
    if not junction.adds and order != sorted(order):
        owners = np.repeat(order, [sizes[place] for place in order])
        permutation = editor.constant(f"{name}/order", owners.argsort(kind="stable").astype("i4"))
        types = {"Tparams": tf.float32, "Tindices": tf.int32, "Taxis": tf.int32}
        joined = editor.add("GatherV2", f"{name}/reordered", [joined, permutation, axis], **types)
    if junction.tensor not in columns and (waits := control_inputs(editor.node(junction.tensor))):
        joined = editor.add("Identity", name, [joined, *waits], T=tf.float32)
    return joined


def _result(builder: Builder, layout: Layout, block: _Block) -> Value:
    result = builder.block(block.groups)
    if not block.adds:
        return result
    return result.reshape([-1, sum(map(len, block.groups)), layout.size(block.groups[0][0])]).sum(1)


def _notes(blocks: Mapping[str, _Block], tables: Tables) -> Iterator[str]:
    groups = [(group, block.has_one_row) for block in blocks.values() for group in block.groups]
    columns = counted(sum(len(group) for group, _ in groups), "feature column")
    yield f"Fused {columns} into {counted(len(groups), 'group')}."
    if len(tables.starts) > len(tables.merged):
        yield f"Merged {len(tables.starts)} tables into {len(tables.merged)}, one for each size."
    if once := sum(len(group) for group, has_one_row in groups if has_one_row):
        yield f"Computes {counted(once, 'column')} once for each request."
