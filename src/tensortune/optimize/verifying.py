"""Check that a model gives the original's outputs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tensortune.core.children import ChildError, ChildLostError
from tensortune.core.errors import UsageError
from tensortune.core.quantities import shown_shape
from tensortune.graph.inputs import Array
from tensortune.optimize.running import Runner
from tensortune.optimize.samples import Sample

RELATIVE_TOLERANCE = 1e-4
"""Of an output's largest value. Reordered float32 sums stay below a tenth of that."""
ROUNDINGS = 8
"""For narrower floats, so many of their own steps."""
ASK_FOR_INPUTS = "Give real inputs with --inputs, or their ranges with --input."


@dataclass(frozen=True)
class Verdict:
    errors: Mapping[str, float]
    reason: str | None
    """Why the model does not pass."""


class Reference:
    """What the original gives for each sample. A seeded one that it rejects is dropped."""

    def __init__(
        self, original: Runner, samples: Iterable[Sample], tolerance: float | None
    ) -> None:
        self._tolerance = tolerance
        self.answers: list[tuple[Sample, dict[str, Array] | None]] = []
        path, causes = original.artifact.path, []
        for sample in samples:
            try:
                self.answers.append((sample, original.run(sample.arrays)))
            except ChildError as error:
                if sample.must_run or isinstance(error, ChildLostError):
                    raise UsageError(f"{path} fails on {sample.label}: {error}") from error
                self.answers += [(sample, None)] * sample.must_be_rejected
                causes.append(str(error).rstrip("."))
        outputs = [each for _, each in self.answers if each is not None]
        if not outputs:
            raise UsageError(f"{path} fails on every seeded sample: {causes[0]}. {ASK_FOR_INPUTS}")
        arrays = [array for each in outputs for array in each.values()]
        if not any(a.size and (a.dtype.kind != "f" or np.isfinite(a).any()) for a in arrays):
            raise UsageError(f"{path} gives no numbers to compare, on any sample. {ASK_FOR_INPUTS}")
        self._scales = {
            name: float(np.median([_scale(each[name]) for each in outputs])) for name in outputs[0]
        }

    def judge(self, model: Runner) -> Verdict:
        """Raise `ChildError` if it fails where the original does not."""
        errors: dict[str, float] = {}
        worst: tuple[float, str | None] = 0.0, None
        for sample, expected in self.answers:
            outputs = _outputs(model, sample, may_fail=expected is None)
            if expected is None and outputs is not None:
                worst = math.inf, f"it accepts {sample.label}, which the original rejects"
            for name, array in (expected or {}).items():
                assert outputs is not None
                error, allowed = difference(array, outputs[name]), self._allowed(name, array)
                errors[name] = max(errors.get(name, 0.0), error)
                if error > allowed and error > worst[0]:
                    how = _described(array, outputs[name], error, allowed)
                    worst = error, f"output {name} {how}, on {sample.label}"
        return Verdict(errors, worst[1])

    def _allowed(self, name: str, expected: Array) -> float:
        if self._tolerance is not None or expected.dtype.kind not in "fc":
            return self._tolerance or 0.0
        relative = max(RELATIVE_TOLERANCE, ROUNDINGS * float(np.finfo(expected.dtype).eps))
        return relative * max(_scale(expected), self._scales[name])


def _outputs(model: Runner, sample: Sample, may_fail: bool) -> dict[str, Array] | None:
    try:
        outputs = model.run(sample.arrays)
    except ChildError as error:
        if may_fail and not isinstance(error, ChildLostError):
            return None
        raise ChildError(f"on {sample.label}, {error}") from error
    return {model.artifact.output_aliases.get(name, name): a for name, a in outputs.items()}


def _scale(array: Array) -> float:
    is_float = array.dtype.kind in "fc"
    return float(np.abs(array[np.isfinite(array)]).max(initial=0)) if is_float else 0.0


def difference(expected: Array, found: Array) -> float:
    """Return the largest one. NaN and each infinity equal only themselves."""
    is_text = [array.dtype.kind in "OSU" for array in (expected, found)]
    if expected.shape != found.shape or is_text[0] != is_text[1]:
        return math.inf
    if is_text[0]:
        return 0.0 if _encoded(expected) == _encoded(found) else math.inf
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
