"""Use onnxruntime to optimise a model, to count its operators and to read its inner tensors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import onnxruntime

from tensortune.graph.inputs import Array
from tensortune.graph.loaders.onnx_runtime import bfloat16_value
from tensortune.optimize.targets.onnx.graphs import DATA, FILE, operators, outline, save
from tensortune.optimize.types import Arrays

LEVELS = onnxruntime.GraphOptimizationLevel
ERRORS_ONLY = 3


def simplify(path: Path, without: Sequence[str] = ()) -> Any:
    """Return the model after onnxruntime's basic optimisations, less those named.

    That level keeps to standard operators, and is the same on every processor.
    """
    with TemporaryDirectory() as folder:
        return onnx.load(_optimize(path, Path(folder), LEVELS.ORT_ENABLE_BASIC, without))


@cache
def operators_as_run(path: Path) -> Counter[str]:
    """Count the operators left once onnxruntime has loaded it, short of changing layouts."""
    with TemporaryDirectory() as folder:
        return operators(outline(_optimize(path, Path(folder), LEVELS.ORT_ENABLE_EXTENDED)))


def inner_values(
    model: Any, names: Sequence[str], samples: Sequence[Arrays]
) -> Iterator[list[Array]]:
    """Yield the values of these tensors of the main graph, for each sample."""
    if not (names and samples):
        return
    opened = deepcopy(model)
    added = set(names) - {each.name for each in model.graph.output}
    opened.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, sorted(added)))
    with TemporaryDirectory() as folder:
        session = _session(save(opened, Path(folder)), onnxruntime.SessionOptions())
        for arrays in samples:
            yield session.run(list(names), feeds_for(model, arrays))


def feeds_for(model: Any, arrays: Arrays) -> dict[str, Any]:
    """Convert a sample for onnxruntime: one row of a per-request input, and text for bytes."""
    feeds = {}
    for value in (each for each in model.graph.input if each.name in arrays):
        array, axes = arrays[value.name], value.type.tensor_type.shape.dim
        if array.dtype == object:
            array = onnx.numpy_helper.to_array(onnx.numpy_helper.from_array(array))
        array = array[:1] if axes and axes[0].dim_value == 1 else array
        is_bfloat16 = value.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16
        feeds[value.name] = bfloat16_value(array) if is_bfloat16 else array
    return feeds


def _optimize(path: Path, folder: Path, level: Any, without: Sequence[str] = ()) -> Path:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(folder / FILE)
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", DATA
    )
    _session(path, options, without)
    return folder / FILE


def _session(path: Path, options: Any, without: Sequence[str] = ()) -> Any:
    onnxruntime.disable_telemetry_events()
    options.log_severity_level = ERRORS_ONLY
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=list(without)
    )
