"""Where an exported program keeps its weights, and which of them are one tensor."""

import json
import struct
from collections.abc import Collection, Hashable

from tensortune.core.errors import UsageError
from tensortune.graph.formats.torch.archive import Archive
from tensortune.graph.formats.torch.pickles import Place, values_in
from tensortune.graph.formats.torch.pt2.sizes import Json
from tensortune.graph.ir import BITS

DTYPES = {
    **dict(enumerate("uint8 int8 int16 int32 int64 float16 float32 float64".split(), 1)),
    9: "complex32",
    10: "complex64",
    11: "complex128",
    12: "bool",
    13: "bfloat16",
    28: "uint16",
    **dict.fromkeys(range(29, 34), "float8"),
    34: "uint32",
    35: "uint64",
}
LARGEST_CONTENT = 512
LONGEST_PICKLE = 2**24
ZIP_HEADER = struct.Struct("<4s22xHH")


class Weights:
    """Checks that the archive holds each weight whole, and notes where."""

    def __init__(self, archive: Archive, model: str | None, names: Collection[str]) -> None:
        """`model` is the program's name in the archive. Before torch 2.8 it had none."""
        self.places: dict[str, Hashable] = {}
        """Equal for tied weights."""
        self.contents: dict[str, bytes] = {}
        for kind, old in ("weights", "state_dict"), ("constants", "constants"):
            saved = f"data/{kind}/{model}.pt" if model else f"serialized_{old}.pt"
            if model and saved not in archive.members:
                config = json.loads(archive.read(f"data/{kind}/{model}_{kind}_config.json"))
                for name, payload in config["config"].items():
                    self._add(archive, name, f"data/{kind}/{payload['path_name']}", payload)
            elif archive.size(saved):
                places = _saved_places(archive.read(saved, LONGEST_PICKLE), names)
                archive.require_size(
                    saved, sum({p.key: p.least_bytes for p in places.values()}.values())
                )
                self.places.update({name: (kind, place) for name, place in places.items()})
        if model and f"data/weights/{model}.pt" not in archive.members:
            for name in names:
                if name not in self.places:
                    raise UsageError(f"{archive.path} is damaged: it lacks the weight {name}.")

    def _add(self, archive: Archive, name: str, member: str, payload: Json) -> None:
        size, meta = archive.size(member), payload["tensor_meta"]
        self.places[name] = member
        if payload["use_pickle"]:
            return
        shape, strides = ([each["as_int"] for each in meta[key]] for key in ("sizes", "strides"))
        offset = meta["storage_offset"]["as_int"]
        last = offset + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
        needed = 0 if 0 in shape else (last + 1) * BITS.get(DTYPES.get(meta["dtype"], ""), 8) // 8
        archive.require_size(member, needed if size else 0)
        # torch writes no bytes for a weight on the `meta` device, and loads it as zeros.
        self.places[name] = (member, offset, *strides) if size else name
        if 0 < size <= LARGEST_CONTENT and not payload["is_param"]:
            self.contents[name] = repr((offset, strides)).encode() + archive.read(member)


def _saved_places(saved: bytes, names: Collection[str]) -> dict[str, Place]:
    """Find each weight in what `torch.save` wrote: a zip archive that starts with the pickle."""
    header = saved[: ZIP_HEADER.size].ljust(ZIP_HEADER.size)
    magic, *lengths = ZIP_HEADER.unpack(header)
    if magic != b"PK\3\4":
        raise ValueError("its weights are not as `torch.save` writes them")
    places, name = {}, None
    for value in values_in(saved[ZIP_HEADER.size + sum(lengths) :]):
        if name is not None and isinstance(value, Place):
            places[name], name = value, None
        elif name is None and value in names:
            name = value
    return places
