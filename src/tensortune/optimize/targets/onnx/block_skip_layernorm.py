"""Keep onnxruntime from fusing an addition with the layer norm behind it.

On processors its `SkipLayerNormalization` is slower than the two apart, by about 5% of a BERT's
time. Only a session's options could forbid it, but it forms from `Add` and never from `Sum`.
"""

from collections import defaultdict
from typing import Any

from tensortune.optimize.targets.onnx.graphs import graphs_in, opset_of

NORMS = ({"LayerNormalization"}, {"ReduceMean", "Sub"})
"""What reads the input of a layer norm: since opset 17, and before."""
FIRST_BROADCASTING_SUM = 8


def keep_residuals_apart(model: Any) -> None:
    """Write each residual addition before a layer norm as `Sum`."""
    if opset_of(model) < FIRST_BROADCASTING_SUM:
        return
    for graph in graphs_in(model.graph):
        weights = {each.name for each in graph.initializer}
        readers = defaultdict(set)
        for node in (each for each in graph.node if each.input):
            readers[node.input[0]].add(node.op_type)
        for node in graph.node:
            is_residual = node.op_type == "Add" and weights.isdisjoint(node.input)
            if is_residual and any(norm <= readers[node.output[0]] for norm in NORMS):
                node.op_type = "Sum"
