"""Choose the file that a candidate starts from, and write the candidate."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx

from tensortune.core.quantities import listed
from tensortune.optimize.targets.onnx.graphs import nodes_in, outline, refill, save, with_weights
from tensortune.optimize.targets.onnx.per_request import take_one_row
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, Options

FIRST_WITH_CONSTANTS = 4
"""The version of the format from which weights need not be inputs too."""
OF_MODEL = ("doc_string", "domain", "model_version", "producer_name", "producer_version")
OF_GRAPH = ("doc_string", "name")
"""Metadata, beside `metadata_props`."""


def verified_files(context: BuildContext) -> dict[str, Path]:
    return {name: each.path for name, each in context.verified.items() if each.format == "onnx"}


def first_file(context: BuildContext, original: Artifact) -> Path:
    """Return the original, or the plainest conversion that has verified."""
    files = [original.path] if original.format == "onnx" else verified_files(context).values()
    if not files:
        raise Inapplicable
    return next(iter(files))


def with_constant_weights(path: Path) -> Any:
    """Load a model with no weights among its inputs, where old exporters put them.

    No optimiser may fold an input.
    """
    model = with_weights(path)
    refill(model.graph.input, _true_inputs(model.graph))
    model.ir_version = max(model.ir_version, FIRST_WITH_CONSTANTS)
    return model


def write_like(
    start: Path, model: Any, folder: Path, options: Options, value_info: Sequence[Any] = ()
) -> list[str]:
    """Write a model with the interface and the metadata of the file that it was made from.

    Optimisers drop unused inputs and metadata, and rename axes.
    """
    before = outline(start)
    refill(model.graph.input, _true_inputs(before.graph))
    refill(model.graph.output, before.graph.output)
    for ours, theirs, fields in ((model, before, OF_MODEL), (model.graph, before.graph, OF_GRAPH)):
        refill(ours.metadata_props, theirs.metadata_props)
        for field in fields:
            setattr(ours, field, getattr(theirs, field))
    model.ir_version = max(model.ir_version, FIRST_WITH_CONSTANTS)
    return write(model, folder, options, value_info)


def write(model: Any, folder: Path, options: Options, value_info: Sequence[Any] = ()) -> list[str]:
    """Write a candidate, and return what must be said of the file."""
    take_one_row(model.graph, options.per_request)
    refill(model.graph.value_info, value_info)
    save(model, folder)
    if own := sorted(set(_runtime_operators(model))):
        return [f"It needs onnxruntime's own operators: {listed(own, 8)}."]
    return []


def _true_inputs(graph: Any) -> list[Any]:
    weights = {each.name for each in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def _runtime_operators(model: Any) -> Iterator[str]:
    """Yield the operators that only onnxruntime has.

    Some lie in the standard domain, such as `LayerNormalization` before opset 17.
    """
    versions = {each.domain: each.version for each in model.opset_import}
    functions = {(each.domain, each.name) for each in model.functions}
    for node in nodes_in(model):
        domain = "" if node.domain == "ai.onnx" else node.domain
        is_standard = onnx.defs.has(node.op_type, versions[node.domain], domain)
        if not is_standard and (node.domain, node.op_type) not in functions:
            yield node.op_type
