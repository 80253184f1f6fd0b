"""List a PyTorch model's other entry points, its extra files and its checks."""

import json
import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import torch

from tensortune.core.quantities import listed
from tensortune.graph.formats.torch.archive import opened
from tensortune.optimize.pytorch.embedding_ranges import table_lengths
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.pytorch.torchscript_file import Method
from tensortune.optimize.targets.pytorch.checks import Check, describe_dropped
from tensortune.optimize.targets.pytorch.code_checks import in_code
from tensortune.optimize.targets.pytorch.entry_points import attributes_of, methods_of, names_used
from tensortune.optimize.targets.pytorch.graph_checks import in_program, in_script
from tensortune.optimize.types import Arrays, Artifact, BuildContext, Inventory

EXTRA, ATTRIBUTES = "extra/", "attributes.json"


def inventory(context: BuildContext, original: Artifact) -> Inventory:
    """Return what a conversion of the original must keep, or say that it drops."""
    source, files = open_source(original), dict[str, bytes]()
    if original.format == "pt2":
        names, keeper = _programs(original), None
    else:
        root, own = root_of(source), original.signature or "forward"
        every = ["forward", *methods_of(root)] if hasattr(root, "forward") else methods_of(root)
        names, keeper = [name for name in every if name != own], "torchscript"
        files |= _labels(root) if original.format == "torchscript" else {}
    files |= {EXTRA + _harmless(name): data for name, data in extra_files(original).items()}
    lost = [
        *describe_dropped(checks_of(source, context.examples)),
        *_wrapping(source, context.examples),
    ]
    return Inventory(names, keeper, files, lost)


def _wrapping(source: Source, examples: Sequence[Arrays]) -> list[str]:
    """Warn of negative ids: ONNX's `Gather` takes them, and torch's embedding rejects them."""
    has_integers = any(array.dtype.kind == "i" for array in examples[0].values())
    if not has_integers or not (names := list(table_lengths(source, examples[0]))):
        return []
    told = "counts from its table's end, where an embedding of the original raises"
    return [f"A negative id in {listed(names, 8)} {told}."]


def root_of(source: Source) -> Any:
    """Return the model itself, without the `Method` that may be around it."""
    return source.module.script if isinstance(source.module, Method) else source.module


def extra_files(original: Artifact) -> dict[str, bytes]:
    if original.format == "eager":
        return {}
    with opened(original.path) as archive:
        names = [name for name in archive.members if name.startswith(EXTRA)]
        return {name.removeprefix(EXTRA): archive.read(name) for name in names}


def checks_of(source: Source, examples: Sequence[Arrays]) -> list[Check]:
    if isinstance(source.module, Exported):
        return in_program(source.module)
    if isinstance(source.module, Method):
        return in_script(source.module.script, source.module.method)
    scripts = [
        each
        for each in source.module.modules()
        if isinstance(each, torch.jit.ScriptModule) and each._c._has_method("forward")
    ]
    return [*in_code(source, examples), *(c for each in scripts for c in in_script(each))]


def _programs(original: Artifact) -> list[str]:
    with opened(original.path) as archive:
        found = (re.fullmatch(r"models/(.+)\.json", name) for name in archive.members)
        return [each[1] for each in found if each and each[1] != (original.signature or "model")]


def _labels(script: Any) -> dict[str, bytes]:
    """Return a JSON file of the attributes that only callers read, such as the names of classes."""
    read, attributes = names_used(script, "prim::GetAttr"), attributes_of(script)
    found = {n: value for n, value in attributes.items() if n not in read and value is not None}
    text = json.dumps(found, default=_plain, skipkeys=True, indent=1)
    return {ATTRIBUTES: text.encode()} if found else {}


def _plain(value: Any) -> Any:
    return value.tolist() if torch.is_tensor(value) else str(value)


def _harmless(name: str) -> str:
    """Return a safe relative path for a name in an archive, which may lead out of the folder."""
    parts = PureWindowsPath(name.replace(":", "_").lstrip("/\\")).parts
    return "/".join("__" if part == ".." else part for part in parts) or "_"
