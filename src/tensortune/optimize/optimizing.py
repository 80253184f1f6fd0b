"""`optimize`: build each candidate, and keep the fastest that verifies."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from tensortune.core.comparison import Comparison, Status
from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.optimize.building import Builder
from tensortune.optimize.candidates import build, fits, recipes_for
from tensortune.optimize.choosing import best_trial
from tensortune.optimize.contest import Contest, Progress
from tensortune.optimize.fields import fields_of
from tensortune.optimize.folders import copy_model, publish, workshop
from tensortune.optimize.models import Artifact, Recipe, Request
from tensortune.optimize.preparing import (
    described,
    explored,
    inspected,
    keeps_examples,
    open_file,
    read_once,
    user_samples,
    with_names,
)
from tensortune.optimize.running import require_runtime, target_of
from tensortune.optimize.samples import Samples
from tensortune.optimize.settings import COMPILE, settings_for
from tensortune.optimize.targets import plans_for

Reports = Callable[[Comparison], Mapping[str, Iterable[str]]]
"""Gives the files that go beside the model, by their names."""
REPLACED_FORMATS = ("graphdef",)
"""Few runtimes load these, so a candidate that is as fast is the better result."""


def optimize(
    path: Path,
    folder: Path,
    request: Request,
    reports: Reports,
    progress: Progress,
    recipes: Sequence[Recipe] | None = None,
) -> Comparison:
    """Nothing is written, and nothing is `chosen`, if no candidate meets a demand of the user's."""
    file = open_file(path, request)
    path = file.path if file else path
    with workshop(folder, path) as place, ExitStack() as processes:
        with Builder(path, request.patience) as builder:
            progress("Inspecting the original")
            original = described(path, file, request, builder)
            request = with_names(request, fields_of(original))
            recipes = recipes_for(original, request) if recipes is None else recipes
            contest = _opened_contest(original, request, builder, processes, progress)
            for number, recipe in enumerate(recipes, 1):
                verified = {t.target for t in contest.trials if t.status is Status.VERIFIED}
                if not (recipe.is_fallback and recipe.target in verified):
                    name = f"{recipe.name} for {recipe.target}"
                    progress(f"Building {name} ({number} of {len(recipes)})")
                    _try(recipe, builder, place / str(len(contest.trials)), contest, request)
        chosen = _decided(contest, request)
        processes.close()
        result = contest.result("optimize")
        shared = dict.fromkeys([*result.per_request, *read_once(original)])
        result = replace(result, per_request=tuple(shared))
        if chosen is not None:
            result = replace(result, chosen=chosen, written=shown_path(folder))
            original = replace(original, examples=[contest.example()])
            _write(place / str(chosen), folder, original, not chosen, reports(result))
    return result


def _opened_contest(
    original: Artifact, request: Request, builder: Builder, processes: ExitStack, progress: Progress
) -> Contest:
    require_runtime(original)
    fields = fields_of(original)
    given = user_samples([original], fields, request)
    insight = inspected(original, builder)
    keeps_lists = keeps_examples([original], request)
    samples = Samples(fields, insight.hints, given, request, keeps_lists, original)
    contest = Contest(original, samples, request, processes, progress)
    builder.seconds += contest.slack
    contest.learn(insight)
    contest.learn(explored(original, builder, contest.material()))
    return contest


def _try(
    recipe: Recipe, builder: Builder, folder: Path, contest: Contest, request: Request
) -> None:
    original = contest.artifact(0)
    trial, built = build(recipe, builder, folder, contest.material(), original, request)
    if built:
        contest.enter(trial, built, partial(fits, built, original), recipe.is_lossy)
    elif trial.reason:
        contest.trials.append(trial)
    else:
        shutil.rmtree(folder)


def _decided(contest: Contest, request: Request) -> int | None:
    original = contest.artifact(0)
    if request.compiles:
        contest.enter_setting(0, COMPILE)
    elif original.format == "eager":
        contest.remarks.append("torch.compile was not timed. To time it too, add --compile.")
    contest.time()
    wins_ties = original.format in REPLACED_FORMATS
    chosen = best_trial(contest.trials, _may_keep(original, request), wins_ties)
    if chosen is not None:
        contest.set_against(chosen, list(settings_for(contest.artifact(chosen), request.threads)))
    return chosen


def _may_keep(original: Artifact, request: Request) -> bool:
    is_demanding = request.per_request or request.unpacks_examples
    is_on_target = request.target in ("auto", target_of(original))
    return is_on_target and not is_demanding


def _write(
    finished: Path,
    folder: Path,
    original: Artifact,
    is_kept: bool,
    reports: Mapping[str, Iterable[str]],
) -> None:
    try:
        if is_kept:
            copy_model(original, finished)
        for plan in plans_for(original.format, having="complete"):
            plan.complete(finished, original)
        for name, pieces in reports.items():
            (finished / name).write_text("".join(pieces), "utf-8")
        publish(finished, folder)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
