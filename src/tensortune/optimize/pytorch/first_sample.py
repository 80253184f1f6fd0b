"""Find one set of inputs on which a module runs, making up what nobody has given."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed, shown_shape
from tensortune.graph.inputs import MAX_ELEMENTS, SAFE_IDS, USUAL_AXIS, Array, InputOptions, cast
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.pytorch.arguments import how_to_give, lacking
from tensortune.optimize.pytorch.axis_probes import result_of
from tensortune.optimize.pytorch.embedding_ranges import table_lengths
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.pytorch.user_function import explain
from tensortune.optimize.types import BATCH, Arrays

FREE_SIZES = (USUAL_AXIS, 16, 224, 8)
TYPES = ("float32", "int64", "bool")
MAX_TYPINGS = 24


@dataclass(frozen=True)
class KnownInputs:
    """What the user and the model say of the inputs, by their names."""

    given: InputOptions
    arrays: Arrays
    shapes: Mapping[str, DeclaredShape]
    """Of those without an array."""
    dtypes: Mapping[str, str]
    """The certain ones."""


def first_sample(source: Source, known: KnownInputs, folder: Path) -> dict[str, Array]:
    """Return the first inputs on which the module runs, of those that are tried.

    An error names the line that failed, if it is below `folder`.
    """
    if missing := [n for n in source.inputs if n not in known.arrays and known.shapes[n] is None]:
        raise lacking(missing)
    failures = []
    for arrays in _attempts(source, known):
        try:
            result = result_of(source, arrays)
        except (Exception, SystemExit) as error:
            shown = [f"{n} ({a.dtype} {shown_shape(a.shape)})" for n, a in arrays.items()]
            failures.append(f"The model fails on {listed(shown, 8)}: {explain(error, folder)}.")
            continue
        if not named_outputs(result):
            kind = type(result).__name__
            raise UsageError(
                f"The model's output, of type {kind}, holds no tensor. Return tensors, alone or in "
                "tuples, lists, dictionaries or dataclasses."
            )
        return arrays
    raise UsageError(f"{failures[0]} {how_to_give(source.inputs)}")


def _attempts(source: Source, known: KnownInputs) -> Iterator[dict[str, Array]]:
    """Yield inputs of each shape and type that is worth a try, the likeliest first."""
    unsure = [name for name in source.inputs if name not in known.dtypes]
    for shapes in _shapings(known):
        dtypes = {name: _likely_type(source, name, known) for name in source.inputs}
        tables: dict[str, int] = {}

        def arrays(types: Mapping[str, str]) -> dict[str, Array]:
            return {n: _values(n, types[n], shapes.get(n), known, tables.get(n)) for n in types}  # noqa: B023

        # A run stops at the first table that it reaches with floats.
        while shapes and (found := table_lengths(source, arrays(dtypes))).keys() - tables.keys():
            tables |= found
            dtypes |= {name: "int64" for name in found if name in unsure and name in shapes}
        groups = [[name] for name in unsure] + [[name for name in unsure if name not in tables]]
        changes = [dict.fromkeys(group, kind) for group in groups for kind in TYPES]
        typings = {tuple((dtypes | change).items()): None for change in [{}, *changes]}
        for typing in list(typings)[:MAX_TYPINGS]:
            given = [(n, kind) for n, kind in typing if n in known.arrays and n in unsure]
            if all(_can_hold(known.arrays[n], kind) for n, kind in given):
                yield arrays(dict(typing))


def _can_hold(array: Array, dtype: str) -> bool:
    with np.errstate(invalid="ignore"):
        return "float" in dtype or np.array_equal(array.astype(dtype), array)


def _shapings(known: KnownInputs) -> Iterator[dict[str, tuple[int, ...]]]:
    """Try sizes for the free axes, among them those of other inputs, which they may be tied to."""
    shapes = {name: shape or () for name, shape in known.shapes.items()}
    named = {
        word: size
        for name, array in known.arrays.items()
        if name in known.given.specifications
        for word, size in zip(known.given.specifications[name].shape, array.shape, strict=True)
        if isinstance(word, str)
    }
    stated = [*shapes.values(), *(array.shape for array in known.arrays.values())]
    has_batch = any(BATCH in shape for shape in shapes.values())
    batches = [s[0] for s in stated if s and isinstance(s[0], int)][:1]
    others = [size for shape in stated for size in shape[1:] if isinstance(size, int)]
    seen: list[dict[str, tuple[int, ...]]] = []

    def size_of(axis: int, word: int | str | None, batch: int, free: int) -> int:
        if isinstance(word, int):
            return word
        is_batch = word == BATCH or (axis == 0 and not (word and has_batch))
        return named.get(word or "") or (batch if is_batch else free)

    for batch in (*batches, 2, 1) if known.arrays else (2, *batches, 1):
        for free in (FREE_SIZES[0], *others[:4], *FREE_SIZES[1:]):
            sizes = {
                name: tuple(size_of(*axis, batch, free) for axis in enumerate(shape))
                for name, shape in shapes.items()
            }
            is_small = sum(map(prod, sizes.values())) <= MAX_ELEMENTS
            if not is_small and not seen:
                raise UsageError(f"--input asks for more than {MAX_ELEMENTS:,} values.")
            if is_small and sizes not in seen:
                seen.append(sizes)
                yield sizes


def _likely_type(source: Source, name: str, known: KnownInputs) -> str:
    """Guess a type from the weights, the sample or the range. `ids:batch,16:0..999` is int64."""
    if name in known.dtypes:
        return known.dtypes[name]
    weights = {str(each.dtype).removeprefix("torch.") for each in source.module.parameters()}
    floats = weights.pop() if weights in ({"float64"}, {"float16"}) else "float32"
    if name in known.arrays:
        dtype = known.arrays[name].dtype
        if dtype.kind not in "biufc":
            raise UsageError(f"--inputs: {name} holds {dtype} values, but a tensor holds numbers.")
        return floats if dtype.kind == "f" else "complex64" if dtype.kind == "c" else dtype.name
    specification = known.given.specifications.get(name)
    limits = specification and specification.range
    is_whole = all(e.lstrip("+-").isdigit() for e in limits) if limits else "attention_mask" in name
    return "int64" if is_whole else floats


def _values(
    name: str, dtype: str, shape: tuple[int, ...] | None, known: KnownInputs, table: int | None
) -> Array:
    """Return the known array in this type, or else random values. A mask has padding at its end."""
    dtype = "float32" if dtype == "bfloat16" else dtype
    if shape is None:
        return cast(name, dtype, known.arrays[name])
    random = np.random.default_rng(list(name.encode()))
    specification = known.given.specifications.get(name)
    limits = specification and specification.range
    if "mask" in name.lower() and shape and (not limits or list(map(float, limits)) == [0, 1]):
        kept = np.arange(shape[-1]) < shape[-1] - shape[-1] // 4
        return np.broadcast_to(kept, shape).astype(dtype)
    if np.dtype(dtype).kind in "fc":
        if not limits:
            return np.asarray(random.normal(size=shape), dtype)
        return np.asarray(random.uniform(float(limits[0]), float(limits[1]), shape), dtype)
    low, high = map(_whole, limits) if limits else (0, table - 1) if table else SAFE_IDS
    return np.asarray(random.integers(low, high, shape, endpoint=True)).astype(dtype)


def _whole(text: str) -> int:
    return int(text) if text.lstrip("+-").isdigit() else int(float(text))
