"""End a run on a made-up input that keeps one of the model's loops going, as an infinity may."""

import time
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in
from tensortune.optimize.targets.torchscript.control_flow.jit_ir import TYPES, require

MAX_ITERATIONS = 100_000


class TimeLimit(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Raise `TimeoutError` from the first operator that Python calls after this many seconds."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._deadline = time.monotonic() + seconds

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        return func(*args, **(kwargs or {}))


def limit_iterations(graph: Any) -> None:
    """Make each loop of a TorchScript graph raise an error after `MAX_ITERATIONS`."""
    for loop in [node for node in nodes_in(graph) if node.kind() == "prim::Loop"]:
        body = next(loop.blocks())
        graph.setInsertPoint(body)
        test = graph.create("aten::lt", [next(body.inputs()), graph.insertConstant(MAX_ITERATIONS)])
        is_early = graph.insertNode(test).output().setType(TYPES[bool])
        require(graph, is_early, True, "The loop does not end.")
    graph.setInsertPoint(graph.block())
