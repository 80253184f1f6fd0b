"""Find the tensors in one of torch's pickles from its opcodes alone, without building anything."""

import pickletools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tensortune.graph.ir import BITS

STORAGES = {
    **dict(zip("Half Float Double".split(), ("float16", "float32", "float64"), strict=True)),
    **dict(zip("Char Short Int Long".split(), ("int8", "int16", "int32", "int64"), strict=True)),
    "Byte": "uint8",
    "Bool": "bool",
    "BFloat16": "bfloat16",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
    "QInt32": "int32",
}
"""The types of `FloatStorage` and its like."""


@dataclass(frozen=True)
class Place:
    """Where a tensor's data lies in the archive."""

    key: str
    """The name of the storage's member."""
    least_bytes: int
    offset: int


def values_in(pickled: bytes) -> Iterator[Any]:
    """Yield each number, text and name, and a `Place` wherever a tensor is made or used again.

    A tensor starts with its storage's type, key, device and length, and then its offset.
    """
    memo: dict[Any, Any] = {}
    recent: list[Any] = [None] * 4
    storage = place = None
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name.endswith("PUT") or opcode.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = recent[-1]
        elif opcode.name == "BINPERSID":
            kind, key, _, length = recent[-4:]
            dtype = STORAGES.get(str(kind).removeprefix("torch ").removesuffix("Storage"), "uint8")
            storage = str(key), int(length) * BITS[dtype] // 8
        elif opcode.name == "REDUCE":
            recent.append(place)
        elif argument is not None:
            value = memo.get(argument) if opcode.name.endswith("GET") else argument
            if storage and isinstance(value, int):
                value = place = Place(*storage, value)
                storage = None
            recent.append(value)
            yield value
