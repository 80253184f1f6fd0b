"""Read a frozen graph, in binary or as text."""

from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf.pipeline import Source, build
from tensortune.graph.formats.tf.roles import VARIABLES
from tensortune.graph.formats.tf.runtime_optimizations import TENSORFLOW
from tensortune.graph.formats.tf.schemas import parse
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model

NOT_FROZEN = "The graph is not frozen: the file lacks its variables' values."


def read(path: Path, given: InputOptions) -> Model:
    graph = parse(path, "GraphDef")
    if not (nodes := list(graph.node)):
        raise UsageError(f"{path} holds no nodes: it is truncated, or not a GraphDef.")
    model = build(Source(path, "graphdef", TENSORFLOW, nodes, graph.library), given)
    is_frozen = not any(node.op in VARIABLES for node in nodes)
    return model if is_frozen else replace(model, remarks=(*model.remarks, NOT_FROZEN))
