"""Evaluate models against an original: verify each, then time those that are left."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.core.process.worker import ChildError
from tensortune.core.quantities import listed
from tensortune.core.results.optimize import Clock, Comparison, Status, Trial
from tensortune.optimize.bench.cold_start import time_starts
from tensortune.optimize.bench.disturbance import Watch, has_fine_cpu_clock
from tensortune.optimize.bench.hardware import hardware
from tensortune.optimize.bench.latency import new_shape_cost, time_quietly, time_trials
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.runtimes.client import Runner, is_on_gpu, runtime_of
from tensortune.optimize.runtimes.spec import Variant
from tensortune.optimize.types import Arrays, Artifact, BuildContext, Options
from tensortune.optimize.verify.verifier import Applies, Verifier

Progress = Callable[[str], None]
USUAL_BATCHES, USUAL_REQUESTS = (1, 16), (64, 512)
TIMES_AS_SLOW = 30
"""With the request's patience, how long a model may take where the original took a while."""
COMPILING = 15
"""So many times as long, if it compiles when it runs."""
FIRST_UNSEEN_BATCH = 5


class Evaluation:
    """The original and the models that were entered, each in a process, with their trials.

    Trial 0 is the original. The processes end when the stack is closed.
    """

    def __init__(
        self,
        original: Artifact,
        samples: Samples,
        options: Options,
        stack: ExitStack,
        progress: Progress,
    ) -> None:
        self.samples, self._options, self._stack = samples, options, stack
        self._progress = progress
        usual: Sequence[int] = USUAL_REQUESTS if options.per_request else USUAL_BATCHES
        usual = (1,) if runtime_of(original).in_browser else usual
        wanted = options.batch_sizes or samples.given_rows()[-3:] or usual
        self.batch_sizes = list(dict.fromkeys(map(samples.sizes.rows, wanted)))
        self.remarks: list[str] = []
        if not set(options.batch_sizes) <= set(self.batch_sizes):
            self.remarks.append("--batch-size does not apply, as the first axis is fixed.")
        progress("Running the original")
        try:
            self._original = stack.enter_context(Runner(original, options.threads, None))
        except ChildError as error:
            raise UsageError(f"{original.path} does not load: {error}") from error
        self.verifier = Verifier(self._original, samples, self.batch_sizes, options, self.remarks)
        self._is_decoder = self.verifier.is_decoder()
        self._clock = Clock.WALL
        self._load_watch: Watch | None = None
        self.trials: list[Trial] = []
        self._running: dict[Runner, int] = {}
        self._applies: dict[Path, Applies] = {}
        self._enrol(Trial("original", runtime_of(original).name, Status.ORIGINAL), self._original)

    @property
    def timeout_margin(self) -> float:
        """The seconds that a slow original adds to every timeout."""
        return TIMES_AS_SLOW * max(self._original.slowest, self._original.load_seconds)

    @property
    def timeout(self) -> float:
        return self._options.timeout + self.timeout_margin

    def context(self) -> BuildContext:
        verified = {
            self.trials[index].name: runner.artifact
            for runner, index in self._running.items()
            if self.trials[index].status is Status.VERIFIED and not self.trials[index].advice
        }
        return self.verifier.context(verified)

    def _enrol(self, trial: Trial, runner: Runner) -> None:
        self._running[runner] = len(self.trials)
        trial = replace(trial, device="cuda" if is_on_gpu(runner.artifact) else "cpu")
        times = {"load_seconds": runner.load_seconds, "first_run_seconds": runner.first_run_seconds}
        self.trials.append(replace(trial, runtime=runner.runtime, **times))

    def enter(
        self,
        trial: Trial,
        artifact: Artifact,
        applies: Applies = lambda sample: True,
        is_lossy: bool = False,
        times_any: bool = False,
    ) -> None:
        """Verify a model, and keep it loaded if it is to be timed.

        A model that differs is timed only with `times_any`, or for what precision costs.
        """
        self._applies[artifact.path] = applies
        self._enter(trial, artifact, None, is_lossy, times_any)

    def enter_variant(self, index: int, variant: Variant) -> None:
        """Verify another way to run a model that has been entered."""
        base, artifact = self.trials[index], self.artifact(index)
        name = f"{base.name}, {variant.name}" if index else variant.name
        artifact = replace(artifact, settings={**artifact.settings, **variant.values})
        trial = Trial(
            name, base.target, Status.SKIPPED, notes=base.notes, advice=variant.line, file=index
        )
        is_lossy = bool(base.agreements or variant.values.get("fp16"))
        self._enter(trial, artifact, variant, is_lossy, times_any=False)

    def artifact(self, index: int) -> Artifact:
        return self.runner(index).artifact

    def runner(self, index: int) -> Runner:
        return next(runner for runner, own in self._running.items() if own == index)

    def accepted(self, index: int) -> list[Arrays]:
        """Return the samples that this model was verified on, and gives outputs for."""
        applies = self._applies.get(self.artifact(index).path, lambda sample: True)
        return [sample.arrays for sample in self.verifier.accepted if applies(sample)]

    def _enter(
        self,
        trial: Trial,
        artifact: Artifact,
        variant: Variant | None,
        is_lossy: bool,
        times_any: bool,
    ) -> None:
        self._progress(f"Verifying {trial.name} on {trial.target}")
        timeout = self.timeout * (COMPILING if variant and variant.builds else 1)
        applies = self._applies.get(artifact.path, lambda sample: True)
        if variant and variant.compiles_each_shape:
            applies = self._has_timed_shape()
        threads = (variant and variant.threads) or self._options.threads
        with ExitStack() as own:
            try:
                runner = own.enter_context(Runner(artifact, threads, timeout))
                trial = self.verifier.verify(trial, runner, applies, is_lossy)
            except (ChildError, UsageError) as error:
                self.trials.append(replace(trial, status=Status.FAILED, reason=str(error)))
                return
            if trial.reason and not times_any and not trial.agreements:
                self.trials.append(trial)
            else:
                self._enrol(trial, runner)
                self._stack.push(own.pop_all())

    def _has_timed_shape(self) -> Applies:
        def shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
            return {name: array.shape for name, array in arrays.items()}

        timed = [shapes(self.samples.for_timing(size)[0]) for size in self.batch_sizes]
        return lambda sample: shapes(sample.arrays) in timed

    def time(self) -> None:
        """Time all models in turns; by CPU time, if other work keeps taking the cores."""
        timed = self._time_quietly(self._running)
        if timed is None:
            in_processes = all(runner.runs_in_its_process for runner in self._running)
            self._clock = Clock.CPU if in_processes and has_fine_cpu_clock() else Clock.DISTURBED
            timed = self._time_beside_other_work(self._running)
        for index, trial in timed.items():
            self.trials[index] = trial
        self._running = {r: n for r, n in self._running.items() if self.trials[n].speeds}
        self._time_new_shape()
        if all(runtime_of(runner.artifact).in_browser for runner in self._running):
            self._time_starts()
        self._load_watch = Watch(None) if self._options.is_tuned else None

    def _time_starts(self) -> None:
        try:
            starts = time_starts(list(self._running), self.example(), self._progress)
        except ChildError as error:
            raise UsageError(f"A model that has run does not start again: {error}") from error
        for runner, start in starts.items():
            index = self._running[runner]
            self.trials[index] = replace(
                self.trials[index],
                start=start,
                load_seconds=start.load_seconds,
                first_run_seconds=start.first_run_seconds,
            )

    def example(self) -> Arrays:
        return self.samples.for_timing(min(self.batch_sizes))[0]

    def _time_quietly(self, running: Mapping[Runner, int]) -> dict[int, Trial] | None:
        trials = {runner: self.trials[index] for runner, index in running.items()}
        threads = None if runtime_of(self._original.artifact).in_browser else self._options.threads
        timed = time_quietly(trials, self.batch_sizes, self.samples, threads, self._progress)
        return {running[runner]: trial for runner, trial in timed.items()} if timed else None

    def _time_beside_other_work(self, running: Mapping[Runner, int]) -> dict[int, Trial]:
        """Time the models although other work is running."""
        for runner in running if self._clock is Clock.CPU else ():
            try:
                runner.time_by_cpu()
            except ChildError as error:
                raise UsageError(f"A model that has run does not load again: {error}") from error
        trials = {runner: self.trials[index] for runner, index in running.items()}
        timed = time_trials(trials, self.batch_sizes, self.samples, self._progress)
        return {running[runner]: trial for runner, trial in timed.items()}

    def _time_new_shape(self) -> None:
        """Measure what each model's first run on an unseen batch size costs."""
        seen = {self.samples.sizes.rows_in(each.arrays) for each in self.verifier.samples}
        size = next(size for size in count(FIRST_UNSEEN_BATCH) if size not in seen)
        if self.samples.sizes.rows(size) != size:
            return
        self._progress("Timing a new shape")
        unseen = self.samples.for_timing(size)[0]
        for runner, index in self._running.items():
            with suppress(ChildError):
                cost = new_shape_cost(runner, unseen)
                self.trials[index] = replace(self.trials[index], new_shape_seconds=cost)

    def set_against(self, chosen: int, variants: Sequence[Variant]) -> None:
        """Note what beats the chosen model. Other ways to run it meet it in rounds of their own."""
        self.trials = [replace(t, leads=t.against(self.trials[chosen])) for t in self.trials]
        first = len(self.trials)
        is_quiet = self._clock is Clock.WALL
        if not is_quiet and any(variant.threads for variant in variants):
            self.remarks.append("Fewer threads were not timed, as other work took the cores.")
        for variant in (each for each in variants if is_quiet or not each.threads):
            self.enter_variant(chosen, variant)
        running = {r: n for r, n in self._running.items() if n in (0, chosen) or n >= first}
        if max(running.values()) >= first:
            timed = (
                self._time_quietly(running) if is_quiet else self._time_beside_other_work(running)
            )
            names = listed([self.trials[n].label for n in running.values() if n >= first])
            if timed is None:
                self.remarks.append(f"Not timed, as other work took the cores: {names}.")
                return
            self.remarks.append(f"Timed in later rounds, beside the original again: {names}.")
            for index in (index for index in timed if index >= first):
                self.trials[index] = replace(
                    timed[index], leads=timed[index].against(timed[chosen])
                )

    def result(self, command: str) -> Comparison:
        options, is_disturbed = self._options, self._clock is Clock.DISTURBED
        return Comparison(
            command,
            shown_path(self._original.artifact.path),
            tuple(trial.without_ratios() if is_disturbed else trial for trial in self.trials),
            samples=len(self.verifier.samples),
            user_samples=len(options.samples),
            tolerance=options.tolerance,
            threads=options.threads,
            per_request=tuple(options.per_request),
            hardware=hardware(),
            remarks=tuple(self.remarks),
            is_code=FORMATS[self._original.artifact.format].is_code,
            is_decoder=self._is_decoder,
            clock=self._clock,
            is_load_disturbed=bool(self._load_watch and self._load_watch.is_disturbed()),
        )
