"""Read the user's samples, and bring them into the form that seeded ones have."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.graph.examples import PADDING, unpack
from tensortune.graph.inputs import Array, Given, cast, read_sample
from tensortune.optimize.fields import Field
from tensortune.optimize.models import Artifact


def read_user_sample(
    path: Path, parser: Artifact, fields: Mapping[str, Field], per_request: Collection[str]
) -> dict[str, Array]:
    """`parser` is the model whose examples the file may hold in place of their features."""
    arrays = read_sample(path)
    if parser.serialised in arrays:
        serialised = cast(parser.serialised, "string", arrays.pop(parser.serialised))
        arrays |= unpack(serialised, parser.features)
    try:
        Given(sample=arrays).bind({name: field.shape for name, field in fields.items()})
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    if missing := [name for name in fields if name not in arrays]:
        raise UsageError(f"{path} lacks the inputs {listed(missing, 8)}.")
    sample = {name: _typed(name, arrays[name], field) for name, field in fields.items()}
    batched = [name for name, field in fields.items() if field.is_batched and sample[name].ndim]
    rows = max((len(sample[name]) for name in batched if name not in per_request), default=1)
    for name in set(batched).intersection(per_request):
        if len(sample[name]) not in (1, rows) or not _has_equal_rows(sample[name]):
            raise UsageError(f"{path}: {name} is per request, so it needs one row, or equal ones.")
        sample[name] = sample[name][np.zeros(rows, int)]
    return sample


def _typed(name: str, array: Array, field: Field) -> Array:
    if np.ma.isMaskedArray(array):
        return array
    typed = cast(name, field.dtype, array)
    return np.ma.array(typed, mask=typed == PADDING[field.dtype or ""]) if field.is_list else typed


def _has_equal_rows(array: Array) -> bool:
    plain = np.ma.getdata(array)
    first = np.broadcast_to(plain[:1], plain.shape)
    return bool(np.array_equal(plain, first, equal_nan=plain.dtype.kind == "f"))
