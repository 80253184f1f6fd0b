"""Open the original, once in each process."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from tensortune.optimize.models import Artifact
from tensortune.optimize.sources.arguments import bound, by_parameter, signature_of
from tensortune.optimize.sources.functions import built
from tensortune.optimize.sources.probing import result_of
from tensortune.optimize.sources.source import Source


def open_source(original: Artifact, plain_attention: bool = False) -> Source:
    """`plain_attention` gives a copy of a Hugging Face model whose attention can be fused."""
    source = source_for(original.path, original.inputs)
    if any(map(torch.nn.parameter.is_lazy, source.module.parameters())):
        result_of(source, original.examples[0])  # It draws the weights, from one seed.
    halves = tuple(name for name, slot in original.inputs.items() if slot.dtype == "bfloat16")
    return replace(source, bfloat16=halves)


def source_for(path: Path, names: Collection[str]) -> Source:
    module = built(path)[0]
    return bound(module, signature_of(module), function_examples(path), names)


@cache
def function_examples(path: Path) -> dict[str, Any]:
    return by_parameter(*built(path))
