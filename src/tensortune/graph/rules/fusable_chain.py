"""A chain of nodes in an exported graph could run as one operator.

Each link writes a tensor that only the next one reads. The chains are:

- a convolution or a matrix product, with the padding before it, and the bias, scale, batch
  normalisation and activation after it;
- three or more element-wise operators on floats.

The cost is that of the links which fusing would absorb. There is one finding for the chains that
the runtime fuses itself, and one for the others.

## Levels

- **Note:** always. Exporters write such chains for any model, and the gain depends on the runtime.
"""

from collections.abc import Iterator

from tensortune.core.quantities import counted
from tensortune.core.results.check import Level
from tensortune.graph.analyses.costs import ELEMENTWISE
from tensortune.graph.analyses.structure import Structure
from tensortune.graph.ir import Node, Role
from tensortune.graph.rules.rule import Found, Rule, Subject, tally

HEADS = (Role.CONVOLUTION, Role.MATMUL)
FOLDED = (Role.ADD, Role.MULTIPLY, Role.BATCH_NORM)
MIN_ELEMENTWISE, MAX_SHOWN = 3, 5


def find(subject: Subject) -> Iterator[Found]:
    runtime = subject.structure.model.runtime
    classified = [(chain, runtime.fuses(chain)) for chain in _chains(subject.structure)]
    for is_removed in (False, True):
        if chains := [chain for chain, is_fused in classified if is_fused == is_removed]:
            absorbed = [node for chain in chains for node in _absorbed(chain)]
            them, each = ("them", " each") if chains[1:] else ("it", "")
            outcome = (
                f"already fuses {them}" if is_removed else f"is not known to fuse {them} whole"
            )
            message = (
                f"{counted(len(chains), 'chain')} ({tally(map(_pattern, chains))}) could run as "
                f"one operator{each}, absorbing {subject.cost(absorbed)}. "
                f"{runtime.name} {outcome}."
            )
            nodes = [node for chain in chains for node in chain]
            yield Found(Level.NOTE, message, nodes, is_removed, subject.costs.share(absorbed))


def _absorbed(chain: list[Node]) -> list[Node]:
    kept = next((node for node in chain if node.role in HEADS), chain[0])
    return [node for node in chain if node is not kept]


def _pattern(chain: list[Node]) -> str:
    shown = " > ".join(node.op for node in chain[:MAX_SHOWN])
    return f"{shown} > ..." if len(chain) > MAX_SHOWN else shown


def _chains(structure: Structure) -> Iterator[list[Node]]:
    """Yield chains around a product, and then element-wise ones. A node is in one at most.

    relu(batch_norm(conv(pad(x))))
    x * sigmoid(1.702 * x)
    """
    free = {
        node: None
        for node in structure.order
        if node in structure.live
        and node.outputs
        and structure.is_repeatable(node)
        and not structure.is_fixed(*node.outputs)
    }
    onward = _only_readers(structure)

    def extend(chain: list[Node], roles: tuple[Role, ...], has_weights: bool = False) -> bool:
        node = onward.get(chain[-1])
        if node is None or node not in free or node.role not in roles:
            return False
        varying = [tensor for tensor in node.inputs if not structure.is_fixed(tensor)]
        if has_weights and len(varying) > 1:
            return False
        chain.append(node)
        return True

    for start in list(free):
        chain = [start]
        if start in free and (start.role in HEADS or _pads(chain, onward.get(start), free)):
            while extend(chain, FOLDED, has_weights=True):
                pass
            extend(chain, (Role.ACTIVATION,), has_weights=True)
            yield from _taken(chain, free, fewest=2)
    for start in list(free):
        chain = [start]
        if start in free and start.role in ELEMENTWISE and "float" in str(start.outputs[0].dtype):
            while extend(chain, ELEMENTWISE):
                pass
            yield from _taken(chain, free, MIN_ELEMENTWISE)


def _pads(chain: list[Node], reader: Node | None, free: dict[Node, None]) -> bool:
    """Add the convolution behind a padding to the chain, and return whether there is one."""
    if chain[0].role is Role.PAD and reader in free and reader.role is Role.CONVOLUTION:
        chain.append(reader)
    return len(chain) > 1


def _taken(chain: list[Node], free: dict[Node, None], fewest: int) -> Iterator[list[Node]]:
    """Yield the chain if it is long enough, and remove its nodes from `free`."""
    if len(chain) >= fewest:
        for node in chain:
            del free[node]
        yield chain


def _only_readers(structure: Structure) -> dict[Node, Node]:
    """Map each node to its only reader, looking past nodes that hand the result on as it is."""
    onward: dict[Node, Node] = {}
    for node in reversed(structure.order):
        graph = structure.graph_of[node]
        readers = {r for t in node.outputs for r in structure.readers[t] if r in structure.live}
        # A scripted batch norm checks its input's size, in a branch that only training takes.
        checks = {r for r in readers if r.role is Role.SHAPE and structure.graph_of[r] is not graph}
        readers -= {around for check in checks for around in structure.around(check)}
        if len(readers) != 1 or not structure.results.isdisjoint(node.outputs):
            continue
        if structure.graph_of[reader := readers.pop()] is not graph:
            continue
        if reader.role is not Role.ALIAS:
            onward[node] = reader
        elif reader in onward and [t.shape for t in reader.outputs] == [node.outputs[0].shape]:
            onward[node] = onward[reader]
    return onward


RULE = Rule("TT604", "fusable-chain", __doc__, find)
