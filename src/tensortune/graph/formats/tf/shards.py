"""Check the files of a TensorFlow.js model's weights, and read the small constants in them."""

import math
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import beside, head
from tensortune.graph.formats.tf.constants import SMALL, Constant, of_array

DTYPES = "float32 int32 bool complex64 float16 uint16 uint8".split()
WIDTHS = {name: np.dtype(name).itemsize for name in DTYPES}


class Group:
    """Reads the files of one group of weights, which are one stream of bytes, cut anywhere."""

    def __init__(self, model: Path, names: list[str]) -> None:
        self.model, self.files = model, [beside(model, name) for name in names]
        for file in self.files:
            head(file)
        self.starts = [0, *accumulate(file.stat().st_size for file in self.files)]
        self.position = 0

    def skip(self, size: int) -> None:
        self.position += size
        if self.position <= self.starts[-1]:
            return
        if not self.files:
            raise UsageError(f"{self.model} names no file for some of its weights.")
        # All but the last are equally long when they are whole.
        sizes = {file: file.stat().st_size for file in self.files}
        short = (file for file in self.files if sizes[file] < max(sizes.values()))
        culprit = next(short, self.files[-1])
        raise UsageError(f"{culprit} is truncated: {self.model.name} lists more weights than fit.")

    def read(self, size: int) -> bytes:
        position, data = self.position, b""
        self.skip(size)
        while len(data) < size:
            index = bisect_right(self.starts, position + len(data)) - 1
            with self.files[index].open("rb") as file:
                file.seek(position + len(data) - self.starts[index])
                data += file.read(size - len(data))
        return data


def read_manifest(model: Path, manifest: Any) -> dict[str, Constant]:
    weights: dict[str, Constant] = {}
    for entry in manifest:
        group = Group(model, entry["paths"])
        weights |= {weight["name"]: _constant(weight, group) for weight in entry["weights"]}
    return weights


def _constant(weight: Any, group: Group) -> Constant:
    dtype, shape, quantised = weight["dtype"], tuple(weight["shape"]), weight.get("quantization")
    if not all(isinstance(size, int) and size >= 0 for size in shape):
        raise ValueError(f"{weight['name']} has the shape {list(shape)}")
    count = math.prod(shape)
    if dtype == "string":
        for _ in range(count):
            group.skip(int.from_bytes(group.read(4), "little"))
        return Constant(dtype, shape)
    held = quantised["dtype"] if quantised else dtype
    if count > SMALL or dtype not in WIDTHS:
        group.skip(count * WIDTHS[held])
        return Constant(str(dtype), shape)
    values = np.frombuffer(group.read(count * WIDTHS[held]), held)
    with np.errstate(all="ignore"):
        if quantised and held != "float16":
            values = values * float(quantised["scale"]) + float(quantised["min"])
            values = np.floor(values + 0.5) if dtype == "int32" else values
        return of_array(dtype, shape, values.astype(dtype))
