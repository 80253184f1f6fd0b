"""Which functions a node runs, and how large a graph is with all of them inlined."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf.schemas import definition
from tensortune.graph.ir import MAX_DEPTH, MAX_NODES

CALLS = ("PartitionedCall", "StatefulPartitionedCall")
IFS, CASES = ("If", "StatelessIf"), ("Case", "StatelessCase")
WHILES = ("While", "StatelessWhile")
SUBGRAPHS = {
    **dict.fromkeys(CALLS, (("", "f"),)),
    **dict.fromkeys(IFS, (("then", "then_branch"), ("else", "else_branch"))),
    **dict.fromkeys(WHILES, (("condition", "cond"), ("body", "body"))),
}
"""The name of each subgraph, with the attribute that gives its function. A call's has no name."""


class Library:
    """The functions of a `GraphDef`."""

    def __init__(self, path: Path, library: Any) -> None:
        self.path = path
        self._functions = {function.signature.name: function for function in library.function}
        self._extents: dict[str, tuple[int, int] | None] = {}

    def functions_of(self, node: Any) -> dict[str, Any]:
        """Return the functions that a node runs, by the names in `PARTS`."""
        if (op := node.op) in SUBGRAPHS:
            names = {branch: node.attr[key].func.name for branch, key in SUBGRAPHS[op]}
        elif op in CASES:
            branches = node.attr["branches"].list.func
            names = {f"branch{n}": each.name for n, each in enumerate(branches)}
        else:
            return {"": self._functions[op]} if op in self._functions and not definition(op) else {}
        for name in names.values():
            if name not in self._functions:
                raise UsageError(f"{self.path} lacks the function {name!r} that {node.name} runs.")
        return {branch: self._functions[name] for branch, name in names.items()}

    def check_extent(self, nodes: Iterable[Any], depth: int = 0) -> tuple[int, int]:
        """Return the number of nodes, and how deep functions nest, without inlining any."""
        size = height = 0
        for node in nodes:
            size += 1
            for function in self.functions_of(node).values():
                inner_size, inner_height = self._extent(function, depth + 1)
                size, height = size + inner_size, max(height, inner_height + 1)
        if size > MAX_NODES:
            raise UsageError(f"{self.path} has over {MAX_NODES:,} nodes once calls are inlined.")
        refuse_depth(self.path, depth + height)
        return size, height

    def _extent(self, function: Any, depth: int) -> tuple[int, int]:
        refuse_depth(self.path, depth)
        if (name := function.signature.name) not in self._extents:
            self._extents[name] = None
            self._extents[name] = self.check_extent(function.node_def, depth)
        if (extent := self._extents[name]) is None:
            raise UsageError(f"{self.path} cannot be inlined: its function {name} calls itself.")
        return extent


def refuse_depth(path: Path, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UsageError(f"{path} nests calls, branches and loops over {MAX_DEPTH} deep.")
