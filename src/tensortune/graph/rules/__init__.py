"""The rules of `graph`, one to a module. A module's docstring is its page."""

from tensortune.graph.rules import (
    constant_subgraph,
    cyclic_dependency,
    dead_nodes,
    duplicate_nodes,
    fusable_chain,
    per_request_work,
    sibling_lookups,
)

RULES = (
    duplicate_nodes.RULE,
    dead_nodes.RULE,
    constant_subgraph.RULE,
    fusable_chain.RULE,
    sibling_lookups.RULE,
    per_request_work.RULE,
    cyclic_dependency.RULE,
)
