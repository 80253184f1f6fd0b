"""Time the verified models in every way that was asked for, and select the one to write."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tensortune.core.errors import UsageError
from tensortune.core.process.cores import available_cores
from tensortune.core.quantities import counted
from tensortune.core.results.optimize import Status, Trial
from tensortune.core.results.serving import MIN_BATCH_LIMIT, Tuning
from tensortune.optimize.evaluation import COMPILING, Evaluation, Progress
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes.client import runtime_of
from tensortune.optimize.runtimes.cuda import PACKAGES, gpu_variants
from tensortune.optimize.runtimes.onnx.tensorrt import shape_profile, tensorrt_variants
from tensortune.optimize.runtimes.spec import RuntimeSpec, Variant
from tensortune.optimize.serving.search import Search
from tensortune.optimize.serving.triton.release import restrict_to_servable, why_only_onnx
from tensortune.optimize.targets.onnx.plan import SHAPED
from tensortune.optimize.types import Artifact, Inapplicable, Options

MAX_RIVALS = 2


def validate_options(original: Artifact, options: Options) -> Options:
    """Raise for what cannot be done, and narrow the target to what Triton serves."""
    flags = {"--triton": options.triton, "--objective": options.is_tuned}
    flags["--device cuda"] = options.device == "cuda"
    for flag in (flag for flag in flags if flags[flag] and runtime_of(original).in_browser):
        raise UsageError(f"{flag} is for servers, and {original.path} runs in a browser.")
    return restrict_to_servable(original, options) if options.triton else options


def select(
    evaluation: Evaluation, options: Options, engines: Collection[str], progress: Progress
) -> tuple[int | None, Tuning | None]:
    """Time all that verified. Return the trial to write, and how to serve it if that was asked."""
    original = evaluation.artifact(0)
    compiled = runtime_of(original).compiled
    if compiled and options.compiles:
        evaluation.enter_variant(0, compiled)
    elif compiled:
        evaluation.remarks.append(f"{compiled.name} was not timed. To time it too, add --compile.")
    if options.triton and (reason := why_only_onnx(original)):
        has_none = not any(trial.status is Status.VERIFIED for trial in evaluation.trials)
        advice = " Leave out --triton to keep its own runtime." if has_none else ""
        evaluation.remarks.append(f"Only ONNX was tried, as {reason}.{advice}")
    if engines:
        _enter_on_gpu(evaluation, options, engines)
    evaluation.time()
    may_keep = _may_keep(original, options)
    trials = [
        trial if options.target in ("auto", trial.target) else replace(trial, status=Status.SKIPPED)
        for trial in evaluation.trials
    ]
    chosen = best_trial(trials, may_keep, wins_ties=FORMATS[original.format].is_outdated)
    if chosen is None:
        return None, None
    if options.is_tuned:
        tuning = tune(evaluation, contenders(trials, chosen, may_keep), options, progress)
        evaluation.set_against(tuning.chosen.trial, [])
        return tuning.chosen.trial, tuning
    variants = _variants(runtime_of(evaluation.artifact(chosen)), options.threads)
    evaluation.set_against(chosen, [] if trials[chosen].advice else list(variants))
    return chosen, None


def _variants(runtime: RuntimeSpec, threads: int | None) -> Iterator[Variant]:
    yield from runtime.variants
    if runtime.set_threads:
        most = threads or available_cores()
        for count in sorted({1, most // 2} - {0, most}):
            yield Variant(counted(count, "thread"), runtime.set_threads.format(count), {}, count)


def tune(
    evaluation: Evaluation, eligible: Sequence[int], options: Options, progress: Progress
) -> Tuning:
    """Search the eligible models' settings under load.

    The original is measured in any case, to set the others against.
    """
    models = {index: evaluation.artifact(index) for index in (*eligible, 0)}
    search = Search(
        models,
        evaluation.samples,
        evaluation.batch_sizes,
        options,
        COMPILING * evaluation.timeout,
        progress,
    )
    return search.tuning(eligible)


def _enter_on_gpu(evaluation: Evaluation, options: Options, engines: Collection[str]) -> None:
    """Verify each right model on the GPU too, but for int8 ones, whose operators are the CPU's."""
    onnx_files: dict[str, int] = {}
    for index, trial in list(enumerate(evaluation.trials)):
        is_right = trial.status in (Status.ORIGINAL, Status.VERIFIED) and not trial.advice
        if is_right and not (trial.agreements and options.precision == "int8"):
            runtime = runtime_of(evaluation.artifact(index))
            for variant in gpu_variants(runtime, engines, options.precision == "fp16"):
                evaluation.enter_variant(index, variant)
            if runtime.gpu and runtime.gpu.has_tensorrt:
                onnx_files[trial.name] = index
    if onnx_files and "tensorrt" in engines:
        _enter_on_tensorrt(evaluation, onnx_files.get(SHAPED, min(onnx_files.values())), options)
    if onnx_files and "cuda" not in engines:
        evaluation.remarks.append(f"ONNX was not tried on the GPU, which needs {PACKAGES['cuda']}.")
    if not any(t.device == "cuda" and t.status is Status.VERIFIED for t in evaluation.trials):
        evaluation.remarks.append("Nothing ran correctly on the GPU, so all timings are the CPU's.")


def _enter_on_tensorrt(evaluation: Evaluation, index: int, options: Options) -> None:
    """Verify one ONNX file on TensorRT.

    It takes minutes and lacks onnxruntime's own operators, so it gets one plain file.
    """
    runner, timed = evaluation.runner(index), evaluation.batch_sizes
    sizes = [max(timed), *timed, *map(evaluation.samples.sizes.rows, (1, MIN_BATCH_LIMIT))]
    try:
        batches = [each for size in sizes for each in evaluation.samples.for_timing(size)]
        usual, *others = map(runner.feeds, [*batches, *evaluation.accepted(index)])
        profile = shape_profile(runner.artifact, usual, others)
    except (Inapplicable, UsageError) as reason:
        evaluation.remarks.append(f"TensorRT was not tried: {str(reason).rstrip('.')}.")
        return
    for variant in tensorrt_variants(profile, options.precision == "fp16"):
        evaluation.enter_variant(index, variant)


def _may_keep(original: Artifact, options: Options) -> bool:
    """Whether the original itself would meet the user's demands."""
    is_demanding = options.per_request or options.unpacks_examples
    runtime = runtime_of(original)
    is_servable = bool(runtime.triton_backend) or not options.triton
    return options.target in ("auto", runtime.name) and is_servable and not is_demanding


def contenders(trials: Sequence[Trial], chosen: int, may_keep: bool) -> list[int]:
    """Return the trials to measure under load.

    A later one must be clearly better under load, so those of lower precision come last.
    """
    found = dict.fromkeys([chosen, *_rivals(trials, chosen, may_keep), *([0] if may_keep else [])])
    return sorted(found, key=lambda index: bool(trials[index].agreements))


def _rivals(trials: Sequence[Trial], chosen: int, may_keep: bool) -> list[int]:
    """Return the trials that may yet beat the chosen one under load.

    Another runtime may make better use of its threads, and another file of a large batch.
    """
    best = trials[chosen]
    gains = {
        index: trial.speedup.value
        for index, trial in enumerate(trials)
        if trial.is_choosable
        and (may_keep or trial.file != 0)
        and trial.speedup
        and index != chosen
        if any(speed.speedup.change == "faster" for speed in trial.speeds)
        if any(lead.change == "faster" for lead in trial.against(best))
        or (trial.target != best.target and not trial.agreements)
    }
    return sorted(gains, key=gains.__getitem__, reverse=True)[:MAX_RIVALS]
