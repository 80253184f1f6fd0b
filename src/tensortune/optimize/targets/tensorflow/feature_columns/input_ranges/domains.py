"""Which values to verify a model on, as far as its columns tell."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns.column_ir import (
    Bounded,
    Hashed,
    Matches,
    Slots,
    Vocabulary,
)
from tensortune.optimize.targets.tensorflow.feature_columns.input_ranges.uses import Use, uses
from tensortune.optimize.targets.tensorflow.feature_columns.match.terms import INTEGERS, Values
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import FrozenGraph
from tensortune.optimize.types import ValueDomain

HIGHEST_ID, HIGHEST_SMALL_ID, MAX_KEYS = 10**7, 9, 1000
DIGITS = "8765432109123456789"
LENGTHS = [n for d in range(1, 20) for n in (10 ** (d - 1), int(DIGITS[:d]), 10**d - 1)]
LIMITS = [n + step for n in (2**31, 2**32, 2**53, 2**63) for step in (-1, 0, 1)]
ODD_IDS = (0, -2, *(sign * n for n in (*LENGTHS, *LIMITS) for sign in (1, -1)))
ODD_WEIGHTS = (-1.5, -1.0, -1e-6, 1e-6, 1.0, 20.0)
ODD_WORDS = (b"no such word", b" ", b"-1", "çà ✓".encode())
TINY = 1e-30
"""The neighbour of 0. Runtimes differ on whether the true one, which is denormal, counts as 0."""


def value_domains(frozen: FrozenGraph, matches: Matches) -> dict[str, ValueDomain]:
    """Return, by input or feature, its usual values, its edge cases and those it rejects."""
    found = uses(frozen, matches)
    unpaired = {name for name, use in found.items() if use.weighs and not _partner(use, found)}
    always_present = unpaired.union(*(found[name].weighs for name in unpaired))
    given = {}
    for name, use in found.items():
        takes_padding = use.is_parsed_list or all(isinstance(x, Values) for x in use.other_readers)
        may_be_missing = use.is_masked and takes_padding and name not in always_present
        domain = replace(_values(use), may_be_missing=may_be_missing, weighs=_partner(use, found))
        if domain != ValueDomain():
            given[name] = domain
    return given


def _partner(use: Use, found: dict[str, Use]) -> str | None:
    """Return the input whose ids this one weighs, if both can be padded alike.

    Integer weights are missing as 0, which is not their type's padding.
    """
    if len(use.weighs) == 1 and (use.dtype == "float32" or use.is_parsed_list):
        return next((name for name in use.weighs if name in found), None)
    return None


def _values(use: Use) -> ValueDomain:
    if use.weighs:
        odd = (*ODD_WEIGHTS, 0.0) if use.is_parsed_list else ODD_WEIGHTS
        return ValueDomain((1, 3)) if use.dtype in INTEGERS else ValueDomain((0.1, 2.0), odd=odd)
    if use.dtype == "string":
        return ValueDomain(usual=_some(use.keys), odd=ODD_WORDS) if use.keys else ValueDomain()
    if use.dtype in INTEGERS and (use.is_id or use.keys or use.is_masked):
        return _ids(use)
    return _numbers(use) if use.boundaries else ValueDomain()


def _some(keys: list[Any]) -> tuple[Any, ...]:
    unique = sorted(set(keys))
    return tuple(unique[:: len(unique) // MAX_KEYS + 1])


def _ids(use: Use) -> ValueDomain:
    bounds, keys = np.iinfo(use.dtype), _some(use.keys)
    known = {id(ids): _ids_of_keys(ids) for ids, _ in use.lookups}

    def is_accepted(value: int) -> bool:
        return all(_highest_id(ids, value, known[id(ids)]) < rows for ids, rows in use.lookups)

    def fitting(values: Any) -> list[int]:
        """Keep the values that the type holds. A dense -1 is no value, but a missing one."""
        inside = {each for each in values if bounds.min <= each <= bounds.max}
        return sorted(inside if use.is_parsed_list or not use.is_masked else inside - {-1})

    unbounded = HIGHEST_SMALL_ID if use.other_readers else HIGHEST_ID
    highest = min(use.counts) - 1 if use.counts else unbounded
    # Of more values than a vocabulary has, one is sure to be outside it.
    probes = {highest, *range(min(highest, max(map(len, known.values()), default=0)) + 1)}
    ordinary = (0, highest) if all(map(is_accepted, probes)) else None
    usual = tuple(filter(is_accepted, fitting(keys)))
    if use.other_readers:
        usual = tuple(key for key in usual if not use.counts or 0 <= key <= highest)
        return ValueDomain(ordinary, usual)
    near = [each + step for each in (*use.counts, *keys[:8], *keys[-8:]) for step in (-1, 0, 1)]
    rare = fitting((*ODD_IDS, *near))
    odd = tuple(filter(is_accepted, rare))
    refused = [each for each in rare if not is_accepted(each)]
    if use.is_partitioned:  # TensorFlow numbers the parts in int32, where a huge id may wrap.
        refused = [each for each in refused if each < 2**31]
    rejected = sorted({*refused[:1], *refused[-1:]})
    return ValueDomain(ordinary, usual, odd, tuple(rejected))


def _ids_of_keys(ids: Slots) -> dict[int, int]:
    return dict(zip(ids.keys, ids.ids, strict=True)) if isinstance(ids, Vocabulary) else {}


def _highest_id(ids: Slots, value: int, known: dict[int, int]) -> int:
    match ids:
        case Hashed(_, buckets):
            return buckets - 1
        case Bounded(_, buckets, default):
            return value if 0 <= value < buckets else default
        case Vocabulary(_, keys, _, default, extra):
            return known.get(value, len(keys) + extra - 1 if extra else default)
    return value


def _numbers(use: Use) -> ValueDomain:
    edges = np.array(_some([each for each in use.boundaries if math.isfinite(each)]) or [0], "f4")
    margin = float(edges[-1] - edges[0]) / 4 or 1.0
    low, high = float(edges[0]) - margin, float(edges[-1]) + margin
    if use.dtype in INTEGERS:
        near = {math.floor(edge) + step for edge in edges for step in (-1, 0, 1)}
        return ValueDomain((math.floor(low), math.ceil(high)), odd=tuple(sorted(near)))
    sides = [np.nextafter(edges, np.float32(end)) for end in (-np.inf, np.inf)]
    beside = [np.where(edges == 0, np.copysign(TINY, side), side) for side in sides]
    return ValueDomain((low, high), odd=tuple(np.sort(np.concatenate([edges, *beside])).tolist()))
