"""Run an ONNX model on onnxruntime, at its default settings."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnxruntime

from tensortune.graph.loaders.onnx_runtime import bound_run
from tensortune.optimize.runtimes.onnx.providers import checked_session, provider_list
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact


def load(artifact: Artifact, threads: int | None) -> Loaded:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    runtime, checks = f"onnxruntime {onnxruntime.__version__}", []
    if artifact.settings.get("engine"):
        onnxruntime.preload_dlls()  # Else it misses the CUDA libraries that pip installed.
        providers = provider_list({**artifact.settings, "cache": tempfile.mkdtemp()})
        open_session = partial(onnxruntime.InferenceSession, artifact.path)
        session, require_placement = checked_session(open_session, options, providers)
        runtime, checks = f"{runtime} on {providers[0][0]}", [require_placement]
    else:
        session = onnxruntime.InferenceSession(artifact.path, options, ["CPUExecutionProvider"])
    gives_tensors = all(each.type.startswith("tensor") for each in session.get_outputs())

    def bind(feeds: Feeds) -> Run:
        run = bound_run(session, artifact.outputs, feeds)
        if checks:
            return partial(_checked, run, checks)
        return run if gives_tensors else lambda: list(map(_flattened, run()))

    ports = [*session.get_inputs(), *session.get_outputs()]
    return Loaded(runtime, bind, shapes={port.name: tuple(port.shape) for port in ports})


def _checked(run: Run, checks: list[Callable[[], None]]) -> list[Any]:
    """Run on a GPU, and check that it really did.

    Arrays go in and come out, so each run waits for the device and includes the copies.
    """
    outputs = run()
    for check in checks:
        check()
    return list(map(_flattened, outputs))


def _flattened(output: Any) -> Any:
    """Return a sequence or a map as one flat output."""
    if isinstance(output, dict):
        return np.array([output[key] for key in sorted(output)])
    if isinstance(output, list):
        return np.concatenate([np.ravel(_flattened(each)) for each in output or [None]])
    return [] if output is None else output
