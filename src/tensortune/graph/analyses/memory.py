"""When each tensor is alive, and how much memory that takes."""

from itertools import accumulate

from tensortune.core.results.graph import Lifetime, Memory
from tensortune.graph.analyses.edges import Links
from tensortune.graph.analyses.structure import Structure, held, works
from tensortune.graph.ir import Graph, Origin


def memory(structure: Structure, batch_size: int | None) -> Memory:
    def of(graph: Graph) -> Memory:
        links = structure.links[graph]
        lives = lifetimes(links, has_inputs=graph is structure.model.graph)
        changes = [0] * (len(links.order) + 2)
        for life in lives:
            changes[life.first] += life.bytes or 0
            changes[life.last + 1] -= life.bytes or 0
        curve = list(accumulate(changes[:-2] or changes[:1]))
        total = sum(life.bytes or 0 for life in lives)
        unknown = sum(life.bytes is None for life in lives)
        for position, node in enumerate(links.order):
            if parts := list(map(of, node.subgraphs)):
                curve[position] += max(part.with_reuse for part in parts)
                total += sum(part.without_reuse for part in parts)
                unknown += sum(part.unknown_tensors for part in parts)
        steps = tuple(curve[: len(links.order)])
        return Memory(batch_size, max(curve), total, unknown, steps, tuple(lives))

    return of(structure.model.graph)


def lifetimes(links: Links, has_inputs: bool = True) -> list[Lifetime]:
    """A view keeps its tensor alive. The caller holds the inputs, and then the outputs."""
    end = max(len(links.order) - 1, 0)
    last = dict.fromkeys(links.graph.outputs, end)
    found = []
    for position, node in reversed(list(enumerate(links.order))):
        until = max((last.get(tensor, position) for tensor in node.outputs), default=position)
        for tensor in node.inputs:
            last.setdefault(tensor, position)
        for tensor in held(node):
            last[tensor] = max(last[tensor], until)
        if works(node) and not node.is_in_place:
            found += [
                Lifetime(tensor.name, tensor.bytes, position, last.get(tensor, position))
                for tensor in reversed(node.outputs)
                if tensor.origin is Origin.COMPUTED
            ]
    inputs = links.graph.inputs if has_inputs else ()
    return [*(Lifetime(tensor.name, tensor.bytes, 0, end) for tensor in inputs), *reversed(found)]
