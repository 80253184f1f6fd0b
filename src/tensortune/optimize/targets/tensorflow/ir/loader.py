"""Read a SavedModel or a frozen graph as a `FrozenGraph`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from tensortune.core.quantities import listed
from tensortune.graph.formats.tf.references import node_name, tensor_name
from tensortune.graph.formats.tf.roles import TABLES
from tensortune.graph.inputs import Array
from tensortune.graph.loaders.tensorflow import frozen_graph, load_saved_model, serving_tags
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, Table
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    definition,
    make_node,
    make_placeholder,
    plain_session,
    with_bodies,
    with_defaults,
)
from tensortune.optimize.targets.tensorflow.passes.freeze import WRITES, freeze
from tensortune.optimize.targets.tensorflow.passes.inline import drop_idle_waits, inline_calls, tidy
from tensortune.optimize.types import Artifact, Inapplicable

FILLS_TABLE = ("InitializeTable", "LookupTableImport")
RUNS_PYTHON = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
LOCAL_RESOURCES = ("TensorArray", "Stack")
"""They last for one run."""
LARGEST_CONSTANT = 1024
"""In elements. A float matrix counts as a weight at any size, as it may be an embedding table."""
_loaded: dict[tuple[Path, str | None], FrozenGraph] = {}


def load(original: Artifact) -> FrozenGraph:
    """Return a model's frozen graph, which is read once. Raise `Inapplicable` if it has none."""
    key = original.path, original.signature
    if key not in _loaded:
        _loaded[key] = _load(original)
    return _loaded[key]


def _load(original: Artifact) -> FrozenGraph:
    meta = _serving_graph(original) if original.format == "saved_model" else None
    graph = meta.graph_def if meta else frozen_graph(original.path)
    _refuse_unknown(graph)
    inputs = {name: tensor_name(tensor) for name, tensor in original.tensors.items()}
    outputs = dict(zip(original.outputs, map(tensor_name, original.fetches), strict=True))
    editor = Editor(FrozenGraph(graph, inputs, outputs, {}))
    _declare_inputs(editor, original)
    editor.nodes = {node.name: tidy(node) for node in needed(editor.nodes, editor.ends())}
    for node in (node for function in graph.library.function for node in function.node_def):
        with_defaults(node).ClearField("device")
    results = inline_calls(editor)
    _refuse_effects(with_bodies(needed(editor.nodes, editor.ends()), graph.library))
    variables = freeze(editor)
    tables = _modernise_tables(editor)
    drop_idle_waits(editor, results)
    used = {node.name: node for node in needed(editor.nodes, editor.ends())}
    _refuse_resources(used.values(), graph.library)
    state = [node for node in (*variables, *tables) if node.name in used]
    values = _stored_values(original, meta, state) if state else {}
    editor.weights = {node.name: values[node.name][0] for node in variables if node.name in used}
    for node in used.values():
        if node.op == "Const" and not node.input and _is_weight(node.attr["value"].tensor):
            editor.weights[node.name] = tf.make_ndarray(node.attr["value"].tensor)
        if (weight := editor.weights.get(node.name)) is not None:
            editor.put(make_placeholder(node.name, node.attr["dtype"].type, weight.shape))
    return replace(
        editor.finish(),
        tables={node.name: _table(*values[node.name]) for node in tables if node.name in used},
        signature=original.signature or FrozenGraph.signature,
        method=meta.signature_def[original.signature].method_name if meta else FrozenGraph.method,
    )


def stored_model(folder: Path) -> tuple[Any, Any]:
    """Return the `SavedModel`, and its `MetaGraphDef` for serving."""
    tags, model = serving_tags(folder), parse_saved_model(str(folder))
    return model, next(each for each in model.meta_graphs if each.meta_info_def.tags == tags)


def _serving_graph(original: Artifact) -> Any:
    meta = stored_model(original.path)[1]
    signature = meta.signature_def[original.signature]
    for name, info in (*signature.inputs.items(), *signature.outputs.items()):
        if not info.name:
            raise Inapplicable(f"the signature's {name} is a sparse or ragged tensor")
    return meta


def _refuse_unknown(graph: Any) -> None:
    ops = {node.op for node in with_bodies(graph.node, graph.library)}
    ops -= {function.signature.name for function in graph.library.function}
    if unknown := sorted(op for op in ops if not definition(op)):
        raise Inapplicable(f"it has custom operators that TensorFlow lacks: {listed(unknown, 6)}")


def _declare_inputs(editor: Editor, original: Artifact) -> None:
    """Make each input a `Placeholder`.

    A signature may feed any tensor, and may leave a placeholder to its default.
    """
    fed = {}
    for name, tensor in editor.inputs.items():
        if editor.node(tensor).op != "Placeholder":
            declared = original.inputs[name].shape
            shape = declared and [size if isinstance(size, int) else None for size in declared]
            editor.inputs[name] = fed[tensor] = editor.placeholder(
                f"{node_name(tensor)}/fed", editor.dtype(tensor), shape
            )
    editor.rewire(fed)
    for node in list(editor.nodes.values()):
        if node.op == "PlaceholderWithDefault":
            editor.put(make_node("Identity", node.name, node.input, T=node.attr["dtype"]))


def _refuse_effects(nodes: Iterable[Any]) -> None:
    for node in nodes:
        if WRITES.fullmatch(node.op):
            raise Inapplicable(f"the model changes its own state, in {node.name} ({node.op})")
        if node.op in RUNS_PYTHON:
            raise Inapplicable(f"{node.name} calls Python code, which the model does not hold")


def _refuse_resources(nodes: Iterable[Any], library: Any) -> None:
    own = {node.name for node in nodes if node.op == "HashTableV2"}
    for node in with_bodies(nodes, library):
        outputs = known.output_arg if (known := definition(node.op)) else ()
        makes_one = any(each.is_ref or each.type == tf.resource for each in outputs)
        if makes_one and node.name not in own and not node.op.startswith(LOCAL_RESOURCES):
            raise Inapplicable(f"the state of {node.name} ({node.op}) cannot be carried over")


def _modernise_tables(editor: Editor) -> list[Any]:
    """Make each table a `HashTableV2`, and return the old nodes."""
    tables = [node for node in editor.nodes.values() if node.op in TABLES]
    for node in tables:
        types = {key: node.attr[key] for key in ("key_dtype", "value_dtype")}
        editor.put(make_node("HashTableV2", node.name, shared_name=node.name, **types))
    for node in editor.nodes.values():
        if node.op in ("LookupTableFind", "LookupTableSize"):
            node.op += "V2"
    return tables


def _stored_values(original: Artifact, meta: Any, state: list[Any]) -> dict[str, list[Array]]:
    with tf.Graph().as_default() as graph, plain_session() as session:
        try:
            if meta:
                load_saved_model(session, original.path)
            else:
                tf.import_graph_def(frozen_graph(original.path), name="")
                session.run(
                    [op for op in graph.get_operations() if op.type.startswith(FILLS_TABLE)]
                )
            values = session.run({node.name: _contents(node, graph) for node in state})
        except tf.errors.OpError as error:
            cause = error.message.strip().splitlines()[-1]
            raise Inapplicable(f"its variables or tables cannot be read: {cause}") from error
    return {name: [_array(each) for each in parts] for name, parts in values.items()}


def _contents(node: Any, graph: Any) -> list[Any]:
    try:
        handle = graph.get_tensor_by_name(f"{node.name}:0")
    except KeyError:
        raise Inapplicable(f"{node.name} ({node.op}) is made within a function") from None
    if node.op == "VarHandleOp":
        return [tf.raw_ops.ReadVariableOp(resource=handle, dtype=node.attr["dtype"].type)]
    if node.op not in TABLES:
        return [handle]
    export = (
        tf.raw_ops.LookupTableExportV2 if node.op.endswith("V2") else tf.raw_ops.LookupTableExport
    )
    keys, values = (node.attr[key].type for key in ("key_dtype", "value_dtype"))
    return list(export(table_handle=handle, Tkeys=keys, Tvalues=values))


def _array(value: Any) -> Array:
    return np.asarray(value, object if isinstance(value, bytes) else None)


def _table(keys: Array, values: Array) -> Table:
    """Sort a table by its keys, which TensorFlow lists in another order each time."""
    order = np.argsort(keys)
    return Table(keys[order], values[order])


def _is_weight(tensor: Any) -> bool:
    sizes, dtype = [dim.size for dim in tensor.tensor_shape.dim], tf.as_dtype(tensor.dtype)
    is_large = math.prod(sizes) > LARGEST_CONSTANT and (dtype.is_floating or dtype.is_integer)
    return bool(is_large or (dtype.is_floating and len(sizes) > 1))
