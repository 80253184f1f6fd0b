"""Facts about a whole model: nesting, dependencies, live nodes, mutation and constant values."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

from tensortune.core.graphs import reachable
from tensortune.graph.analyses.edges import Adjacency, Edges
from tensortune.graph.ir import BITS, Effect, Graph, Model, Node, Origin, Role, Tensor

HARMLESS = (Effect.NONE, Effect.READS)


class Fixed(IntEnum):
    """How far a value stays the same from run to run."""

    CONSTANT = 0
    BY_WEIGHTS = 1
    """It follows from variables that the model never writes."""
    NOT = 2


class Structure:
    """A model's graphs indexed together. Every analysis and rule starts from one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.edges = {graph: Edges(graph) for graph in model.graph.graphs()}
        self.top = self.edges[model.graph]
        self.graph_of = {node: graph for graph in self.edges for node in graph.nodes}
        self.owner = {graph: node for node in self.graph_of for graph in node.subgraphs}
        self.nodes = list(self._walk(model.graph, in_order=False))
        """In the file's order, each before those within it."""
        self.index = {node: index for index, node in enumerate(self.nodes)}
        self.order = list(self._walk(model.graph, in_order=True))
        self.has_cycle = len(self.order) < len(self.nodes)
        self.readers: dict[Tensor, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for tensor in dict.fromkeys(node.inputs):
                self.readers[tensor].append(node)
        self.results = {tensor for graph in self.edges for tensor in graph.outputs}
        self.carried: dict[Node, list[Node]] = defaultdict(list)
        """For the node at the end of a back edge, those at its start."""
        for graph, edges in self.edges.items():
            for start, end in graph.back_edges:
                self.carried[edges.named[end]].append(edges.named[start])

    def _walk(self, graph: Graph, in_order: bool) -> Iterator[Node]:
        for node in self.edges[graph].order if in_order else graph.nodes:
            yield node
            for subgraph in node.subgraphs:
                yield from self._walk(subgraph, in_order)

    def within(self, node: Node) -> Iterator[Node]:
        """Yield a node, and all in its subgraphs."""
        yield node
        for subgraph in node.subgraphs:
            yield from self._walk(subgraph, in_order=False)

    def parent(self, node: Node) -> Node | None:
        """Return the branch or loop that a node lies in directly."""
        return self.owner.get(self.graph_of[node])

    def around(self, node: Node) -> list[Node]:
        """Return a node, and the branches and loops that it lies in."""
        nodes = [node]
        while parent := self.parent(nodes[-1]):
            nodes.append(parent)
        return nodes

    def producer(self, tensor: Tensor, graph: Graph) -> Node | None:
        """Return the node that gives a tensor, in this graph or one further out."""
        while tensor not in self.edges[graph].producer and graph in self.owner:
            graph = self.graph_of[self.owner[graph]]
        return self.edges[graph].producer.get(tensor)

    def producers(self, node: Node) -> list[Node]:
        found = (self.producer(tensor, self.graph_of[node]) for tensor in node.inputs)
        return list(filter(None, dict.fromkeys(found)))

    def awaited(self, node: Node) -> list[Node]:
        """Return the nodes that it has control edges from."""
        named = self.edges[self.graph_of[node]].named
        return [named[name] for name in dict.fromkeys(node.after) if name in named]

    @cached_property
    def needs(self) -> Adjacency:
        """Each node's dependencies by data and control, over back edges and graphs too."""
        return {
            node: [*self.producers(node), *self.awaited(node), *self.carried.get(node, ())]
            for node in self.nodes
        }

    @cached_property
    def live(self) -> set[Node]:
        """The nodes that an output needs, or that may have an effect."""
        live: set[Node] = set()
        for graph, edges in self.edges.items():
            if graph not in self.owner or self.owner[graph] in live:
                roots = [
                    *map(edges.producer.get, graph.outputs),
                    *map(edges.named.get, graph.targets),
                ]
                roots += [n for n in graph.nodes if n.effect not in (*HARMLESS, Effect.RANDOM)]
                needs = {n: [*edges.predecessors[n], *self.carried.get(n, ())] for n in graph.nodes}
                live |= reachable(filter(None, roots), needs)
        return live

    @cached_property
    def changing(self) -> set[Tensor]:
        """The tensors whose memory some node may write, through whichever view."""
        changing: set[Tensor] = set()
        variables = {tensor for tensor in self.model.stored if tensor.origin is Origin.VARIABLE}
        for node in self.order:
            if not variables.isdisjoint(aliased_inputs(node)):
                variables.update(node.outputs)
            if node.effect is Effect.WRITES:
                changing.update(node.overwrites or node.inputs)
            elif node.effect is Effect.UNKNOWN:
                changing.update(variables.intersection(node.inputs))
        for node in reversed(self.order):
            if not changing.isdisjoint(node.outputs):
                changing.update(aliased_inputs(node))
        for node in self.order:
            if not changing.isdisjoint(aliased_inputs(node)):
                changing.update(node.outputs)
        return changing

    def is_repeatable(self, node: Node) -> bool:
        """Whether its results follow from its inputs alone, and stay as they are."""
        return (
            node.effect in HARMLESS
            and (node.effect is Effect.NONE or bool(node.inputs))
            and node not in self.carried
            and self.changing.isdisjoint((*node.inputs, *node.outputs))
        )

    @cached_property
    def _fixed(self) -> dict[Tensor, Fixed]:
        fixed = {
            tensor: Fixed.CONSTANT if tensor.origin is Origin.CONSTANT else Fixed.BY_WEIGHTS
            for tensor in self.model.stored
            if tensor not in self.changing
        }
        for node in self.order:
            if node.role is not Role.SOURCE and not node.subgraphs and self.is_repeatable(node):
                least = Fixed.BY_WEIGHTS if node.effect is Effect.READS else Fixed.CONSTANT
                level = max([least, *(fixed.get(tensor, Fixed.NOT) for tensor in node.inputs)])
                fixed.update(dict.fromkeys(node.outputs, level))
        return fixed

    def fixed(self, *tensors: Tensor) -> Fixed:
        """Return the level of the least fixed tensor, or `NOT` if none is given."""
        return max((self._fixed.get(each, Fixed.NOT) for each in tensors), default=Fixed.NOT)

    def is_fixed(self, *tensors: Tensor) -> bool:
        return self.fixed(*tensors) is not Fixed.NOT

    def looks_up_embeddings(self, node: Node) -> bool:
        """Whether it takes rows of a stored table of floats, by ids that vary."""
        if node.role is not Role.LOOKUP or node not in self.live:
            return False
        is_table = self.is_fixed(*node.inputs[:1]) and len(node.inputs[0].shape or ()) <= 2
        is_float = any("float" in str(tensor.dtype) for tensor in node.outputs[:1])
        return is_table and is_float and not self.is_fixed(*node.inputs)


def is_compute(node: Node) -> bool:
    """Whether a node does work when it runs, unlike a source or a view."""
    return node.role not in (Role.SOURCE, Role.ALIAS)


def aliased_inputs(node: Node) -> tuple[Tensor, ...]:
    """Return the inputs in whose memory a node's outputs lie."""
    if node.role is not Role.ALIAS:
        return node.inputs[:1] if node.is_in_place else ()
    is_view = len(node.outputs) == 1 and node.outputs[0].dtype in BITS
    return node.inputs[:1] if is_view else node.inputs
