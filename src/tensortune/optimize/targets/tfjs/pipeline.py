"""Write a stock graph model whose metadata tells `loader.js` how to run it faster."""

import json
import shutil
from dataclasses import replace
from enum import IntEnum
from itertools import zip_longest
from pathlib import Path

from tensortune.core.quantities import counted, listed
from tensortune.graph.formats.detect import read
from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.inputs import InputOptions, Specification
from tensortune.optimize.targets.tfjs.model_json import Json, Weight, read_weights, write_model
from tensortune.optimize.targets.tfjs.network import Network, Shape
from tensortune.optimize.targets.tfjs.schedule import Scheduler
from tensortune.optimize.targets.tfjs.segments import needed_nodes, segments_of, tuned_nodes
from tensortune.optimize.targets.tfjs.shaders import WEB, source
from tensortune.optimize.targets.tfjs.weight_encoding import Encoder, constant
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable

UNUSUAL_BATCH, OTHER_BATCH = 3, 8
"""Shapes that are equal at the first size are not so by the chance of a 1."""
FREE_OPS = ("Const", "Placeholder", "Identity", "NoOp")


class Measure(IntEnum):
    """The optimisations. A candidate takes one of these, and all before it."""

    ENCODED_WEIGHTS = 1
    TUNED_KERNELS = 2
    CHANNEL_LAYOUT = 3
    FUSED = 4
    PLANNED = 5


def build(folder: Path, context: BuildContext, original: Artifact, measure: int) -> list[str]:
    """Write the candidate that goes as far as `measure`, and return the notes on it."""
    model = json.loads(original.path.read_bytes())
    network = _network(original, model, context)
    derived: dict[str, Weight] = {}
    tuned = tuned_nodes(network, derived) if measure >= Measure.TUNED_KERNELS else {}
    encoder = Encoder(network, derived)
    scheduler = Scheduler(
        network.shapes, encoder, measure >= Measure.FUSED, measure >= Measure.PLANNED
    )
    stock = [name for name in needed_nodes(network, tuned) if name not in tuned]
    schedules, replacements = [], {}
    segments = segments_of(network, tuned, joins=measure >= Measure.CHANNEL_LAYOUT)
    for number, segment in enumerate(segments):
        name = f"tensortune/segment{number}"
        schedules.append({"name": name, **scheduler.schedule(segment)})
        replacements[name] = {"name": name, "input": segment.inputs}
        for at, output in enumerate(map(node_name, segment.outputs)):
            replacements[output] = {"name": output, "op": "Identity", "input": [f"{name}:{at}"]}
    encoder.pack_for(stock)
    if not schedules and (measure > Measure.ENCODED_WEIGHTS or not encoder.packed):
        raise Inapplicable(
            "" if measure > Measure.TUNED_KERNELS else "none of its nodes gains by it"
        )
    nodes = [n for name, own in network.nodes.items() for n in encoder.restorers.get(name, [own])]
    stored = {node["name"]: node for node in nodes}
    loaded = {each["name"]: constant(each["name"]) for each in encoder.packed}
    unpadded = {each["name"]: constant(each["name"]) for each in encoder.padded}
    tuned_graph = _graph(stored, loaded | replacements, network)
    plan = {
        "version": 1,
        "reuses": measure >= Measure.PLANNED,
        "vertex": source("vertex"),
        "parts": list(scheduler.parts),
        "programs": list(scheduler.programs),
        "segments": schedules,
        "packed": encoder.packed,
        "padded": encoder.padded,
        "weights": [
            {"name": name, "shape": each.shape, "isShared": name in tuned_graph}
            for each, name in encoder.tuned.items()
        ],
        "nodes": list(tuned_graph.values()),
        "stockNodes": list(_graph(stored, loaded | unpadded, network).values()),
    }
    metadata = (model.get("userDefinedMetadata") or {}) | {"tensortune": plan}
    topology = model["modelTopology"] | {"node": nodes}
    changed = model | {"modelTopology": topology, "userDefinedMetadata": metadata}
    write_model(folder, changed, encoder.weights)
    shutil.copyfile(WEB / "loader.js", folder / "loader.js")
    left = [op for name in stock if (op := network.nodes[name]["op"]) not in FREE_OPS]
    told = f"Tuned kernels run {counted(len(tuned), 'node')}"
    if left:
        told += f", and stock ones {len(left):,}: {listed(sorted(set(left)), 8)}"
    return [f"{told}."]


def _network(original: Artifact, model: Json, context: BuildContext) -> Network:
    """Read the model, and tell its fixed sizes from the free ones by inferring shapes twice."""
    sizes = {}
    for name, spec in original.inputs.items():
        shape = context.examples[0][name].shape
        is_batched = shape and (spec.shape is None or not isinstance(spec.shape[0], int))
        sizes[name] = Specification((None, *shape[1:]) if is_batched else shape)
    shapes = _shapes(original, InputOptions(UNUSUAL_BATCH, sizes))
    ranks = {name: Specification((None,) * len(each.shape)) for name, each in sizes.items()}
    others = _shapes(original, InputOptions(OTHER_BATCH, ranks))
    fixed = {
        name: tuple(a if a == b else 0 for a, b in zip_longest(shape, others.get(name, ())))
        for name, shape in shapes.items()
    }
    nodes = {node["name"]: node for node in model["modelTopology"]["node"]}
    network = Network(nodes, read_weights(original.path, model), shapes, fixed, frozenset())
    read_nodes = {node_name(each) for name in nodes for each in network.inputs(name)}
    ends = {*map(node_name, original.fetches), *(nodes.keys() - read_nodes)}
    return replace(network, outputs=frozenset(ends & nodes.keys()))


def _shapes(original: Artifact, given: InputOptions) -> dict[str, Shape]:
    graph = read(original.path, given).graph
    tensors = [*graph.inputs, *(each for node in graph.nodes for each in node.outputs)]
    return {
        tensor.name: tuple(size or 0 for size in tensor.shape)
        for tensor in tensors
        if tensor.dtype == "float32" and tensor.shape is not None
    }


def _graph(
    stored: dict[str, Json], changes: dict[str, Json], network: Network
) -> dict[str, object]:
    """Return what still leads to an output: a stored node's name, or a new node."""
    nodes = stored | changes
    sources = {name: map(node_name, node.get("input") or ()) for name, node in nodes.items()}
    needed = network.needed(sources)
    return {name: changes.get(name, name) for name in nodes if name in needed}
