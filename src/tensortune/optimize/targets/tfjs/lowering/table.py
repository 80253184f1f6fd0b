"""Which function lowers each op."""

from collections.abc import Callable
from dataclasses import replace

from tensortune.graph.formats.tf.references import tensor_name
from tensortune.optimize.targets.tfjs.lowering import arrays, formulas, products
from tensortune.optimize.targets.tfjs.lowering.node import Node, Untuned
from tensortune.optimize.targets.tfjs.model_json import Weight
from tensortune.optimize.targets.tfjs.network import Network
from tensortune.optimize.targets.tfjs.operations import Operation

LOWERINGS: dict[str, Callable[[Node], None]] = {
    op: lower
    for lower, ops in {
        products.convolution: """Conv2D _FusedConv2D DepthwiseConv2dNative
            FusedDepthwiseConv2dNative""",
        products.dilated: "BatchToSpaceND",
        products.transposed: "Conv2DBackpropInput",
        products.einsum: "Einsum",
        formulas.formula: " ".join(formulas.FORMULAS),
        products.product: "MatMul _FusedMatMul BatchMatMul BatchMatMulV2",
        formulas.batch_norm: "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        formulas.total: "AddN",
        arrays.pooling: "MaxPool AvgPool",
        arrays.reduction: "Mean Max",
        arrays.resizing: "ResizeBilinear ResizeNearestNeighbor",
        arrays.padding: "Pad",
        arrays.concatenation: "ConcatV2",
        arrays.softmax: "Softmax",
        arrays.reshaping: "Identity Reshape Squeeze ExpandDims",
    }.items()
    for op in ops.split()
}


def lower_node(network: Network, name: str, derived: dict[str, Weight]) -> list[Operation]:
    """Return a node's operations, or raise `Untuned`."""
    lower = LOWERINGS.get(network.nodes[name]["op"])
    if not lower:
        raise Untuned
    lower(node := Node(network, name, derived))
    *earlier, last = node.operations
    return [*earlier, replace(last, output=tensor_name(name))]
