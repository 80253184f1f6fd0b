"""Make the IR's graphs from calls, with the control edges that changes in place need."""

from collections import defaultdict
from collections.abc import Collection, Hashable

from tensortune.graph.formats.torch.aliases import Memory
from tensortune.graph.formats.torch.calls import Body, Call
from tensortune.graph.formats.torch.flops import multiply_adds
from tensortune.graph.formats.torch.operators import Sharing
from tensortune.graph.ir import PRODUCTS, Effect, Graph, Node, Role, Tensor


def assemble(top: Body, containers: Collection[Tensor], numbers: Collection[Tensor]) -> Graph:
    """Return the graph of a program.

    `numbers` are all values that cannot be changed, and `containers` those that hold others.
    """
    return _Assembly(Memory(top, containers, numbers)).graph(top)


class _Assembly:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._written = {place for call in memory.behaviours for place in memory.writes(call)}
        self._accesses: dict[Call, tuple[set[Hashable], set[Hashable]]] = {}

    def graph(self, body: Body) -> Graph:
        nodes = []
        writers: dict[Hashable, str] = {}
        readers: dict[Hashable, list[str]] = defaultdict(list)
        for call in body.calls:
            subgraphs = tuple(map(self.graph, call.bodies))
            reads, writes = self._access(call)
            after = {writers[place] for place in reads | writes if place in writers}
            for place in reads - writes:
                readers[place].append(call.name)
            for place in writes:
                after.update(readers.pop(place, ()))
                writers[place] = call.name
            nodes.append(self._node(call, subgraphs, tuple(sorted(after))))
        # These fetch a module, or a weight that another node gives. They are not dead.
        fetches = tuple(n.name for n in nodes if n.role is Role.SOURCE and not n.outputs)
        return Graph(body.name, tuple(nodes), body.inputs, body.outputs, targets=fetches)

    def _access(self, call: Call) -> tuple[set[Hashable], set[Hashable]]:
        """Return the changing memory that a call reads and writes, in its bodies too."""
        reads, writes = self._memory.reads(call) & self._written, self._memory.writes(call)
        for body in call.bodies:
            for inner_reads, inner_writes in map(self._accesses.pop, body.calls):
                reads |= inner_reads
                writes |= inner_writes
        self._accesses[call] = reads, writes
        return reads, writes

    def _node(self, call: Call, subgraphs: tuple[Graph, ...], after: tuple[str, ...]) -> Node:
        does = self._memory.behaviours[call]
        overwrites = () if call in self._memory.unnoticed else does.changes
        effects = [Effect.WRITES if overwrites else does.effect]
        effects += [node.effect for graph in subgraphs for node in graph.nodes]
        inputs = call.inputs
        if subgraphs:
            inputs = tuple(dict.fromkeys([*inputs, *(t for g in subgraphs for t in _outer(g))]))
            changed = {t for graph in subgraphs for node in graph.nodes for t in node.overwrites}
            overwrites = tuple(filter(changed.__contains__, inputs))
        is_changing = any(self._accesses[call]) or bool(self._memory.gives(call) & self._written)
        is_unique = does.is_unset or is_changing or bool(subgraphs)
        return Node(
            call.name,
            call.op,
            does.role,
            inputs,
            call.outputs,
            after,
            call.scope,
            effect=max(effects),
            attributes=call.name if is_unique else _attributes(call),
            multiply_adds=multiply_adds(call) if does.role in PRODUCTS else None,
            is_in_place=does.sharing is Sharing.FIRST and bool(does.changes),
            overwrites=overwrites,
            subgraphs=subgraphs,
            is_made_up=call.is_made_up,
        )


def _outer(graph: Graph) -> list[Tensor]:
    """Return the tensors that a subgraph captures."""
    own = {*graph.inputs, *(tensor for node in graph.nodes for tensor in node.outputs)}
    used = [*(tensor for node in graph.nodes for tensor in node.inputs), *graph.outputs]
    return [tensor for tensor in used if tensor not in own]


def _attributes(call: Call) -> Hashable:
    """Return a key that is equal for calls which compute the same from the same inputs.

    The results' types count, as autocast changes them without any argument.
    """
    arguments = tuple((name, _literal(value)) for name, value in call.arguments.items())
    return arguments, tuple(tensor.dtype for tensor in call.outputs)


def _literal(value: object) -> Hashable:
    """Return an argument's key. Python holds 1, 1.0 and True to be equal, but operators do not."""
    if isinstance(value, tuple):
        return tuple(map(_literal, value))
    return None if isinstance(value, Tensor) else repr(value)
