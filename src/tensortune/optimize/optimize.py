"""`optimize`: build each candidate, and keep the fastest that verifies."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Comparison, Status, Trial
from tensortune.core.results.serving import Repository, Tuning
from tensortune.optimize.candidates.recipes import build, fits, recipes_for
from tensortune.optimize.candidates.retention import carry_over, inventory_of, obstacle
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.evaluation import Contest, Progress
from tensortune.optimize.inputs.clues.extraction import clues_of
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import fields_of
from tensortune.optimize.output_dir import copy_model, publish, workshop
from tensortune.optimize.prepare import (
    described,
    explored,
    inspected,
    keeps_examples,
    open_file,
    read_once,
    user_samples,
    with_names,
)
from tensortune.optimize.runtimes.client import require_runtime
from tensortune.optimize.runtimes.cuda import ENGINES, require_engine, usable_engines
from tensortune.optimize.selection import decided, possible_request
from tensortune.optimize.serving.triton.ports import with_ranks
from tensortune.optimize.serving.triton.repository import (
    configured,
    model_name,
    write_repository,
)
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import Artifact, Inventory, Recipe, Request
from tensortune.optimize.verify.output_coverage import ASK_FOR_VARYING

Reports = Callable[[Comparison], Mapping[str, Iterable[str]]]
"""Gives the files that go beside the model, by their names."""


def optimize(
    path: Path,
    folder: Path,
    request: Request,
    reports: Reports,
    progress: Progress,
    recipes: Sequence[Recipe] | None = None,
) -> Comparison:
    """Nothing is written, and nothing is `chosen`, if no candidate meets a demand of the user's."""
    engines = usable_engines(ENGINES) if request.device == "cuda" else ()
    file = open_file(path, request)
    path = file.path if file else path
    with workshop(folder, path) as place, ExitStack() as processes:
        with Builder(path, request.patience) as builder:
            progress("Inspecting the original")
            original = described(path, file, request, builder)
            request = possible_request(original, request)
            if engines:
                require_engine(original, request.target, engines)
            request = with_names(request, fields_of(original))
            recipes = recipes_for(original, request) if recipes is None else recipes
            contest = _opened_contest(original, request, builder, processes, progress)
            inventory = inventory_of(original, request, builder, contest.material())
            recipes = _allowed(recipes, inventory, contest, request)
            for number, recipe in enumerate(recipes, 1):
                verified = {t.target for t in contest.trials if t.status is Status.VERIFIED}
                if not (recipe.is_fallback and recipe.target in verified):
                    name = f"{recipe.name} for {recipe.target}"
                    progress(f"Building {name} ({number} of {len(recipes)})")
                    home = place / str(len(contest.trials))
                    _try(recipe, builder, home, contest, request, inventory)
        chosen, tuning = decided(contest, request, engines, progress)
        result = replace(contest.result("optimize"), chosen=chosen, tuning=tuning)
        shared = dict.fromkeys([*result.per_request, *read_once(original)])
        result = replace(result, per_request=tuple(shared))
        if chosen is not None and request.triton:
            progress("Writing the repository for Triton")
            request = replace(request, per_request=tuple(shared))
            repository = _repository(contest, tuning, chosen, request, place / "triton", folder)
            result = replace(result, repository=repository)
        processes.close()
        if chosen is not None:
            result = replace(result, written=shown_path(folder))
            original = replace(original, examples=[contest.example()])
            _write(place / str(result.file), folder, original, not result.file, reports(result))
    return result


def _opened_contest(
    original: Artifact, request: Request, builder: Builder, processes: ExitStack, progress: Progress
) -> Contest:
    require_runtime(original)
    fields = fields_of(original)
    given = user_samples([original], fields, request)
    insight = inspected(original, builder)
    keeps_lists = keeps_examples([original], request)
    clues = clues_of(original, builder, insight.variables)
    samples = Samples(fields, insight.hints, given, request, keeps_lists, original, clues)
    contest = Contest(original, samples, request, processes, progress)
    builder.seconds += contest.slack
    contest.judge.learn(insight)
    contest.judge.learn(explored(original, builder, contest.material()))
    if idle := contest.judge.idle_outputs():
        raise UsageError(
            f"No model can be verified against {original.path}: {idle}. {ASK_FOR_VARYING}"
        )
    return contest


def _allowed(
    recipes: Sequence[Recipe], inventory: Inventory, contest: Contest, request: Request
) -> list[Recipe]:
    """A target that is ruled out is listed once, by its first recipe."""
    reasons: dict[str, str | None] = {}
    for recipe in (each for each in recipes if each.target not in reasons):
        reason = obstacle(inventory, recipe.target, contest.artifact(0), request)
        reasons[recipe.target] = reason
        if reason:
            contest.trials.append(Trial(recipe.name, recipe.target, Status.SKIPPED, reason=reason))
    return [recipe for recipe in recipes if not reasons[recipe.target]]


def _try(
    recipe: Recipe,
    builder: Builder,
    folder: Path,
    contest: Contest,
    request: Request,
    inventory: Inventory,
) -> None:
    original = contest.artifact(0)
    trial, built = build(recipe, builder, folder, contest.material(), original, request)
    if built:
        notes = (*trial.notes, *carry_over(inventory, recipe.target, request, folder))
        trial = replace(trial, notes=notes)
        contest.enter(trial, built, partial(fits, built, original), recipe.is_lossy)
    elif trial.reason:
        contest.trials.append(trial)
    else:
        shutil.rmtree(folder)


def _repository(
    contest: Contest,
    tuning: Tuning | None,
    chosen: int,
    request: Request,
    staged: Path,
    folder: Path,
) -> Repository:
    name, point = model_name(contest.artifact(0).path), tuning.chosen if tuning else None
    examples, sizes = contest.accepted(chosen), contest.batch_sizes
    try:
        with with_ranks(contest.runner(chosen), examples, staged.with_name("ranked")) as runner:
            configuration, reason = configured(name, runner, examples, sizes, point, request)
            feeds = runner.feeds(contest.samples.for_tracing().arrays)
    except ChildError as error:
        raise UsageError(f"--triton: the model no longer runs: {error}") from error
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    return write_repository(configuration, reason, feeds, staged, folder / "triton")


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
        if (staged := finished.with_name("triton")).exists():
            staged.rename(finished / staged.name)
        for plan in plans_for(original.format, having="complete"):
            plan.complete(finished, original)
        for name, pieces in reports.items():
            (finished / name).write_text("".join(pieces), "utf-8")
        publish(finished, folder)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
