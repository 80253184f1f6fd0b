"""Choose the shapes of samples: the batch size, and the sizes of the other free axes."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import MAX_ELEMENTS, USUAL_AXIS, Array, InputOptions, Specification
from tensortune.optimize.inputs.ragged import Offsets, Structure
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.types import BATCH, Arrays

OTHER_AXES = (5, 33)
"""For a free axis that is not the batch."""
USUAL_LIST, OTHER_LISTS = 3, (1, 6)
"""Likewise, for the ids of a feature column."""


class Bags(NamedTuple):
    """A batch that an input of offsets counts, as no axis of the model has independent rows."""

    offsets: str
    is_closed: bool
    """Whether it has one value more than there are bags."""
    item_axes: Collection[str]
    """These grow with the batch, so that bags keep their usual size."""


@dataclass(frozen=True)
class Sizes:
    """What fixes a sample's shapes: the model, the user's flags and an example."""

    fields: Mapping[str, Field]
    given: InputOptions
    example: Arrays
    lists: Collection[str]
    """The fields whose free axis counts ids."""
    axes: Mapping[str, Sequence[int]]
    """Sizes at which the original was seen to run."""
    bags: Bags | None = None
    length: int | None = None
    """Of each free axis, in place of what a `size_choice` gives."""

    def with_bags(self, structures: Mapping[str, Structure]) -> "Sizes":
        """Return these sizes with the batch counted by offsets, if no input has a batch axis."""
        firsts = {
            n: str(f.shape[0])
            for n, f in self.fields.items()
            if f.shape and f.shape[0] in self.axes
        }
        offsets = {n: s for n, s in structures.items() if isinstance(s, Offsets) and n in firsts}
        if not offsets or any(field.batch_axis is not None for field in self.fields.values()):
            return self
        name, first = next(iter(offsets.items()))
        items = {firsts[each.items] for each in offsets.values() if each.items in firsts}
        return replace(self, bags=Bags(name, first.is_closed, items))

    def _bag_sizes(self, bags: Bags, batch: int, seen: Mapping[str, int]) -> dict[str, int]:
        axis = str((self.fields[bags.offsets].shape or ())[0])
        usual = max(self.axes[axis][0] - bags.is_closed, 1)
        items = {name: math.ceil(seen[name] * batch / usual) for name in bags.item_axes}
        return {**items, axis: batch + bags.is_closed}

    def shapes(self, batch: int, size_choice: int | None) -> dict[str, tuple[int, ...]]:
        """Return each field's shape for a batch size.

        Free axes have the user's or the usual sizes. A `size_choice` numbers other ones.
        """
        seen = {
            name: sizes[
                0 if size_choice is None else -1 - (size_choice + n) % max(len(sizes) - 1, 1)
            ]
            for n, (name, sizes) in enumerate(self.axes.items())
        }
        if self.length:
            seen = dict.fromkeys(seen, self.length)
        seen |= self._bag_sizes(self.bags, batch, seen) if self.bags else {}
        declared = {name: field.shape for name, field in self.fields.items()}
        specifications = {**self._specifications(size_choice), **self.given.specifications}
        for name, field in self.fields.items():
            shape = field.shape or ()
            if BATCH in shape[1:] or seen.keys() & shape:
                sizes = {**seen, BATCH: batch}
                declared[name] = tuple(sizes.get(str(size), size) for size in shape)
                specifications.pop(name, None)
        axis = USUAL_AXIS if size_choice is None else OTHER_AXES[size_choice % len(OTHER_AXES)]
        given = replace(
            self.given,
            batch_size=batch,
            specifications=specifications,
            other_axes=self.length or axis,
        )
        shapes = {n: tuple(size or 0 for size in s or ()) for n, s in given.bind(declared).items()}
        if sum(map(math.prod, shapes.values())) > MAX_ELEMENTS:
            raise UsageError(f"A batch of {batch:,} would have over {MAX_ELEMENTS:,} elements.")
        return shapes

    def _specifications(self, size_choice: int | None) -> dict[str, Specification]:
        found = {}
        for name, field in self.fields.items():
            if name in self.given.specifications:
                continue
            if self.example and (size_choice is None or field.shape is None):
                shape = self.example[name].shape
                is_free = field.is_batched and bool(shape)
                found[name] = Specification((None, *shape[1:]) if is_free else shape)
            elif field.shape is None:
                raise UsageError(f"The shape of input {name} is unknown. Give --input or --inputs.")
            elif name in self.lists:
                width = (
                    USUAL_LIST
                    if size_choice is None
                    else OTHER_LISTS[size_choice % len(OTHER_LISTS)]
                )
                sizes = (size if isinstance(size, int) else width for size in field.shape[1:])
                found[name] = Specification((*field.shape[:1], *sizes))
        return found

    def rows(self, batch: int) -> int:
        """Return the batch size that asking for this one gives: the model may fix it."""
        if self.bags:
            return batch
        shapes = self.shapes(batch, None)
        axes = {name: field.batch_axis for name, field in self.fields.items() if shapes[name]}
        free = [shapes[name][axis] for name, axis in axes.items() if axis is not None]
        return next(iter([*free, *(shapes[name][0] for name in axes)]), 1)

    def rows_in(self, arrays: Arrays) -> int:
        """Return a sample's batch size, or 0 if it has no batch."""
        if self.bags:
            return len(arrays[self.bags.offsets]) - self.bags.is_closed
        return max((arrays[name].shape[axis] for name, axis in self._batches(arrays)), default=0)

    def picked(self, arrays: Arrays, rows: Array) -> dict[str, Array]:
        """Take these rows, starting over after the last."""
        taken = dict(arrays)
        for name, axis in self._batches(arrays):
            if count := arrays[name].shape[axis]:
                taken[name] = arrays[name].take(rows % count, axis)
        return taken

    def _batches(self, arrays: Arrays) -> list[tuple[str, int]]:
        axes = {name: field.batch_axis for name, field in self.fields.items()}
        return [(name, at) for name, at in axes.items() if at is not None and arrays[name].ndim]
