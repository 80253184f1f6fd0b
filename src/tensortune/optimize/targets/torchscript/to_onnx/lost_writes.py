"""Find a write in place that the tracing exporter would lose, since ONNX has no shared memory.

It carries a write to the tensor that was written, and through `y[:, t] = ...` to `y`. Any other
view keeps its old values, which verification misses if no sample takes that side of a branch.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch

from tensortune.graph.formats.torch.torchscript.interpreter import nodes_in

INDEXING = ("aten::slice", "aten::select")
UNPACKING = ("prim::ListUnpack", "aten::__getitem__")
ON_SIZES = ("aten::size", "aten::dim", "aten::numel")


def drop_copies_onto_themselves(graph: Any) -> None:
    """Remove the copy that ends `y[:, t] += 1`, with which the exporter would add twice."""
    for node in graph.findAllNodes("aten::copy_"):
        target, source = node.inputsAt(0), node.inputsAt(1)
        if not node.hasUses() and _is_same(target, _unwritten(source)):
            node.destroy()
    torch._C._jit_pass_dce(graph)


def loses_a_write(graph: Any) -> bool:
    """Whether a view is read after a write to its memory through another.

    For example:

        first = y[:, 0]
        if x.mean() > 3:
            y += 1
        return first
    """
    nodes = list(nodes_in(graph))
    order = {node: position for position, node in enumerate(nodes)}
    neighbours = defaultdict[Any, list[Any]](list)
    for view, base in (pair for node in nodes for pair in _shared(node)):
        neighbours[view].append(base)
        neighbours[base].append(view)
    for write in filter(_is_write, nodes):
        sharing, followed = [write.inputsAt(0)], _followed(write)
        apart = _other_parts(followed)
        for value in sharing:
            sharing += [each for each in neighbours[value] if each not in (*sharing, *apart)]
        stale = (each for each in sharing if _unwritten(each) != followed)
        if any(_is_read_after(write, value, order) for value in stale):
            return True
    return False


def _is_write(node: Any) -> bool:
    is_in_place = node.kind().endswith("_") and not node.kind().endswith("__")
    return bool(is_in_place and isinstance(node.inputsAt(0).type(), torch.TensorType))


def _unwritten(value: Any) -> Any:
    return _unwritten(value.node().inputsAt(0)) if _is_write(value.node()) else value


def _is_same(one: Any, other: Any) -> bool:
    kind = one.node().kind()
    if one == other or kind != other.node().kind() or kind not in (*INDEXING, "aten::Int"):
        return bool(one == other)
    return all(map(_is_same, one.node().inputs(), other.node().inputs()))


def _followed(write: Any) -> Any:
    """Return the one tensor that shows the write after the export."""
    value = write.inputsAt(0)
    while value.node().kind() in INDEXING and value.node().owningBlock() == write.owningBlock():
        value = value.node().inputsAt(0)
    return _unwritten(value)


def _other_parts(value: Any) -> list[Any]:
    """Return a split's other pieces, which share no memory. Recurrent cells write to each."""
    parts = value.node().outputs() if value.node().kind() == "prim::ListUnpack" else ()
    return [each for each in parts if each != value]


def _shared(node: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the pairs of values that this node may leave in the same memory."""
    schema, results = node.schema(), list(node.outputs())
    if node.kind() in UNPACKING or "(a" in schema.rpartition("->")[2]:
        yield from ((result, node.inputsAt(0)) for result in results)
    for block in node.blocks():
        skipped = int(node.kind() == "prim::Loop")
        yield from zip(results, list(block.outputs())[skipped:], strict=False)
        yield from zip(list(block.inputs())[1:], list(node.inputs())[2:], strict=False)


def _is_read_after(write: Any, value: Any, order: dict[Any, int]) -> bool:
    """Whether the value may be read after the write, with either of them in a block.

    Outside of blocks, every sample would show the fault.
    """
    made, around = value.node(), _owners(write)
    start = order.get(made, order.get(made.owningBlock().owningNode(), -1))
    if made in around or start >= order[write]:
        return False
    loops = {each for each in around if each.kind() == "prim::Loop"} - set(_owners(made))
    for reader in (use.user for use in value.uses()):
        owners = _owners(reader)
        if reader == write or reader.kind() in ON_SIZES or not (around or owners):
            continue
        if _position(reader, order) > order[write] or loops.intersection(owners):
            return True
    return False


def _position(node: Any, order: dict[Any, int]) -> float:
    """Return a node's place in the order of execution. A block's results are read at its end."""
    if node in order:
        return order[node]
    block = node.owningBlock()
    return max(order.get(each, 0) for each in (block.owningNode(), *nodes_in(block))) + 0.5


def _owners(node: Any) -> list[Any]:
    owner = node.owningBlock().owningNode()
    return [] if owner is None else [owner, *_owners(owner)]
