"""Let a traced model make its tensors on the device that it is loaded on."""

from typing import Any

import torch


def follow_device(graph: Any, device: str = "cpu") -> int:
    """Return how many times the graph named the CPU, as a trace does for each tensor that it makes.

    `map_location` moves stored tensors but no such constant. So each becomes the device of a stored
    tensor, which the executor folds into a constant again. `device` is where the model is now.
    """
    torch._C._jit_pass_inline(graph)
    constants = [
        node
        for node in graph.findAllNodes("prim::Constant")
        if node.output().type().kind() == "DeviceObjType" and node.s("value") == "cpu"
    ]
    if constants:
        with graph.insert_point_guard(next(iter(graph.nodes()))):
            stored = graph.insertConstant(torch.zeros(1, dtype=torch.int8, device=device))
            own = graph.insertNode(graph.create("prim::device", [stored])).output()
        own.setType(constants[0].output().type())
        for node in constants:
            node.output().replaceAllUsesWith(own)
            node.destroy()
    return len(constants)
