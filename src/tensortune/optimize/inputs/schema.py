"""The schema of a sample: its named fields, for one model or for two that name them differently."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed, shown_shape
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.types import BATCH, Artifact

ROWS = "batch size"
"""No model can have this name for another axis."""
SERIAL = re.compile(r"(onnx::\w+_)?\d+")


@dataclass(frozen=True)
class Field:
    """One input of a model, or one feature of the `tf.Example`s that it parses."""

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
    """Return a model's fields by name.

    Features stand in the place of the examples that hold them.
    """
    inputs = {artifact.aliases.get(name, name): spec for name, spec in artifact.inputs.items()}
    fields = {
        name: Field(spec.dtype, spec.shape, has_rows=(spec.shape or [0])[0] not in artifact.axes)
        for name, spec in inputs.items()
        if name != artifact.serialised
    }
    for name, feature in artifact.features.items():
        shape = (None,) if feature.shape is None else feature.shape
        fields[name] = Field(feature.dtype, (ROWS, *shape), is_list=feature.shape is None)
    return fields


def align(
    first: Artifact, second: Artifact, only_outputs: Sequence[str] = ()
) -> tuple[Artifact, list[str]]:
    """Give the second model's inputs and outputs the first's names, and say what is a guess.

    The second may have further outputs.
    """
    for name in (name for name in only_outputs if name not in first.outputs):
        hint = did_you_mean(name, first.outputs) or f" Its outputs: {listed(first.outputs, 12)}."
        raise UsageError(f"--only-output: {first.path} has no output named {name}.{hint}")
    aliases, remarks = {}, []
    sides = {
        "input": (fields_of(first), fields_of(second)),
        "output": (_results(first), _results(second)),
    }
    for kind, (ours, theirs) in sides.items():
        renumbered = _renumbered(ours, theirs) if kind == "output" else set()
        missing, extra = (
            {name: a[name] for name in a if name not in b or name in renumbered}
            for a, b in ((ours, theirs), (theirs, ours))
        )
        stems = {_stem(name): name for name in missing if name not in renumbered}
        by_stem = {name: stems.pop(_stem(name)) for name in extra if _stem(name) in stems}
        wanted = [n for n in missing if kind == "input" or n in (only_outputs or ours)]
        missing = {name: missing[name] for name in wanted if name not in by_stem.values()}
        extra = {name: extra[name] for name in extra if name not in by_stem}
        if len(missing) > len(extra) or (kind == "input" and len(missing) < len(extra)):
            only = ((first, [*missing]), (second, [*extra]))
            told = [f"only {model.path} has {listed(names, 6)}" for model, names in only if names]
            hint = " Name those to compare with --only-output." if kind == "output" else ""
            raise UsageError(f"The models' {kind}s do not match: {'; '.join(told)}.{hint}")
        guessed = _in_order(missing, extra)
        aliases[kind] = by_stem | guessed
        if guessed:
            pairs = listed([f"{other} for {name}" for other, name in guessed.items()], 6)
            remarks.append(f"The {kind}s' names differ, so shapes and order decided: {pairs}.")
    paired = {aliases["output"].get(name, name) for name in second.outputs}
    compared = set(only_outputs or first.outputs)
    if left_out := sorted({*first.outputs, *paired} - compared):
        remarks.append(f"These outputs are not compared: {listed(left_out, 8)}.")
    return replace(second, aliases=aliases["input"], output_aliases=aliases["output"]), remarks


def _renumbered(ours: Iterable[str], theirs: Iterable[str]) -> set[str]:
    """Return the names that two exports share by chance, as they number unnamed outputs."""
    one, other = (set(filter(SERIAL.fullmatch, names)) for names in (ours, theirs))
    return one & other if one - other and other - one else set()


def _results(artifact: Artifact) -> dict[str, Field]:
    return {name: Field(spec.dtype, spec.shape) for name, spec in artifact.results.items()}


def _stem(name: str) -> str:
    """Strip what exporters add to a name: `serving_default_x:0`, `output.logits`, `output_0`."""
    return re.sub(r"^serving_default_|:0$|^.*\.|^output_(?=\d)", "", name)


def _in_order(ours: Mapping[str, Field], theirs: Mapping[str, Field]) -> dict[str, str]:
    """Pair the remaining names by shape and type.

    A SavedModel's order is only that of the alphabet, so each takes the first that fits.
    """
    left, pairs = dict(theirs), {}
    for name, field in ours.items():
        other = min(left, key=lambda each: _misfits(field, left[each]))
        pairs[other] = name
        del left[other]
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
