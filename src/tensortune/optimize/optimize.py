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
from tensortune.optimize.evaluation import Evaluation, Progress
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import fields_of
from tensortune.optimize.model_clues import clues_of
from tensortune.optimize.output_dir import copy_model, publish, staging_dir
from tensortune.optimize.prepare import (
    describe,
    explore,
    inspect,
    keeps_examples,
    open_file,
    read_once,
    resolve_per_request,
    user_samples,
)
from tensortune.optimize.runtimes.client import require_runtime
from tensortune.optimize.runtimes.cuda import ENGINES, require_engine, usable_engines
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.selection import select, validate_options
from tensortune.optimize.serving.triton.ports import with_ranks
from tensortune.optimize.serving.triton.repository import (
    configure,
    model_name,
    write_repository,
)
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import Artifact, Inventory, Options, Recipe
from tensortune.optimize.verify.output_coverage import ASK_FOR_VARYING

Reports = Callable[[Comparison], Mapping[str, Iterable[str]]]
"""Gives the files that go beside the model, by their names."""


def optimize(
    path: Path,
    folder: Path,
    options: Options,
    reports: Reports,
    progress: Progress,
    recipes: Sequence[Recipe] | None = None,
) -> Comparison:
    """Run the command, and return its report.

    Nothing is written, and nothing is `chosen`, if no candidate meets a demand of the user's.
    """
    engines = usable_engines(ENGINES) if options.device == "cuda" else ()
    file = open_file(path, options)
    path = file.path if file else path
    with staging_dir(folder, path) as place, ExitStack() as processes:
        with Builder(path, options.timeout) as builder:
            progress("Inspecting the original")
            original = describe(path, file, options, builder)
            options = validate_options(original, options)
            options = resolve_per_request(options, fields_of(original))
            recipes = recipes_for(original, options) if recipes is None else recipes
            if engines:
                require_engine([RUNTIMES[r.target] for r in recipes], options.target, engines)
            evaluation = _start_evaluation(original, options, builder, processes, progress)
            inventory = inventory_of(original, options, builder, evaluation.context())
            recipes = _allowed(recipes, inventory, evaluation, options)
            for number, recipe in enumerate(recipes, 1):
                verified = {t.target for t in evaluation.trials if t.status is Status.VERIFIED}
                if not (recipe.is_fallback and recipe.target in verified):
                    name = f"{recipe.name} for {recipe.target}"
                    progress(f"Building {name} ({number} of {len(recipes)})")
                    home = place / str(len(evaluation.trials))
                    _try(recipe, builder, home, evaluation, options, inventory)
        chosen, tuning = select(evaluation, options, engines, progress)
        result = replace(evaluation.result("optimize"), chosen=chosen, tuning=tuning)
        shared = dict.fromkeys([*result.per_request, *read_once(original)])
        result = replace(result, per_request=tuple(shared))
        if chosen is not None and options.triton:
            progress("Writing the repository for Triton")
            options = replace(options, per_request=tuple(shared))
            repository = _repository(evaluation, tuning, chosen, options, place / "triton", folder)
            result = replace(result, repository=repository)
        processes.close()
        if chosen is not None:
            result = replace(result, written=shown_path(folder))
            original = replace(original, examples=[evaluation.example()])
            _write(place / str(result.file), folder, original, not result.file, reports(result))
    return result


def _start_evaluation(
    original: Artifact, options: Options, builder: Builder, processes: ExitStack, progress: Progress
) -> Evaluation:
    require_runtime(original)
    fields = fields_of(original)
    given = user_samples([original], fields, options)
    info = inspect(original, builder)
    keeps_lists = keeps_examples([original], options)
    clues = clues_of(original, builder, info.variables)
    samples = Samples(fields, info.hints, given, options, keeps_lists, original, clues)
    evaluation = Evaluation(original, samples, options, processes, progress)
    builder.seconds += evaluation.timeout_margin
    evaluation.verifier.learn(info)
    evaluation.verifier.learn(explore(original, builder, evaluation.context()))
    if idle := evaluation.verifier.idle_outputs():
        raise UsageError(
            f"No model can be verified against {original.path}: {idle}. {ASK_FOR_VARYING}"
        )
    return evaluation


def _allowed(
    recipes: Sequence[Recipe], inventory: Inventory, evaluation: Evaluation, options: Options
) -> list[Recipe]:
    """Return the recipes that would lose nothing of the original.

    A target that is ruled out is listed once, by its first recipe.
    """
    reasons: dict[str, str | None] = {}
    for recipe in (each for each in recipes if each.target not in reasons):
        reason = obstacle(inventory, recipe.target, evaluation.artifact(0), options)
        reasons[recipe.target] = reason
        if reason:
            evaluation.trials.append(
                Trial(recipe.name, recipe.target, Status.SKIPPED, reason=reason)
            )
    return [recipe for recipe in recipes if not reasons[recipe.target]]


def _try(
    recipe: Recipe,
    builder: Builder,
    folder: Path,
    evaluation: Evaluation,
    options: Options,
    inventory: Inventory,
) -> None:
    """Build one candidate, and enter it."""
    original = evaluation.artifact(0)
    trial, built = build(recipe, builder, folder, evaluation.context(), original, options)
    if built:
        notes = (*trial.notes, *carry_over(inventory, recipe.target, built.format, options, folder))
        trial = replace(trial, notes=notes)
        evaluation.enter(trial, built, partial(fits, built, original), recipe.is_lossy)
    elif trial.reason:
        evaluation.trials.append(trial)
    else:
        shutil.rmtree(folder)


def _repository(
    evaluation: Evaluation,
    tuning: Tuning | None,
    chosen: int,
    options: Options,
    staged: Path,
    folder: Path,
) -> Repository:
    name, point = model_name(evaluation.artifact(0).path), tuning.chosen if tuning else None
    examples, sizes = evaluation.accepted(chosen), evaluation.batch_sizes
    try:
        with with_ranks(evaluation.runner(chosen), examples, staged.with_name("ranked")) as runner:
            configuration, reason = configure(name, runner, examples, sizes, point, options)
            feeds = runner.feeds(evaluation.samples.for_tracing().arrays)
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
        for plan in plans_for(original.format):
            plan.complete(finished, original)
        for name, pieces in reports.items():
            (finished / name).write_text("".join(pieces), "utf-8")
        publish(finished, folder)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
