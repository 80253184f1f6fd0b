"""Put an optimised signature into the graph of a SavedModel of TensorFlow 1's form."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.variable_pb2 import VariableDef

from tensortune.graph.formats.tf.references import node_name
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import PREDICT, FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.loader import stored_model
from tensortune.optimize.targets.tensorflow.ir.nodes import make_constant, make_node
from tensortune.optimize.targets.tensorflow.saved_model.entry_points import EntryPoints
from tensortune.optimize.targets.tensorflow.saved_model.writer import INIT_OP, write_proto
from tensortune.optimize.types import Artifact

VARIABLES = tf.compat.v1.GraphKeys.GLOBAL_VARIABLES
OLD_INIT_OPS = ("saved_model_main_op", "legacy_init_op")


def add_aliases(
    folder: Path, frozen: FrozenGraph, aliases: Sequence[str], original: Artifact
) -> None:
    """Declare a written model's signature under these names too."""
    if aliases:
        model, meta = stored_model(folder)
        before = stored_model(original.path)[1]
        _declare(meta, meta.signature_def[frozen.signature], aliases, before)
        write_proto(model, folder)


def graft(
    optimised: Path, folder: Path, original: Artifact, found: EntryPoints, keeps_others: bool
) -> None:
    """Write the original's graph with the optimised one in it.

    The new nodes get a scope of their own, and a checkpoint beside the original's.
    """
    (model, meta), new = stored_model(original.path), stored_model(optimised)[1]
    name, scope = original.signature or "", "optimized"
    while any(node.name.startswith(scope) for node in meta.graph_def.node):
        scope += "_"
    _move_into(scope, new)
    (folder / "variables").mkdir()
    new_suffix = f"_{scope}" if meta.HasField("saver_def") else ""
    for home, suffix in (original.path, ""), (optimised, new_suffix):
        for file in (each for each in home.glob("variables/*") if each.is_file()):
            shutil.copyfile(file, folder / "variables" / file.name.replace(".", f"{suffix}.", 1))
    _join_savers(meta, new, scope)
    filling = new.signature_def[INIT_OP].outputs[INIT_OP].name
    if start := _init_op(meta):
        node = next(node for node in meta.graph_def.node if node.name == node_name(start))
        node.input.append(f"^{filling}")
    else:
        meta.signature_def[INIT_OP].CopyFrom(new.signature_def[INIT_OP])
    meta.graph_def.node.extend(new.graph_def.node)
    functions = meta.graph_def.library.function
    known = {each.signature.name for each in functions}
    functions.extend(f for f in new.graph_def.library.function if f.signature.name not in known)
    _declare(meta, new.signature_def[name], [*found.aliases, name], meta)
    write_proto(model, folder)


def _init_op(meta: Any) -> str | None:
    if INIT_OP in meta.signature_def:
        return str(meta.signature_def[INIT_OP].outputs[INIT_OP].name)
    keys = (key for key in OLD_INIT_OPS if key in meta.collection_def)
    return next((name for key in keys for name in meta.collection_def[key].node_list.value), None)


def _declare(meta: Any, signature: Any, names: Sequence[str], before: Any) -> None:
    """Declare a signature under each name. An alias keeps its method if the inputs stay."""
    for name in names:
        old = before.signature_def[name]
        method = old.method_name if set(old.inputs) == set(signature.inputs) else PREDICT
        meta.signature_def[name].CopyFrom(signature)
        meta.signature_def[name].method_name = method


def _move_into(scope: str, meta: Any) -> None:
    def moved(reference: str) -> str:
        return f"^{scope}/{reference[1:]}" if reference.startswith("^") else f"{scope}/{reference}"

    for node in meta.graph_def.node:
        node.name, node.input[:] = moved(node.name), list(map(moved, node.input))
        node.attr.pop("_class", None)
        if "shared_name" in node.attr and node.attr["shared_name"].s:
            node.attr["shared_name"].s = moved(node.attr["shared_name"].s.decode()).encode()
    for signature in meta.signature_def.values():
        for info in (*signature.inputs.values(), *signature.outputs.values()):
            info.name = moved(info.name)
    if meta.HasField("saver_def"):
        stored = meta.collection_def[VARIABLES].bytes_list.value
        variables = list(map(VariableDef.FromString, stored))
        for message in (meta.saver_def, *variables):
            for field, value in message.ListFields():
                if field.name.endswith("_name"):
                    setattr(message, field.name, moved(value))
        stored[:] = [each.SerializeToString() for each in variables]


def _join_savers(meta: Any, new: Any, scope: str) -> None:
    """Let the original's restore operator also restore the new checkpoint."""
    if not new.HasField("saver_def"):
        return
    meta.collection_def[VARIABLES].bytes_list.value.extend(
        new.collection_def[VARIABLES].bytes_list.value
    )
    if not meta.HasField("saver_def"):
        meta.saver_def.CopyFrom(new.saver_def)
        return
    saver, nodes = meta.saver_def, new.graph_def.node
    suffix = make_constant(f"{scope}/checkpoint_suffix", f"_{scope}")
    path = next(n for n in nodes if n.name == node_name(new.saver_def.filename_tensor_name))
    path.CopyFrom(
        make_node("StringJoin", path.name, [saver.filename_tensor_name, suffix.name], N=2)
    )
    waits = (f"^{node_name(each.restore_op_name)}" for each in (saver, new.saver_def))
    both = make_node("NoOp", f"{scope}/restore_both", waits)
    nodes.extend([suffix, both])
    saver.restore_op_name = both.name
