"""Add up the costs of nodes by operator and by name scope, which reports call a block."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from tensortune.core.results.graph import Total
from tensortune.graph.analyses.costs import Costs
from tensortune.graph.ir import Node

Scope = tuple[str, ...]
MAX_SCOPE_SHARE = 0.25
"""One with a larger share is split into those within it."""
NO_SCOPE = "(no block)"


def totals(names: Mapping[Node, str], costs: Costs, parameters: Counter[Node]) -> tuple[Total, ...]:
    """Add up the nodes that `names` gives the same name, costliest first."""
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


def scope_names(weights: Iterable[tuple[Scope, float]]) -> dict[Scope, str]:
    """Name each scope by the largest one around it that is still small enough to tell something."""
    own: dict[Scope, float] = defaultdict(float)
    for scope, weight in weights:
        own[scope] += weight
    whole: dict[Scope, float] = defaultdict(float)
    for scope, weight in own.items():
        for length in range(len(scope) + 1):
            whole[scope[:length]] += weight

    def name(scope: Scope) -> str:
        outer = (scope[:length] for length in range(1, len(scope)))
        small = (each for each in outer if whole[each] <= MAX_SCOPE_SHARE * whole[()])
        return "/".join(next(small, scope)) or NO_SCOPE

    return {scope: name(scope) for scope in own}
