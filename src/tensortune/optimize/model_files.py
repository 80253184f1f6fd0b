"""Find out what a model on disk takes and gives."""

from collections.abc import Iterator
from pathlib import Path

from tensortune.graph.analyses.structure import Structure
from tensortune.graph.formats.detect import read
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Model, Node, Role, Tensor
from tensortune.graph.tf_example import features_of, serialised_input
from tensortune.optimize.types import Artifact, TensorSpec, ValueDomain


def open_artifact(path: Path, given: InputOptions) -> Artifact:
    """Read a model's file, without its framework."""
    model = read(path, given)
    serialised = serialised_input(model)
    return Artifact(
        model.path,
        model.format,
        inputs={port.name: TensorSpec(port.tensor.dtype, port.declared) for port in model.inputs},
        outputs=tuple(port.name for port in model.outputs),
        tensors={port.name: port.tensor.name for port in model.inputs},
        fetches=tuple(port.tensor.name for port in model.outputs),
        results={port.name: TensorSpec(port.tensor.dtype, port.declared) for port in model.outputs},
        signature=model.signature,
        serialised=serialised,
        features=features_of(model) if serialised else {},
        hints=dict(_id_ranges(model)),
    )


def _id_ranges(model: Model) -> Iterator[tuple[str, ValueDomain]]:
    """Yield the range of each input that indexes a table.

    Ids that index tables must stay below the shortest one's length.
    """
    structure = Structure(model)
    for port in model.inputs:
        tables = [node.inputs[0].shape for node in _lookups(port.tensor, structure)]
        if lengths := [shape[0] for shape in tables if shape and shape[0]]:
            yield port.name, ValueDomain((0, min(lengths) - 1))


def _lookups(ids: Tensor, structure: Structure) -> Iterator[Node]:
    pending = [ids]
    seen: set[Node] = set()
    for tensor in pending:
        for node in set(structure.readers[tensor]) - seen:
            seen.add(node)
            if structure.looks_up_embeddings(node):
                yield node
            elif node.role in (Role.ALIAS, Role.MOVE) and node.inputs[0] is tensor:
                pending += node.outputs
