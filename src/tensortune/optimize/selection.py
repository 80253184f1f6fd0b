"""Time the verified models in every way that was asked for, and choose among them."""

from collections.abc import Collection, Sequence

from tensortune.core.errors import UsageError
from tensortune.core.results.optimize import Status, Trial
from tensortune.core.results.serving import MIN_BATCH_LIMIT, Tuning
from tensortune.optimize.evaluation import COMPILING, Evaluation, Progress
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes.client import target_of
from tensortune.optimize.runtimes.cuda import PACKAGES, gpu_variants, tensorrt_variants
from tensortune.optimize.runtimes.onnx.tensorrt import shape_profile
from tensortune.optimize.runtimes.variants import COMPILE, variants_for
from tensortune.optimize.serving.search import Search
from tensortune.optimize.serving.triton.release import BACKENDS, narrowed, why_only_onnx
from tensortune.optimize.targets.onnx.plan import SHAPED
from tensortune.optimize.types import Artifact, Inapplicable, Options

REPLACED_FORMATS = ("graphdef",)
"""Few runtimes load these, so a candidate that is as fast is the better result."""
MAX_RIVALS = 2


def validate_options(original: Artifact, options: Options) -> Options:
    """Raise for what cannot be done, and narrow the target to what Triton serves."""
    flags = {"--triton": options.triton, "--objective": options.is_tuned}
    flags["--device cuda"] = options.device == "cuda"
    for flag in (flag for flag in flags if flags[flag] and original.format == "tfjs"):
        raise UsageError(f"{flag} is for servers, and {original.path} runs in a browser.")
    return narrowed(original, options) if options.triton else options


def select(
    evaluation: Evaluation, options: Options, engines: Collection[str], progress: Progress
) -> tuple[int | None, Tuning | None]:
    original = evaluation.artifact(0)
    if options.compiles:
        evaluation.enter_variant(0, COMPILE)
    elif original.format == "eager":
        evaluation.remarks.append("torch.compile was not timed. To time it too, add --compile.")
    if options.triton and (reason := why_only_onnx(original)):
        has_none = not any(trial.status is Status.VERIFIED for trial in evaluation.trials)
        advice = " Leave out --triton to keep its own runtime." * has_none
        evaluation.remarks.append(f"Only ONNX was tried, as {reason}.{advice}")
    if engines:
        _enter_on_gpu(evaluation, options, engines)
    evaluation.time()
    wins_ties, may_keep = original.format in REPLACED_FORMATS, _may_keep(original, options)
    chosen = best_trial(evaluation.trials, may_keep, wins_ties)
    if chosen is None:
        return None, None
    if options.is_tuned:
        tuning = tune(
            evaluation, contenders(evaluation.trials, chosen, may_keep), options, progress
        )
        evaluation.set_against(tuning.chosen.trial, [])
        return tuning.chosen.trial, tuning
    settings = variants_for(evaluation.artifact(chosen), options.threads)
    evaluation.set_against(chosen, [] if evaluation.trials[chosen].advice else list(settings))
    return chosen, None


def tune(
    evaluation: Evaluation, eligible: Sequence[int], options: Options, progress: Progress
) -> Tuning:
    """The original is measured in any case, to set the others against."""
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
    """Quantised operators are for the CPU."""
    onnx_files: dict[str, int] = {}
    for index, trial in list(enumerate(evaluation.trials)):
        is_right = trial.status in (Status.ORIGINAL, Status.VERIFIED) and not trial.advice
        if is_right and not (trial.agreements and options.precision == "int8"):
            format = evaluation.artifact(index).format
            for variant in gpu_variants(format, engines, options.precision == "fp16"):
                evaluation.enter_variant(index, variant)
            onnx_files |= {trial.name: index} if format == "onnx" else {}
    if onnx_files and "tensorrt" in engines:
        _enter_on_tensorrt(evaluation, onnx_files.get(SHAPED, min(onnx_files.values())), options)
    if onnx_files and "cuda" not in engines:
        evaluation.remarks.append(f"ONNX was not tried on the GPU, which needs {PACKAGES['cuda']}.")
    if not any(t.device == "cuda" and t.status is Status.VERIFIED for t in evaluation.trials):
        evaluation.remarks.append("Nothing ran correctly on the GPU, so all timings are the CPU's.")


def _enter_on_tensorrt(evaluation: Evaluation, index: int, options: Options) -> None:
    """It takes minutes and lacks onnxruntime's own operators, so it gets one plain file."""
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
    is_demanding = options.per_request or options.unpacks_examples
    is_on_target = options.target in ("auto", target_of(original))
    return is_on_target and not is_demanding and (original.format in BACKENDS or not options.triton)


def contenders(trials: Sequence[Trial], chosen: int, may_keep: bool) -> list[int]:
    """A later one must be clearly better under load, so those of lower precision come last."""
    found = dict.fromkeys([chosen, *_rivals(trials, chosen, may_keep), *[0] * may_keep])
    return sorted(found, key=lambda index: bool(trials[index].agreements))


def _rivals(trials: Sequence[Trial], chosen: int, may_keep: bool) -> list[int]:
    """Another runtime may make better use of its threads, and another file of a large batch."""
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
