"""Read and write `model.json` with its weights, which keep their quantisation."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.graph.formats.tf.shards import WIDTHS, Group
from tensortune.graph.inputs import Array

SHARD_BYTES = 4 * 2**20
"""As the converter's, which browsers are willing to cache."""
Json = dict[str, Any]


@dataclass(frozen=True)
class Weight:
    """One entry of the weights' manifest, with its data."""

    entry: Json
    """Of the manifest."""
    held: Array
    """As stored: in its shape if it holds real numbers, else as bytes."""

    @property
    def values(self) -> Array:
        scaling = self.entry.get("quantization", {})
        values = self.held * float(scaling.get("scale", 1)) + float(scaling.get("min", 0))
        is_whole = self.entry["dtype"] == "int32"
        return np.asarray(np.floor(values + 0.5) if is_whole else values, self.entry["dtype"])

    def holding(self, held: Array) -> "Weight":
        return replace(self, entry=self.entry | {"shape": list(held.shape)}, held=held)


def weight_of(values: Array) -> Weight:
    return Weight({"dtype": values.dtype.name}, values).holding(values)


def read_weights(path: Path, model: Json) -> dict[str, Weight]:
    weights: dict[str, Weight] = {}
    for entry in model.get("weightsManifest") or ():
        group = Group(path, entry["paths"])
        weights |= {each["name"]: Weight(each, _held(each, group)) for each in entry["weights"]}
    return weights


def _held(entry: Json, group: Group) -> Array:
    count, dtype = math.prod(entry["shape"]), entry.get("quantization", entry)["dtype"]
    if dtype != "string":
        return np.frombuffer(group.read(count * WIDTHS[dtype]), dtype).reshape(entry["shape"])
    texts = bytearray()
    for _ in range(count):
        length = group.read(4)
        texts += length + group.read(int.from_bytes(length, "little"))
    return np.frombuffer(texts, "uint8")


def write_model(folder: Path, model: Json, weights: dict[str, Weight]) -> None:
    data = memoryview(b"".join(weight.held.tobytes() for weight in weights.values()))
    starts = range(0, len(data), SHARD_BYTES)
    names = [f"group1-shard{number + 1}of{len(starts)}.bin" for number in range(len(starts))]
    for name, start in zip(names, starts, strict=True):
        (folder / name).write_bytes(data[start : start + SHARD_BYTES])
    entries = [weight.entry | {"name": name} for name, weight in weights.items()]
    whole = model | {"weightsManifest": [{"paths": names, "weights": entries}]}
    (folder / "model.json").write_text(json.dumps(whole, separators=(",", ":")))
