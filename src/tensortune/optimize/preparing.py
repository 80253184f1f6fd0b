"""What both commands do first: learn which values the original takes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tensortune.core.children import ChildError
from tensortune.core.errors import UsageError
from tensortune.graph.inputs import matching_names
from tensortune.optimize.building import Builder
from tensortune.optimize.fields import Field
from tensortune.optimize.models import Artifact, Inapplicable, Insight, Request
from tensortune.optimize.samples import Sample
from tensortune.optimize.targets import plans_for
from tensortune.optimize.user_samples import read_user_sample


def with_names(request: Request, fields: Mapping[str, Field]) -> Request:
    names = matching_names(request.per_request, list(fields))
    if names and len(names) == len(fields):
        raise UsageError("--per-request matches every input, which leaves none for the items.")
    return replace(request, per_request=tuple(names))


def user_samples(
    models: Sequence[Artifact], fields: Mapping[str, Field], request: Request
) -> list[Sample]:
    parser = next((model for model in models if model.serialised), models[0])
    return [
        Sample(str(path), read_user_sample(path, parser, fields, request.per_request), True)
        for path in request.samples
    ]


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
