"""Load TorchScript and inline its calls. This runs in a child process."""

import faulthandler
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed
from tensortune.graph.formats.torch.calls import Script
from tensortune.graph.formats.torch.torchscript.inputs import Inputs, examples_in
from tensortune.graph.formats.torch.torchscript.interpreter import (
    Interpreter,
    attribute_name,
    nodes_in,
)
from tensortune.graph.formats.torch.torchscript.to_calls import Translator
from tensortune.graph.formats.torch.torchscript.values import Attribute
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import MAX_DEPTH, MAX_NODES

LOADING_SECONDS, SLOWEST_BYTES_PER_SECOND = 120, 10e6


def read(path: Path, given: InputOptions, examples: bytes | None) -> Script:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with _deadline(LOADING_SECONDS + path.stat().st_size / SLOWEST_BYTES_PER_SECOND):
        module = torch.jit.load(str(path), map_location="cpu")
        name, methods = given.signature or "forward", module._c._method_names()
        if name not in methods:
            hint = did_you_mean(name, methods) or f" Its methods: {listed(methods, 12) or 'none'}."
            raise UsageError(f"{path} has no method named {name}.{hint}")
        method = module._c._get_method(name)
        graph = inline_method(module, method)
    if not _is_within_limits(graph):
        most = f"{MAX_NODES:,} nodes, or {MAX_DEPTH} levels of subgraphs"
        raise UsageError(f"{path} has more than {most}.")

    arguments = list(zip(method.schema.arguments, graph.inputs(), strict=True))[1:]
    inputs = Inputs(arguments, examples_in(examples, name), given)

    def follow() -> Interpreter:
        interpreter = Interpreter(graph)
        interpreter.run([Attribute(module._c, ""), *inputs.values(interpreter.tracker)])
        return interpreter

    interpreter, remarks = follow(), list(inputs.remarks())
    if interpreter.failure and inputs.take_examples():
        interpreter = follow()
        remarks.append("The model fails on a batch of 1, so its inputs have the traced shapes.")
    return Translator(module, interpreter).script(graph, inputs.ports(), remarks)


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """End the process if the block outlasts a timeout.

    Loading runs the model's `__setstate__`, which may never end, and holds Python's lock.
    The last line that this process writes is given as the cause if it is ended.
    """
    print(f"It was loading the model, for which it has {seconds:.0f} s.", flush=True)
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    print("It had loaded the model.", flush=True)


def inline_method(module: Any, method: Any) -> Any:
    """Return a method's inlined graph. The module cannot be run afterwards.

    torch notes a module by the attribute that it was read from, which in a list is just `0`. So
    that attribute is first renamed to `layers.0`.
    """
    for each in module.modules():
        for name in each._c._method_names():
            for node in nodes_in(each._c._get_method(name).graph):
                if node.kind() == "prim::GetAttr" == (owner := node.input().node()).kind():
                    node.s_("name", f"{owner.s('name')}.{attribute_name(node)}")
    return method.inlined_graph


def _is_within_limits(graph: Any) -> bool:
    blocks, count = [graph], 0
    for _ in range(MAX_DEPTH + 1):
        nodes = [node for block in blocks for node in block.nodes()]
        blocks, count = [block for node in nodes for block in node.blocks()], count + len(nodes)
    return not blocks and count <= MAX_NODES
