"""Time the verified models in every way that was asked for, and choose among them."""

from collections.abc import Collection, Sequence

from tensortune.core.errors import UsageError
from tensortune.core.results.optimize import Status, Trial
from tensortune.core.results.serving import LEAST_BATCH_LIMIT, Tuning
from tensortune.optimize.evaluation import COMPILING, Contest, Progress
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes.client import target_of
from tensortune.optimize.runtimes.cuda import PACKAGES, gpu_settings, tensorrt_settings
from tensortune.optimize.runtimes.onnx.tensorrt import shape_profile
from tensortune.optimize.runtimes.variants import COMPILE, settings_for
from tensortune.optimize.serving.search import Search
from tensortune.optimize.serving.triton.release import BACKENDS, narrowed, why_only_onnx
from tensortune.optimize.targets.onnx.plan import SHAPED
from tensortune.optimize.types import Artifact, Inapplicable, Request

REPLACED_FORMATS = ("graphdef",)
"""Few runtimes load these, so a candidate that is as fast is the better result."""
MOST_RIVALS = 2


def possible_request(original: Artifact, request: Request) -> Request:
    """Raise for what cannot be done, and narrow the target to what Triton serves."""
    flags = {"--triton": request.triton, "--objective": request.is_tuned}
    flags["--device cuda"] = request.device == "cuda"
    for flag in (flag for flag in flags if flags[flag] and original.format == "tfjs"):
        raise UsageError(f"{flag} is for servers, and {original.path} runs in a browser.")
    return narrowed(original, request) if request.triton else request


def decided(
    contest: Contest, request: Request, engines: Collection[str], progress: Progress
) -> tuple[int | None, Tuning | None]:
    original = contest.artifact(0)
    if request.compiles:
        contest.enter_setting(0, COMPILE)
    elif original.format == "eager":
        contest.remarks.append("torch.compile was not timed. To time it too, add --compile.")
    if request.triton and (reason := why_only_onnx(original)):
        has_none = not any(trial.status is Status.VERIFIED for trial in contest.trials)
        advice = " Leave out --triton to keep its own runtime." * has_none
        contest.remarks.append(f"Only ONNX was tried, as {reason}.{advice}")
    if engines:
        _enter_on_gpu(contest, request, engines)
    contest.time()
    wins_ties, may_keep = original.format in REPLACED_FORMATS, _may_keep(original, request)
    chosen = best_trial(contest.trials, may_keep, wins_ties)
    if chosen is None:
        return None, None
    if request.is_tuned:
        tuning = tuned(contest, contenders(contest.trials, chosen, may_keep), request, progress)
        contest.set_against(tuning.chosen.trial, [])
        return tuning.chosen.trial, tuning
    settings = settings_for(contest.artifact(chosen), request.threads)
    contest.set_against(chosen, [] if contest.trials[chosen].advice else list(settings))
    return chosen, None


def tuned(
    contest: Contest, eligible: Sequence[int], request: Request, progress: Progress
) -> Tuning:
    """The original is measured in any case, to set the others against."""
    models = {index: contest.artifact(index) for index in (*eligible, 0)}
    search = Search(
        models,
        contest.samples,
        contest.batch_sizes,
        request,
        COMPILING * contest.patience,
        progress,
    )
    return search.tuning(eligible)


def _enter_on_gpu(contest: Contest, request: Request, engines: Collection[str]) -> None:
    """Quantised operators are for the CPU."""
    onnx_files: dict[str, int] = {}
    for index, trial in list(enumerate(contest.trials)):
        is_right = trial.status in (Status.ORIGINAL, Status.VERIFIED) and not trial.advice
        if is_right and not (trial.agreements and request.precision == "int8"):
            format = contest.artifact(index).format
            for setting in gpu_settings(format, engines, request.precision == "fp16"):
                contest.enter_setting(index, setting)
            onnx_files |= {trial.name: index} if format == "onnx" else {}
    if onnx_files and "tensorrt" in engines:
        _enter_on_tensorrt(contest, onnx_files.get(SHAPED, min(onnx_files.values())), request)
    if onnx_files and "cuda" not in engines:
        contest.remarks.append(f"ONNX was not tried on the GPU, which needs {PACKAGES['cuda']}.")
    if not any(t.device == "cuda" and t.status is Status.VERIFIED for t in contest.trials):
        contest.remarks.append("Nothing ran correctly on the GPU, so all timings are the CPU's.")


def _enter_on_tensorrt(contest: Contest, index: int, request: Request) -> None:
    """It takes minutes and lacks onnxruntime's own operators, so it gets one plain file."""
    runner, timed = contest.runner(index), contest.batch_sizes
    sizes = [max(timed), *timed, *map(contest.samples.sizes.rows, (1, LEAST_BATCH_LIMIT))]
    try:
        batches = [each for size in sizes for each in contest.samples.for_timing(size)]
        usual, *others = map(runner.feeds, [*batches, *contest.accepted(index)])
        profile = shape_profile(runner.artifact, usual, others)
    except (Inapplicable, UsageError) as reason:
        contest.remarks.append(f"TensorRT was not tried: {str(reason).rstrip('.')}.")
        return
    for setting in tensorrt_settings(profile, request.precision == "fp16"):
        contest.enter_setting(index, setting)


def _may_keep(original: Artifact, request: Request) -> bool:
    is_demanding = request.per_request or request.unpacks_examples
    is_on_target = request.target in ("auto", target_of(original))
    return is_on_target and not is_demanding and (original.format in BACKENDS or not request.triton)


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
    return sorted(gains, key=gains.__getitem__, reverse=True)[:MOST_RIVALS]
