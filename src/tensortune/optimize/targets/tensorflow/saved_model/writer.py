"""Write a `FrozenGraph` as a SavedModel.

It has TensorFlow 1's form, which every loader takes. A call costs as much as one of a `tf.Module`.
"""

from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.inputs import Array
from tensortune.graph.loaders.tensorflow import plain_path
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, FusedSubgraph, Table
from tensortune.optimize.targets.tensorflow.ir.nodes import make_node, plain_session

v1 = tf.compat.v1
LARGEST_CONSTANT = 4096
"""In elements. A constant is no faster than a variable, and the first call copies it many times."""
STARTING_VALUES = "starting_values"
INIT_OP = "__saved_model_init_op"


def stored(array: Array, name: str = "weight") -> Any:
    """Return a tensor of the default graph with this value. Gathering from it copies no table."""
    if array.size <= LARGEST_CONSTANT:
        return tf.constant(array, tf.as_dtype(array.dtype), name=name)
    start = v1.placeholder(tf.as_dtype(array.dtype), array.shape, f"{name}/start")
    v1.add_to_collection(STARTING_VALUES, (start, array))
    variable = v1.Variable(start, trainable=False, name=name, use_resource=True)
    return tf.raw_ops.ReadVariableOp(resource=variable.handle, dtype=variable.dtype)


def write_saved_model(frozen: FrozenGraph, folder: Path) -> None:
    """Write the graph, with its large weights in a checkpoint.

    Only the state and the fused subgraph are built in a `tf.Graph`. Their nodes then join the rest.
    """
    editor = Editor(frozen)
    with tf.Graph().as_default() as graph:
        for name in editor.nodes:
            graph.unique_name(name)
        given = {name: stored(each, f"{name}/value") for name, each in frozen.weights.items()}
        tables = {name: _filled(name, each) for name, each in frozen.tables.items()}
        given |= {name: handle for name, (handle, _) in tables.items()}
        filling = tf.group([fill for _, fill in tables.values()], name="fill_tables")
        if frozen.fused:
            given |= _build_fused(frozen.fused, editor)
        meta = _with_checkpoint(graph, folder / "variables")
    signature = meta.signature_def[frozen.signature]
    signature.method_name = frozen.method
    _declare(signature.inputs, frozen.inputs, editor)
    _declare(signature.outputs, frozen.outputs, editor)
    for name, tensor in given.items():
        editor.put(make_node("Identity", name, [tensor.name], T=tensor.dtype))
    meta.signature_def[INIT_OP].outputs[INIT_OP].name = filling.name
    meta.meta_info_def.tags.append(tf.saved_model.SERVING)
    nodes = {node.name: node for node in meta.graph_def.node} | editor.nodes
    whole = v1.GraphDef(
        node=nodes.values(), library=frozen.graph.library, versions=frozen.graph.versions
    )
    whole.library.MergeFrom(meta.graph_def.library)
    meta.graph_def.CopyFrom(whole)
    write_proto(SavedModel(saved_model_schema_version=1, meta_graphs=[meta]), folder)


def write_proto(model: Any, folder: Path) -> None:
    (folder / "saved_model.pb").write_bytes(model.SerializeToString(deterministic=True))


def _filled(name: str, table: Table) -> tuple[Any, Any]:
    keys, values = stored(table.keys, f"{name}/keys"), stored(table.values, f"{name}/values")
    handle = tf.raw_ops.HashTableV2(
        key_dtype=keys.dtype, value_dtype=values.dtype, shared_name=name, name=f"{name}/table"
    )
    return handle, tf.raw_ops.LookupTableImportV2(table_handle=handle, keys=keys, values=values)


def _build_fused(fused: FusedSubgraph, editor: Editor) -> dict[str, Any]:
    with tf.name_scope("fused"):
        sources = [v1.placeholder(editor.dtype(each), editor.shape(each)) for each in fused.sources]
        results = fused.in_tensorflow(list(sources))
    for stand_in, source in zip(sources, fused.sources, strict=True):
        editor.put(make_node("Identity", stand_in.op.name, [source], T=stand_in.dtype))
    return dict(zip(map(node_name, fused.results), results, strict=True))


def _with_checkpoint(graph: Any, folder: Path) -> Any:
    """Write the variables, and return the `MetaGraphDef` that restores them."""
    folder.mkdir()
    starts = dict(graph.get_collection(STARTING_VALUES))
    graph.clear_collection(STARTING_VALUES)
    if not (variables := v1.global_variables()):
        return v1.train.export_meta_graph(strip_default_attrs=True)
    saver = v1.train.Saver(variables)
    with plain_session() as session, plain_path(folder) as path:
        session.run([each.initializer for each in variables], starts)
        saver.save(session, f"{path}/variables", write_meta_graph=False, write_state=False)
    return saver.export_meta_graph(strip_default_attrs=True)


def _declare(infos: Any, tensors: Any, editor: Editor) -> None:
    for name, tensor in tensors.items():
        infos[name].name, infos[name].dtype = tensor, editor.dtype(tensor).as_datatype_enum
        infos[name].tensor_shape.CopyFrom(tf.TensorShape(editor.shape(tensor)).as_proto())
