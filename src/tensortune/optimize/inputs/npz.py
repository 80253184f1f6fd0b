"""Read the user's `.npz` samples, and bring them into the form that seeded ones have."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.graph.inputs import Array, InputOptions, cast, read_sample
from tensortune.graph.tf_example import PADDING, unpack
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.types import Artifact


def read_user_sample(
    path: Path, parser: Artifact, fields: Mapping[str, Field], per_request: Collection[str]
) -> dict[str, Array]:
    """Return a file's arrays by field, checked against the model's shapes.

    `parser` is the model whose examples the file may hold in place of their features.
    """
    arrays = read_sample(path)
    if parser.serialised in arrays:
        serialised = cast(parser.serialised, "string", arrays.pop(parser.serialised))
        arrays |= unpack(serialised, parser.features)
    arrays |= {n: _with_rank(arrays[n], field) for n, field in fields.items() if n in arrays}
    try:
        InputOptions(sample=arrays).bind({name: field.shape for name, field in fields.items()})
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
    features = [name for name in batched if name in parser.features]
    if short := [name for name in features if len(sample[name]) != rows]:
        told = f"not every feature has {rows:,} rows: {listed(short, 8)}"
        raise UsageError(f"{path}: {told}. Give --per-request for those that are shared.")
    return sample


def with_all_features(sample: Mapping[str, Array], fields: Mapping[str, Field]) -> dict[str, Array]:
    """Fill in the fixed-length features that some examples lack.

    A tensor cannot leave a feature to its default, so another row's value stands in for it.
    """
    filled = dict(sample)
    for name, array in sample.items():
        if np.ma.is_masked(array) and not fields[name].is_list:
            rows = np.ma.getdata(array).copy()
            is_absent = np.ma.getmaskarray(array).reshape(len(array), -1).any(axis=1)
            rows[is_absent] = rows[is_absent.argmin()]
            filled[name] = rows
    return filled


def _with_rank(array: Array, field: Field) -> Array:
    """Reshape a vector to a column where the model takes one.

    People save one value for each item as a vector, whether or not it is `[batch, 1]`.
    """
    shape = field.shape
    if not shape or array.ndim == len(shape):
        return array
    is_column = all(size == 1 for size in shape[1:]) or field.is_list
    if is_column and array.size == len(np.atleast_1d(array)):
        return array.reshape(-1, *[1] * (len(shape) - 1))
    return array


def _typed(name: str, array: Array, field: Field) -> Array:
    if np.ma.isMaskedArray(array):
        return array
    typed = cast(name, field.dtype, array)
    return np.ma.array(typed, mask=typed == PADDING[field.dtype or ""]) if field.is_list else typed


def _has_equal_rows(array: Array) -> bool:
    plain = np.ma.getdata(array)
    first = np.broadcast_to(plain[:1], plain.shape)
    return bool(np.array_equal(plain, first, equal_nan=plain.dtype.kind == "f"))
