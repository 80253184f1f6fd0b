"""The inputs that models are verified and timed on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.examples import PADDING
from tensortune.graph.inputs import Array, numpy_type
from tensortune.optimize.fields import Field
from tensortune.optimize.masks import Padding, masks_among, padded_on_the_left, without_blind_rows
from tensortune.optimize.models import Arrays, Artifact, Hint, Request
from tensortune.optimize.sizing import Sizes
from tensortune.optimize.values import Kind, drawn

MISSING_SHARES = {Kind.ODD: 0.3, Kind.EMPTY: 1.0}
USUAL_MISSING = 0.1
MOST_POOLED, MOST_REJECTED, MOST_TIMED = 10_000, 32, 4
JUDGED_ROWS, JUDGED_BATCHES, MOST_REAL_ROWS = 8, 4, 512


@dataclass(frozen=True)
class Sample:
    label: str
    arrays: Arrays
    must_run: bool = False
    """If the original rejects it, that is the user's to know."""
    must_be_rejected: bool = False
    """If the original rejects it, so must the other model."""
    tokens: list[Array] = field(default_factory=list)
    """For each mask, where it marks no padding."""


class Samples:
    def __init__(
        self,
        fields: Mapping[str, Field],
        hints: Mapping[str, Hint],
        given: Sequence[Sample],
        request: Request,
        keeps_lists: bool,
        model: Artifact | None = None,
    ) -> None:
        """With `keeps_lists`, no model pads a list, which may then hold the padding's value.

        `model` may bring examples, and the sizes at which it runs.
        """
        self._fields, self._given, self._request = fields, given, request
        self._keeps_lists = keeps_lists
        self._own = model.examples if model else ()
        self._example = given[0].arrays if given else self._own[0] if self._own else {}
        own = self._own if model and model.has_real_examples else ()
        self._real = [sample.arrays for sample in given] or own
        self._hints = {name: self._hint(name, hints.get(name, Hint())) for name in fields}
        self._random = np.random.default_rng(0)
        lists = [
            n for n, h in self._hints.items() if fields[n].is_list or h.may_be_missing or h.weighs
        ]
        axes = model.axes if model else {}
        self.sizes = Sizes(fields, request.given, self._example, lists, axes)
        self._masks = {
            name: mask
            for name, mask in masks_among(fields, self._example).items()
            if self._hints[name].range in (None, (0, 1)) and name not in lists
        }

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
        if self._example and not hint.range:
            pool = np.ma.compressed(np.ma.atleast_1d(self._example[name]))
            return replace(
                hint, usual=(*hint.usual, *pool[:: pool.size // MOST_POOLED + 1].tolist())
            )
        return hint

    def given_rows(self) -> list[int]:
        return sorted({self.sizes.rows_in(each.arrays) for each in self._given} - {0})

    def _drawn(
        self, batch: int, kind: Kind, variant: int | None = None, padded: Padding | None = None
    ) -> dict[str, Array]:
        shapes, random, arrays = self.sizes.shapes(batch, variant), self._random, {}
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
            is_mask = name in self._masks
            arrays[name] = values if is_mask else without_blind_rows(name, values, self._example)
        return self._as_one_request(self._padded(arrays, padded))

    def _padded(self, arrays: Arrays, padding: Padding | None) -> dict[str, Array]:
        masks = {n: m.drawn(arrays[n], padding, self._random) for n, m in self._masks.items()}
        return {**arrays, **masks}

    def labelled(self, label: str, arrays: Arrays) -> Sample:
        return Sample(label, arrays, tokens=[m.tokens(arrays[n]) for n, m in self._masks.items()])

    def _as_one_request(self, arrays: dict[str, Array]) -> dict[str, Array]:
        for name in self._request.per_request:
            if arrays[name].ndim and self._fields[name].is_batched:
                arrays[name] = arrays[name][np.zeros(len(arrays[name]), int)]
        return arrays

    def for_timing(self, batch: int) -> list[Arrays]:
        """Several, since one that is repeated would find all its embeddings in the cache."""
        rows = np.arange(batch)
        if self._given:
            return [self.sizes.picked(sample.arrays, rows) for sample in self._given[:MOST_TIMED]]
        if self._own:
            example = self._padded(self.sizes.picked(self._example, rows), None)
            return [self._as_one_request(example)]
        return [self._drawn(batch, Kind.USUAL) for _ in range(MOST_TIMED)]

    def for_tracing(self) -> Sample:
        """Exporters take a size of 1 for fixed, and libraries skip a mask without padding."""
        arrays = self._as_one_request(self._padded(self.for_timing(2)[0], Padding.RIGHT))
        return self.labelled(f"a batch of {self.sizes.rows(2):,} like the example", arrays)

    def for_lower_precision(self) -> tuple[list[Arrays], list[Sample]]:
        """Return real rows to calibrate on, and others to judge on. These may be made up."""
        parts: list[list[Arrays]] = [[], []]
        seen = 0
        for arrays in self._real:
            count = self.sizes.rows_in(arrays) or 1
            rows = np.arange(min(count, MOST_REAL_ROWS - seen))
            for turn, part in enumerate(parts):
                own = rows[(rows + seen) % 2 != turn]
                batches = (own[at : at + JUDGED_ROWS] for at in range(0, len(own), JUDGED_ROWS))
                part += [self.sizes.picked(arrays, batch) for batch in batches]
            seen += len(rows)
        calibration, judged = parts
        if not self.has_real_rows:
            judged += self._own[:1]
            judged += [self._drawn(JUDGED_ROWS, Kind.USUAL) for _ in range(JUDGED_BATCHES)]
        if self._masks:
            judged.append(padded_on_the_left(judged[0], self._masks))
        return calibration, [self.labelled("a sample", arrays) for arrays in judged]

    @property
    def has_real_rows(self) -> bool:
        return sum(self.sizes.rows_in(arrays) or 1 for arrays in self._real) > 1

    def for_verifying(self, batch_sizes: Sequence[int]) -> Iterator[Sample]:
        """It takes more and larger samples to meet each odd value of feature columns."""
        for sample in self._given:
            yield replace(self.labelled(sample.label, sample.arrays), must_run=True)
        for arrays in self._own[:1]:
            yield self.labelled("its own example", self._as_one_request(dict(arrays)))
        has_odd_values = any(hint.odd for hint in self._hints.values())
        many, rounds = (37, 24) if has_odd_values else (3, 3)
        plan: list[tuple[int, Kind, int | None]] = [
            (size, Kind.USUAL, None) for size in batch_sizes
        ]
        plan += [(1, Kind.USUAL, 0), (2, Kind.POSITIVE, 1), (many, Kind.LARGE, None)]
        plan += [(2, Kind.EMPTY, None), (many, Kind.WILD, None)]
        plan += [(many, Kind.ODD, (None, 2, 1)[count % 3]) for count in range(rounds)]
        for batch, kind, variant in plan:
            label = f"a batch of {self.sizes.rows(batch):,} with {kind.value}"
            yield self.labelled(label, self._drawn(batch, kind, variant))
        for padding, variant in product(Padding if self._masks else (), (None, 1)):
            label = f"a batch of {self.sizes.rows(3):,} with {padding.value}"
            yield self.labelled(label, self._drawn(3, Kind.USUAL, variant, padding))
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
