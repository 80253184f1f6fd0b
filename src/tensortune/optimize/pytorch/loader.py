"""Load a PyTorch original, whether code or a file, once in each process."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from tensortune.optimize.pytorch.arguments import bind_source, by_parameter, signature_of
from tensortune.optimize.pytorch.axis_probes import result_of
from tensortune.optimize.pytorch.exported_program import exported_source
from tensortune.optimize.pytorch.huggingface import pretrained
from tensortune.optimize.pytorch.references import HUB, plain_name
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.pytorch.torchscript_file import scripted_source, unwrapped
from tensortune.optimize.pytorch.user_function import build_module
from tensortune.optimize.types import Artifact

_opened: dict[object, Source] = {}


def open_source(original: Artifact) -> Source:
    """Return the original's module with its arguments. All callers in a process share it."""
    halves = tuple(name for name, spec in original.inputs.items() if spec.dtype == "bfloat16")
    key = original.path, original.signature, tuple(original.inputs)
    if key not in _opened:
        _opened[key] = replace(_open(original), bfloat16=halves)
    return _opened[key]


def is_pretrained(path: Path) -> bool:
    return str(path).startswith(HUB)


def _open(original: Artifact) -> Source:
    if original.format == "pt2":
        return exported_source(original.path, original.signature)
    if original.format == "torchscript":
        source = scripted_source(original, original.inputs)
        return unwrapped(source) if _needs_no_wrapper(original, source) else source
    if is_pretrained(original.path):
        return pretrained_source(original.path, original.inputs)
    source = function_source(original.path, original.inputs)
    if any(map(torch.nn.parameter.is_lazy, source.module.parameters())):
        result_of(source, original.examples[0])  # It draws the weights, from one seed.
    return source


def _needs_no_wrapper(original: Artifact, source: Source) -> bool:
    """Whether the script's own `forward` gives the outputs the names that its reader found."""
    if original.signature not in (None, "forward") or not original.examples:
        return False
    names = named_outputs(result_of(unwrapped(source), original.examples[0]))
    return list(names) == list(map(plain_name, original.outputs))


def pretrained_source(path: Path, names: Collection[str]) -> Source:
    """Return the model of `hf:NAME`, to be called with the inputs of these names."""
    module = pretrained(path).module
    return bind_source(module, signature_of(module), {}, names)


def function_source(path: Path, names: Collection[str]) -> Source:
    """Return the model of `file.py:function`, with its examples' inputs and those named."""
    module = build_module(path)[0]
    return bind_source(module, signature_of(module), function_examples(path), names)


@cache
def function_examples(path: Path) -> dict[str, Any]:
    return by_parameter(*build_module(path))
