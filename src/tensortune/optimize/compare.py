"""`compare`: verify and time one model against another."""

import glob
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.core.results.optimize import Comparison, Status, Trial
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.evaluation import Contest, Progress
from tensortune.optimize.inputs.clues.extraction import clues_of
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import aligned, fields_of, merged, one_row_inputs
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
from tensortune.optimize.runtimes.client import require_runtime, target_of
from tensortune.optimize.runtimes.cuda import ENGINES, on_gpu, usable_engines
from tensortune.optimize.selection import possible_request, tuned
from tensortune.optimize.types import Artifact, Request
from tensortune.optimize.verify.output_coverage import ASK_FOR_VARYING


def compare(first: Path, second: Path, request: Request, progress: Progress) -> Comparison:
    if request.device == "cuda":
        usable_engines(ENGINES)
    files = open_file(first, request), open_file(second, request)
    with ExitStack() as stack:
        with Builder(first, request.patience) as builder:
            progress("Inspecting the models")
            original = files[0] or described(first, None, request, builder)
            other = files[1] or described(second, None, request, builder)
            for model in (original, other):
                possible_request(model, request)
            if request.device == "cuda":
                original, other = on_gpu(original), on_gpu(other)
            other, remarks = aligned(original, other, request.only_outputs)
            request = _with_shared_inputs(request, original, other)
            require_runtime(original)
            require_runtime(other)
            samples = _samples(original, other, request, builder)
            contest = Contest(original, samples, request, stack, progress)
            contest.remarks += [*original.remarks, *other.remarks, *remarks]
            if not files[0]:
                contest.judge.learn(explored(original, builder, contest.material()))
        idle = contest.judge.idle_outputs()
        trial = Trial(shown_path(other.path), target_of(other), Status.SKIPPED)
        contest.enter(trial, other, is_lossy=request.precision != "fp32", times_any=True)
        if contest.trials[1].status is Status.FAILED:
            raise UsageError(f"{other.path} fails: {contest.trials[1].reason}")
        if idle and contest.trials[1].status is Status.VERIFIED:
            reason = f"{idle}. {ASK_FOR_VARYING} Or leave it out, with --only-output."
            contest.trials[1] = replace(contest.trials[1], status=Status.UNVERIFIED, reason=reason)
        contest.time()
        contest.trials[0] = replace(contest.trials[0], name=shown_path(original.path))
        right = [n for n, each in enumerate(contest.trials) if not each.reason]
        tuning = tuned(contest, right, request, progress) if request.is_tuned else None
        return replace(contest.result("compare"), tuning=tuning)


def _with_shared_inputs(request: Request, original: Artifact, other: Artifact) -> Request:
    ours, theirs = fields_of(original), fields_of(other)
    known = [*one_row_inputs(ours, theirs), *read_once(original), *read_once(other)]
    globs = [*request.per_request, *(glob.escape(name) for name in known if name in ours)]
    return with_names(replace(request, per_request=globs), ours)


def _samples(original: Artifact, other: Artifact, request: Request, builder: Builder) -> Samples:
    models = [original, other]
    fields = merged(fields_of(original), fields_of(other), request.per_request)
    users = user_samples(models, fields, request)
    hints = {other.aliases.get(name, name): hint for name, hint in other.hints.items()}
    insight = inspected(original, builder)
    hints |= insight.hints
    clues = clues_of(original, builder, insight.variables)
    clues.add_inputs(clues_of(other, builder, {}), other.aliases)
    source = original
    if other.examples and not original.examples:
        examples = [{other.aliases.get(n, n): a for n, a in e.items()} for e in other.examples]
        source = replace(other, examples=examples, axes={})
    return Samples(fields, hints, users, request, keeps_examples(models, request), source, clues)
