"""Lower element-wise nodes to GLSL expressions."""

import numpy as np

from tensortune.optimize.targets.tfjs.lowering.node import Node, Untuned
from tensortune.optimize.targets.tfjs.operations import Operand

FORMULAS = {
    **dict.fromkeys(("Add", "AddV2", "BiasAdd"), "{0} + {1}"),
    **dict.fromkeys(("RealDiv", "Div"), "quotient({0}, {1})"),
    **dict.fromkeys(("Prelu", "LeakyRelu"), "ifNegative({0}, {0} * {1})"),
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
    "Maximum": "larger({0}, {1})",
    "Minimum": "smaller({0}, {1})",
    "SquaredDifference": "({0} - {1}) * ({0} - {1})",
    "ClipByValue": "smaller(larger({0}, {1}), {2})",
    "Relu": "ifNegative({0}, vec4(0))",
    "Relu6": "smaller(ifNegative({0}, vec4(0)), vec4(6))",
    "Elu": "elu({0})",
    "Sigmoid": "sigmoid({0})",
    "Tanh": "safeTanh({0})",
    "Exp": "exponential({0})",
    "Neg": "-{0}",
    "Abs": "abs({0})",
    "Erf": "errorFunction({0})",
    "Softplus": "softplus({0})",
    "Sqrt": "sqrt({0})",
    "Rsqrt": "inversesqrt({0})",
    "Square": "{0} * {0}",
}
USUAL_SLOPE = 0.2


def formula(node: Node) -> None:
    op, operands = node.op, list(map(node.operand, range(len(node.inputs))))
    if not any(isinstance(each, str) for each in operands):
        raise Untuned
    slope = [float(node.attribute("alpha", USUAL_SLOPE))] if op == "LeakyRelu" else []
    node.add("map", *operands, *slope, formula=FORMULAS[op])


def total(node: Node) -> None:
    total: Operand = node.tensor(0)
    for position in range(1, len(node.inputs)):
        total = node.add("map", total, node.operand(position), formula=FORMULAS["Add"])
    if not node.operations:
        raise Untuned


def batch_norm(node: Node) -> None:
    scale, offset, mean, variance = (node.constant(at).astype(float) for at in range(1, 5))
    if not mean.size or node.attribute("is_training", False):
        raise Untuned
    factor = scale / np.sqrt(variance + node.attribute("epsilon", 1e-3))
    parts = {"factor": factor, "shift": offset - mean * factor}
    stored = [node.stored(f"{node.name}:{n}", v.astype("float32")) for n, v in parts.items()]
    node.add("map", node.tensor(0), *stored, formula="{0} * {1} + {2}")
