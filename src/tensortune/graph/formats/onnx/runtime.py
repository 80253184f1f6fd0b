"""What onnxruntime does by itself on a CPU."""

from collections.abc import Sequence

from tensortune.graph.view import Node, Runtime


def fuses(chain: Sequence[Node]) -> bool:
    return chain[0].op in ("Conv", "Gemm", "MatMul")


RUNTIME = Runtime(
    "onnxruntime", merges_duplicates=True, skips_dead_nodes=False, folds_constants=True, fuses=fuses
)
