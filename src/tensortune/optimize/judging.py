"""Hold what the original answers, and decide by it whether another model passes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from tensortune.core.children import ChildError
from tensortune.core.comparison import Status, Trial
from tensortune.core.errors import UsageError
from tensortune.optimize.agreeing import measure_all
from tensortune.optimize.models import Arrays, Artifact, Insight, Material, Request
from tensortune.optimize.running import Runner
from tensortune.optimize.samples import Sample, Samples
from tensortune.optimize.verifying import Reference

Applies = Callable[[Sample], bool]


class Judge:
    def __init__(
        self,
        original: Runner,
        samples: Samples,
        batch_sizes: Sequence[int],
        request: Request,
        remarks: list[str],
    ) -> None:
        """It adds to `remarks`."""
        self._original, self._samples, self._request = original, samples, request
        self._remarks = remarks
        self._traced = [samples.for_tracing()] if original.artifact.examples else []
        verified_on = [*samples.for_verifying(batch_sizes), *self._traced]
        self._reference = Reference(original, verified_on, request.tolerance)
        self._require_steady()

    def _require_steady(self) -> None:
        path = self._original.artifact.path
        try:
            reason = self._reference.judge(self._original).reason
        except ChildError as error:
            reason = str(error)
        if reason:
            raise UsageError(
                f"{path} does not agree with itself in a second run: {reason}. It is random, or "
                "keeps state. Export it for inference, or give a --tolerance that covers this."
            )

    @property
    def samples(self) -> list[Sample]:
        return [sample for sample, _ in self._reference.answers]

    @property
    def accepted(self) -> list[Sample]:
        return [sample for sample, outputs in self._reference.answers if outputs is not None]

    def material(self, verified: Mapping[str, Artifact]) -> Material:
        accepted = sorted(self.accepted, key=lambda s: not any(s is t for t in self._traced))
        calibration = self._lower_precision[0] if self._request.precision != "fp32" else []
        return Material([sample.arrays for sample in accepted], calibration, verified)

    def learn(self, insight: Insight) -> None:
        samples = [self._samples.labelled(*each) for each in insight.samples.items()]
        self._reference.extend(self._original, samples)
        self._remarks += insight.remarks

    @cached_property
    def _lower_precision(self) -> tuple[list[Arrays], Reference]:
        calibration, judged = self._samples.for_lower_precision()
        held_out = Reference(self._original, judged, None)
        rows = sum(self._samples.sizes.rows_in(each.arrays) or 1 for each, _ in held_out.answers)
        told = f"Lower precision is judged on {rows:,} rows that no calibration has seen."
        if not self._samples.has_real_rows:
            told = f"Lower precision is judged on {rows:,} made-up rows. Give real ones: --inputs."
        self._remarks.append(told)
        return calibration, held_out

    def judged(self, trial: Trial, runner: Runner, applies: Applies, is_lossy: bool) -> Trial:
        verdict = self._reference.judge(runner, applies, is_lossy)
        notes, reason, request = (*trial.notes, *verdict.notes), verdict.reason, self._request
        trial = replace(trial, notes=notes, errors=verdict.errors)
        if is_lossy and trial.error is not None and math.isfinite(trial.error):
            found = measure_all(self._lower_precision[1], runner, request.agreement)
            if request.tolerance is not None and request.agreement is None:
                found = tuple(replace(each, least=None) for each in found)
            trial = replace(trial, agreements=found)
            if found and not found[0].is_enough:
                told = f"{found[0].measure} of output {found[0].output} is {found[0].value:.3f}"
                reason = reason or f"the {told}, below --agreement {found[0].least:g}"
        return replace(trial, status=Status.DIFFERS if reason else Status.VERIFIED, reason=reason)
