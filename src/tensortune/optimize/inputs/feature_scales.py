"""Find by trial runs the power of ten at which each weak input column affects the output.

Raw features have such scales, where a model's first weights have absorbed its scaler.
"""

import time
from collections.abc import Sequence

import numpy as np

from tensortune.core.process.worker import ChildError, ChildLostError
from tensortune.graph.inputs import Array
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays

UNITS = 10.0 ** np.arange(1, 8)
FAINT, FELT = 1 / 30, 1 / 5
"""Of the strongest feature's effect: below one a feature is made larger, until it has the other."""
MAX_FEATURES, SECONDS = 256, 1.0


def units_of(model: Runner, arrays: Arrays, names: Sequence[str]) -> dict[str, Array]:
    """Return a factor for each column, of the inputs in which some column hardly matters.

    `arrays` have normal values in these inputs, which are vectors or matrices.
    """
    units = {name: np.ones(arrays[name].shape[1:]) for name in names}
    features = [(name, at) for name in names for at in np.ndindex(units[name].shape)]
    if not 1 < len(features) <= MAX_FEATURES:
        return {}
    deadline = time.monotonic() + SECONDS

    def effect(name: str, at: tuple[int, ...], factor: float) -> float:
        if time.monotonic() > deadline:
            raise TimeoutError
        factors = np.ones_like(units[name])
        factors[at] = factor
        moved = arrays[name] * factors
        with np.errstate(over="ignore"):
            found = model.run({**arrays, name: moved.astype(arrays[name].dtype)})
        return max((_change(usual[output], found[output]) for output in usual), default=0)

    try:
        usual = model.run(arrays)
        effects = [effect(*feature, -1) for feature in features]
        for (name, at), own in zip(features, effects, strict=True):
            if own < FAINT * max(effects):
                felt = (unit for unit in UNITS if effect(name, at, unit) >= FELT * max(effects))
                units[name][at] = next(felt, 1)
    except ChildLostError:
        raise
    except (ChildError, TimeoutError):
        pass
    return {name: each for name, each in units.items() if (each > 1).any()}


def _change(before: Array, after: Array) -> float:
    """Return the mean change as a share of each column's size, or the share of changed labels."""
    if before.shape != after.shape or not before.size:
        return float(before.shape != after.shape)
    if before.dtype.kind != "f":
        return float(np.mean(before != after))
    before, after = (np.nan_to_num(np.atleast_1d(a), posinf=0, neginf=0) for a in (before, after))
    sizes = np.abs(before).max(0).astype(float)
    return float(np.mean(np.abs(before - after) / np.where(sizes > 0, sizes, np.inf)))
