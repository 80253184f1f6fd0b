"""What the user says of a model's inputs, and the shapes that follow from it."""

import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.quantities import listed, shown_shape
from tensortune.graph.ir import DeclaredShape, Shape

Array = np.ndarray[Any, Any]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
SPECIFICATION = re.compile(
    rf"(?P<name>.+?):[\[(]?(?P<shape>[\w\s,?-]*)[\])]?(?::(?P<low>{NUMBER})\.\.(?P<high>{NUMBER}))?"
)
LARGEST_AXIS = 2**31 - 1
USUAL_AXIS = 64
"""The size of a free axis other than the batch, where a run needs one and the user gave none."""
SAFE_IDS = (0, 1)
"""Valid for any table, mask or segment."""
MAX_ELEMENTS = 2**28
"""Of inputs that are made up."""


@dataclass(frozen=True)
class Specification:
    """One `--input`."""

    shape: tuple[int | str | None, ...]
    range: tuple[str, str] | None = None
    """As written, since a float cannot hold every id."""


@dataclass(frozen=True)
class InputOptions:
    """The flags that describe inputs: `--batch-size`, `--input`, `--inputs` and `--signature`."""

    batch_size: int | None = None
    specifications: Mapping[str, Specification] = field(default_factory=dict)
    sample: Mapping[str, Array] = field(default_factory=dict)
    other_axes: int | None = None
    """The size of free axes that nothing else settles. None leaves them unknown."""
    signature: str | None = None

    def bind(self, declared: Mapping[str, DeclaredShape]) -> dict[str, Shape]:
        """Return each input's shape. A free first axis is the batch."""
        for name in (*self.specifications, *self.sample):
            if name not in declared:
                names = listed(list(declared), 12) or "none"
                hint = did_you_mean(name, declared) or f" Its inputs: {names}."
                raise UsageError(f"The model has no input named {name}.{hint}")
        axes = {name: self._axes(name, shape) for name, shape in declared.items()}
        sizes = _named_sizes(axes)
        firsts = [each[0] for each in axes.values() if each and not _is_fixed(each[0][0])]
        batch = self.batch_size or next((s for first in firsts for s in first if _is_fixed(s)), 1)
        for first in firsts:
            sizes.update({name: batch for name in first if _is_name(name) and name not in sizes})

        def size(position: int, axis: tuple[Any, ...]) -> int | None:
            known = [sizes.get(each, each) for each in axis]
            return next(filter(_is_fixed, known), self.other_axes if position else batch)

        return {
            name: None if each is None else tuple(size(*axis) for axis in enumerate(each))
            for name, each in axes.items()
        }

    def _axes(self, name: str, declared: DeclaredShape) -> list[tuple[Any, ...]] | None:
        """Return, for each axis, what the model and then the user say of it."""
        said: list[Any] = [self.sample[name].shape] if name in self.sample else []
        said += [self.specifications[name].shape] if name in self.specifications else []
        if declared is None and not said:
            return None
        shapes = [(None,) * len(said[0]) if declared is None else declared, *said]
        axes = list(zip(*shapes, strict=False))
        is_one_rank = len(set(map(len, shapes))) == 1
        if not is_one_rank or any(len(set(filter(_is_fixed, axis))) > 1 for axis in axes):
            sources = ["the model", "--inputs" if name in self.sample else "--input", "--input"]
            sides = zip(sources, [declared, *said], strict=False)
            told = ", ".join(f"{who} {shown_shape(shape)}" for who, shape in sides)
            raise UsageError(f"The shapes of input {name} do not agree: {told}.")
        return axes


def _named_sizes(axes: Mapping[str, list[tuple[Any, ...]] | None]) -> dict[Any, int]:
    sizes: dict[Any, int] = {}
    for each in axes.values():
        for axis in each or ():
            for size in filter(_is_fixed, axis):
                sizes.update({name: size for name in axis if _is_name(name) and name not in sizes})
    return sizes


def _is_fixed(size: object) -> bool:
    return isinstance(size, int)


def _is_name(size: object) -> bool:
    return isinstance(size, str)


def parse_specifications(texts: Sequence[str]) -> dict[str, Specification]:
    return dict(map(_specification, texts))


def _specification(text: str) -> tuple[str, Specification]:
    found = SPECIFICATION.fullmatch(text)
    if not found:
        example = "as in ids:batch,64:0..999"
        raise UsageError(f"--input {text}: expected NAME:SHAPE[:LOW..HIGH], {example}.")
    shape = found["shape"].strip().removesuffix(",")
    words = shape.split("x" if re.fullmatch(r"\d+(x\d+)+", shape) else ",") if shape else []
    if found["low"] and float(found["low"]) > float(found["high"]):
        raise UsageError(f"--input {text}: the range ends below its start.")
    limits = (found["low"], found["high"]) if found["low"] else None
    return found["name"], Specification(tuple(_axis(text, w.strip()) for w in words), limits)


def _axis(text: str, word: str) -> int | str | None:
    if word in ("?", "-1", "None"):
        return None
    if word.isidentifier():
        return word
    if re.fullmatch(r"[0-9]{1,10}", word) and int(word) <= LARGEST_AXIS:
        return int(word)
    raise UsageError(f"--input {text}: {word!r} is neither a name nor a size below 2^31.")


def read_sample(path: Path) -> dict[str, Array]:
    """Read the .npz file of `--inputs`, without unpickling anything."""
    if os.path.isfile(path) and not zipfile.is_zipfile(path):
        raise UsageError(f"{path} is not a whole .npz file. Write one with `numpy.savez`.")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            sample = dict(arrays)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        hint = " Save text with `dtype=bytes`." if "allow_pickle" in str(error) else ""
        raise UsageError(f"Cannot read {path}: {error}.{hint}") from error
    if not sample or not all(isinstance(each, np.ndarray) for each in sample.values()):
        raise UsageError(f"{path} does not hold arrays. Write it with `numpy.savez`.")
    # NumPy saves bfloat16 as two bytes of no type.
    return {n: widened(a.view(BFLOAT16)) if a.dtype == "V2" else a for n, a in sample.items()}


def numpy_type(name: str | None) -> np.dtype[Any] | None:
    """Return NumPy's type, or None for text and for what only a runtime's own module converts.

    That includes the types that `ml_dtypes` adds to NumPy, since few runtimes take them.
    """
    is_own = name in np.sctypeDict and np.sctypeDict[name].__module__ == "numpy"
    return np.dtype(name) if name and is_own else None


def widened(value: Any) -> Array:
    """Return it as an array, in float32 if it is bfloat16."""
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype == BFLOAT16 else array


def cast(name: str, wanted: str | None, array: Array) -> Array:
    """Give a user's array the model's type. NumPy's defaults are wider than most models'."""
    dtype = numpy_type(wanted)
    if wanted == "string" and array.dtype.kind in "SU":
        return np.asarray(np.char.encode(array) if array.dtype.kind == "U" else array, object)
    if dtype is None and wanted != "string":
        return array
    if dtype is not None and array.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            converted = array.astype(dtype)
        if dtype.kind in "fc" or np.array_equal(converted, array):
            return converted
    raise UsageError(f"--inputs: {name} holds {array.dtype} values that are not {wanted}.")


def matching_names(globs: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the names that the globs of `--per-request` match. Each must match one."""
    matched: dict[str, None] = {}
    for glob in globs:
        if not (found := [name for name in names if name == glob or fnmatchcase(name, glob)]):
            known = listed(names, 12) or "none"
            raise UsageError(f"--per-request {glob} matches no input. The model's are: {known}.")
        matched |= dict.fromkeys(found)
    return list(matched)


def random_numbers(
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    limits: Sequence[Any] | None,
    random: np.random.Generator,
    deviation: float = 1,
) -> Array:
    """Draw evenly within the limits. Without any, integers are `SAFE_IDS` and floats are normal."""
    if dtype.kind in "biu":
        low, high = map(int, limits or SAFE_IDS)
        return np.asarray(random.integers(low, high, shape, dtype, endpoint=True))
    if limits:
        return np.asarray(random.uniform(float(limits[0]), float(limits[1]), shape), dtype)
    return np.asarray(random.normal(0, deviation, shape), dtype)
