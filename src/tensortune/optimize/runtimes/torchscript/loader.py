"""Run a TorchScript module."""

from typing import Any

import torch

from tensortune.graph.loaders.torch_script import arguments, load_method
from tensortune.optimize.pytorch.device_placement import follow_device
from tensortune.optimize.pytorch.source import named_outputs
from tensortune.optimize.pytorch.torchscript_file import part_of
from tensortune.optimize.runtimes.torch_calls import (
    Outputs,
    fresh,
    gpu_name,
    start_torch,
    with_copies,
)
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact


def load(artifact: Artifact, threads: int | None) -> Loaded:
    runtime, device = start_torch(threads), "cuda" if artifact.settings.get("engine") else "cpu"
    module, method = load_method(artifact.path, artifact.signature, device)
    if artifact.settings.get("eval"):
        module.eval()
    if artifact.settings.get("optimize_for_inference"):
        method = torch.jit.optimize_for_inference(module.eval())._c._get_method("forward")
    call, dtypes = method, {name: spec.dtype for name, spec in artifact.inputs.items()}
    if device == "cuda":
        call, runtime = with_copies(method, device, is_half=False), runtime + gpu_name()
        if artifact.settings.get("follows_device") and follow_device(method.graph, device):
            runtime += ", with the trace's CPU constants moved there"

    def pick(result: Any) -> list[Any]:
        plain = named_outputs(result)  # A converted model goes by the original's names.
        return [plain[n] if n in plain else part_of(result, n) for n in artifact.outputs]

    def bind(feeds: Feeds) -> Run:
        inputs = fresh(lambda: ((), arguments(method, feeds, dtypes)))
        return lambda: Outputs(call(**inputs()[1]), pick)

    return Loaded(runtime, bind)
