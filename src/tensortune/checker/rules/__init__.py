"""The rules, one to a file."""

from collections.abc import Iterable

from tensortune.checker.rule import Rule
from tensortune.checker.rules import (
    function_defined_in_loop,
    map_before_batch,
    repeated_graph_node,
    serial_map,
    varying_python_argument,
)
from tensortune.core.errors import UsageError, did_you_mean

RULES = (
    repeated_graph_node.RULE,
    map_before_batch.RULE,
    serial_map.RULE,
    function_defined_in_loop.RULE,
    varying_python_argument.RULE,
)


def matching(selectors: Iterable[str]) -> list[Rule]:
    """Return the rules that any code, name, or prefix of either stands for."""
    found = set()
    for selector in selectors:
        code, name = selector.upper(), selector.lower()
        rules = [r for r in RULES if r.code.startswith(code) or r.name.startswith(name)]
        if not rules or not selector:
            hint = did_you_mean(code, [r.code for r in RULES]) if code[-1:].isdigit() else ""
            hint = hint or did_you_mean(name, [r.name for r in RULES])
            raise UsageError(f"No rule is called {selector!r}.{hint} `tensortune rule` lists them.")
        found.update(rules)
    return [rule for rule in RULES if rule in found]
