"""Run a TorchScript module."""

from collections.abc import Sequence
from typing import Any

from tensortune.graph.loaders.torch_script import arguments, load_method
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.hosting import Feeds, Loaded, Run
from tensortune.optimize.runtimes.torch_support import as_output, start_torch


def load(artifact: Artifact, threads: int | None) -> Loaded:
    runtime, (_, method) = start_torch(threads), load_method(artifact.path, artifact.signature)

    def bind(feeds: Feeds) -> Run:
        inputs = arguments(method, feeds)

        def run() -> Sequence[Any]:
            result = method(**inputs)
            return [as_output(_part(result, name.partition(".")[2])) for name in artifact.outputs]

        return run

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
