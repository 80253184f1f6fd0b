"""Check that a model gives the original's outputs."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tensortune.core.children import ChildError, ChildLostError
from tensortune.core.errors import UsageError
from tensortune.core.quantities import shown_shape
from tensortune.graph.inputs import Array
from tensortune.optimize.masks import per_token
from tensortune.optimize.running import Runner
from tensortune.optimize.samples import Sample

RELATIVE_TOLERANCE = 1e-4
"""Of an output's largest value. Reordered float32 sums stay below a tenth of that."""
ROUNDINGS = 8
"""For narrower floats, so many of their own steps."""
GAP = 1000
"""Values so many times beyond the rest and 1, as masked logits are, set no scale for the rest."""
ASK_FOR_INPUTS = "Give real inputs with --inputs, or their ranges with --input."
UNDEFINED = (
    "It differs from the original at padding before a row's first token, which has nothing to "
    "attend to. Those positions are not compared."
)


@dataclass(frozen=True)
class Verdict:
    errors: Mapping[str, float]
    reason: str | None
    """Why the model does not pass."""
    notes: tuple[str, ...] = ()


class Reference:
    """What the original gives for each sample. A seeded one that it rejects is dropped."""

    def __init__(
        self, original: Runner, samples: Iterable[Sample], tolerance: float | None
    ) -> None:
        self._tolerance = tolerance
        self.answers: list[tuple[Sample, dict[str, Array] | None]] = []
        path, causes = original.artifact.path, self.extend(original, samples)
        outputs = [each for _, each in self.answers if each is not None]
        if not outputs:
            raise UsageError(f"{path} fails on every seeded sample: {causes[0]}. {ASK_FOR_INPUTS}")
        arrays = [array for each in outputs for array in each.values()]
        if not any(a.size and (a.dtype.kind != "f" or np.isfinite(a).any()) for a in arrays):
            raise UsageError(f"{path} gives no numbers to compare, on any sample. {ASK_FOR_INPUTS}")
        self._scales = {
            name: float(np.median([_scales(each[name])[0] for each in outputs]))
            for name in outputs[0]
        }

    def extend(self, original: Runner, samples: Iterable[Sample]) -> list[str]:
        """Return the causes for which samples were rejected."""
        causes = []
        for sample in samples:
            try:
                self.answers.append((sample, original.run(sample.arrays)))
            except ChildError as error:
                if sample.must_run or isinstance(error, ChildLostError):
                    path = original.artifact.path
                    raise UsageError(f"{path} fails on {sample.label}: {error}") from error
                self.answers += [(sample, None)] * sample.must_be_rejected
                causes.append(str(error).rstrip("."))
        return causes

    def judge(
        self,
        model: Runner,
        applies: Callable[[Sample], bool] = lambda sample: True,
        is_lossy: bool = False,
    ) -> Verdict:
        """Raise `ChildLostError` if it crashes or hangs.

        Unless the user gave a tolerance, a lossy model need only give numbers in the right places.
        """
        errors: dict[str, float] = {}
        notes: tuple[str, ...] = ()
        least = sys.float_info.max if is_lossy and self._tolerance is None else 0.0
        worst: tuple[float, str | None] = 0.0, None
        for sample, expected in (each for each in self.answers if applies(each[0])):
            try:
                outputs = model.run(sample.arrays)
            except ChildLostError as error:
                raise ChildLostError(f"on {sample.label}, {error}") from error
            except ChildError as error:
                if expected is not None:
                    return Verdict({}, f"it fails on {sample.label}, with {error}")
                continue
            if expected is None:
                worst = math.inf, f"it accepts {sample.label}, which the original rejects"
                continue
            for own_name, found in outputs.items():
                name = model.artifact.output_aliases.get(own_name, own_name)
                defined = _where_defined(expected[name], found, sample)
                if defined is not found and not is_lossy:
                    parts = self._parts(name, expected[name], found)
                    notes = (UNDEFINED,) if any(difference(*p[:2]) > p[2] for p in parts) else notes
                for ours, theirs, allowed in self._parts(name, expected[name], defined):
                    gap = difference(ours, theirs)
                    errors[name] = max(errors.get(name, 0.0), gap)
                    if gap > max(allowed, least, worst[0]):
                        how = _described(ours, theirs, gap, allowed)
                        worst = gap, f"output {name} {how}, on {sample.label}"
        return Verdict(errors, worst[1], () if worst[1] else notes)

    def _parts(self, name: str, expected: Array, found: Array) -> list[tuple[Array, Array, float]]:
        """Return the values that are compared, each with the difference that is allowed."""
        is_scaled = expected.dtype.kind in "fc" and expected.shape == found.shape
        if self._tolerance is not None or not is_scaled:
            return [(expected, found, self._tolerance or 0.0)]
        step = max(float(np.finfo(a.dtype).eps) for a in (expected, found) if a.dtype.kind in "fc")
        relative = max(RELATIVE_TOLERANCE, ROUNDINGS * step)
        scales = _scales(expected)
        allowed = [relative * max(scale, self._scales[name]) for scale in scales]
        if len(scales) == 1:
            return [(expected, found, allowed[0])]
        ranks = np.searchsorted(scales[:-1], np.abs(expected))
        return [(expected[ranks == n], found[ranks == n], most) for n, most in enumerate(allowed)]


def _where_defined(expected: Array, found: Array, sample: Sample) -> Array:
    """Put the expected values where a decoder has seen no token yet."""
    is_token = per_token(expected, sample.tokens)
    if is_token is None or is_token[:, 0].all() or expected.shape != found.shape:
        return found
    has_begun = np.logical_or.accumulate(is_token, axis=1)
    return np.where(has_begun, found, expected).astype(found.dtype, copy=False)


def _scales(array: Array) -> list[float]:
    """Return the largest magnitude below each gap, and the largest of all."""
    if array.dtype.kind not in "fc":
        return [0.0]
    sizes = np.abs(array)
    if (largest := float(sizes.max(initial=0))) <= GAP:  # Sorting a decoder's logits takes long.
        return [largest]
    sizes = np.sort(sizes[np.isfinite(sizes)])
    ends = sizes[:-1][sizes[1:] / GAP > np.maximum(sizes[:-1], 1)]
    return [*map(float, ends), float(sizes.max(initial=0))]


def difference(expected: Array, found: Array) -> float:
    """Return the largest one. NaN and each infinity equal only themselves."""
    is_text = [array.dtype.kind in "OSU" for array in (expected, found)]
    if expected.shape != found.shape or is_text[0] != is_text[1]:
        return math.inf
    if is_text[0]:
        return 0.0 if _encoded(expected) == _encoded(found) else math.inf
    if expected.dtype.kind == found.dtype.kind == "f":
        with np.errstate(invalid="ignore", over="ignore"):
            if math.isfinite(largest := float(np.abs(expected - found).max(initial=0))):
                return largest
    is_whole = expected.dtype.kind in "biu" and found.dtype.kind in "biu"
    differs = (expected != found) & ((expected == expected) | (found == found))
    wide = object if is_whole else np.result_type(expected, found, np.float64)
    largest = float(
        np.abs(expected[differs].astype(wide) - found[differs].astype(wide)).max(initial=0)
    )
    return math.inf if math.isnan(largest) else largest


def _encoded(array: Array) -> list[bytes]:
    return [each.encode() if isinstance(each, str) else each for each in array.ravel().tolist()]


def _described(expected: Array, found: Array, error: float, allowed: float) -> str:
    if expected.shape != found.shape:
        return f"has the shape {shown_shape(found.shape)}, not {shown_shape(expected.shape)}"
    if math.isinf(error):
        is_float = "f" in (expected.dtype.kind, found.dtype.kind)
        return "differs in where it is NaN or infinite" if is_float else "differs"
    return f"differs by {error:.2g}, where {allowed:.2g} is allowed"
