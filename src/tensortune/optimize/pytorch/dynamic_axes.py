"""Name the free axes, apply what `--input` says of them, and find sizes at which they run."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tensortune.core.names import Names
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.pytorch.axis_probes import (
    Axis,
    Probe,
    Tie,
    counts_items,
    free_axes,
    resized,
)
from tensortune.optimize.types import BATCH, Arrays

Ties = Mapping[str, Tie]
FEW_ROWS = 7


def specified_axes(given: InputOptions) -> dict[Axis, int | str]:
    """Return the size or the name that `--input` gives each axis."""
    return {
        (name, position): word
        for name, specification in given.specifications.items()
        for position, word in enumerate(specification.shape)
        if word is not None
    }


def find_ties(probe: Probe, given: InputOptions) -> dict[str, Tie]:
    """Return the groups of free axes that change together, each under a name."""
    probe, specified = _varied(_with_few_rows(probe)), specified_axes(given)
    fixed = [axis for axis, word in specified.items() if word == probe.size(axis)]
    free = free_axes(probe, fixed)
    batch = _batch(probe, free, specified)
    ties: dict[str, Tie] = {}
    names = Names("_")
    for tie in sorted(free, key=lambda tie: tie[0][1]):
        if tie in batch:
            ties[BATCH] = (*ties.get(BATCH, ()), *tie)
        elif probe.size(tie[0]) > 1 and not (batch and _spills(probe, tie, batch[0], free)):
            ties[names.unique(_usual_name(probe.arrays, tie[0]))] = tie
    return ties


def with_batch(probe: Probe, ties: Ties, given: InputOptions) -> Ties:
    """Find which of the axes that a file declares as free counts items."""
    if BATCH in ties:
        return ties
    others = {tie: running_sizes(probe, BATCH, tie)[1:] for tie in ties.values()}
    free = {tie: sizes[0] for tie, sizes in others.items() if sizes}
    batch = _batch(probe, free, specified_axes(given))[:1]
    return {BATCH if tie in batch else name: tie for name, tie in ties.items()}


def _with_few_rows(probe: Probe) -> Probe:
    """Return a probe with a small batch, as a user's sample may hold thousands of rows."""
    rows = max((len(array) for array in probe.arrays.values() if array.ndim), default=0)
    if rows <= 2 * FEW_ROWS:
        return probe
    firsts = [(name, 0) for name, array in probe.arrays.items() if array.shape[:1] == (rows,)]
    small = Probe(probe.source, resized(probe.arrays, dict.fromkeys(firsts, FEW_ROWS)))
    is_distinct = not any(FEW_ROWS in array.shape for array in probe.arrays.values())
    return small if is_distinct and small.outputs({}) else probe


def _varied(probe: Probe) -> Probe:
    """Add noise to constant inputs. With all zeros, every axis would seem to count items."""
    random = np.random.default_rng(0)
    noisy = {
        name: (array + random.uniform(0, 1, array.shape)).astype(array.dtype)
        for name, array in probe.arrays.items()
        if array.dtype.kind == "f" and array.ndim > 1 and len(np.unique(array)) == 1
    }
    varied = Probe(probe.source, {**probe.arrays, **noisy})
    return varied if noisy and varied.outputs({}) else probe


def _batch(probe: Probe, free: Mapping[Tie, int], specified: Mapping[Axis, int | str]) -> list[Tie]:
    """Return the ties that count items. Inputs that never meet, as in two towers, have one each."""
    if named := [tie for tie in free if BATCH in map(specified.get, tie)]:
        return named
    firsts = [tie for tie in free if not any(position for _, position in tie)]
    apart = [t for t in free if not _is_of_features(probe, t) and counts_items(probe, t, free[t])]
    likely = apart or (firsts if len(firsts) == 1 else [])
    small = [tie for tie in likely if probe.at(tie, 2) or probe.size(tie[0]) == 1]
    ranked = sorted(small, key=lambda tie: (min(p for _, p in tie), -len(tie)))
    return ranked[:1] + [
        tie
        for tie in ranked[1:]
        if tie in apart and tie in firsts and probe.size(tie[0]) == probe.size(ranked[0][0])
    ]


def _is_of_features(probe: Probe, tie: Tie) -> bool:
    """Whether these are the last axes of float inputs, which are hardly a batch."""
    arrays = probe.arrays
    return all(arrays[n].dtype.kind == "f" and 0 < p == arrays[n].ndim - 1 for n, p in tie)


def _spills(probe: Probe, tie: Tie, batch: Tie, free: Mapping[Tie, int]) -> bool:
    """Whether a change of these axes changes the outputs' batch size, so that they are not free.

    For example:

        x = x.view(-1, 784)  # A picture of twice the height runs, but as two items.
    """
    usual, more, other = (probe.outputs({}), *(probe.at(t, free[t]) for t in (batch, tie)))
    assert usual and more and other
    return any(
        (rows, changed) == (probe.size(batch[0]), free[batch]) and spilt != rows
        for name in usual
        for rows, changed, spilt in zip(
            usual[name].shape, more[name].shape, other[name].shape, strict=True
        )
    )


def _usual_name(arrays: Arrays, axis: Axis) -> str:
    array, from_end = arrays[axis[0]], arrays[axis[0]].ndim - axis[1]
    is_picture = array.ndim >= 4 and array.dtype.kind != "b" and axis[1] > 0 and from_end <= 3
    if is_picture and array.shape[-1] <= 4:  # Its channels come last.
        from_end -= 1
    return {1: "width", 2: "height"}.get(from_end, "length") if is_picture else "length"


def apply_specified(
    probe: Probe, ties: Ties, given: InputOptions
) -> tuple[dict[str, Tie], dict[Axis, int]]:
    """Return the ties that `--input` leaves free, and the sizes that it asks for."""
    specified = specified_axes(given)
    loose = [(None, (axis,)) for axis in specified if not any(axis in tie for tie in ties.values())]
    merged: dict[str, Tie] = {}
    names = Names("_")
    for word in dict.fromkeys(specified.values()):
        names.unique(str(word))
    words_for: dict[int | str, str] = {}
    sizes: dict[Axis, int] = {}
    for name, tie in [*ties.items(), *loose]:
        words = [specified[axis] for axis in tie if axis in specified]
        if numbers := [word for word in words if isinstance(word, int)]:
            sizes |= dict.fromkeys(tie, numbers[0])
            continue
        if name != BATCH:
            name = words_for.get(words[0], str(words[0])) if words else names.unique(name or "")
        words_for |= dict.fromkeys(words, name)
        merged[name] = (*merged.get(name, ()), *tie)
        sizes |= dict.fromkeys(tie, probe.size(merged[name][0]))
    return merged, sizes | {axis: word for axis, word in specified.items() if isinstance(word, int)}


def trial_sizes(size: int) -> list[list[int]]:
    """Return smaller, larger and far smaller sizes, odd ones first. One of each list is wanted."""
    step = size & -size
    lists = [
        [size * 2 // 3 | 1, size - step, size // 2, size - 1],
        [size * 4 // 3 + 1 | 1, size + step, 2 * size, size + 1],
        [size // 8 | 1, size // 4, size // 2, 3 * size, 2],
    ]
    return [[each for each in sizes if 1 < each != size] for sizes in lists]


def running_sizes(probe: Probe, name: str, tie: Tie) -> list[int]:
    """Return the usual size of these axes, and then others at which the module runs."""
    sizes = [probe.size(tie[0])]
    for trials in [[3, 2, 4, 1, 2 * sizes[0]]] if name == BATCH else trial_sizes(sizes[0]):
        sizes += next(([n] for n in trials if n not in sizes and probe.at(tie, n)), [])
    return sizes


def input_shapes(arrays: Arrays, ties: Ties) -> dict[str, DeclaredShape]:
    names = {axis: name for name, tie in ties.items() for axis in tie}
    return {
        name: tuple(names.get((name, position), size) for position, size in enumerate(array.shape))
        for name, array in arrays.items()
    }


def output_shapes(
    probe: Probe, ties: Ties, sizes: Mapping[str, Sequence[int]]
) -> Iterator[tuple[str, DeclaredShape]]:
    """Yield each output's shape. An axis that changes, but like none of the inputs', is None."""

    def axis(output: str, position: int) -> int | str | None:
        seen = {
            name: [(probe.at(tie, n) or usual)[output].shape[position] for n in sizes[name]]
            for name, tie in ties.items()
        }
        causes = [name for name, each in seen.items() if len(set(each)) > 1]
        if not causes:
            return int(usual[output].shape[position])
        return causes[0] if len(causes) == 1 and seen[causes[0]] == sizes[causes[0]] else None

    usual = probe.outputs({}) or {}
    for output, array in usual.items():
        yield output, tuple(axis(output, position) for position in range(array.ndim))
