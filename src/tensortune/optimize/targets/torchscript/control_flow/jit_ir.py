"""Add nodes to the TorchScript IR that a trace is building, for what it cannot record by itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in

CASTS = {bool: "aten::Bool", int: "aten::Int", float: "aten::Float"}
TYPES = {bool: torch.BoolType.get(), int: torch.IntType.get(), float: torch.FloatType.get()}
TENSOR, TENSORS = torch.TensorType.get(), torch.ListType.ofTensors()


def graph() -> Any:
    """Return the graph of the running trace."""
    return torch._C._get_tracing_state().graph()


@contextmanager
def paused() -> Iterator[None]:
    """Run torch calls that neither the trace nor the recording sees."""
    state = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        with torch._C.DisableTorchFunction():
            yield
    finally:
        torch._C._set_tracing_state(state)


def plain(value: Any) -> Any:
    """Return the Python number that a tensor is in this run."""
    with paused():
        return value.item() if isinstance(value, torch.Tensor) else value


def add(kind: str, *inputs: Any) -> Any:
    """Add a node without outputs."""
    return graph().insertNode(graph().create(kind, list(inputs), 0))


def computed(kind: str, result: Any, *inputs: Any) -> Any:
    """Add a node, and return its one output, which has the type `result`."""
    return add(kind, *inputs).addOutput().setType(result)


def fail(message: str) -> None:
    add("prim::RaiseException", value_of(message), value_of(None))


def require(top: Any, test: Any, wanted: bool, message: str) -> None:
    """Add what raises an error unless the graph's boolean is as wanted. ONNX drops it."""
    arguments = [top.insertConstant(each) for each in (message, None)]
    guard = top.insertNode(top.create("prim::If", [test], 0))
    blocks = [guard.addBlock(), guard.addBlock()]
    blocks[wanted].addNode("prim::RaiseException", arguments).eraseOutput(0)


def require_in_onnx(top: Any, test: Any, wanted: bool, message: str) -> Any:
    """Do as `require`, and return a tensor that is `wanted`. In ONNX, computing that one fails.

    On a GPU the lookup gives zero instead, and the tensor is then still the test's value.
    """
    require(top, test, wanted, message)
    with paused():
        answers = torch.tensor([True])
    zero, one, answers = map(top.insertConstant, (0, 1, answers))
    choice = top.insertNode(top.create("prim::If", [test], 0))
    for way in (True, False):
        choice.addBlock().registerOutput(zero if way == wanted else one)
    index = choice.addOutput().setType(TYPES[int])
    holds = top.insertNode(top.create("aten::select", [answers, zero, index])).output()
    return holds if wanted else top.insertNode(top.create("aten::logical_not", [holds])).output()


def value_of(item: Any, kind: type | None = None) -> Any:
    """Return the graph's value for a tensor or a constant, perhaps as a number of that kind."""
    if not isinstance(item, torch.Tensor):
        return graph().insertConstant(kind(item) if kind else item)
    value = torch._C._get_value_trace(item)
    return computed(CASTS[kind], TYPES[kind], value) if kind else value


def bound(example: Any, value: Any) -> Any:
    """Return a new tensor, like the example, that the trace knows as this value."""
    with paused():
        tensor = torch.as_tensor(example).detach().clone()
    if not isinstance(value.type(), torch.TensorType):
        value = computed("prim::NumToTensor", TENSOR, value)
    value.setType(TENSOR.with_dtype(tensor.dtype).with_sizes([None] * tensor.dim()))
    torch._C._set_value_trace(tensor, value)
    return tensor


@contextmanager
def inside(block: Any) -> Iterator[None]:
    """Let the trace record into this block."""
    state, after = torch._C._get_tracing_state(), graph().insertPoint()
    graph().setInsertPoint(block)
    try:
        yield
    finally:
        torch._C._set_tracing_state(state)  # An operator that raises leaves tracing off.
        graph().setInsertPoint(after)


def is_in_block() -> bool:
    """Whether the trace is in a branch or a loop. ONNX's exporter gives submodules blocks too."""
    node = graph().insertPoint().owningBlock().owningNode()
    while node is not None and node.kind() == "prim::TracedModuleForward":
        node = node.owningBlock().owningNode()
    return node is not None


def tidy(discarded: list[Any], results: Sequence[Any]) -> None:
    """Finish a trace with blocks: hoist their constants, and remove the discarded attempts.

    The tracer knows nothing of blocks, and reuses outside of one what it made in it.
    """
    top, holder = graph(), add("prim::TupleConstruct", *map(value_of, results))
    first = top.prependNode(top.create("prim::Constant", [], 1))
    blocks = [block for node in top.nodes() for block in node.blocks()]
    for node in [node for block in blocks for node in nodes_in(block)]:
        if node.kind() == "prim::Constant":
            node.moveBefore(first)
        elif node.kind().endswith("_") and not node.kind().endswith("__") and node.outputsSize():
            node.outputsAt(0).replaceAllUsesWith(node.inputsAt(0))
    first.destroy()
    if blocks:
        top.lint()
    for tensor, value in zip(results, holder.inputs(), strict=True):
        torch._C._set_value_trace(tensor, value)
    for node in (holder, *discarded):
        node.destroy()


def with_plain_chunks(module: Any) -> Any:
    """Replace the `unsafe_chunk` of recurrent cells, which ONNX takes only at known sizes."""
    top = module.graph
    for node in top.findAllNodes("aten::unsafe_chunk"):
        chunk = top.create("aten::chunk", list(node.inputs())).insertBefore(node)
        node.output().replaceAllUsesWith(chunk.output().setType(TENSORS))
        node.destroy()
    return module
