"""Walk, rename and store ONNX graphs."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from tensortune.graph.formats.files import beside

FILE, DATA = "model.onnx", "model.onnx.data"
STANDARD = {"", "ai.onnx"}
LARGEST_FILE = 2**31 - 2**26
"""Of weights within it: protobuf's limit, less room for the nodes."""


def subgraphs(node: Any) -> Iterator[Any]:
    return (attribute.g for attribute in node.attribute if attribute.HasField("g"))


def graphs_in(graph: Any) -> list[Any]:
    """Return a graph and all of its subgraphs, outer ones first."""
    found = [graph]
    for each in found:
        found += (inner for node in each.node for inner in subgraphs(node))
    return found


def nodes_in(model: Any) -> list[Any]:
    bodies = (model.graph, *model.functions)
    return [node for body in bodies for graph in graphs_in(body) for node in graph.node]


def operators(model: Any) -> Counter[str]:
    return Counter(node.op_type for node in nodes_in(model))


def opset_of(model: Any) -> int:
    versions = (each.version for each in model.opset_import if each.domain in STANDARD)
    return int(max(versions, default=0))


def outline(path: Path) -> Any:
    """Read a model without the weights that lie beside it."""
    return onnx.load(path, load_external_data=False)


def with_weights(path: Path) -> Any:
    """Read a model with its external weights.

    `onnx.load` reads none through a link, and Hugging Face's cache is made of them.
    """
    model = outline(path)
    for tensor in filter(uses_external_data, _tensors_in(model)):
        place = ExternalDataInfo(tensor)
        with beside(path, place.location).open("rb") as file:
            file.seek(place.offset or 0)
            tensor.raw_data = file.read(place.length)
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return model


def _tensors_in(model: Any) -> list[Any]:
    tensors = [each for graph in graphs_in(model.graph) for each in graph.initializer]
    tensors += (a.t for node in nodes_in(model) for a in node.attribute if a.HasField("t"))
    return tensors


def rename(graph: Any, names: Mapping[str, str]) -> None:
    """Rename tensors wherever they occur, also in subgraphs."""
    for each in graphs_in(graph):
        for node in each.node:
            for side in (node.input, node.output):
                side[:] = [names.get(name, name) for name in side]
        for value in (*each.input, *each.output, *each.initializer, *each.value_info):
            value.name = names.get(value.name, value.name)


def refill(field: Any, items: Any) -> None:
    """Replace the items of a protobuf's repeated field. They may be computed from the old ones."""
    kept = list(items)
    del field[:]
    field.extend(kept)


def is_large(model: Any) -> bool:
    """Whether the weights exceed what one protobuf can hold."""
    sizes = (
        math.prod(each.dims) * onnx.helper.tensor_dtype_to_np_dtype(each.data_type).itemsize
        for each in _tensors_in(model)
    )
    return bool(sum(sizes) > LARGEST_FILE)


def save(model: Any, folder: Path) -> Path:
    """Write the model into a folder. A large one loses its weights to the file beside it."""
    _import_used_domains(model)
    onnx.save(
        model,
        folder / FILE,
        save_as_external_data=is_large(model),
        location=DATA,
        convert_attribute=True,
    )
    return folder / FILE


def _import_used_domains(model: Any) -> None:
    """Import just the domains in use. onnxruntime's tools import all, or forget their own."""
    versions = {each.domain: each.version for each in model.opset_import}
    used = {node.domain for node in nodes_in(model)} | (STANDARD & versions.keys())
    imports = (onnx.helper.make_opsetid(name, versions.get(name, 1)) for name in sorted(used))
    refill(model.opset_import, imports)


def reads(node: Any) -> Iterator[str]:
    """Yield the tensors that a node reads, also from within its subgraphs."""
    yield from node.input
    for graph in (each for block in subgraphs(node) for each in graphs_in(block)):
        yield from (name for inner in graph.node for name in inner.input)


def needed(graph: Any, names: Iterable[str], stop: str = "") -> set[str]:
    """Return the tensors that these are computed from, but not those behind the operator `stop`."""
    found = set(names)
    for node in reversed(graph.node):
        if node.op_type != stop and found.intersection(node.output):
            found.update(reads(node))
    return found
