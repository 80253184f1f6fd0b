"""Run an exported program as its `module()`."""

from collections.abc import Sequence
from typing import Any

from tensortune.graph.loaders.torch_export import Program
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.hosting import Feeds, Loaded, Run
from tensortune.optimize.runtimes.torch_support import as_output, start_torch


def load(artifact: Artifact, threads: int | None) -> Loaded:
    runtime, program = start_torch(threads), Program(artifact.path, artifact.signature)
    positions = list(map(program.outputs.index, artifact.outputs))

    def bind(feeds: Feeds) -> Run:
        inputs = program.arguments(feeds.values())

        def run() -> Sequence[Any]:
            outputs = program.module(*inputs)
            return [as_output(outputs[position]) for position in positions]

        return run

    return Loaded(runtime, bind)
