"""`compare`: verify and time one model against another."""

import glob
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tensortune.core.comparison import Comparison, Status, Trial
from tensortune.core.errors import UsageError
from tensortune.core.files import shown_path
from tensortune.graph.inputs import Given
from tensortune.optimize.artifacts import open_artifact
from tensortune.optimize.building import Builder
from tensortune.optimize.contest import Contest, Progress
from tensortune.optimize.fields import aligned, fields_of, merged, one_row_inputs
from tensortune.optimize.models import Request
from tensortune.optimize.preparing import (
    inspected,
    keeps_examples,
    read_once,
    user_samples,
    with_names,
)
from tensortune.optimize.running import require_runtime, target_of
from tensortune.optimize.samples import Samples


def compare(first: Path, second: Path, request: Request, progress: Progress) -> Comparison:
    given = Given(signature=request.given.signature)
    original, other = open_artifact(first, given), open_artifact(second, given)
    other, remarks = aligned(original, other)
    ours, theirs = fields_of(original), fields_of(other)
    known = [*one_row_inputs(ours, theirs), *read_once(original), *read_once(other)]
    globs = [*request.per_request, *(glob.escape(name) for name in known if name in ours)]
    request = with_names(replace(request, per_request=globs), ours)
    fields = merged(ours, theirs, request.per_request)
    require_runtime(original)
    require_runtime(other)
    users = user_samples([original, other], fields, request)
    with Builder(original, request.patience) as builder:
        progress("Inspecting the models")
        hints = {**other.hints, **inspected(original, builder).hints}
    samples = Samples(fields, hints, users, request, keeps_examples([original, other], request))
    with ExitStack() as stack:
        contest = Contest(original, samples, request, stack, progress)
        trial = Trial(shown_path(other.path), target_of(other), Status.SKIPPED)
        contest.enter(trial, other, times_any=True)
        if contest.trials[1].status is Status.FAILED:
            raise UsageError(f"{other.path} fails: {contest.trials[1].reason}")
        contest.time()
        contest.trials[0] = replace(contest.trials[0], name=shown_path(original.path))
        return contest.result("compare", remarks)
