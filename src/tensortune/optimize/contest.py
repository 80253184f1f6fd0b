"""Set models against an original: verify each, then time those that are left."""

import os
import platform
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from tensortune.core.children import ChildError
from tensortune.core.comparison import Comparison, Status, Trial
from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.optimize.models import Artifact, Request
from tensortune.optimize.running import Runner, target_of
from tensortune.optimize.samples import Samples
from tensortune.optimize.timing import time_in_turns
from tensortune.optimize.verifying import Reference

Progress = Callable[[str], None]
USUAL_BATCHES, USUAL_REQUESTS = (1, 16), (64, 512)
TIMES_AS_SLOW = 30
"""With the request's patience, how long a model may take where the original took a while."""


class Contest:
    def __init__(
        self,
        original: Artifact,
        samples: Samples,
        request: Request,
        stack: ExitStack,
        progress: Progress,
    ) -> None:
        """The processes end when the stack is closed."""
        self._samples, self._request, self._stack = samples, request, stack
        self._progress = progress
        usual = USUAL_REQUESTS if request.per_request else USUAL_BATCHES
        wanted = request.batch_sizes or samples.given_rows()[-3:] or usual
        self._batch_sizes = list(dict.fromkeys(map(samples.rows, wanted)))
        self.remarks: list[str] = []
        if not set(request.batch_sizes) <= set(self._batch_sizes):
            self.remarks.append("--batch-size does not apply, as the first axis is fixed.")
        verified_on = list(samples.for_verifying(self._batch_sizes))
        progress("Running the original")
        try:
            self._original = stack.enter_context(Runner(original, request.threads, None))
        except ChildError as error:
            raise UsageError(f"{original.path} does not load: {error}") from error
        self._reference = Reference(self._original, verified_on, request.tolerance)
        self._require_steady()
        self.trials: list[Trial] = []
        self._running: dict[Runner, int] = {}
        self._enrol(Trial("original", target_of(original), Status.ORIGINAL), self._original)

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

    def _enrol(self, trial: Trial, runner: Runner) -> None:
        self._running[runner] = len(self.trials)
        times = {"load_seconds": runner.load_seconds, "first_run_seconds": runner.first_run_seconds}
        self.trials.append(replace(trial, runtime=runner.runtime, **times))

    def enter(self, trial: Trial, artifact: Artifact, times_any: bool = False) -> None:
        """A model that differs is timed only with `times_any`."""
        self._progress(f"Verifying {trial.name} on {trial.target}")
        slowest = max(self._original.slowest, self._original.load_seconds)
        patience = self._request.patience + TIMES_AS_SLOW * slowest
        with ExitStack() as own:
            try:
                runner = own.enter_context(Runner(artifact, self._request.threads, patience))
                verdict = self._reference.judge(runner)
            except (ChildError, UsageError) as error:
                self.trials.append(replace(trial, status=Status.FAILED, reason=str(error)))
                return
            status = Status.DIFFERS if verdict.reason else Status.VERIFIED
            trial = replace(trial, status=status, reason=verdict.reason, errors=verdict.errors)
            if verdict.reason and not times_any:
                self.trials.append(trial)
            else:
                self._enrol(trial, runner)
                self._stack.push(own.pop_all())

    def time(self) -> None:
        for size in self._batch_sizes:
            self._progress(f"Timing at batch size {size:,}")
            try:
                results = time_in_turns(list(self._running), self._samples.for_timing(size), size)
            except ChildError as error:
                path = self._original.artifact.path
                raise UsageError(f"{path} fails on a batch of {size:,}: {error}") from error
            for runner, result in results.items():
                index = self._running[runner]
                trial = self.trials[index]
                if isinstance(result, ChildError):
                    reason = f"when timed on a batch of {size:,}, {result}"
                    if trial.status is Status.VERIFIED:
                        trial = replace(trial, status=Status.FAILED, reason=reason)
                    trial = replace(trial, speeds=())
                    del self._running[runner]
                else:
                    trial = replace(trial, speeds=(*trial.speeds, result))
                self.trials[index] = trial

    def result(self, command: str, remarks: Sequence[str]) -> Comparison:
        request = self._request
        return Comparison(
            command,
            shown_path(self._original.artifact.path),
            tuple(self.trials),
            samples=len(self._reference.answers),
            user_samples=len(request.samples),
            tolerance=request.tolerance,
            threads=request.threads,
            per_request=tuple(request.per_request),
            hardware=_hardware(),
            remarks=(*remarks, *self.remarks),
        )


def _hardware() -> Mapping[str, str | int | None]:
    names = []
    with suppress(OSError):
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": names[0] if names else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "python": platform.python_version(),
    }
