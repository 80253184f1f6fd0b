"""The named values that a sample holds, for one model or for two that take them differently."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed, shown_shape
from tensortune.graph.view import DeclaredShape
from tensortune.optimize.models import BATCH, Artifact

ROWS = "batch size"
"""No model can have this name for another axis."""


@dataclass(frozen=True)
class Field:
    dtype: str | None
    shape: DeclaredShape
    is_list: bool = False
    """A feature of any length. Its array is masked where a row is shorter."""
    has_rows: bool = True
    """False if its first axis is known to count something else, such as steps in time."""

    @property
    def is_batched(self) -> bool:
        is_free = self.shape is None or (bool(self.shape) and not isinstance(self.shape[0], int))
        return is_free and self.has_rows

    @property
    def batch_axis(self) -> int | None:
        if self.shape and BATCH in self.shape:
            return self.shape.index(BATCH)
        return 0 if self.is_batched else None


def fields_of(artifact: Artifact) -> dict[str, Field]:
    """Features stand in the place of the examples that hold them."""
    inputs = {artifact.aliases.get(name, name): slot for name, slot in artifact.inputs.items()}
    fields = {
        name: Field(slot.dtype, slot.shape, has_rows=(slot.shape or [0])[0] not in artifact.axes)
        for name, slot in inputs.items()
        if name != artifact.serialised
    }
    for name, feature in artifact.features.items():
        shape = (None,) if feature.shape is None else feature.shape
        fields[name] = Field(feature.dtype, (ROWS, *shape), is_list=feature.shape is None)
    return fields


def aligned(first: Artifact, second: Artifact) -> tuple[Artifact, list[str]]:
    """Give the second model's inputs and outputs the first's names, and say what is a guess."""
    aliases, remarks = {}, []
    sides = {
        "input": (fields_of(first), fields_of(second)),
        "output": (_results(first), _results(second)),
    }
    for kind, (ours, theirs) in sides.items():
        missing, extra = (
            {name: a[name] for name in a if name not in b}
            for a, b in ((ours, theirs), (theirs, ours))
        )
        if len(missing) != len(extra):
            only = ((first, [*missing]), (second, [*extra]))
            told = [f"only {model.path} has {listed(names, 6)}" for model, names in only if names]
            raise UsageError(f"The models' {kind}s do not match: {'; '.join(told)}.")
        stems = {_stem(name): name for name in missing}
        aliases[kind] = {name: stems.pop(_stem(name), "") for name in extra}
        if not all(aliases[kind].values()):
            aliases[kind] = _in_order(missing, extra)
            pairs = listed([f"{other} for {name}" for other, name in aliases[kind].items()], 6)
            remarks.append(f"The {kind}s' names differ, so shapes and order decided: {pairs}.")
    return replace(second, aliases=aliases["input"], output_aliases=aliases["output"]), remarks


def _results(artifact: Artifact) -> dict[str, Field]:
    return {name: Field(slot.dtype, slot.shape) for name, slot in artifact.results.items()}


def _stem(name: str) -> str:
    """Leave out what exporters add: `serving_default_x:0`, `output.logits`, `output_0`."""
    return re.sub(r"^serving_default_|:0$|^.*\.|^output_(?=\d)", "", name)


def _in_order(ours: Mapping[str, Field], theirs: Mapping[str, Field]) -> dict[str, str]:
    """A SavedModel's order is only that of the alphabet, so each takes the first that fits."""
    left, pairs = dict(ours), {}
    for name, field in theirs.items():
        pairs[name] = min(left, key=lambda each: _misfits(left[each], field))
        del left[pairs[name]]
    return pairs


def _misfits(one: Field, other: Field) -> tuple[bool, bool]:
    kinds = {re.sub(r"\d", "", field.dtype) for field in (one, other) if field.dtype}
    return not _shapes_fit(one.shape, other.shape), len(kinds) > 1


def _shapes_fit(one: DeclaredShape, other: DeclaredShape) -> bool:
    if one is None or other is None:
        return True
    return len(one) == len(other) and all(len(_fixed(a)) < 2 for a in zip(one, other, strict=True))


def one_row_inputs(first: Mapping[str, Field], second: Mapping[str, Field]) -> list[str]:
    """Return the inputs of which one model takes a single row, beside a batch of others."""
    return [
        name
        for ours, theirs in ((first, second), (second, first))
        if any(field.is_batched for field in ours.values())
        for name, field in ours.items()
        if field.shape and field.shape[0] == 1 and theirs[name].is_batched
    ]


def merged(
    first: Mapping[str, Field], second: Mapping[str, Field], per_request: Sequence[str]
) -> dict[str, Field]:
    """Return fields that fit both models."""
    fields = {}
    for name, one in first.items():
        other = second[name]
        if not _shapes_fit(one.shape, other.shape):
            shapes = f"{shown_shape(one.shape)} and {shown_shape(other.shape)}"
            raise UsageError(f"The models' shapes for input {name} do not match: {shapes}.")
        if one.dtype and other.dtype and [one.dtype, other.dtype].count("string") == 1:
            dtypes = f"{one.dtype} and {other.dtype}"
            raise UsageError(f"The models' types for input {name} do not match: {dtypes}.")
        shape = one.shape if other.shape is None else other.shape
        if one.shape and other.shape:
            axes = zip(one.shape, other.shape, strict=True)
            shape = tuple(min(_fixed(axis), default=axis[0]) for axis in axes)
        if shape and name in per_request and (one.is_batched or other.is_batched):
            shape = (ROWS, *shape[1:])
        is_list, has_rows = one.is_list or other.is_list, one.has_rows and other.has_rows
        fields[name] = Field(one.dtype or other.dtype, shape, is_list, has_rows)
    return fields


def _fixed(sizes: Iterable[int | str | None]) -> set[int]:
    return {size for size in sizes if isinstance(size, int)}
