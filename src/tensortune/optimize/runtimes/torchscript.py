"""Run a TorchScript module."""

from typing import Any

import torch

from tensortune.graph.loaders.torch_script import arguments, load_method
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.hosting import Feeds, Loaded, Run
from tensortune.optimize.runtimes.torch_support import Outputs, fresh, start_torch


def load(artifact: Artifact, threads: int | None) -> Loaded:
    runtime, (module, method) = start_torch(threads), load_method(artifact.path, artifact.signature)
    if artifact.settings.get("optimize_for_inference"):
        method = torch.jit.optimize_for_inference(module.eval())._c._get_method("forward")

    def pick(result: Any) -> list[Any]:
        return [_part(result, name.partition(".")[2]) for name in artifact.outputs]

    def bind(feeds: Feeds) -> Run:
        inputs = fresh(lambda: ((), arguments(method, feeds)))
        return lambda: Outputs(method(**inputs()[1]), pick)

    return Loaded(runtime, bind)


def _part(result: Any, path: str) -> Any:
    """Outputs are named as `output.0.logits`. A key may hold a dot itself."""
    if not path:
        return result
    if isinstance(result, dict):
        items = {str(index): item for index, item in enumerate(result.values())} | result
        key = max((k for k in items if f"{path}.".startswith(f"{k}.")), key=lambda k: len(str(k)))
        return _part(items[key], path[len(str(key)) + 1 :])
    index, _, rest = path.partition(".")
    return _part(result[int(index)], rest)
