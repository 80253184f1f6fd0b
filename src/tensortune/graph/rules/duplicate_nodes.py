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

from tensortune.graph.analyses.structure import Structure, aliased_inputs, is_compute
from tensortune.graph.ir import Effect, Node, Role, Tensor, Twin
from tensortune.graph.rules.rule import Found, Rule, Subject, describe


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    firsts, hidden = _twins(structure)
    copies = [node for node in firsts if is_compute(node) and node.effect is Effect.NONE]
    merged = set(copies) - hidden if structure.model.runtime.merges_duplicates else set()
    for is_removed in (False, True):
        if group := [node for node in copies if (node in merged) == is_removed]:
            alike: dict[Node, list[Node]] = {firsts[node]: [firsts[node]] for node in group}
            for node in group:
                alike[firsts[node]].append(node)
            # In a profile, the one that a runtime kept need not be the first.
            kept = {max(twins, key=subject.costs.time.__getitem__) for twins in alike.values()}
            spare = [node for node in (*alike, *group) if node not in kept]
            what = f"Work that is already done is repeated by {describe(spare)}"
            found = subject.waste(what, spare, is_removed, "merges")
            yield replace(found, nodes=[*alike, *group], share=subject.costs.share(spare))


def _twins(structure: Structure) -> tuple[dict[Node, Node], set[Node]]:
    """Return each copy's first, by value numbering, and the copies that stay unmerged.

    No runtime sees that two reads of one variable are equal.
    """
    same: dict[Tensor, Hashable] = {
        tensor: (tensor.content,)
        for tensor in structure.model.stored
        if tensor.content is not None and tensor not in structure.changing
    }
    seen: dict[Hashable, Node] = {}
    firsts: dict[Node, Node] = {}
    hidden: set[Node] = set()
    ways = _ways_out(structure)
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
            twins = (Twin(each, ways.get(each)) for each in (first, node))
            is_apart = is_compute(node) and structure.model.runtime.keeps_apart(*twins)
            is_behind = not hidden.isdisjoint(structure.producers(node))
            if node.effect is Effect.READS or is_apart or is_behind:
                hidden.add(node)
    return firsts, hidden


def _ways_out(structure: Structure) -> dict[Node, frozenset[str]]:
    """For each node that gives an output, return the operators that only hand it on."""
    tensors: dict[Tensor, frozenset[str]] = dict.fromkeys(structure.results, frozenset())
    ways = {}
    for node in reversed(structure.order):
        if found := [tensors[tensor] for tensor in node.outputs if tensor in tensors]:
            ways[node] = min(found, key=len)
            for tensor in aliased_inputs(node):
                tensors.setdefault(tensor, ways[node] | {node.op})
    return ways


RULE = Rule("TT601", "duplicate-nodes", __doc__, find)
