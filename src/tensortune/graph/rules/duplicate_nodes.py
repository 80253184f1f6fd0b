"""Several nodes of an exported graph compute the same value.

They have the same operator and attributes, and the same inputs, or duplicates of them. Compute the
value once in the model's code, and use it twice.

Never reported: nodes that are random, read or write state, or have an unknown operator; and those
whose inputs or results some node overwrites. The finding lists each twin, the first included, and
its cost is that of the others.

## Levels

- **Warning:** the runtime runs them, and they take a tenth of the time or more.
- **Note:** otherwise.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from tensortune.core.quantities import counted
from tensortune.graph.analyses.structure import Structure, works
from tensortune.graph.rules.rule import Found, Rule, Subject, tally
from tensortune.graph.view import Effect, Node, Role, Tensor


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    firsts, hidden = _twins(structure)
    copies = [node for node in firsts if works(node) and node.effect is Effect.NONE]
    merged = set(copies) - hidden if structure.model.runtime.merges_duplicates else set()
    for is_removed in (False, True):
        if group := [node for node in copies if (node in merged) == is_removed]:
            what = f"Work that is already done is repeated by {counted(len(group), 'node')}"
            what += f" ({tally(node.op for node in group)})"
            found = subject.waste(what, group, is_removed, "merges")
            twins = [*group, *(firsts[node] for node in group)]
            yield replace(found, nodes=twins, share=subject.costs.share(group))


def _twins(structure: Structure) -> tuple[dict[Node, Node], set[Node]]:
    """Return each copy's first, and the copies that a runtime will not merge.

    It does not see that two reads of one variable are equal, and it keeps each output's own node.
    """
    same: dict[Tensor, Hashable] = {
        tensor: (tensor.content,)
        for tensor in structure.model.stored
        if tensor.content is not None and tensor not in structure.changing
    }
    seen: dict[Hashable, Node] = {}
    firsts: dict[Node, Node] = {}
    hidden: set[Node] = set()
    for node in structure.order:
        if node.role is Role.SOURCE or node.subgraphs or not structure.is_repeatable(node):
            continue
        if node not in structure.live:
            continue
        inputs = tuple(same.get(tensor, tensor) for tensor in node.inputs)
        awaited = frozenset(firsts.get(each, each) for each in structure.awaited(node))
        key = (structure.graph_of[node], node.op, node.attributes, len(node.outputs), inputs)
        first = seen.setdefault((key, awaited), node)
        if first is not node:
            firsts[node] = first
            same.update(zip(node.outputs, first.outputs, strict=True))
            is_result = not structure.results.isdisjoint(node.outputs)
            is_behind = not hidden.isdisjoint(structure.givers(node))
            if node.effect is Effect.READS or is_result or is_behind:
                hidden.add(node)
    return firsts, hidden


RULE = Rule("TT601", "duplicate-nodes", __doc__, find)
