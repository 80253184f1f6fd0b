"""The edges, the topological order and the cycles of one graph."""

import heapq
from collections.abc import Mapping, Sequence
from functools import cached_property

from tensortune.core.graphs import reversed_edges
from tensortune.graph.ir import Graph, Node

Adjacency = Mapping[Node, Sequence[Node]]


class Edges:
    """Each node's predecessors and successors, within one graph and without its subgraphs."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.producer = {tensor: node for node in graph.nodes for tensor in node.outputs}
        self.named = {node.name: node for node in graph.nodes}
        self.predecessors: Adjacency = {node: self._predecessors(node) for node in graph.nodes}
        """By data and control, but not over a loop's back edge."""
        self.successors: Adjacency = reversed_edges(self.predecessors)

    def _predecessors(self, node: Node) -> list[Node]:
        found = [*map(self.producer.get, node.inputs), *map(self.named.get, node.after)]
        return list(filter(None, dict.fromkeys(found)))

    @cached_property
    def order(self) -> list[Node]:
        """The topological order nearest to the file's, without the nodes in and behind a cycle."""
        nodes = self.graph.nodes
        position = {node: index for index, node in enumerate(nodes)}
        waiting = {node: len(self.predecessors[node]) for node in nodes}
        ready, order = [position[node] for node in nodes if not waiting[node]], []
        while ready:
            order.append(nodes[heapq.heappop(ready)])
            for node in self.successors[order[-1]]:
                waiting[node] -= 1
                if not waiting[node]:
                    heapq.heappush(ready, position[node])
        return order

    @cached_property
    def cycles(self) -> list[set[Node]]:
        """The strongly connected components that have a cycle."""
        if len(self.order) == len(self.graph.nodes):
            return []
        import networkx  # Slow to import, and hardly ever needed.

        groups = networkx.strongly_connected_components(networkx.DiGraph(self.successors))
        return [
            g for g in groups if len(g) > 1 or all(node in self.predecessors[node] for node in g)
        ]
