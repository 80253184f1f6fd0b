"""Nodes of an exported graph compute the same value in every run.

They depend only on constants, or on variables that the model never writes. Compute the value before
exporting, or freeze the model: no runtime folds what follows from a variable.

A node that only expands what is stored, such as one that fills or dequantises, is not reported,
since storing its result would make the file larger.

## Levels

- **Warning:** the runtime runs them, and they take a tenth of the time or more.
- **Note:** otherwise.
"""

from collections.abc import Iterator

from tensortune.graph.analyses.costs import PRODUCTS
from tensortune.graph.analyses.structure import Fixed, Structure, works
from tensortune.graph.rules.rule import Found, Rule, Subject, described
from tensortune.graph.view import Node

LEAST_EXPANSION = 1.5


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    working = [node for node in structure.order if works(node) and node in structure.live]
    for level, source in ((Fixed.BY_WEIGHTS, "variables"), (Fixed.CONSTANT, "constants")):
        fixed = [node for node in working if structure.fixed(*node.outputs) is level]
        if nodes := [node for node in fixed if not _only_expands(node, structure)]:
            what = f"The result of {described(nodes)} follows from {source} alone"
            is_removed = level is Fixed.CONSTANT and structure.model.runtime.folds_constants
            yield subject.waste(what, nodes, is_removed, "folds")


def _only_expands(node: Node, structure: Structure) -> bool:
    if node.role in PRODUCTS or any(map(works, structure.givers(node))):
        return False
    read, written = (sum(t.bytes or 0 for t in each) for each in (node.inputs, node.outputs))
    return written >= LEAST_EXPANSION * read


RULE = Rule("TT603", "constant-subgraph", __doc__, find)
