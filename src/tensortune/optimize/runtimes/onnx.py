"""Run an ONNX model on onnxruntime, at its default settings."""

from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from tensortune.graph.inputs import Array
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.hosting import Feeds, Loaded, Run


def load(artifact: Artifact, threads: int | None) -> Loaded:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    session = onnxruntime.InferenceSession(artifact.path, options, ["CPUExecutionProvider"])
    gives_tensors = all(each.type.startswith("tensor") for each in session.get_outputs())

    def bind(feeds: Feeds) -> Run:
        arrays = {name: _with_text(array) for name, array in feeds.items()}
        run = partial(session.run, list(artifact.outputs), arrays)
        return run if gives_tensors else lambda: list(map(_flattened, run()))

    return Loaded(f"onnxruntime {onnxruntime.__version__}", bind)


def _flattened(output: Any) -> Any:
    """A sequence or a map is one output."""
    if isinstance(output, dict):
        return np.array([output[key] for key in sorted(output)])
    if isinstance(output, list):
        return np.concatenate([np.ravel(_flattened(each)) for each in output or [None]])
    return [] if output is None else output


def _with_text(array: Array) -> Array:
    """onnxruntime would take the `repr` of bytes."""
    if array.dtype != object:
        return array
    return np.array([each.decode() for each in array.flat], object).reshape(array.shape)
