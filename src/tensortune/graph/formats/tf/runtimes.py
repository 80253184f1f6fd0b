"""What TensorFlow and TensorFlow.js do to a graph by themselves."""

from collections.abc import Sequence

from tensortune.graph.view import Node, Runtime


def grappler_fuses(chain: Sequence[Node]) -> bool:
    return False


TENSORFLOW = Runtime("TensorFlow", True, True, True, grappler_fuses)
TFJS = Runtime(
    "TensorFlow.js",
    merges_duplicates=False,
    skips_dead_nodes=True,
    folds_constants=False,
    fuses=lambda chain: False,
)
"""Its executor runs each node that an output needs, as it is. Only its converter optimises."""
