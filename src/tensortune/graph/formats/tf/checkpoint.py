"""Check a SavedModel's variables against their index, which is a LevelDB table."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from google.protobuf.message import DecodeError

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import contents, require_size
from tensortune.graph.formats.tf.schemas import message

FOOTER = 48
MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
MAX_SHARDS = 99_999


def check_shards(index: Path) -> None:
    """Refuse a checkpoint whose data files are shorter than its index says."""
    table = contents(index)
    try:
        sizes = _shard_sizes(table)
    except (ValueError, IndexError, DecodeError) as error:
        raise UsageError(f"{index} is truncated or damaged.") from error
    for shard, size in enumerate(sizes):
        require_size(index.with_suffix(f".data-{shard:05}-of-{len(sizes):05}"), size)


def _shard_sizes(table: bytes) -> list[int]:
    if len(table) < FOOTER or not table.endswith(MAGIC):
        raise ValueError
    footer = BytesIO(table[-FOOTER:])
    _, root = _handle(footer), _handle(footer)
    if table[root.stop]:  # Early versions compressed their blocks, with Snappy.
        return []
    blocks = [_handle(BytesIO(value)) for value in _values(table[root])]
    if sum(block.stop - block.start for block in blocks) > len(table):
        raise ValueError
    if any(table[block.stop] for block in blocks):
        return []
    header, *entries = (value for block in blocks for value in _values(table[block]))
    shards = message("BundleHeaderProto").FromString(header).num_shards
    if shards > MAX_SHARDS:
        raise ValueError
    sizes = [0] * shards
    for entry in map(message("BundleEntryProto").FromString, entries):
        sizes[entry.shard_id] = max(sizes[entry.shard_id], entry.offset + entry.size)
    return sizes


def _values(block: bytes) -> Iterator[bytes]:
    """Yield a block's values. It ends with the places where keys start anew, and their number."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    stream = BytesIO(block)
    while stream.tell() < end:
        _, key_size, value_size = _varint(stream), _varint(stream), _varint(stream)
        yield stream.read(key_size + value_size)[key_size:]


def _handle(stream: BytesIO) -> slice:
    start = _varint(stream)
    return slice(start, start + _varint(stream))


def _varint(stream: BytesIO) -> int:
    number = 0
    for shift in range(0, 56, 7):
        (byte,) = stream.read(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError
