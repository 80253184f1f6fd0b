"""Run a module that is given as code, as it is or through `torch.compile`."""

import importlib
from collections.abc import Sequence
from typing import Any

import torch

from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.source import named_outputs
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
    runtime, source = start_torch(threads), open_source(artifact)
    module = source.module
    if artifact.settings.get("compile"):
        importlib.import_module("torch._inductor.config").freezing = True  # type: ignore[attr-defined]
        module = torch.compile(module, dynamic=False)
    if artifact.settings.get("engine"):
        module = with_copies(module.cuda(), "cuda", bool(artifact.settings.get("fp16")))
        runtime += gpu_name()

    def pick(result: Any) -> list[Any]:
        return list(map(named_outputs(result).__getitem__, artifact.outputs))

    def bind(feeds: Feeds) -> Run:
        arguments = fresh(lambda: source.split(source.tensors(feeds)))

        def run() -> Sequence[Any]:
            ordered, named = arguments()
            with torch.inference_mode():  # The fastest way to run it unchanged.
                return Outputs(module(*ordered, **named), pick)

        return run

    return Loaded(runtime, bind)
