"""Store weights as the GPU reads them, with stock nodes that give the originals back."""

from collections.abc import Sequence

import numpy as np

from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tfjs.model_json import Json, Weight, weight_of
from tensortune.optimize.targets.tfjs.network import Network
from tensortune.optimize.targets.tfjs.operations import Stored

READ_PACKED = """Conv2D _FusedConv2D DepthwiseConv2dNative FusedDepthwiseConv2dNative MatMul
    _FusedMatMul BatchMatMul BatchMatMulV2 Conv2DBackpropInput BiasAdd FusedBatchNorm
    FusedBatchNormV2 FusedBatchNormV3 Add AddV2 Mul Sub""".split()
"""Stock kernels that take their inputs with 2x2 values in a texel."""
MAX_ON_CPU = 128
"""Arithmetic on smaller tensors may run on the CPU, which would have to download them."""
ARITHMETIC = ("Add", "AddV2", "Mul", "Sub")
MAX_COPIED = 256
"""A padded copy of so few values is smaller than the nodes that would restore them."""
SWAP = (0, 1, 3, 2, 4)
FLOATS, INTEGERS = {"type": "DT_FLOAT"}, {"type": "DT_INT32"}


def constant(name: str, dtype: Json = FLOATS) -> Json:
    return {"name": name, "op": "Const", "attr": {"dtype": dtype}}


def _padded(held: Array, multiples: Sequence[int]) -> Array:
    """Pad each axis to a multiple.

    The spare values meet zeros or are ignored, so quantisation need not hold a 0.
    """
    return np.pad(held, [(0, -size % n) for size, n in zip(held.shape, multiples, strict=True)])


class Encoder:
    """Collects the result's weights, each in the layout of the kernels that read it."""

    def __init__(self, network: Network, derived: dict[str, Weight]) -> None:
        self._network, self._derived = network, derived
        self.weights = dict(network.weights)
        self.restorers: dict[str, list[Json]] = {}
        """The nodes that stand for each constant that is stored in another layout."""
        self.tuned: dict[Stored, str] = {}
        self.packed: list[Json] = []
        self.padded: list[Json] = []
        """The loader gives these back itself, as it does the packed ones, if it falls back."""

    def for_tuned(self, stored: Stored) -> str:
        """Store weights for a tuned kernel, and return their name.

        Channels come in fours. Where they do so already, the stored order is the GPU's.
        """
        if stored not in self.tuned:
            weight = self._network.weights.get(stored.name) or self._derived[stored.name]
            held = weight.held.reshape(stored.shape)
            padded = _padded(held, (1, 1, 4 if stored.pads_inputs else 1, 4))
            name = stored.name
            is_own = name in self.weights and name not in self.tuned.values()
            if padded.shape != held.shape or not is_own:
                name = f"{stored.name.replace(':', '/')}/texels{len(self.tuned)}"
                self.weights[name] = weight.holding(padded)
                if is_own and held.size > MAX_COPIED:
                    self.padded.append(
                        {"name": stored.name, "stored": name, "shape": weight.held.shape}
                        | {"kept": held.shape[2:], "held": padded.shape[2:]}
                    )
                    self._restore(stored.name, name, [("Slice", [0] * 4, stored.shape)])
            self.tuned[stored] = name
        return self.tuned[stored]

    def pack_for(self, stock: Sequence[str]) -> None:
        """Lay out the weights that only such stock kernels read as they would themselves."""
        readers: dict[str, list[str]] = {}
        for node in stock:
            for reference in self._network.inputs(node):
                readers.setdefault(node_name(reference), []).append(self._network.nodes[node]["op"])
        for name, ops in readers.items():
            weight = self.weights.get(name)
            if not weight or weight.entry["dtype"] != "float32" or name in self.tuned.values():
                continue
            least = MAX_ON_CPU if set(ops) & set(ARITHMETIC) else 1
            is_read = set(ops) <= set(READ_PACKED) and name not in self._network.outputs
            if is_read and weight.held.size > least:
                self._pack(name, weight)

    def _pack(self, name: str, weight: Weight) -> None:
        rows, columns = (1, *weight.held.shape)[-2:]
        matrices = weight.held.reshape(-1, rows, columns)
        padded = _padded(matrices, (1, 2, 2))
        count, down, across = padded.shape
        texels = padded.reshape(count, down // 2, 2, across // 2, 2).transpose(SWAP)
        stored = f"{name}/texels"
        self.weights[stored] = weight.holding(texels)
        steps = [("Transpose", SWAP), ("Reshape", padded.shape), ("Slice", [0] * 3, matrices.shape)]
        self._restore(name, stored, steps)
        self.packed.append({"name": name, "stored": stored, "shape": weight.held.shape})

    def _restore(self, name: str, stored: str, steps: Sequence[Sequence[object]]) -> None:
        """Replace a constant by the stock nodes that compute it from its new layout."""
        shape = self.weights.pop(name).held.shape
        nodes, value = [constant(stored)], stored
        for number, (op, *arguments) in enumerate([*steps, ("Reshape", shape)]):
            own = name if number == len(steps) else f"{stored}/{number}"
            names = [f"{stored}/{number}_{at}" for at in range(len(arguments))]
            for each, argument in zip(names, arguments, strict=True):
                self.weights[each] = weight_of(np.array(argument, "int32"))
            nodes += [constant(each, INTEGERS) for each in names]
            nodes.append({"name": own, "op": op, "input": [value, *names], "attr": {"T": FLOATS}})
            value = own
        self.restorers[name] = nodes
