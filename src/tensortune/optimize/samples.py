"""The inputs that models are verified and timed on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.examples import PADDING
from tensortune.graph.inputs import MOST_ELEMENTS, USUAL_AXIS, Array, Specification, numpy_type
from tensortune.optimize.fields import Field
from tensortune.optimize.models import Hint, Request
from tensortune.optimize.values import Kind, drawn

OTHER_AXES = (5, 33)
"""For a free axis that is not the batch."""
USUAL_LIST, OTHER_LISTS = 3, (1, 6)
"""Likewise, for the ids of a feature column."""
MISSING_SHARES = {Kind.ODD: 0.3, Kind.EMPTY: 1.0}
USUAL_MISSING = 0.1
MOST_POOLED, MOST_REJECTED, MOST_TIMED = 10_000, 32, 4


@dataclass(frozen=True)
class Sample:
    label: str
    arrays: Mapping[str, Array]
    must_run: bool = False
    """If the original rejects it, that is the user's to know."""
    must_be_rejected: bool = False
    """If the original rejects it, so must the other model."""


class Samples:
    def __init__(
        self,
        fields: Mapping[str, Field],
        hints: Mapping[str, Hint],
        given: Sequence[Sample],
        request: Request,
        keeps_lists: bool,
    ) -> None:
        """With `keeps_lists`, no model pads a list, which may then hold the padding's value."""
        self._fields, self._given, self._request = fields, given, request
        self._keeps_lists = keeps_lists
        self._hints = {name: self._hint(name, hints.get(name, Hint())) for name in fields}
        self._random = np.random.default_rng(0)

    def _dtype(self, name: str) -> np.dtype[Any]:
        dtype = self._fields[name].dtype
        return np.dtype(object) if dtype == "string" else numpy_type(dtype) or np.dtype("float32")

    def _hint(self, name: str, hint: Hint) -> Hint:
        """The user's range holds above all. Their values stand in where nothing else is known."""
        said = self._request.given.specifications.get(name)
        if said and said.range:
            try:
                low, high = map(int if self._dtype(name).kind in "biu" else float, said.range)
            except ValueError as error:
                raise UsageError(f"--input: the range of {name} must be whole numbers.") from error
            return Hint(
                (low, high), may_be_missing=low <= -1 and hint.may_be_missing, weighs=hint.weighs
            )
        if "mask" in name.lower() and self._dtype(name).kind in "iu" and not hint.range:
            return Hint((0, 1))
        if self._given and not hint.range:
            pool = np.ma.compressed(np.ma.atleast_1d(self._given[0].arrays[name]))
            return replace(
                hint, usual=(*hint.usual, *pool[:: pool.size // MOST_POOLED + 1].tolist())
            )
        return hint

    def _shapes(self, batch: int, variant: int | None) -> dict[str, tuple[int, ...]]:
        """Free axes have the user's or the usual sizes, or those of a variant."""
        specifications = dict(self._request.given.specifications)
        declared = {name: field.shape for name, field in self._fields.items()}
        for name, field in self._fields.items():
            if name in specifications:
                continue
            if self._given and (variant is None or field.shape is None):
                shape = self._given[0].arrays[name].shape
                is_free = field.is_batched and bool(shape)
                specifications[name] = Specification((None, *shape[1:]) if is_free else shape)
            elif field.shape is None:
                raise UsageError(f"The shape of input {name} is unknown. Give --input or --inputs.")
            elif field.is_list or self._hints[name].may_be_missing or self._hints[name].weighs:
                width = USUAL_LIST if variant is None else OTHER_LISTS[variant]
                sizes = (size if isinstance(size, int) else width for size in field.shape[1:])
                specifications[name] = Specification((*field.shape[:1], *sizes))
        axis = USUAL_AXIS if variant is None else OTHER_AXES[variant]
        given = replace(
            self._request.given, batch_size=batch, specifications=specifications, other_axes=axis
        )
        shapes = {n: tuple(size or 0 for size in s or ()) for n, s in given.bind(declared).items()}
        if sum(map(math.prod, shapes.values())) > MOST_ELEMENTS:
            raise UsageError(f"A batch of {batch:,} would have over {MOST_ELEMENTS:,} elements.")
        return shapes

    def rows(self, batch: int) -> int:
        """Return the batch size that asking for this one gives: the model may fix it."""
        shapes = self._shapes(batch, None)
        free = [shapes[name] for name, field in self._fields.items() if field.is_batched]
        return next((shape[0] for shape in (*free, *shapes.values()) if shape), 1)

    def given_rows(self) -> list[int]:
        batched = [name for name, field in self._fields.items() if field.is_batched]
        sizes = {
            max((size for name in batched for size in each.arrays[name].shape[:1]), default=0)
            for each in self._given
        }
        return sorted(sizes - {0})

    def _drawn(self, batch: int, kind: Kind, variant: int | None = None) -> dict[str, Array]:
        shapes, random, arrays = self._shapes(batch, variant), self._random, {}
        absent: dict[str | None, Array] = {}
        for name in sorted(shapes, key=lambda name: self._hints[name].weighs is not None):
            field, hint, shape = self._fields[name], self._hints[name], shapes[name]
            values = drawn(self._dtype(name), shape, hint, kind, random)
            if field.is_list or hint.may_be_missing or hint.weighs:
                padding = PADDING.get(field.dtype or "", -1)
                is_absent = random.random(shape) < MISSING_SHARES.get(kind, USUAL_MISSING)
                if not (field.is_list and self._keeps_lists):
                    is_absent |= values == padding
                if hint.weighs in absent and absent[hint.weighs].shape == shape:
                    is_absent = absent[hint.weighs]
                    values = np.where(values == padding, 1, values).astype(values.dtype)
                absent[name], values = is_absent, np.ma.array(values, mask=is_absent)
                values = values if field.is_list else values.filled(padding)
            arrays[name] = values
        return self._as_one_request(arrays)

    def _as_one_request(self, arrays: dict[str, Array]) -> dict[str, Array]:
        for name in self._request.per_request:
            if arrays[name].ndim and self._fields[name].is_batched:
                arrays[name] = arrays[name][np.zeros(len(arrays[name]), int)]
        return arrays

    def for_timing(self, batch: int) -> list[Mapping[str, Array]]:
        """Several, since one that is repeated would find all its embeddings in the cache."""
        if not self._given:
            return [self._drawn(batch, Kind.USUAL) for _ in range(MOST_TIMED)]
        return [
            {
                name: array[np.arange(batch) % len(array)]
                if self._fields[name].is_batched and array.ndim and len(array)
                else array
                for name, array in sample.arrays.items()
            }
            for sample in self._given[:MOST_TIMED]
        ]

    def for_verifying(self, batch_sizes: Sequence[int]) -> Iterator[Sample]:
        """It takes more and larger samples to meet each odd value of feature columns."""
        yield from self._given
        has_odd_values = any(hint.odd for hint in self._hints.values())
        many, rounds = (37, 24) if has_odd_values else (3, 3)
        plan: list[tuple[int, Kind, int | None]] = [
            (size, Kind.USUAL, None) for size in batch_sizes
        ]
        plan += [(1, Kind.USUAL, 0), (2, Kind.POSITIVE, 1), (many, Kind.LARGE, None)]
        plan += [(2, Kind.EMPTY, None), (many, Kind.WILD, None)]
        plan += [(many, Kind.ODD, (None, 0, 1)[count % 3]) for count in range(rounds)]
        for batch, kind, variant in plan:
            label = f"a batch of {self.rows(batch):,} with {kind.value}"
            yield Sample(label, self._drawn(batch, kind, variant))
        rejected = [(n, value) for n, hint in self._hints.items() for value in hint.rejected]
        for name, value in rejected[:: len(rejected) // MOST_REJECTED + 1]:
            yield self._with_rejected(name, value)

    def _with_rejected(self, name: str, value: object) -> Sample:
        arrays = self._drawn(2, Kind.USUAL)
        arrays[name][..., 0] = value
        for other, hint in self._hints.items():
            if hint.weighs == name:
                arrays[other][..., 0] = 1
        return Sample(f"a batch where {name} is {value!r}", arrays, must_be_rejected=True)
