"""Read one signature of a SavedModel, of TensorFlow 1 or 2."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.graph.formats.tf.attributes import dtype_name, shape_of
from tensortune.graph.formats.tf.checkpoint import check_shards
from tensortune.graph.formats.tf.pipeline import Source, build
from tensortune.graph.formats.tf.roles import VARIABLES
from tensortune.graph.formats.tf.runtime_optimizations import TENSORFLOW
from tensortune.graph.formats.tf.schemas import parse
from tensortune.graph.formats.tf.shapes.inference import as_shape
from tensortune.graph.formats.tf.signature_nodes import served_nodes
from tensortune.graph.formats.tf.signatures import ends
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Origin, Tensor

DEFAULT_SIGNATURE = "serving_default"


def read(path: Path, given: InputOptions) -> Model:
    file, meta = serving_graph(path)
    name = _signature_name(file, meta, given.signature)
    signature, graph = meta.signature_def[name], meta.graph_def
    inputs, outputs = ends(signature.inputs), ends(signature.outputs)
    fed, fetched = ([end.tensor for end in side.values()] for side in (inputs, outputs))
    nodes = served_nodes(list(graph.node), fed, fetched, _named_tensors(meta))
    source = Source(file, "saved_model", TENSORFLOW, nodes, graph.library, inputs, outputs)
    model = build(source, given)
    index = path / "variables" / "variables.index"
    if index.exists() or any(node.op in VARIABLES for node in nodes):
        check_shards(index)
    return replace(
        model,
        path=path,
        stored=model.stored + tuple(_unused_weights(meta.object_graph_def.nodes, model)),
        signature=name,
        setup_nodes=len(graph.node) - len(nodes),
    )


def serving_graph(folder: Path) -> tuple[Path, Any]:
    """Return the model's file, and its `MetaGraphDef` for serving on a CPU."""
    binary, text = folder / "saved_model.pb", folder / "saved_model.pbtxt"
    file = text if text.exists() and not binary.exists() else binary
    if not (graphs := parse(file, "SavedModel").meta_graphs):
        raise UsageError(f"{file} holds no graph: it is truncated, or not a SavedModel.")
    return file, min(graphs, key=_distance_from_serving)


def _distance_from_serving(meta: Any) -> tuple[bool, int]:
    return "serve" not in meta.meta_info_def.tags, len(meta.meta_info_def.tags)


def _signature_name(file: Path, meta: Any, wanted: str | None) -> str:
    names: list[str] = sorted(n for n in meta.signature_def if not n.startswith("__saved_model_"))
    if not names:
        remedy = "Save it with `tf.saved_model.save(model, folder, signatures=function)`."
        raise UsageError(f"{file} has no signature. {remedy}")
    if wanted is None and len(names) == 1:
        return names[0]
    if (wanted or DEFAULT_SIGNATURE) in names:
        return wanted or DEFAULT_SIGNATURE
    choice = f" Choose one with --signature: {listed(names, 12)}."
    if wanted is None:
        raise UsageError(f"{file} has several signatures.{choice}")
    raise UsageError(f"{file} has no signature {wanted}.{did_you_mean(wanted, names) or choice}")


def _named_tensors(meta: Any) -> Iterator[str]:
    """Yield all that the signatures, the collections and the saver refer to."""
    for signature in meta.signature_def.values():
        for side in (signature.inputs, signature.outputs):
            yield from (end.tensor for end in ends(side).values())
    for collection in meta.collection_def.values():
        yield from collection.node_list.value
    yield from (meta.saver_def.save_tensor_name, meta.saver_def.restore_op_name)


def _unused_weights(objects: Any, model: Model) -> Iterator[Tensor]:
    """Yield what Keras counts although this signature never reads it, as of a second head."""

    def children(node: Any, name: str | None = None) -> list[Any]:
        ids = dict.fromkeys(c.node_id for c in node.children if name in (None, c.local_name))
        return [objects[n] for n in ids if 0 <= n < len(objects)]

    used = Counter((t.dtype, t.shape) for t in model.stored if t.origin is Origin.VARIABLE)
    for weights in children(objects[0], "variables") if objects else ():
        for weight in (each.variable for each in children(weights) if each.HasField("variable")):
            dtype, shape = dtype_name(weight.dtype), as_shape(shape_of(weight.shape))
            used[dtype, shape] -= 1
            if used[dtype, shape] < 0 and "seed_generator" not in weight.name:
                yield Tensor(weight.name, dtype, shape, Origin.VARIABLE, is_parameter=True)
