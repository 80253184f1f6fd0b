"""Run an exported program as its `module()`."""

from typing import Any

from tensortune.graph.formats.torch.pt2.ports import named_results
from tensortune.graph.loaders.torch_export import Program
from tensortune.optimize.runtimes.torch_calls import Outputs, fresh, start_torch
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact


def load(artifact: Artifact, threads: int | None) -> Loaded:
    runtime, program = start_torch(threads), Program(artifact.path, artifact.signature)
    results = named_results(program.stored["graph_module"])

    def pick(outputs: Any) -> list[Any]:
        return [outputs[results[name].position] for name in artifact.outputs]

    def bind(feeds: Feeds) -> Run:
        inputs = fresh(lambda: (program.arguments(feeds[name] for name in artifact.inputs), {}))
        return lambda: Outputs(program.module(*inputs()[0]), pick)

    return Loaded(runtime, bind)
