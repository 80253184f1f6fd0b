"""The order of the nodes, the critical path, and how many nodes could run in parallel."""

from collections import Counter
from collections.abc import Mapping

from tensortune.core.results.graph import Schedule
from tensortune.graph.analyses.structure import Structure, is_compute
from tensortune.graph.ir import Node, Role


def schedule(structure: Structure, time: Mapping[Node, float]) -> Schedule:
    edges, index = structure.top, structure.index
    lengths = {node: _length(node, time) for node in edges.order}
    ends: dict[Node, float] = {}
    depths: dict[Node, int] = {}
    for node in edges.order:
        before = edges.predecessors[node]
        ends[node] = max(map(ends.__getitem__, before), default=0.0) + lengths[node]
        depths[node] = max(map(depths.__getitem__, before), default=0) + is_compute(node)

    path: list[Node] = []
    candidates = edges.order[::-1]
    while candidates:
        path.append(max(candidates, key=lambda node: (ends[node], depths[node])))
        candidates = [node for node in edges.predecessors[path[-1]] if node.role is not Role.SOURCE]
    total = sum(lengths.values())
    return Schedule(
        order=tuple(index[node] for node in edges.order),
        critical_path=tuple(index[node] for node in reversed(path)),
        critical_share=ends[path[0]] / total if total else 1.0,
        widest=max(
            Counter(depths[node] for node in depths if is_compute(node)).values(), default=0
        ),
    )


def _length(node: Node, time: Mapping[Node, float]) -> float:
    """Return a node's time with its subgraphs'. A branch takes as long as its longest side."""
    parts = [sum(_length(each, time) for each in graph.nodes) for graph in node.subgraphs]
    return time[node] + (max(parts, default=0.0) if node.role is Role.BRANCH else sum(parts))
