"""Derive a node's name scope, the user's layers around it, from its name."""

import re
from collections.abc import Container

from tensortune.graph.formats.tf.schemas import definition

NOISE = re.compile(r"(Stateful)?PartitionedCall(_\d+)?|_\d+|")
INLINERS_OWN = re.compile(r"^Func/(.*)/(in|out)put(_control_node)?(?=/_\d+$)")
OPERANDS = ("Const", "ReadVariableOp", "Identity")
"""They are named after the node that takes them, as in `dense/MatMul/ReadVariableOp`."""


def scope_of(name: str, op: str, names: Container[str]) -> tuple[str, ...]:
    """Split a node's name into scopes, without those that TensorFlow adds for calls and reads."""
    scope = INLINERS_OWN.sub(r"\1", name).rpartition("/")[0]
    if op in OPERANDS:
        scope = scope.removesuffix("/ReadVariableOp")
        outer, _, taker = scope.rpartition("/")
        if scope in names or (op == "ReadVariableOp" and definition(taker.partition("_")[0])):
            scope = outer
    return tuple(part for part in scope.split("/") if not NOISE.fullmatch(part))


def within(outer: tuple[str, ...], inner: tuple[str, ...]) -> tuple[str, ...]:
    """Join two scopes without their overlap: names in a subgraph repeat the outer scopes."""
    lengths = range(min(len(outer), len(inner)), 0, -1)
    return outer + inner[next((n for n in lengths if outer[-n:] == inner[:n]), 0) :]
