"""TensorFlow's messages and operators, as `tools/derive_tf_schemas.py` wrote them down.

Both files derive from TensorFlow, copyright the TensorFlow Authors, under Apache-2.0.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import contents

TFJS_ONLY = {"Prelu": "Relu", "FusedDepthwiseConv2dNative": "DepthwiseConv2dNative"}
"""With the operator whose outputs and attributes each has."""
LONGEST_CAUSE = 160


class Definition(NamedTuple):
    """The part of an `OpDef` that the reader needs."""

    outputs: list[tuple[str, int | str, str]]
    """Each argument's name, its type or the attribute with its types, and that with its length."""
    defaults: dict[str, Any]
    is_stateful: bool


@cache
def _definitions() -> Any:
    return json.loads(Path(__file__).with_name("definitions.json").read_bytes())


@cache
def definition(op: str) -> Definition | None:
    if not (found := _definitions().get(TFJS_ONLY.get(op, op))):
        return None
    outputs, defaults, is_stateful = found
    hashable = {name: tuple(v) if isinstance(v, list) else v for name, v in defaults.items()}
    return Definition(outputs, hashable, is_stateful)


@cache
def _pool() -> descriptor_pool.DescriptorPool:
    """Load the descriptors into a private pool, which cannot clash with an imported TensorFlow."""
    pool = descriptor_pool.DescriptorPool()
    serialised = Path(__file__).with_name("schemas.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(serialised).file:
        pool.Add(file)
    return pool


def message(kind: str) -> Any:
    """Return an empty message of a kind such as `GraphDef`."""
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"tensorflow.{kind}"))()


def parse(path: Path, kind: str) -> Any:
    """Read a message in its binary form, or else as text."""
    data, parsed = contents(path), message(kind)
    try:
        parsed.ParseFromString(data)
        if parsed.ListFields():
            return parsed
    except (DecodeError, UnicodeDecodeError):
        parsed.Clear()
    try:
        text = data.decode("utf-8-sig")
        return text_format.Parse(text, parsed, descriptor_pool=_pool(), allow_unknown_field=True)
    except (text_format.Error, ValueError, RecursionError) as error:
        place = f" ({str(error)[:LONGEST_CAUSE]})" if path.suffix == ".pbtxt" else ""
        raise UsageError(f"{path} is truncated, damaged or not a {kind}{place}.") from error
