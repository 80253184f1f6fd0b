"""Record the original's outputs on the samples, and compare another model's with them."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError, ChildLostError
from tensortune.core.quantities import shown_shape
from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.clues.types import Clues
from tensortune.optimize.inputs.samples import Sample
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Arrays
from tensortune.optimize.verify.causality import TokenAxes, where_blind
from tensortune.optimize.verify.rounding import nearest, nudge
from tensortune.optimize.verify.ties import Scores, sorted_scores, without_ties
from tensortune.optimize.verify.tolerance import Excess, Family, Magnitudes, Tolerance, worst_excess

ASK_FOR_INPUTS = "Give real inputs with --inputs, or their ranges with --input."
MAX_SHOWN = 8
BLIND_ROWS = (
    "It differs from the original at padding before a row's first token, where causal attention "
    "has nothing to attend to. Those positions are not compared."
)
TIES = (
    "It ranks entries with equal scores in another order than the original. On made-up samples, "
    "those entries are compared by their scores alone."
)
UNCHECKED_IDS = (
    "On the GPU, an id beyond its table raises no error as in the original, but looks up zeros. "
    "Check the ids' range before the call."
)


@dataclass(frozen=True)
class Verdict:
    """How a model compares: each output's largest error, and why it fails if it does."""

    errors: Mapping[str, float]
    reason: str | None
    """Why the model does not pass."""
    notes: tuple[str, ...] = ()


@dataclass(eq=False)
class Answer:
    """What the original gives for a sample."""

    sample: Sample
    outputs: dict[str, Array] | None
    """None if it rejects the sample."""
    magnitudes: dict[str, Magnitudes] = field(default_factory=dict)
    nearby: list[dict[str, Array]] | None = None
    """What it gives for inputs that differ from these by rounding alone."""


class Reference:
    """What the original gives for each sample. A seeded one that it rejects is dropped."""

    def __init__(
        self,
        original: Runner,
        samples: Iterable[Sample],
        tolerance: float | None,
        clues: Clues | None = None,
        only: Collection[str] = (),
    ) -> None:
        """With `only`, the other outputs are left out."""
        self._original, self._tolerance, self._only = original, tolerance, only
        self._clues = clues or Clues()
        self._families: dict[tuple[str, str], Family] = {}
        self.answers: list[Answer] = []
        self.causal_axes: TokenAxes = {}
        causes = self.extend(samples)
        if not self.accepted:
            path = original.artifact.path
            raise UsageError(f"{path} fails on every seeded sample: {causes[0]}. {ASK_FOR_INPUTS}")

    @property
    def accepted(self) -> list[tuple[Sample, dict[str, Array]]]:
        return [(each.sample, each.outputs) for each in self.answers if each.outputs is not None]

    def extend(
        self, samples: Iterable[Sample], is_wanted: Callable[[Arrays], bool] = lambda outputs: True
    ) -> list[str]:
        """Run the original on further samples. Return the errors with which it rejected some."""
        causes = []
        self._families.clear()
        for sample in samples:
            try:
                found = self._original.run(sample.arrays)
            except ChildError as error:
                if sample.must_run or isinstance(error, ChildLostError):
                    path = self._original.artifact.path
                    raise UsageError(f"{path} fails on {sample.label}: {error}") from error
                if sample.must_be_rejected:
                    self.answers.append(Answer(sample, None))
                causes.append(str(error).rstrip("."))
                continue
            outputs = {name: found[name] for name in self._only or found}
            is_dropped = sample.needs_numbers and any((a != a).any() for a in outputs.values())
            if not is_dropped and is_wanted(outputs):
                self.answers.append(Answer(sample, outputs))
        return causes

    def compare(
        self,
        model: Runner,
        applies: Callable[[Sample], bool] = lambda sample: True,
        is_lossy: bool = False,
        gives_zeros: bool = False,
    ) -> Verdict:
        """Compare a model with the original on each sample that applies.

        Raise `ChildLostError` if it crashes or hangs. Unless the user gave a tolerance, a lossy
        model need only give numbers in the right places. With `gives_zeros`, its runtime is known
        to look up zeros for an id that is out of range.
        """
        errors: dict[str, float] = {}
        notes: dict[str, None] = {}
        reason = None
        for answer in (each for each in self.answers if applies(each.sample)):
            if answer.sample.is_extreme and (is_lossy or self._tolerance is not None):
                continue
            label = answer.sample.label
            try:
                outputs = model.run(answer.sample.arrays)
            except ChildLostError as error:
                raise ChildLostError(f"on {label}, {error}") from error
            except ChildError as error:
                if answer.outputs is not None:
                    return Verdict({}, f"it fails on {label}, with {error}")
                continue
            if answer.outputs is None and gives_zeros:
                notes[UNCHECKED_IDS] = None
            elif answer.outputs is None:
                reason = reason or f"it accepts {label}, which the original rejects"
            outputs = {model.artifact.output_aliases.get(n, n): a for n, a in outputs.items()}
            for name, expected in (answer.outputs or {}).items():
                found, fault = outputs[name], self._fault(answer, name, outputs[name], is_lossy)
                if fault and (seen := self._without_blind_rows(answer, name, found)) is not found:
                    found, fault = seen, self._fault(answer, name, seen, is_lossy)
                    notes[BLIND_ROWS] = None
                if fault and not reason and not answer.sample.must_run:
                    found = self._without_ties(answer, name, {**outputs, name: found})
                    if not (fault := self._fault(answer, name, found, is_lossy)):
                        notes[TIES] = None
                if fault and not reason and not answer.sample.is_exact:
                    found = nearest(expected, found, [each[name] for each in self._nearby(answer)])
                    fault = self._fault(answer, name, found, is_lossy)
                errors[name] = max(errors.get(name, 0.0), difference(expected, found))
                reason = reason or (fault and f"output {name} {fault}, on {label}")
        return Verdict(errors, reason, () if reason else tuple(notes))

    def _nearby(self, answer: Answer) -> list[dict[str, Array]]:
        if answer.nearby is None:
            answer.nearby = []
            for arrays in nudge(answer.sample.arrays, self._clues):
                with suppress(ChildError):
                    answer.nearby.append(self._original.run(arrays))
        return answer.nearby

    def _fault(self, answer: Answer, name: str, found: Array, is_lossy: bool) -> str | None:
        """Say how an output differs, if it does by more than is allowed."""
        assert answer.outputs
        expected = answer.outputs[name]
        if expected.shape != found.shape:
            return f"has the shape {shown_shape(found.shape)}, not {shown_shape(expected.shape)}"
        largest = difference(expected, found)
        floats = [each.dtype for each in (expected, found) if each.dtype.kind in "fc"]
        if math.isinf(largest):
            return "differs in where it is NaN or infinite" if floats else "differs"
        if not largest or (is_lossy and self._tolerance is None):
            return None
        excess: Excess | None
        if self._tolerance is not None or expected.dtype.kind not in "fc":
            excess = worst_excess(_errors(expected, found), self._tolerance or 0.0)
        else:
            narrowest = max(floats, key=lambda dtype: np.finfo(dtype).eps)
            tolerance = self._tolerance_of(answer, name)
            excess = tolerance.excess(expected, _errors(expected, found), narrowest)
        if excess is None:
            return None
        place = f" at {list(excess.position)}" if expected.size > 1 else ""
        if not answer.sample.must_run and expected.ndim:
            place += _row_shown(answer.sample.arrays, len(expected), excess.position[0])
        return f"differs by {excess.error:.2g}{place}, where {excess.allowed:.2g} is allowed"

    def _tolerance_of(self, answer: Answer, name: str) -> Tolerance:
        def magnitudes(each: Answer) -> Magnitudes:
            assert each.outputs
            if name not in each.magnitudes:
                each.magnitudes[name] = Magnitudes(each.outputs[name])
            return each.magnitudes[name]

        family = answer.sample.family
        if (family, name) not in self._families:
            members = [a for a in self.answers if a.outputs and family in ("", a.sample.family)]
            self._families[family, name] = Family(list(map(magnitudes, members)))
        is_squashed = self._clues.outputs[name].is_squashed
        return Tolerance(magnitudes(answer), self._families[family, name], is_squashed)

    @cached_property
    def _scores(self) -> Scores | None:
        answers = [outputs for _, outputs in self.accepted]
        return sorted_scores(
            answers, [n for n in answers[0] if self._clues.outputs[n].follows_sorting]
        )

    def _without_ties(self, answer: Answer, name: str, outputs: Arrays) -> Array:
        assert answer.outputs
        if not self._clues.outputs[name].follows_sorting or (scores := self._scores) is None:
            return outputs[name]
        return without_ties(name, answer.outputs, outputs, scores, not answer.sample.family)

    def _without_blind_rows(self, answer: Answer, name: str, found: Array) -> Array:
        """Put the original's values where a decoder has seen no token yet."""
        assert answer.outputs
        expected = answer.outputs[name]
        for mask, tokens in answer.sample.tokens.items():
            if (axis := self.causal_axes.get((name, mask))) and expected.shape == found.shape:
                is_blind = where_blind(expected.shape, axis, tokens)
                if is_blind is not None and is_blind.any():
                    found = np.where(is_blind, expected, found).astype(found.dtype, copy=False)
        return found


def _row_shown(arrays: Arrays, rows: int, row: int) -> str:
    """Give a made-up row's inputs if they are few, so that the user can tell whether they occur."""
    if any(each.shape[:1] != (rows,) or each.dtype.kind not in "biuf" for each in arrays.values()):
        return ""
    values = {name: np.ma.compressed(np.ma.atleast_1d(a[row])) for name, a in arrays.items()}
    if not 0 < sum(map(len, values.values())) <= MAX_SHOWN:
        return ""
    told = (f"{name} = {' '.join(map(str, each)) or 'nothing'}" for name, each in values.items())
    return f" (for {', '.join(told)})"


def difference(expected: Array, found: Array) -> float:
    """Return the largest absolute difference. NaN and each infinity equal only themselves."""
    is_text = [array.dtype.kind in "OSU" for array in (expected, found)]
    if expected.shape != found.shape or is_text[0] != is_text[1]:
        return math.inf
    if is_text[0]:
        return 0.0 if _encoded(expected) == _encoded(found) else math.inf
    return float(_errors(expected, found).max(initial=0))


def _errors(expected: Array, found: Array) -> Array:
    """Return the difference at each position, of arrays of numbers that have one shape."""
    if expected.dtype.kind == found.dtype.kind == "f":
        with np.errstate(invalid="ignore", over="ignore"):
            errors = np.asarray(np.abs(expected - found))
        if math.isfinite(errors.max(initial=0)):
            return errors
    is_whole = expected.dtype.kind in "biu" and found.dtype.kind in "biu"
    differs = (expected != found) & ((expected == expected) | (found == found))
    wide = object if is_whole else np.result_type(expected, found, np.float64)
    errors = np.zeros(expected.shape)
    errors[differs] = np.abs(expected[differs].astype(wide) - found[differs].astype(wide))
    return np.where(np.isnan(errors), math.inf, errors)


def _encoded(array: Array) -> list[bytes]:
    return [each.encode() if isinstance(each, str) else each for each in array.ravel().tolist()]
