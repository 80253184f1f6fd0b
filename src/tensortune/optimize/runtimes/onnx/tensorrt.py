"""Run an ONNX model on TensorRT: the variants to try, and the shapes to build an engine for."""

import uuid
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tensortune.optimize.runtimes.onnx.providers import session_line
from tensortune.optimize.runtimes.spec import Variant
from tensortune.optimize.types import Arrays, Artifact, Inapplicable

SEPARATORS = ":,"
"""onnxruntime's options have no way to escape them."""


def tensorrt_variants(profile: Mapping[str, str], allows_fp16: bool) -> Iterator[Variant]:
    """Yield each with a cache of its own, as an engine is looked up regardless of its weights."""
    for is_fp16 in (False, True) if allows_fp16 else (False,):
        cache = f"tensorrt-{uuid.uuid4().hex[:12]}"
        values = {"engine": "tensorrt", "fp16": is_fp16, "profile": profile, "cache": cache}
        name = "TensorRT fp16" if is_fp16 else "TensorRT"
        yield Variant(name, session_line(values), values, builds=True)


def shape_profile(model: Artifact, usual: Arrays, others: Sequence[Arrays]) -> dict[str, str]:
    """Return `min`, `opt` and `max` as onnxruntime spells them, to cover all these feeds."""
    free = [
        name
        for name, spec in model.inputs.items()
        if usual[name].ndim and not all(isinstance(size, int) for size in spec.shape or [None])
    ]
    ends: dict[str, list[str]] = {}
    for name in free:
        if set(name) & set(SEPARATORS):
            raise Inapplicable(f"its options cannot give the shapes of an input named {name}")
        shapes = [
            each[name].shape for each in (usual, *others) if each[name].ndim == usual[name].ndim
        ]
        found = {"min": np.min(shapes, axis=0), "opt": shapes[0], "max": np.max(shapes, axis=0)}
        for end, shape in found.items():
            ends.setdefault(end, []).append(f"{name}:{'x'.join(map(str, shape))}")
    return {end: ",".join(parts) for end, parts in ends.items()}
