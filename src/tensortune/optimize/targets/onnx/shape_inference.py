"""Build the candidate that declares each inner tensor's type and rank, as TensorRT needs."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

from tensortune.core.quantities import counted
from tensortune.optimize.targets.onnx.candidate_files import (
    first_file,
    with_constant_weights,
    write_like,
)
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, Options


def declare_ranks(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    start = first_file(context, original)
    model = with_constant_weights(start)
    if not (ranks := _ranks(model)):
        raise Inapplicable
    told = f"The types and ranks of {counted(len(ranks), 'inner tensor')} are declared."
    return [told, *write_like(start, model, folder, options, ranks)]


def _ranks(model: Any) -> list[Any]:
    """Return the type and the rank of each inner tensor.

    Sizes are left out: the inference guesses some, and a wrong one would be relied on.
    """
    try:
        with TemporaryDirectory() as scratch, chdir(scratch):  # It dumps a model that it fails on.
            shaped = SymbolicShapeInference.infer_shapes(model, auto_merge=True)
    except Exception as error:  # It raises plain exceptions and assertions.
        raise Inapplicable("onnxruntime cannot infer the shapes of all its tensors") from error
    inner = {name for node in model.graph.node for name in node.output}
    inner -= {port.name for port in model.graph.output}
    found = {value.name: value.type.tensor_type for value in shaped.graph.value_info}
    return [
        onnx.helper.make_tensor_value_info(name, tensor.elem_type, [None] * len(tensor.shape.dim))
        for name, tensor in found.items()
        if name in inner and tensor.elem_type and tensor.HasField("shape")
    ]
