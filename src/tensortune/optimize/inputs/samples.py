"""Draw the samples that models are verified, timed and traced on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import Array, numpy_type
from tensortune.graph.tf_example import PADDING
from tensortune.optimize.inputs.clues.types import Clues, Use
from tensortune.optimize.inputs.masks import (
    Padding,
    masks_among,
    padded_on_the_left,
    without_blind_rows,
)
from tensortune.optimize.inputs.ragged import Shapes, structures_among
from tensortune.optimize.inputs.random_values import Kind, drawn, resampled, with_words
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.inputs.shapes import Sizes
from tensortune.optimize.types import ENOUGH_VALUES, Arrays, Artifact, Options, ValueDomain

MISSING_SHARES = {Kind.ODD: 0.3, Kind.EMPTY: 1.0}
USUAL_MISSING = 0.1
MAX_POOLED, MAX_REJECTED, MAX_TIMED = 10_000, 32, 4
JUDGED_ROWS, JUDGED_BATCHES, MAX_REAL_ROWS = 8, 4, 512
MANY_ROWS, MANY_VALUES = 32, 2048
"""A batch that is to hold many rows stops at either."""
ORDINARY = "ordinary"
LENGTHS, FEW_TOKENS = (128, 256, 512, 1024), 2


@dataclass(frozen=True)
class Sample:
    """One set of inputs, with a label for messages and what the verifier must know of it."""

    label: str
    arrays: Arrays
    must_run: bool = False
    """If the original rejects it, that is the user's to know."""
    must_be_rejected: bool = False
    """If the original rejects it, so must the other model."""
    tokens: Mapping[str, Array] = field(default_factory=dict)
    """For each mask, where it marks no padding."""
    family: str = ""
    """Samples whose inputs are alike share one, and lend each other the scales of their outputs.
    One without a family borrows from all."""
    is_exact: bool = False
    """Whether its values were chosen to the last bit, as on a threshold."""
    is_further: bool = False
    """Whether it only adds rows of a kind that other samples have."""
    is_long: bool = False
    """Whether a free axis is longer than any that a model is built or timed for."""
    is_extreme: bool = False
    """Whether its scale is a guess, to which no lower precision or absolute tolerance is held."""
    needs_numbers: bool = False
    """If the original gives NaN for it, the model does not deal with it, and it is dropped."""


class Samples:
    """The seeded source of all samples for one original. The user's own come first."""

    def __init__(
        self,
        fields: Mapping[str, Field],
        hints: Mapping[str, ValueDomain],
        given: Sequence[Sample],
        options: Options,
        keeps_lists: bool,
        model: Artifact | None = None,
        clues: Clues | None = None,
    ) -> None:
        """With `keeps_lists`, no model pads a list, which may then hold the padding's value.

        `model` may bring examples, and the sizes at which it runs.
        """
        self._fields, self._given, self._options = fields, given, options
        self._keeps_lists = keeps_lists
        self._own = model.examples if model else ()
        self._example = given[0].arrays if given else self._own[0] if self._own else {}
        own = self._own if model and model.has_real_examples else ()
        self._real = [sample.arrays for sample in given] or own
        self.clues = clues or Clues()
        self._domains = {
            name: self._domain(name, hints.get(name, ValueDomain())) for name in fields
        }
        self._random = np.random.default_rng(0)
        lists = [
            n for n, h in self._domains.items() if fields[n].is_list or h.may_be_missing or h.weighs
        ]
        axes = model.axes if model else {}
        self.sizes = Sizes(fields, options.given, self._example, lists, axes)
        self.masks = {
            name: mask
            for name, mask in masks_among(fields, self._example).items()
            if self._domains[name].range in (None, (0, 1)) and name not in lists
        }
        shapes = self.sizes.shapes(1, None)
        columns = {*lists, *(name for name, hint in self._domains.items() if hint.odd)}
        self._structures = {
            name: structure
            for name, structure in structures_among(
                fields, shapes, self._example, self.clues
            ).items()
            if name not in columns and not self._given_range(name)
        }
        self.sizes = self.sizes.with_bags(self._structures)
        self.plain_inputs = [
            name
            for name in fields
            if self.dtype(name).kind in "fiu" and "mask" not in name.lower()
            if name not in (*columns, *self.masks, *self._structures)
        ]
        """Those that may hold any number, as far as their form tells."""
        values_in_a_row = max(sum(map(math.prod, shapes.values())), 1)
        self.many_rows = min(max(MANY_VALUES // values_in_a_row, 2), MANY_ROWS)

    def _given_range(self, name: str) -> tuple[str, str] | None:
        said = self._options.given.specifications.get(name)
        return said.range if said else None

    def varies_by_row(self, name: str) -> bool:
        return (
            self._fields[name].batch_axis in (0, None)
            and name not in self._options.per_request
            and self.sizes.shapes(3, None)[name][:1] == (self.sizes.rows(3),)
        )

    def valid_range(self, name: str, is_index: bool) -> tuple[float, float] | None:
        """Return the range outside which an input is invalid, and not merely unusual."""
        if self._given_range(name) or is_index:
            return self._domains[name].range
        return None

    @property
    def unknown_texts(self) -> list[str]:
        """The inputs that the model looks up among words, of which nothing has shown one."""
        return [
            name
            for name, hint in self._domains.items()
            if self.dtype(name).kind == "O" and not hint.usual
            if Use.VOCABULARY in self.clues.inputs[name].uses
        ]

    def dtype(self, name: str) -> np.dtype[Any]:
        dtype = self._fields[name].dtype
        return np.dtype(object) if dtype == "string" else numpy_type(dtype) or np.dtype("float32")

    def _domain(self, name: str, hint: ValueDomain) -> ValueDomain:
        """Complete an input's domain from `--input`, its name, its clues and the example.

        The user's range holds above all. Their values stand in where nothing else is known.
        """
        if said := self._given_range(name):
            try:
                low, high = map(int if self.dtype(name).kind in "biu" else float, said)
            except ValueError as error:
                raise UsageError(f"--input: the range of {name} must be whole numbers.") from error
            return ValueDomain(
                (low, high), may_be_missing=low <= -1 and hint.may_be_missing, weighs=hint.weighs
            )
        if "mask" in name.lower() and self.dtype(name).kind in "iu" and not hint.range:
            return ValueDomain((0, 1))
        if self.dtype(name).kind == "O" and not hint.usual and self.clues.inputs[name].words:
            hint = with_words(hint, self.clues.inputs[name].words)
        if self._example and not hint.range:
            pool = np.ma.compressed(np.ma.atleast_1d(self._example[name]))
            return replace(
                hint, usual=(*hint.usual, *pool[:: pool.size // MAX_POOLED + 1].tolist())
            )
        return hint

    def given_rows(self) -> list[int]:
        """Return the batch sizes of the user's samples."""
        return sorted({self.sizes.rows_in(each.arrays) for each in self._given} - {0})

    def drawn(
        self, batch: int, kind: Kind, size_choice: int | None = None, padded: Padding | None = None
    ) -> Sample:
        """Draw a batch. `size_choice` picks other sizes for the free axes."""
        sample = self.labelled_batch(
            (padded or kind).value, self._drawn(batch, kind, size_choice, padded)
        )
        family = ORDINARY if kind is Kind.USUAL else ""
        return replace(sample, family=family, is_exact=kind is Kind.ODD)

    def longer_sequences(self) -> Iterator[Sample]:
        """Yield sequences beyond the usual length. Under a mask, the last is nearly all padding."""
        usual = self.sizes.shapes(2, None)
        for length in () if self.sizes.bags else LENGTHS:
            try:
                shapes = replace(self.sizes, length=length).shapes(2, 0)
            except UsageError:  # It would have too many elements.
                return
            grown = (sum(a < b for a, b in zip(usual[n], shapes[n], strict=True)) for n in usual)
            if max(grown, default=0) != 1:
                continue
            arrays = self._drawn_in(shapes, Kind.USUAL, None)
            for name, mask in self.masks.items():
                arrays[name][1:, ..., FEW_TOKENS:] = mask.padding
            sample = self.labelled_batch(f"a length of {length:,}", arrays)
            yield replace(sample, is_further=True, is_long=True)

    def _drawn(
        self, batch: int, kind: Kind, size_choice: int | None = None, padded: Padding | None = None
    ) -> dict[str, Array]:
        return self._drawn_in(self.sizes.shapes(batch, size_choice), kind, padded)

    def _drawn_in(self, shapes: Shapes, kind: Kind, padded: Padding | None) -> dict[str, Array]:
        random, arrays = self._random, {}
        absent: dict[str | None, Array] = {}
        for name in sorted(shapes, key=lambda name: self._domains[name].weighs is not None):
            field, hint, shape = self._fields[name], self._domains[name], shapes[name]
            values = drawn(self.dtype(name), shape, hint, kind, random)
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
            is_mask = name in self.masks
            arrays[name] = values if is_mask else without_blind_rows(name, values, self._example)
        if kind is Kind.USUAL and self._given:
            arrays |= self._like(self._example, arrays)
        return self._as_one_request(self._structured(self._padded(arrays, padded), anew=True))

    def _like(self, real: Arrays, arrays: Arrays) -> dict[str, Array]:
        """Resample the floats from a real sample, so that the outputs have their real scale."""
        return {
            name: resampled(real[name], arrays[name].shape, self._random)
            for name in self.plain_inputs
            if real[name].dtype.kind == "f" and real[name].size and not np.ma.is_masked(real[name])
            if not self._given_range(name)
        }

    def _structured(self, arrays: Arrays, anew: bool = False) -> dict[str, Array]:
        """Draw the offsets and lengths that no longer fit the other inputs, or all of them."""
        mended = dict(arrays)
        for name, structure in self._structures.items():
            old = arrays[name]
            if anew or not structure.fits(old.ravel(), arrays):
                values = structure.drawn(old.size, arrays, self._random)
                mended[name] = values.astype(old.dtype).reshape(old.shape)
        return mended

    def _picked(self, arrays: Arrays, rows: Array) -> dict[str, Array]:
        if self.sizes.bags and len(rows) != self.sizes.rows_in(arrays):
            return self._drawn(len(rows), Kind.USUAL)
        return self._structured(self.sizes.picked(arrays, rows))

    def _padded(self, arrays: Arrays, padding: Padding | None) -> dict[str, Array]:
        masks = {n: m.drawn(arrays[n], padding, self._random) for n, m in self.masks.items()}
        return {**arrays, **masks}

    def labelled(self, label: str, arrays: Arrays) -> Sample:
        return Sample(label, arrays, tokens={n: m.tokens(arrays[n]) for n, m in self.masks.items()})

    def labelled_batch(self, told: str, arrays: Arrays) -> Sample:
        """Return a sample that is labelled "a batch of N with `told`"."""
        rows = self.sizes.rows_in(arrays) or self.sizes.rows(1)
        return self.labelled(f"a batch of {rows:,} with {told}", self._as_one_request(dict(arrays)))

    def _as_one_request(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """Repeat the first row of each per-request input."""
        for name in self._options.per_request:
            if arrays[name].ndim and self._fields[name].is_batched:
                arrays[name] = arrays[name][np.zeros(len(arrays[name]), int)]
        return arrays

    def for_timing(self, batch: int) -> list[Arrays]:
        """Return several batches, as a repeated one would find its embeddings in the cache."""
        rows = np.arange(batch)
        if self._given:
            return [self._picked(sample.arrays, rows) for sample in self._given[:MAX_TIMED]]
        if self._own:
            example = self._padded(self._picked(self._example, rows), None)
            return [self._as_one_request(example)]
        return [self._drawn(batch, Kind.USUAL) for _ in range(MAX_TIMED)]

    def for_tracing(self) -> Sample:
        """Return a sample with two rows and padded masks, to export the model with.

        Exporters take a size of 1 for fixed, and libraries skip a mask without padding.
        """
        arrays = self._as_one_request(self._padded(self.for_timing(2)[0], Padding.RIGHT))
        return self.labelled(f"a batch of {self.sizes.rows(2):,} like the example", arrays)

    def for_lower_precision(self) -> tuple[list[Arrays], list[Sample]]:
        """Return real rows to calibrate on, and others to judge on. These may be made up."""
        parts: list[list[Arrays]] = [[], []]
        seen = 0
        for arrays in self._real:
            count = self.sizes.rows_in(arrays) or 1
            rows = np.arange(min(count, MAX_REAL_ROWS - seen))
            for turn, part in enumerate(parts):
                own = rows[(rows + seen) % 2 != turn]
                batches = (own[at : at + JUDGED_ROWS] for at in range(0, len(own), JUDGED_ROWS))
                part += [self._picked(arrays, batch) for batch in batches]
            seen += len(rows)
        calibration, held_out = parts
        if not self.has_real_rows:
            held_out += self._own[:1]
            held_out += [self._drawn(JUDGED_ROWS, Kind.USUAL) for _ in range(JUDGED_BATCHES)]
        if self.masks:
            held_out.append(padded_on_the_left(held_out[0], self.masks))
        return calibration, [self.labelled("a sample", arrays) for arrays in held_out]

    @property
    def has_real_rows(self) -> bool:
        return sum(self.sizes.rows_in(arrays) or 1 for arrays in self._real) > 1

    def for_verifying(self, batch_sizes: Sequence[int]) -> Iterator[Sample]:
        """Yield the samples that every model is verified on.

        It takes more and larger samples to meet each odd value of feature columns.
        """
        yield from self._given_samples()
        for arrays in self._own[:1]:
            own = self.labelled("its own example", self._as_one_request(dict(arrays)))
            yield replace(own, family="" if self._given else ORDINARY)
        has_odd_values = any(hint.odd for hint in self._domains.values())
        many, rounds = (37, 24) if has_odd_values else (3, 3)
        plan: list[tuple[int, Kind, int | None]] = [
            (size, Kind.USUAL, None) for size in batch_sizes
        ]
        plan += [(1, Kind.USUAL, 0), (2, Kind.POSITIVE, 1), (many, Kind.LARGE, None)]
        plan += [(2, Kind.EMPTY, None), (many, Kind.WILD, None)]
        plan += [(many, Kind.ODD, (None, 2, 1)[count % 3]) for count in range(rounds)]
        yield from (self.drawn(batch, kind, size_choice) for batch, kind, size_choice in plan)
        for padding, size_choice in product(Padding if self.masks else (), (None, 1)):
            yield self.drawn(3, Kind.USUAL, size_choice, padding)
        rejected = [(n, value) for n, hint in self._domains.items() for value in hint.rejected]
        for name, value in rejected[:: len(rejected) // MAX_REJECTED + 1]:
            yield self._with_rejected(name, value)

    def _given_samples(self) -> Iterator[Sample]:
        """Yield the user's samples, each in a family of its own scale.

        The ordinary seeded samples are like the first. A later one of few rows gets a companion.
        """
        for number, sample in enumerate(self._given):
            family = sample.label if number else ORDINARY
            own = self.labelled(sample.label, sample.arrays)
            yield replace(own, must_run=True, family=family, is_exact=True)
            if number and self.sizes.rows_in(sample.arrays) < ENOUGH_VALUES:
                arrays = self._drawn(min(self.many_rows, ENOUGH_VALUES), Kind.USUAL)
                arrays |= self._like(sample.arrays, arrays)
                yield replace(
                    self.labelled_batch(f"values like {sample.label}", arrays), family=family
                )

    def _with_rejected(self, name: str, value: object) -> Sample:
        """Return a sample with a value for which the original should raise an error."""
        arrays = self._drawn(2, Kind.USUAL)
        arrays[name][..., 0] = value
        for other, hint in self._domains.items():
            if hint.weighs == name:
                arrays[other][..., 0] = 1
        return Sample(f"a batch where {name} is {value!r}", arrays, must_be_rejected=True)
