"""Name the tensors that hold the values of an input or a parsed feature, at most cast."""

import tensorflow as tf

from tensortune.optimize.targets.tensorflow.columns.slotting import PARSERS
from tensortune.optimize.targets.tensorflow.flat import Flat, node_name
from tensortune.optimize.targets.tensorflow.nodes import data_inputs

KEEPING = ("Identity", "ExpandDims", "Squeeze", "Reshape", "GatherNd", "Cast")


def origins(flat: Flat) -> dict[str, str]:
    names = {tensor: name for name, tensor in flat.inputs.items()}
    texts: dict[str, list[str]] = {}
    for node in flat.graph.node:
        inputs = data_inputs(node)
        if node.op == "Const" and node.attr["dtype"].type == tf.string:
            strings = tf.make_ndarray(node.attr["value"].tensor).ravel()
            texts[node.name] = [each.decode(errors="replace") for each in strings]
        elif node.op in KEEPING and inputs[0] in names:
            names[f"{node.name}:0"] = names[inputs[0]]
        elif node.op == "Identity" and node_name(inputs[0]) in texts:
            texts[node.name] = texts[node_name(inputs[0])]
        elif node.op in PARSERS:
            sparse, dense = (len(node.attr[key].list.type) for key in ("sparse_types", "Tdense"))
            lists = inputs[2 : 4 if node.op.endswith("V2") else 2 + sparse + dense]
            keys = [key for each in lists for key in texts.get(node_name(each), ())]
            if len(keys) == sparse + dense:
                outputs = *range(sparse, 2 * sparse), *range(3 * sparse, 3 * sparse + dense)
                names |= {f"{node.name}:{n}": key for n, key in zip(outputs, keys, strict=True)}
    return names
