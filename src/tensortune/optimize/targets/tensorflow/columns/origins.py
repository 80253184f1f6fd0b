"""Name the tensors that hold the values of an input or a parsed feature, at most cast."""

from contextlib import suppress

from tensortune.optimize.models import Inapplicable
from tensortune.optimize.targets.tensorflow.editing import Editor
from tensortune.optimize.targets.tensorflow.flat import Flat
from tensortune.optimize.targets.tensorflow.nodes import data_inputs
from tensortune.optimize.targets.tensorflow.unpacking import parsed_features, parsers

KEEPING = ("Identity", "ExpandDims", "Squeeze", "Reshape", "GatherNd", "Cast")


def origins(flat: Flat) -> dict[str, str]:
    names = {tensor: name for name, tensor in flat.inputs.items()}
    editor = Editor(flat)
    for node in parsers(editor):
        with suppress(Inapplicable):
            names |= {each.values: each.key for each in parsed_features(editor, node)}
    for node in flat.graph.node:
        if node.op in KEEPING and (first := data_inputs(node)[0]) in names:
            names[f"{node.name}:0"] = names[first]
    return names
