"""`compare`: verify and time one model against another."""

import glob
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.core.results.optimize import Comparison, Status, Trial
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.evaluation import Evaluation, Progress
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import align, fields_of, merged, one_row_inputs
from tensortune.optimize.model_clues import clues_of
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
from tensortune.optimize.runtimes.client import require_runtime, runtime_of
from tensortune.optimize.runtimes.cuda import ENGINES, on_gpu, usable_engines
from tensortune.optimize.selection import tune, validate_options
from tensortune.optimize.types import Artifact, Options
from tensortune.optimize.verify.output_coverage import ASK_FOR_VARYING


def compare(first: Path, second: Path, options: Options, progress: Progress) -> Comparison:
    """Run the command, and return its report. Trial 1 is the second model's."""
    if options.device == "cuda":
        usable_engines(ENGINES)
    files = open_file(first, options), open_file(second, options)
    with ExitStack() as stack:
        with Builder(first, options.timeout) as builder:
            progress("Inspecting the models")
            original = files[0] or describe(first, None, options, builder)
            other = files[1] or describe(second, None, options, builder)
            for model in (original, other):
                validate_options(model, options)
            if options.device == "cuda":
                original, other = on_gpu(original), on_gpu(other)
            other, remarks = align(original, other, options.only_outputs)
            options = _with_shared_inputs(options, original, other)
            samples = _samples(original, other, options, builder)
            evaluation = Evaluation(original, samples, options, stack, progress)
            evaluation.remarks += [*original.remarks, *other.remarks, *remarks]
            if not files[0]:
                evaluation.verifier.learn(explore(original, builder, evaluation.context()))
        idle = evaluation.verifier.idle_outputs()
        trial = Trial(shown_path(other.path), runtime_of(other).name, Status.SKIPPED)
        evaluation.enter(trial, other, is_lossy=options.precision != "fp32", times_any=True)
        if evaluation.trials[1].status is Status.FAILED:
            raise UsageError(f"{other.path} fails: {evaluation.trials[1].reason}")
        if idle and evaluation.trials[1].status is Status.VERIFIED:
            reason = f"{idle}. {ASK_FOR_VARYING} Or leave it out, with --only-output."
            evaluation.trials[1] = replace(
                evaluation.trials[1], status=Status.UNVERIFIED, reason=reason
            )
        evaluation.time()
        evaluation.trials[0] = replace(evaluation.trials[0], name=shown_path(original.path))
        right = [n for n, each in enumerate(evaluation.trials) if not each.reason]
        tuning = tune(evaluation, right, options, progress) if options.is_tuned else None
        return replace(evaluation.result("compare"), tuning=tuning)


def _with_shared_inputs(options: Options, original: Artifact, other: Artifact) -> Options:
    """Add to `--per-request` the inputs that either model takes as one row."""
    ours, theirs = fields_of(original), fields_of(other)
    known = [*one_row_inputs(ours, theirs), *read_once(original), *read_once(other)]
    globs = [*options.per_request, *(glob.escape(name) for name in known if name in ours)]
    return resolve_per_request(replace(options, per_request=globs), ours)


def _samples(original: Artifact, other: Artifact, options: Options, builder: Builder) -> Samples:
    """Return a source of samples that fit both models, and meet the clues of both."""
    models = [original, other]
    fields = merged(fields_of(original), fields_of(other), options.per_request)
    for model in models:
        require_runtime(model)
    users = user_samples(models, fields, options)
    hints = {other.aliases.get(name, name): hint for name, hint in other.hints.items()}
    info = inspect(original, builder)
    hints |= info.hints
    clues = clues_of(original, builder, info.variables)
    clues.add_inputs(clues_of(other, builder, {}), other.aliases)
    source = original
    if other.examples and not original.examples:
        examples = [{other.aliases.get(n, n): a for n, a in e.items()} for e in other.examples]
        source = replace(other, examples=examples, axes={})
    return Samples(fields, hints, users, options, keeps_examples(models, options), source, clues)
