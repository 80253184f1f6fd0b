"""What both commands do first: learn which values the original takes."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tensortune.core.children import ChildError
from tensortune.core.errors import UsageError
from tensortune.graph.inputs import matching_names
from tensortune.optimize.building import Builder
from tensortune.optimize.fields import Field
from tensortune.optimize.models import Artifact, Inapplicable, Insight, Request
from tensortune.optimize.samples import Sample
from tensortune.optimize.targets import plans_for
from tensortune.optimize.user_samples import read_user_sample, with_all_features


def with_names(request: Request, fields: Mapping[str, Field]) -> Request:
    names = matching_names(request.per_request, list(fields))
    if names and len(names) == len(fields):
        raise UsageError("--per-request matches every input, which leaves none for the items.")
    return replace(request, per_request=tuple(names))


def read_once(model: Artifact) -> list[str]:
    """A result that reads some features from its first example alone says so only in its report."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        names = json.loads((model.path / "report.json").read_bytes())["per_request"]
        return [name for name in names if name in model.features]
    return []


def user_samples(
    models: Sequence[Artifact], fields: Mapping[str, Field], request: Request
) -> list[Sample]:
    parser = next((model for model in models if model.serialised), models[0])
    samples = []
    for path in request.samples:
        arrays = read_user_sample(path, parser, fields, request.per_request)
        if not keeps_examples(models, request):
            arrays = with_all_features(arrays, fields)
        samples.append(Sample(str(path), arrays, must_run=True))
    return samples


def keeps_examples(models: Sequence[Artifact], request: Request) -> bool:
    return all(model.serialised for model in models) and not request.unpacks_examples


def inspected(model: Artifact, builder: Builder) -> Insight:
    """A failure here shows again, with its cause, in the candidates."""
    hints = dict(model.hints)
    remarks: list[str] = []
    for plan in plans_for(model.format):
        try:
            insight: Insight = builder.call(plan.inspection(model))
        except (ChildError, Inapplicable):
            continue
        hints |= insight.hints
        remarks += insight.remarks
    return Insight({model.aliases.get(name, name): hint for name, hint in hints.items()}, remarks)
