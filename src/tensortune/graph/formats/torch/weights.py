"""Where an exported program keeps its weights, and which of them are one tensor."""

import json
import pickletools
import struct
from collections.abc import Collection, Hashable
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.graph.formats.torch.archive import Archive
from tensortune.graph.formats.torch.sizes import Json
from tensortune.graph.view import BITS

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
        if 0 < size < needed:
            has = f"{member} has {size:,} of {needed:,} bytes"
            raise UsageError(f"{archive.path} is damaged: the weight {name} in {has}.")
        # torch writes no bytes for a weight on the `meta` device, and loads it as zeros.
        self.places[name] = (member, offset, *strides) if size else name
        if 0 < size <= LARGEST_CONTENT and not payload["is_param"]:
            self.contents[name] = repr((offset, strides)).encode() + archive.read(member)


def _saved_places(saved: bytes, names: Collection[str]) -> dict[str, Hashable]:
    """Find each tensor's storage and offset in what `torch.save` wrote, but build no object.

    That is a zip archive which starts with a pickled dictionary. In it a tensor's name is followed
    by its storage's key, device and size, and its offset; or by a reference to an earlier tensor.
    """
    magic, name_length, extra_length = ZIP_HEADER.unpack(saved[: ZIP_HEADER.size].ljust(30))
    if magic != b"PK\3\4":
        raise ValueError("its weights are not as `torch.save` writes them")
    places: dict[str, Hashable] = {}
    memo: dict[int, Any] = {}
    recent: list[Any] = []
    name = storage = None
    for opcode, argument, _ in pickletools.genops(saved[30 + name_length + extra_length :]):
        if opcode.name.endswith("PUT") or opcode.name == "MEMOIZE":
            memo[len(memo) if argument is None else int(argument)] = recent[-1] if recent else None
        elif opcode.name == "BINPERSID":
            storage = recent[-3]
        elif argument is not None:
            value = memo.get(int(argument)) if opcode.name.endswith("GET") else argument
            if storage is not None:
                value, storage = (storage, value), None
            elif name is None and value in names:
                name = value
            if name is not None and isinstance(value, tuple):
                places[name], name = value, None
            recent.append(value)
        elif opcode.name == "REDUCE" and places:
            recent.append(next(reversed(places.values())))
    return places
