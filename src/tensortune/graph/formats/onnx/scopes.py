"""Derive a node's name scope, the user's layers around it, from what exporters write on it."""

import re
from itertools import pairwise

from onnx import NodeProto

from tensortune.graph.formats.onnx.values import text

SCOPES = "pkg.torch.onnx.name_scopes"
"""As in `['', 'encoder', 'encoder.layer.0', 'linear_3']`: each module's path, then the node."""
FUSION = re.compile(r"/\w+Fusion/(?:_token_\d+)?$")
"""What onnxruntime adds to the name of a node that it has fused."""
NOISE = re.compile(r"(?:(?:Stateful)?PartitionedCall(?:_\d+)?)?")


def scope_of(node: NodeProto) -> tuple[str, ...]:
    """Return the layers that a node lies in, from torch's metadata or else from its name."""
    for entry in node.metadata_props:
        if entry.key == SCOPES:
            paths = ["", *filter(None, re.findall(r"'([^']*)'", text(entry.value))[:-1])]
            parts = [_within(outer, inner) for outer, inner in pairwise(paths)]
            break
    else:
        path = FUSION.sub("", text(node.name)).split("/")[:-1]
        parts = [part for part in path if not NOISE.fullmatch(part)]
    # A `Sequential` is named again by each of its layers: `layer1/layer1.0`.
    return tuple(part for part, inner in pairwise([*parts, ""]) if not _is_item(part, inner))


def _within(outer: str, inner: str) -> str:
    """Return a module's path relative to its parent's.

    An index stays with the name before it, as the older exporter has it.
    """
    if _is_item(outer, inner):
        words = inner.split(".")
        named = [at for at, word in enumerate(words) if not word.isdecimal()]
        return ".".join(words[max(named, default=0) :])
    return inner.removeprefix(f"{outer}.")


def _is_item(outer: str, inner: str) -> bool:
    container, _, index = inner.rpartition(".")
    return container == outer and index.isdecimal()
