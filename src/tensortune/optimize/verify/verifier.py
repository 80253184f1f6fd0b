"""Gather the samples for an original, and give each candidate its verdict on them."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError
from tensortune.core.quantities import listed
from tensortune.core.results.optimize import Status, Trial
from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.random_values import Kind
from tensortune.optimize.inputs.samples import Sample, Samples
from tensortune.optimize.inputs.steered_samples import SteeredSamples
from tensortune.optimize.runtimes.client import Runner, is_on_gpu, runtime_of
from tensortune.optimize.types import Arrays, Artifact, BuildContext, ModelInfo, Options
from tensortune.optimize.verify.causality import causal_axes, is_decoder
from tensortune.optimize.verify.metrics import measure_all
from tensortune.optimize.verify.output_coverage import idleness
from tensortune.optimize.verify.output_diff import Reference

Applies = Callable[[Sample], bool]
FURTHER_ROWS, BOUNDARY_ROWS = 2048, 512
FURTHER_VALUES, FURTHER_SECONDS = 2**21, 1.0
MIN_FURTHER, MAX_FURTHER = 50, 512
"""In samples."""
LONGER_SECONDS = 0.25
"""No longer sample follows a run that took so long."""
MAX_SEARCHED, SEARCH_SECONDS = 100, 20


class Verifier:
    """Runs the original on all samples once, and then verifies any number of models.

    What the report must say of the samples is added to `remarks`.
    """

    def __init__(
        self,
        original: Runner,
        samples: Samples,
        batch_sizes: Sequence[int],
        options: Options,
        remarks: list[str],
    ) -> None:
        self._original, self._samples, self._options = original, samples, options
        self._remarks = remarks
        self._traced = [samples.for_tracing()] if original.artifact.examples else []
        self._steering = SteeredSamples(samples, samples.clues)
        verified_on = [*samples.for_verifying(batch_sizes), *self._traced]
        verified_on += self._steering.for_verifying()
        self._reference = self._answers_to(verified_on, options.tolerance)
        self._require_steady()
        self._add_longer_samples()
        self._add_further_samples()
        self._reference.causal_axes = causal_axes(
            original, self._plain_sample, samples.masks, samples.clues
        )

    def _answers_to(self, samples: Iterable[Sample], tolerance: float | None) -> Reference:
        only = self._options.only_outputs
        return Reference(self._original, samples, tolerance, self._samples.clues, only)

    @cached_property
    def _plain_sample(self) -> Arrays:
        """One row of ordinary values, without padding."""
        return self._samples.drawn(1, Kind.USUAL).arrays

    def _add_longer_samples(self) -> None:
        """Add ever longer sequences, until the original is slow or rejects one.

        Windows, tables of positions and weak masks show only in long sequences.
        """
        seconds = self._original.quickest
        for sample in self._samples.longer_sequences():
            start = time.monotonic()
            if seconds > LONGER_SECONDS or self._reference.extend([sample]):
                break
            seconds = time.monotonic() - start
            outputs = self._reference.answers[-1].outputs or {}
            if sum(a.size for a in (*sample.arrays.values(), *outputs.values())) > FURTHER_VALUES:
                break

    def _add_further_samples(self) -> None:
        """Add thousands of rows, if the original is quick to run."""
        if self._original.quickest * MIN_FURTHER > FURTHER_SECONDS:
            return
        if not self._samples.has_real_rows:
            self._add_rows(self._steering.in_own_units(self._original), FURTHER_ROWS)
        self._add_rows(self._steering.further(), FURTHER_ROWS)
        self._add_rows(self._steering.beside_boundaries(self._original), BOUNDARY_ROWS)

    def _add_rows(self, samples: Iterable[Sample], wanted: int) -> None:
        deadline, rows, values = time.monotonic() + FURTHER_SECONDS, 0, 0
        for sample in islice(samples, MAX_FURTHER):
            self._reference.extend([replace(sample, is_further=True)])
            rows += self._samples.sizes.rows_in(sample.arrays) or self._samples.sizes.rows(1)
            outputs = self._reference.answers[-1].outputs or {}
            values += sum(each.size for each in (*sample.arrays.values(), *outputs.values()))
            if rows >= wanted or values >= FURTHER_VALUES or time.monotonic() > deadline:
                break

    def idle_outputs(self) -> str | None:
        """Search for samples on which each output varies, and say what stays unexercised."""
        if unknown := self._samples.unknown_texts:
            return f"input {listed(unknown, 4)} is looked up among words that cannot be read"
        idle = self._idle()
        deadline = time.monotonic() + SEARCH_SECONDS
        for sample in islice(self._steering.searching(), MAX_SEARCHED):
            if not idle or time.monotonic() > deadline:
                break
            self._reference.extend([sample], partial(self._makes_vary, idle))
            idle = self._idle()
        told = [f"{name} is {idle[name]}" for name in idle]
        return (
            f"output {listed(told, 4)} on all {len(self._reference.accepted):,} samples"
            if idle
            else None
        )

    def _outputs(self, name: str) -> list[Array]:
        return [outputs[name] for _, outputs in self._reference.accepted]

    def _idle(self) -> dict[str, str]:
        clues, names = self._samples.clues, self._reference.accepted[0][1]
        found = {n: idleness(self._outputs(n)) for n in names if not clues.outputs[n].is_constant}
        return {name: state for name, state in found.items() if state}

    def _makes_vary(self, idle: Mapping[str, str], outputs: Arrays) -> bool:
        """Whether a sample makes an idle output vary."""
        return any(idleness([*self._outputs(n), outputs[n]]) != idle[n] for n in idle)

    def is_decoder(self) -> bool:
        hints = self._original.artifact.hints
        return is_decoder(self._original, self._plain_sample, hints, self._samples.clues)

    def _require_steady(self) -> None:
        """Raise unless the original agrees with itself in a second run."""
        path = self._original.artifact.path
        try:
            reason = self._reference.compare(self._original).reason
        except ChildError as error:
            reason = str(error)
        if reason:
            raise UsageError(
                f"{path} does not agree with itself in a second run: {reason}. It is random, or "
                "keeps state. Export it for inference, or give a --tolerance that covers this."
            )

    @property
    def samples(self) -> list[Sample]:
        return [answer.sample for answer in self._reference.answers]

    @property
    def accepted(self) -> list[Sample]:
        """The samples that the original ran on, and that also serve to build candidates."""
        return [s for s, _ in self._reference.accepted if not (s.is_further or s.needs_numbers)]

    def context(self, verified: Mapping[str, Artifact]) -> BuildContext:
        """Return what a recipe may build from."""
        accepted = sorted(self.accepted, key=lambda s: not any(s is t for t in self._traced))
        calibration = self._lower_precision[0] if self._options.precision != "fp32" else []
        return BuildContext([sample.arrays for sample in accepted], calibration, verified)

    def learn(self, info: ModelInfo) -> None:
        """Take up the samples and remarks that a target has found."""
        samples = [self._samples.labelled(*each) for each in info.samples.items()]
        self._reference.extend(samples)
        self._remarks += info.remarks

    @cached_property
    def _lower_precision(self) -> tuple[list[Arrays], Reference]:
        calibration, samples = self._samples.for_lower_precision()
        held_out = self._answers_to(samples, None)
        rows = sum(self._samples.sizes.rows_in(each.arrays) or 1 for each, _ in held_out.accepted)
        told = f"Lower precision is judged on {rows:,} rows that no calibration has seen."
        if not self._samples.has_real_rows:
            told = f"Lower precision is judged on {rows:,} made-up rows. Give real ones: --inputs."
        self._remarks.append(told)
        return calibration, held_out

    def verify(self, trial: Trial, runner: Runner, applies: Applies, is_lossy: bool) -> Trial:
        """Return the trial with its status, its errors and, for a lossy model, its metrics."""
        artifact, gpu = runner.artifact, runtime_of(runner.artifact).gpu
        # The file has raised its error on the CPU, so the id lies beyond every table in it.
        gives_zeros = bool(trial.advice and gpu and gpu.looks_up_zeros) and is_on_gpu(artifact)
        has_fixed_range = "profile" in artifact.settings

        def is_in_range(sample: Sample) -> bool:
            return applies(sample) and not (has_fixed_range and sample.is_long)

        verdict = self._reference.compare(runner, is_in_range, is_lossy, gives_zeros)
        notes, reason, options = (*trial.notes, *verdict.notes), verdict.reason, self._options
        trial = replace(trial, notes=notes, errors=verdict.errors)
        if is_lossy and trial.error is not None and math.isfinite(trial.error):
            found = measure_all(self._lower_precision[1], runner, options.agreement)
            if options.tolerance is not None and options.agreement is None:
                found = tuple(replace(each, least=None) for each in found)
            trial = replace(trial, agreements=found)
            if found and not found[0].is_enough:
                told = f"{found[0].measure} of output {found[0].output} is {found[0].value:.3f}"
                reason = reason or f"the {told}, below --agreement {found[0].least:g}"
        return replace(trial, status=Status.DIFFERS if reason else Status.VERIFIED, reason=reason)
