"""Liveness of tensors, and the peak memory that follows from it."""

from itertools import accumulate

from tensortune.core.results.graph import Lifetime, Memory
from tensortune.graph.analyses.edges import Edges
from tensortune.graph.analyses.structure import Structure, aliased_inputs, is_compute
from tensortune.graph.ir import Graph, Origin


def memory(structure: Structure, batch_size: int | None) -> Memory:
    """Estimate the memory of one run, at each step and at its peak. A subgraph adds its own."""

    def of(graph: Graph) -> Memory:
        edges = structure.edges[graph]
        lives = lifetimes(edges, has_inputs=graph is structure.model.graph)
        changes = [0] * (len(edges.order) + 2)
        for life in lives:
            changes[life.first] += life.bytes or 0
            changes[life.last + 1] -= life.bytes or 0
        curve = list(accumulate(changes[:-2] or changes[:1]))
        total = sum(life.bytes or 0 for life in lives)
        unknown = sum(life.bytes is None for life in lives)
        for position, node in enumerate(edges.order):
            if parts := list(map(of, node.subgraphs)):
                curve[position] += max(part.with_reuse for part in parts)
                total += sum(part.without_reuse for part in parts)
                unknown += sum(part.unknown_tensors for part in parts)
        steps = tuple(curve[: len(edges.order)])
        return Memory(batch_size, max(curve), total, unknown, steps, tuple(lives))

    return of(structure.model.graph)


def lifetimes(edges: Edges, has_inputs: bool = True) -> list[Lifetime]:
    """Return the first and last step at which each tensor is live.

    A view keeps its tensor alive. The caller holds the inputs, and then the outputs.
    """
    end = max(len(edges.order) - 1, 0)
    last = dict.fromkeys(edges.graph.outputs, end)
    found = []
    for position, node in reversed(list(enumerate(edges.order))):
        until = max((last.get(tensor, position) for tensor in node.outputs), default=position)
        for tensor in node.inputs:
            last.setdefault(tensor, position)
        for tensor in aliased_inputs(node):
            last[tensor] = max(last[tensor], until)
        if is_compute(node) and not node.is_in_place:
            found += [
                Lifetime(tensor.name, tensor.bytes, position, last.get(tensor, position))
                for tensor in reversed(node.outputs)
                if tensor.origin is Origin.COMPUTED
            ]
    inputs = edges.graph.inputs if has_inputs else ()
    return [*(Lifetime(tensor.name, tensor.bytes, 0, end) for tensor in inputs), *reversed(found)]
