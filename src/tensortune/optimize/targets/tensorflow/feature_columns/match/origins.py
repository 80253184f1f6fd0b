"""Name the tensors that hold the values of an input or a parsed feature, at most cast."""

from contextlib import suppress

from tensortune.optimize.targets.tensorflow.ir.editor import Editor
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph
from tensortune.optimize.targets.tensorflow.ir.nodes import data_inputs
from tensortune.optimize.targets.tensorflow.passes.unpack_examples import parsed_features, parsers
from tensortune.optimize.types import Inapplicable

KEEPING = ("Identity", "ExpandDims", "Squeeze", "Reshape", "GatherNd", "Cast")


def origins(frozen: FrozenGraph) -> dict[str, str]:
    """Return, by tensor, the input or feature whose values it holds."""
    names = {tensor: name for name, tensor in frozen.inputs.items()}
    editor = Editor(frozen)
    for node in parsers(editor):
        with suppress(Inapplicable):
            names |= {each.values: each.key for each in parsed_features(editor, node)}
    for node in frozen.graph.node:
        if node.op in KEEPING and (first := data_inputs(node)[0]) in names:
            names[f"{node.name}:0"] = names[first]
    return names
