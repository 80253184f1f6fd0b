"""Nodes of an exported graph compute the same value in every run.

They depend only on constants, or on variables that the model never writes. Compute the value before
exporting, or freeze the model: no runtime folds what follows from a variable.

A node that only expands what is stored, such as one that fills or dequantises, is not reported,
since storing its result would make the file larger. Nor is what follows from dequantised weights,
or a variable's transposition that the runtime leaves to the product after it.

## Levels

- **Warning:** the runtime runs them, and they take a tenth of the time or more. Work on vectors
  alone, as exporters write it for any batch normalisation, does not count.
- **Note:** otherwise.
"""

from collections.abc import Iterator
from dataclasses import replace

from tensortune.core.graphs import reachable, reversed_edges
from tensortune.core.results.check import Level
from tensortune.graph.analyses.structure import Fixed, Structure, is_compute
from tensortune.graph.ir import BITS, PRODUCTS, Node, Role
from tensortune.graph.rules.rule import Found, Rule, Subject, describe

MIN_EXPANSION = 1.5


def find(subject: Subject) -> Iterator[Found]:
    structure = subject.structure
    dequantised = reachable(filter(_dequantises, structure.nodes), reversed_edges(structure.needs))
    working = [node for node in structure.order if is_compute(node) and node in structure.live]
    working = [node for node in working if node not in dequantised]
    for level, source in ((Fixed.BY_WEIGHTS, "variables"), (Fixed.CONSTANT, "constants")):
        fixed = [node for node in working if structure.fixed(*node.outputs) is level]
        if nodes := [node for node in fixed if not _is_spared(node, structure)]:
            what = f"The result of {describe(nodes)} follows from {source} alone"
            is_removed = level is Fixed.CONSTANT and structure.model.runtime.folds_constants
            found = subject.waste(what, nodes, is_removed, "folds")
            is_large = subject.costs.is_large(list(filter(_touches_a_matrix, nodes)))
            yield found if is_large else replace(found, level=Level.NOTE)


def _dequantises(node: Node) -> bool:
    """Whether it turns narrow integers into floats, as `DequantizeLinear` does."""
    if node.role is not Role.MOVE or not node.inputs or not node.outputs:
        return False
    given, result = node.inputs[0].dtype or "", node.outputs[0].dtype or ""
    return "int" in given and BITS.get(given, 64) <= 8 and "float" in result


def _touches_a_matrix(node: Node) -> bool:
    shapes = (tensor.shape or () for tensor in (*node.inputs, *node.outputs))
    return any(sum(size != 1 for size in shape) > 1 for shape in shapes)


def _is_spared(node: Node, structure: Structure) -> bool:
    """Whether folding would not help: the next product absorbs it, or it only expands.

    x @ tf.transpose(self.kernel)
    tf.zeros([1000, 1000])
    """
    readers = [reader for tensor in node.outputs for reader in structure.readers[tensor]]
    is_of_variables = structure.fixed(*node.outputs) is Fixed.BY_WEIGHTS
    is_absorbed = (
        node.role is Role.MOVE
        and is_of_variables
        and all(
            reader.role is Role.MATMUL and structure.model.runtime.fuses([node, reader])
            for reader in readers
        )
    )
    return (is_absorbed and bool(readers)) or _only_expands(node, structure)


def _only_expands(node: Node, structure: Structure) -> bool:
    if node.role in PRODUCTS or any(map(is_compute, structure.producers(node))):
        return False
    read, written = (sum(t.bytes or 0 for t in each) for each in (node.inputs, node.outputs))
    return written >= MIN_EXPANSION * read


RULE = Rule("TT603", "constant-subgraph", __doc__, find)
