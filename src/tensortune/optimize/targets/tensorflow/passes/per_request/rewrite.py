"""Take the inputs that are equal for all items as one row, and work on them once."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import tensorflow as tf

from tensortune.core.errors import UsageError
from tensortune.core.quantities import counted
from tensortune.graph.formats.tf.references import tensor_name
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, output_shape
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    PARSERS,
    become,
    control_inputs,
    data_inputs,
)
from tensortune.optimize.targets.tensorflow.passes.per_request.analysis import (
    REQUEST,
    Level,
    item_input,
    propagate_levels,
    varying_inputs,
)
from tensortune.optimize.targets.tensorflow.passes.per_request.rowwise_ops import BROADCASTING
from tensortune.optimize.targets.tensorflow.passes.simplify import fold_constants
from tensortune.optimize.targets.tensorflow.passes.split_matmul import regroup
from tensortune.optimize.targets.tensorflow.passes.unpack_examples import parsed_features, parsers


@dataclass(frozen=True)
class Levels:
    """The tensors that are equal for all items."""

    one_row: set[str] = field(default_factory=set)
    """The tensors that have a single row after `take_one_row`."""
    equal_rows: set[str] = field(default_factory=set)
    """Those that keep a row for each item, all equal. Of a sparse one, its three tensors."""


def levels(frozen: FrozenGraph, names: Collection[str]) -> Levels:
    """Find what follows from the named inputs, or features of a `tf.Example`, alone."""
    if not names:
        return Levels()
    editor = Editor(frozen)
    _check(editor, names)
    found = propagate_levels(editor, names, ())
    one_row = {tensor for tensor, level in found.items() if level is Level.ONE}
    return Levels(one_row, {t for t, level in found.items() if level is not Level.ITEMS} - one_row)


def take_one_row(
    frozen: FrozenGraph, names: Collection[str], one_row: Collection[str] = ()
) -> FrozenGraph:
    """Let the named inputs have one row, and repeat what follows only where it meets the items.

    `one_row` has the fused subgraph's results that have a single row.
    """
    if not names:
        return frozen
    editor = Editor(frozen)
    _check(editor, names)
    found = propagate_levels(editor, names, one_row)
    # Fixed integers could change the levels, on which the fused subgraph already relies.
    fold_constants(editor, only_floats=True)
    splits = regroup(editor, {tensor for tensor, level in found.items() if level in REQUEST})
    editor = Editor(editor.finish())
    _Shrinker(editor, names, one_row).shrink()
    note = f"Split {counted(splits, 'matrix product')}, to compute the request's share once."
    return editor.finish(note) if splits else editor.finish()


def _check(editor: Editor, names: Collection[str]) -> None:
    for name, tensor in editor.inputs.items():
        if name in names and not editor.shape(tensor):
            raise UsageError(f"--per-request: the model declares no rows for its input {name}.")
    keys = {each.key for node in parsers(editor) for each in parsed_features(editor, node)}
    parses_only_those = keys and keys <= set(names) and len(editor.inputs) == 1
    if item_input(editor, names) is None or parses_only_those:
        raise UsageError("--per-request matches every input, so none is left to hold the items.")


class _Shrinker:
    """Gives one row to each node that works on the request alone, and leaves it in its place."""

    def __init__(self, editor: Editor, names: Collection[str], one_row: Collection[str]) -> None:
        self.editor, self.levels = editor, propagate_levels(editor, names, one_row)
        self.items = item_input(editor, names) or ""
        self.first_row, self.all_rows = cache(self._first_row), cache(self._all_rows)
        self.multiples, self.count = cache(self._multiples), cache(self._count)

    def shrink(self) -> None:
        editor = self.editor
        nodes = list(editor.nodes.values())
        for node in nodes:
            self._feed(node)
        editor.outputs = {name: self.all_rows(tensor) for name, tensor in editor.outputs.items()}
        if editor.fused:
            sources = [
                each if self.levels.get(each) is Level.ONE else self.all_rows(each)
                for each in map(tensor_name, editor.fused.sources)
            ]
            editor.fused = replace(editor.fused, sources=sources)
        for node in nodes:
            for index, shape in enumerate(node.attr["_output_shapes"].list.shape):
                if self._has_one_row(f"{node.name}:{index}") and shape.dim:
                    shape.dim[0].size = -1
            if node.op == "Placeholder" and self._has_one_row(f"{node.name}:0"):
                node.attr["shape"].shape.dim[0].size = 1

    def _is_parsed(self, tensor: str) -> bool:
        return self.editor.node(tensor).op in PARSERS

    def _has_one_row(self, tensor: str) -> bool:
        return self.levels.get(tensor) in REQUEST and not self._is_parsed(tensor)

    def _feed(self, node: Any) -> None:
        editor, inputs = self.editor, data_inputs(node)
        given = [self.levels.get(each) for each in inputs]
        if REQUEST.isdisjoint(given):
            return
        if node.op == "Shape" and self._has_one_row(inputs[0]):
            self._count_rows(node)
            return
        varying, is_once = varying_inputs(editor, node, given), self._has_one_row(f"{node.name}:0")
        meets_items = any(given[n] is Level.ITEMS for n in varying)
        is_broadcast = meets_items and node.op in (*BROADCASTING, "BatchMatMulV2")
        for n, tensor in enumerate(inputs):
            stays = given[n] in REQUEST and n in varying and (is_once or is_broadcast)
            node.input[n] = self.first_row(tensor) if stays else self.all_rows(tensor)
        if is_once and node.op == "Reshape":
            node.input[1] = editor.constant(
                f"{node.name}/shape", [-1, *(output_shape(node) or ())[1:]]
            )
            node.attr["Tshape"].type = tf.int32.as_datatype_enum
        elif is_broadcast and node.op == "AddV2" and editor.node(inputs[0]).op == "MatMul":
            self._add_as_bias(node, inputs)

    def _add_as_bias(self, node: Any, inputs: list[str]) -> None:
        """Use a `BiasAdd`, which TensorFlow fuses with a product and an activation."""
        editor = self.editor
        widths = {(editor.shape(each) or ())[1:] for each in inputs}
        if self.levels.get(inputs[1]) in REQUEST and len(widths) == 1 and (None,) not in widths:
            # Unlike a reshape, a sum also gives a bias where there are no examples.
            row = node.input[1], editor.constant(f"{node.name}/axis", 0)
            node.input[1] = editor.add("Sum", f"{node.name}/bias", row, T=node.attr["T"])
            become(node, "BiasAdd", node.input, T=node.attr["T"])

    def _count_rows(self, node: Any) -> None:
        """Give a shape its first size back, without tiling the tensor."""
        editor, dtype = self.editor, node.attr["out_type"]
        own = editor.add("Shape", node.name, node.input[:1], T=node.attr["T"], out_type=dtype)
        multiples = self.multiples(len(editor.shape(node.input[0]) or ()))
        multiples = editor.add(
            "Cast", f"{node.name}/multiples", [multiples], SrcT=tf.int32, DstT=dtype
        )
        become(node, "Mul", [own, multiples, *control_inputs(node)], T=dtype)

    def _first_row(self, tensor: str) -> str:
        if not self._is_parsed(tensor):
            return tensor
        return self.editor.start(tensor, "request/first_row")

    def _all_rows(self, tensor: str) -> str:
        if not self._has_one_row(tensor):
            return tensor
        editor = self.editor
        inputs = tensor, self.multiples(len(editor.shape(tensor) or ()))
        return editor.add(
            "Tile", f"{editor.node(tensor).name}/for_each_item", inputs, T=editor.dtype(tensor)
        )

    def _multiples(self, rank: int) -> str:
        if rank == 1:
            return self.count()
        ones, axis = (
            self.editor.constant("items/multiples", each) for each in ([1] * (rank - 1), 0)
        )
        return self.editor.add(
            "ConcatV2", "items/multiples", [self.count(), ones, axis], T=tf.int32, N=2
        )

    def _count(self) -> str:
        shape = self.editor.add(
            "Shape", "items/shape", [self.items], T=self.editor.dtype(self.items)
        )
        return self.editor.start(shape, "items/count")
