"""`optimize`: build each candidate, and keep the fastest that verifies."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tensortune.core.children import ChildError, require
from tensortune.core.comparison import Comparison, Status, Trial
from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.graph.inputs import Given
from tensortune.optimize.artifacts import open_artifact
from tensortune.optimize.building import Builder
from tensortune.optimize.contest import Contest, Progress
from tensortune.optimize.fields import fields_of
from tensortune.optimize.folders import copy_model, publish, workshop
from tensortune.optimize.models import Artifact, Inapplicable, Recipe, Request
from tensortune.optimize.preparing import (
    inspected,
    keeps_examples,
    read_once,
    user_samples,
    with_names,
)
from tensortune.optimize.running import require_runtime, target_of
from tensortune.optimize.samples import Samples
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
    original = open_artifact(path, Given(signature=request.given.signature))
    fields = fields_of(original)
    request = with_names(request, fields)
    recipes = _recipes(original, request) if recipes is None else recipes
    require_runtime(original)
    given = user_samples([original], fields, request)
    with ExitStack() as stack:
        place = stack.enter_context(workshop(folder, original.path))
        with Builder(original, request.patience) as builder:
            progress("Inspecting the original")
            insight = inspected(original, builder)
            keeps_lists = keeps_examples([original], request)
            samples = Samples(fields, insight.hints, given, request, keeps_lists)
            processes = stack.enter_context(ExitStack())
            contest = Contest(original, samples, request, processes, progress)
            for number, recipe in enumerate(recipes, 1):
                verified = {t.target for t in contest.trials if t.status is Status.VERIFIED}
                if recipe.is_fallback and recipe.target in verified:
                    continue
                progress(f"Building {recipe.name} for {recipe.target} ({number} of {len(recipes)})")
                own = place / str(len(contest.trials))
                trial, built = _build(recipe, builder, own, original, request)
                if built:
                    contest.enter(trial, built)
                elif trial.reason:
                    contest.trials.append(trial)
                else:
                    shutil.rmtree(own)
        contest.time()
        processes.close()
        result = contest.result("optimize", insight.remarks)
        shared = dict.fromkeys([*result.per_request, *read_once(original)])
        result = replace(result, per_request=tuple(shared))
        wins_ties = original.format in REPLACED_FORMATS
        chosen = best_trial(result.trials, _may_keep(original, request), wins_ties)
        if chosen is not None:
            result = replace(result, chosen=chosen, written=shown_path(folder))
            _write(place / str(chosen), folder, original if not chosen else None, reports(result))
    return result


def _recipes(original: Artifact, request: Request) -> list[Recipe]:
    if request.unpacks_examples and not original.serialised:
        raise UsageError(f"--unpack-examples: {original.path} does not parse tf.Example.")
    every = [r for plan in plans_for(original.format) for r in plan.recipes(original, request)]
    if not every:
        raise UsageError(
            f"{original.path}: optimize takes only TensorFlow's SavedModels and frozen graphs. "
            "`tensortune graph` and `tensortune compare` take this format too."
        )
    recipes = [recipe for recipe in every if request.target in ("auto", recipe.target)]
    if not recipes:
        targets = " or ".join(dict.fromkeys(recipe.target for recipe in every))
        raise UsageError(f"--target {request.target}: {original.path} can only become {targets}.")
    if request.target != "auto":
        require(f"--target {request.target}", *min((r.needs for r in recipes), key=len))
    return recipes


def _build(
    recipe: Recipe, builder: Builder, folder: Path, original: Artifact, request: Request
) -> tuple[Trial, Artifact | None]:
    trial = Trial(recipe.name, recipe.target, Status.SKIPPED)
    try:
        require("it", *recipe.needs)
    except UsageError as error:
        return replace(trial, reason=str(error)), None
    try:
        folder.mkdir()
        notes = builder.call(recipe.build, folder)
        built = open_artifact(folder, Given())
        _require_interface(built, original, request)
    except Inapplicable as reason:
        return replace(trial, reason=str(reason)), None
    except (ChildError, UsageError) as error:
        return replace(trial, status=Status.FAILED, reason=f"while it was built, {error}"), None
    return replace(trial, notes=tuple(notes)), built


def _require_interface(built: Artifact, original: Artifact, request: Request) -> None:
    inputs = fields_of(original) if request.unpacks_examples else original.inputs
    if set(built.inputs) != set(inputs) or set(built.outputs) != set(original.outputs):
        raise UsageError("it changed the names of inputs or outputs")
    for ours, theirs in ((inputs, built.inputs), (original.results, built.results)):
        for name, slot in theirs.items():
            if len({slot.dtype, ours[name].dtype} - {None}) > 1:
                raise UsageError(f"it changed the type of {name} to {slot.dtype}")
    for name in set(request.per_request).intersection(built.inputs):
        shape = built.inputs[name].shape
        if shape and shape[0] != 1 and fields_of(original)[name].is_batched:
            raise UsageError(f"it does not take {name} as one row")


def _may_keep(original: Artifact, request: Request) -> bool:
    is_demanding = request.per_request or request.unpacks_examples
    is_on_target = request.target in ("auto", target_of(original))
    return is_on_target and not is_demanding


def best_trial(trials: Sequence[Trial], may_keep: bool, wins_ties: bool = False) -> int | None:
    enough = ("faster", "no change") if wins_ties else ("faster",)
    gains = {
        index: trial.speedup.value
        for index, trial in enumerate(trials)
        if trial.status is Status.VERIFIED and trial.speedup
        if trial.speedup.change in enough or not may_keep
    }
    return max(gains, key=gains.__getitem__, default=0 if may_keep else None)


def _write(
    finished: Path, folder: Path, kept: Artifact | None, reports: Mapping[str, Iterable[str]]
) -> None:
    try:
        if kept:
            copy_model(kept, finished)
        for name, pieces in reports.items():
            (finished / name).write_text("".join(pieces), "utf-8")
        publish(finished, folder)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
