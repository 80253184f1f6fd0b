"""What each node costs: its arithmetic, its parameters, and its share of the time."""

from collections import Counter
from collections.abc import Iterable, Mapping

from tensortune.graph.analyses.structure import Structure, is_compute
from tensortune.graph.ir import PRODUCTS, Node, Role, Tensor

ELEMENTWISE = (Role.ADD, Role.MULTIPLY, Role.ACTIVATION, Role.ELEMENTWISE)
SECONDS_PER_NODE, OPERATIONS_PER_SECOND, BYTES_PER_SECOND = 1e-6, 60e9, 15e9
"""Roughly one core of a server. Only shares of the resulting times are ever shown."""
LARGE_SHARE = 0.1
PROFILER_SECONDS = 20e-6
"""A node's measured time up to this may be mostly the profiler's own."""


def arithmetic(node: Node) -> int | None:
    """Return the number of operations, where a multiply-add is two."""
    if node.role in PRODUCTS:
        return node.multiply_adds and 2 * node.multiply_adds
    if node.role in ELEMENTWISE:
        return _elements(node.outputs)
    if node.role in (Role.REDUCTION, Role.BATCH_NORM):
        elements = _elements(node.inputs)
        return elements and elements * (2 if node.role is Role.BATCH_NORM else 1)
    return None if node.role is Role.OTHER else 0


def _elements(tensors: tuple[Tensor, ...]) -> int | None:
    return tensors[0].elements if tensors else None


def _traffic(node: Node) -> int:
    """Return the bytes that a node is known to read and write."""
    if not is_compute(node) or node.role is Role.SHAPE or node.subgraphs:
        return 0
    reads_part = node.role in (Role.LOOKUP, Role.MOVE, Role.OTHER)
    return sum(
        t.bytes or 0 for t in (*node.outputs, *(node.outputs if reads_part else node.inputs))
    )


class Costs:
    """Each node's arithmetic and its share of the time, estimated or measured."""

    def __init__(self, structure: Structure, measured: Mapping[Node, float] | None = None) -> None:
        self.arithmetic = {node: arithmetic(node) for node in structure.nodes}
        self._work = {
            node: (count or 0) / OPERATIONS_PER_SECOND + _traffic(node) / BYTES_PER_SECOND
            for node, count in self.arithmetic.items()
        }
        self.estimate = _shares(
            {n: s + SECONDS_PER_NODE * is_compute(n) for n, s in self._work.items()}
        )
        self.measured = measured or {}
        self.time = self.estimate
        """Shares, which are measured ones if there are any."""
        if self.measured:
            self.time = _shares({node: self.measured.get(node, 0.0) for node in structure.nodes})
        self.basis = "measured" if self.measured else "estimated"
        self.is_partial = not self.measured and any(
            count is None and node.role in PRODUCTS for node, count in self.arithmetic.items()
        )
        """Whether the costliest work may be missing, so that shares of the time mislead."""

    def share(self, nodes: Iterable[Node]) -> float:
        return sum(self.time[node] for node in nodes)

    def is_large(self, nodes: list[Node]) -> bool:
        """Whether the nodes take a large share of the time by real work.

        Overhead for each node does not suffice: it is a guess, or the profiler's.
        """
        if self.is_partial or self.share(nodes) < LARGE_SHARE:
            return False
        work = sum(self._work[node] for node in nodes)
        is_slow = any(self.measured.get(node, 0) > PROFILER_SECONDS for node in nodes)
        return is_slow or work > LARGE_SHARE * sum(self._work.values())


def _shares(seconds: Mapping[Node, float]) -> dict[Node, float]:
    total = sum(seconds.values()) or 1.0
    return {node: each / total for node, each in seconds.items()}


def parameters_by_node(structure: Structure) -> Counter[Node]:
    """Count each weight at the first node that applies it, past those that only prepare it."""
    user: dict[Tensor, Node] = {}
    for node in reversed(structure.order):
        is_passing = not is_compute(node) or structure.is_fixed(*node.outputs)
        onward = next((user[each] for each in node.outputs if each in user), node)
        if not node.subgraphs:
            user.update(dict.fromkeys(node.inputs, onward if is_passing else node))
        for tensor in node.inputs:
            user.setdefault(tensor, node)
    counts: Counter[Node] = Counter()
    for tensor in structure.model.stored:
        if tensor.is_parameter and tensor in user:
            counts[user[tensor]] += tensor.elements or 0
    return counts
