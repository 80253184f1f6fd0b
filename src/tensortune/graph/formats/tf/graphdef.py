"""Read a frozen graph, in binary or as text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.graph.formats.tf.attributes import decode
from tensortune.graph.formats.tf.building import End, Source, build
from tensortune.graph.formats.tf.frames import EXITS, SWITCHES
from tensortune.graph.formats.tf.inlining import PLACEHOLDERS
from tensortune.graph.formats.tf.ops import Op
from tensortune.graph.formats.tf.references import Outputs, split
from tensortune.graph.formats.tf.roles import ROLES, effect_of
from tensortune.graph.formats.tf.runtimes import TENSORFLOW
from tensortune.graph.formats.tf.schemas import definition, parse
from tensortune.graph.formats.tf.shapes.inference import VARIABLES
from tensortune.graph.inputs import Given
from tensortune.graph.view import Effect, Model, Role

FROZEN_OUTPUT = re.compile(r"Identity(_\d+)?")


def read(path: Path, given: Given) -> Model:
    graph = parse(path, "GraphDef")
    if not (nodes := list(graph.node)):
        raise UsageError(f"{path} holds no nodes: it is truncated, or not a GraphDef.")
    inputs, outputs = placeholders(nodes), sinks(path, nodes)
    model = build(
        Source(path, "graphdef", TENSORFLOW, nodes, graph.library, inputs, outputs), given
    )
    remarks = [assumed(outputs)]
    if any(node.op in VARIABLES for node in nodes):
        remarks.append("The graph is not frozen: the file lacks its variables' values.")
    return replace(model, remarks=tuple(remarks))


def placeholders(nodes: Sequence[Any]) -> dict[str, End]:
    return {node.name: End(f"{node.name}:0") for node in nodes if node.op in PLACEHOLDERS}


def assumed(outputs: dict[str, End]) -> str:
    taken = f"it was taken to give {listed(list(outputs))}" if outputs else "none was found"
    return f"The file declares no outputs; from what no node uses, {taken}."


def sinks(path: Path, nodes: Sequence[Any]) -> dict[str, End]:
    used = {split(reference)[0] for node in nodes for reference in node.input}
    switches = {node.name for node in nodes if node.op in SWITCHES}
    unused = [
        node
        for node in nodes
        if node.name not in used
        and ROLES.get(node.op) is not Role.SOURCE
        and effect_of(node.op) not in (Effect.ACTS, Effect.WRITES)
        and not _is_scaffolding(node, switches)
    ]
    frozen = [n for n in unused if n.op == "Identity" and FROZEN_OUTPUT.fullmatch(n.name)]
    # TensorFlow 1 names an unnamed `tf.identity` alike, but only freezing puts nothing after them.
    if frozen and len(frozen) == sum(bool(FROZEN_OUTPUT.fullmatch(n.name)) for n in nodes):
        unused = frozen
    return {
        f"{node.name}:{index}".removesuffix(":0"): End(f"{node.name}:{index}")
        for node in unused
        for index in range(_output_count(path, node))
    }


def _is_scaffolding(node: Any, switches: set[str]) -> bool:
    """Frames leave pivots and counters that nothing uses."""
    if node.op == "Identity" and node.input:
        return split(node.input[0])[0] in switches or node.name.endswith("/pred_id")
    return node.op in SWITCHES or (node.op in EXITS and False)


def _output_count(path: Path, node: Any) -> int:
    if definition(node.op) is None:
        return 1
    op = Op(node.name, node.op, attrs={key: decode(node.attr[key]) for key in node.attr})
    Outputs(path).declare(op)
    return 1 if node.op in ("Merge", "FusedBatchNorm", "FusedBatchNormV3") else len(op.dtypes)
