"""Copy an ONNX model in the form that Triton's onnxruntime backend needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from tensortune.optimize.output_dir import copy_model
from tensortune.optimize.serving.triton.release import NEWEST_IR_VERSION
from tensortune.optimize.targets.onnx.graphs import FILE, outline, refill, rename
from tensortune.optimize.types import Artifact


def write_ranked(artifact: Artifact, ranks: Mapping[str, int], folder: Path) -> Path:
    """Copy the model, declaring these ranks of its inputs and outputs."""
    copy_model(artifact, folder)
    model = outline(path := folder / FILE)
    for port in (*model.graph.input, *model.graph.output):
        for _ in range(ranks.get(port.name, 0)):
            port.type.tensor_type.shape.dim.add()
    onnx.save(model, path)
    return path


def write_served(artifact: Artifact, folder: Path) -> None:
    """Copy the model into a version's folder.

    A file that needs no change is copied byte for byte.
    """
    copy_model(artifact, folder)
    model = outline(path := folder / FILE)
    texts = [
        port
        for port in model.graph.input
        if port.name in artifact.inputs and port.name not in artifact.outputs
        if port.type.tensor_type.elem_type == onnx.TensorProto.STRING
        if not port.type.tensor_type.shape.dim
    ]
    for port in texts:
        _take_as_vector(model.graph, port)
    if texts or model.ir_version > NEWEST_IR_VERSION:
        model.ir_version = min(model.ir_version, NEWEST_IR_VERSION)
        onnx.save(model, path)


def _take_as_vector(graph: Any, port: Any) -> None:
    """Let a scalar text input take the shape [1].

    A request has the shape [1] for a scalar. The backend drops that axis, but not of text.
    """
    name, scalar = port.name, f"{port.name}/scalar"
    rename(graph, {name: scalar})
    port.name = name
    port.type.tensor_type.shape.dim.add(dim_value=1)
    refill(graph.node, [onnx.helper.make_node("Squeeze", [name], [scalar]), *graph.node])
