"""Convert a `FrozenGraph` to ONNX with tf2onnx, and splice in its fused feature columns."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx

from tensortune.core.quantities import listed
from tensortune.graph.formats.tf.functions import CALLS
from tensortune.graph.formats.tf.references import tensor_name
from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.graph.inputs import Array
from tensortune.optimize.targets.onnx.graphs import (
    graphs_in,
    nodes_in,
    refill,
    rename,
    save,
    subgraphs,
)
from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph, FusedSubgraph
from tensortune.optimize.targets.tensorflow.ir.nodes import make_constant, with_bodies
from tensortune.optimize.targets.tensorflow.to_onnx.op_handlers import (
    ML_DOMAIN,
    OPSET,
    own_handlers,
    usual_handlers,
)
from tensortune.optimize.targets.tensorflow.to_onnx.rewrites import adapt
from tensortune.optimize.types import Inapplicable

IR_VERSION, OPSETS = 8, {"": OPSET, ML_DOMAIN: 3}
SMALL, HUGE = 2**14, 2**24
"""In elements. tf2onnx copies a constant many times, but needs some to match its patterns."""
NEED_NO_CONSTANT = ("GatherV2", "MatMul", "BatchMatMulV2", "Conv2D")
REWRITTEN = (*CALLS, *FRAME_OPS, "TensorArray", "TensorList")
"""How the names of operators start that tf2onnx replaces without having a handler for them."""


def write_onnx(frozen: FrozenGraph, folder: Path) -> None:
    if shared := sorted(frozen.inputs.keys() & frozen.outputs.keys()):
        raise Inapplicable(f"ONNX cannot give an input and an output one name: {listed(shared)}")
    editor = Editor(frozen)
    ends = frozen.inputs, frozen.outputs
    inputs, outputs = ([_declared(editor, *each) for each in side.items()] for side in ends)
    adapt(editor)
    ready = _with_own_ends(editor)
    model, weights = _convert(ready)
    graph = model.graph
    if ready.fused:
        _stitch(graph, ready.fused)
    weights = _transpose_weights(graph, weights)
    # A frozen graph's output may have the name of another tensor.
    names = {name: f"{name}/inner" for side in ends for name in side}
    names |= {
        tensor: name for side in (ready.inputs, ready.outputs) for name, tensor in side.items()
    }
    rename(graph, names)
    for field, values in (("input", inputs), ("output", outputs), ("value_info", [])):
        refill(getattr(graph, field), values)
    for name, array in weights.items():
        graph.initializer.add().CopyFrom(onnx.numpy_helper.from_array(array, name))
    refill(model.opset_import, starmap(onnx.helper.make_opsetid, OPSETS.items()))
    model.ir_version = IR_VERSION
    save(model, folder)


def _declared(editor: Editor, name: str, tensor: str) -> Any:
    dtype = editor.dtype(tensor).as_numpy_dtype
    code = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return onnx.helper.make_tensor_value_info(name, code, editor.shape(tensor))


def _with_own_ends(editor: Editor) -> FrozenGraph:
    """Give each output, and each source that is computed, a tensor that is nothing else."""

    def own(tensor: str) -> str:
        return editor.add("Identity", "end", [tensor], T=editor.dtype(tensor))

    editor.outputs = {name: own(tensor) for name, tensor in editor.outputs.items()}
    if editor.fused:
        sources = map(editor.source, editor.fused.sources)
        owned = [each if editor.node(each).op == "Placeholder" else own(each) for each in sources]
        editor.fused = replace(editor.fused, sources=owned)
    return editor.finish(infers=False)


def _convert(frozen: FrozenGraph) -> tuple[Any, dict[str, Array]]:
    """Return the model, and the weights that it takes as inputs."""
    nodes = with_bodies(frozen.graph.node, frozen.graph.library)
    known = usual_handlers()
    _refuse(node.op for node in nodes if node.op not in known and not node.op.startswith(REWRITTEN))
    for node in nodes:
        node.attr.pop("_lower_using_switch_merge", None)
    weights = _withhold_weights(frozen)
    sources, results = (frozen.fused.sources, frozen.fused.results) if frozen.fused else ((), ())
    inputs = [tensor_name(each) for each in (*frozen.inputs.values(), *results, *weights)]
    outputs = [*frozen.outputs.values(), *(each for each in sources if each not in inputs)]
    tables = {name.encode(): (each.keys, each.values) for name, each in frozen.tables.items()}
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    simplified = _simplify(frozen.graph, inputs, outputs)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(simplified, name="")
        try:
            converted = tfonnx.process_tf_graph(
                graph,
                opset=OPSET,
                input_names=inputs,
                output_names=outputs,
                initialized_tables=tables,
                custom_op_handlers=own_handlers(frozen.tables),
            )
        except ValueError as error:
            cause = str(error).partition("\n")[0].removeprefix("make_sure failure: ")
            raise Inapplicable(f"tf2onnx cannot convert it: {cause}") from error
        model = optimizer.optimize_graph(converted).make_model("")
    _refuse(n.op_type for n in nodes_in(model) if not onnx.defs.has(n.op_type, n.domain))
    return model, weights


def _simplify(graph: Any, inputs: list[str], outputs: list[str]) -> Any:
    """Run Grappler, and restore the stated shapes that it drops.

    Some, as of a table's values, cannot be inferred.
    """
    with tf.Graph().as_default():
        simplified = tf_loader.tf_optimize(inputs, outputs, graph)
    before = {(node.name, node.op): node.attr for node in graph.node}
    for node in simplified.node:
        if "_output_shapes" in (attributes := before.get((node.name, node.op), {})):
            node.attr["_output_shapes"].CopyFrom(attributes["_output_shapes"])
    return simplified


def _refuse(ops: Iterable[str]) -> None:
    if names := sorted(set(ops)):
        raise Inapplicable(f"ONNX has no standard operator for {listed(names, 6)}")


def _withhold_weights(frozen: FrozenGraph) -> dict[str, Array]:
    """Return the large weights by tensor, and put the others into the graph."""
    readers, withheld = Editor(frozen).readers(), {}
    for node in (node for node in frozen.graph.node if node.name in frozen.weights):
        array = frozen.weights[node.name]
        is_plain = all(each.op in NEED_NO_CONSTANT for each in readers[node.name])
        is_fused_source = frozen.fused and f"{node.name}:0" in frozen.fused.sources
        if is_fused_source or array.size > (SMALL if is_plain else HUGE):
            withheld[f"{node.name}:0"] = array
        else:
            node.CopyFrom(make_constant(node.name, array))
    return withheld


def _transpose_weights(graph: Any, weights: dict[str, Array]) -> dict[str, Array]:
    """Store kernels in ONNX's layout, and drop the weights that nothing reads then."""
    weights = dict(weights)
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Transpose" and node.input[0] in weights and node.attribute:
            weights[node.output[0]] = weights[node.input[0]].transpose(list(node.attribute[0].ints))
            del graph.node[index]
    read = {name for each in graphs_in(graph) for node in each.node for name in node.input}
    read.update(each.name for each in graph.output)
    return {name: array for name, array in weights.items() if name in read}


def _stitch(graph: Any, fused: FusedSubgraph) -> None:
    """Build the fused subgraph in ONNX, and move what needs its results behind it."""
    results = list(map(tensor_name, fused.results))
    late = set(results)
    early_nodes: list[Any] = []
    late_nodes: list[Any] = []
    for node in graph.node:
        inner = (each for part in subgraphs(node) for body in graphs_in(part) for each in body.node)
        is_late = any(late.intersection(each.input) for each in (node, *inner))
        late.update(node.output if is_late else ())
        (late_nodes if is_late else early_nodes).append(node)
    graph.ClearField("node")
    graph.node.extend(early_nodes)
    for given, result in zip(fused.in_onnx(graph, list(fused.sources)), results, strict=True):
        graph.node.append(onnx.helper.make_node("Identity", [given], [result]))
    graph.node.extend(late_nodes)
