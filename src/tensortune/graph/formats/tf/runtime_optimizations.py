"""Which optimisations TensorFlow and TensorFlow.js apply to a graph by themselves."""

import re
from collections.abc import Sequence

from tensortune.graph.ir import Node, Runtime

REMAPPED = re.compile(
    r"(MatMul BiasAdd|Conv2D (BiasAdd|FusedBatchNorm(V2|V3)?))( Relu| Relu6| Elu| LeakyRelu)?"
)
"""On any CPU. Where oneDNN is on, it fuses some more."""
COMPOSED = frozenset(
    """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Expm1 Exp Floor Inv Log Log1p Neg Round
    Reciprocal Rint Rsqrt Sigmoid Sin Sinh Sqrt Square Tan Tanh Elu Relu Relu6 Selu""".split()
)
"""Any run of these becomes one `_UnaryOpsComposition`."""


def _grappler_fuses(chain: Sequence[Node]) -> bool:
    ops = [node.op for node in chain]
    if ops == ["Transpose", "MatMul"]:
        return True
    return COMPOSED.issuperset(ops) or bool(REMAPPED.fullmatch(" ".join(ops)))


TENSORFLOW = Runtime(
    "TensorFlow",
    merges_duplicates=True,
    skips_dead_nodes=True,
    folds_constants=True,
    fuses=_grappler_fuses,
)
TFJS = Runtime("TensorFlow.js", skips_dead_nodes=True)
"""Its executor runs each node that an output needs, as it is. Only its converter optimises."""
