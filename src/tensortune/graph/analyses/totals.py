"""Add up nodes by operator and by block."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from tensortune.core.results.graph import Total
from tensortune.graph.analyses.costs import Costs
from tensortune.graph.ir import Node

Block = tuple[str, ...]
LARGEST_BLOCK = 0.25
"""One with a larger share is split into those within it."""
NO_BLOCK = "(no block)"


def totals(names: Mapping[Node, str], costs: Costs, parameters: Counter[Node]) -> tuple[Total, ...]:
    groups = defaultdict(list)
    for node, name in names.items():
        groups[name].append(node)
    found = [
        Total(
            name,
            nodes=sum(not node.is_made_up for node in nodes),
            parameters=sum(parameters[node] for node in nodes),
            arithmetic=sum(costs.arithmetic[node] or 0 for node in nodes),
            unknown=sum(costs.arithmetic[node] is None for node in nodes),
            share=sum(costs.estimate[node] for node in nodes),
        )
        for name, nodes in groups.items()
    ]
    return tuple(sorted((each for each in found if each.nodes), key=lambda each: -each.share))


def block_names(weights: Iterable[tuple[Block, float]]) -> dict[Block, str]:
    """Name each block by the largest one around it that is still small enough to tell something."""
    own: dict[Block, float] = defaultdict(float)
    for block, weight in weights:
        own[block] += weight
    whole: dict[Block, float] = defaultdict(float)
    for block, weight in own.items():
        for length in range(len(block) + 1):
            whole[block[:length]] += weight

    def name(block: Block) -> str:
        outer = (block[:length] for length in range(1, len(block)))
        small = (each for each in outer if whole[each] <= LARGEST_BLOCK * whole[()])
        return "/".join(next(small, block)) or NO_BLOCK

    return {block: name(block) for block in own}
