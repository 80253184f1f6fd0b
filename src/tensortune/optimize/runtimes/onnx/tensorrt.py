"""The range of shapes that a TensorRT engine is built for."""

from collections.abc import Sequence

import numpy as np

from tensortune.optimize.types import Arrays, Artifact, Inapplicable

SEPARATORS = ":,"
"""onnxruntime's options have no way to escape them."""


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
