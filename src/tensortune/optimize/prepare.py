"""What both commands do first: learn which values the original takes."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError, require
from tensortune.graph.inputs import Array, Given, matching_names, read_sample
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.inputs.npz import read_user_sample, with_all_features
from tensortune.optimize.inputs.samples import Sample
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.pytorch.references import is_code
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import (
    TORCH_FORMATS,
    Arrays,
    Artifact,
    Call,
    Inapplicable,
    Insight,
    Material,
    Request,
)


def open_file(path: Path, request: Request) -> Artifact | None:
    """Return None for a model that is given as code."""
    return None if is_code(path) else open_artifact(path, Given(signature=request.given.signature))


def described(path: Path, file: Artifact | None, request: Request, builder: Builder) -> Artifact:
    """Only running a PyTorch model shows what it takes and gives. It may be downloaded first."""
    if file and file.format not in TORCH_FORMATS:
        return file
    require(f"Running {path}", "torch")
    sample = read_sample(request.samples[0]) if request.samples else {}
    call = Call("tensortune.optimize.pytorch.signature", "describe", (request.given, sample, file))
    try:
        model: Artifact = builder.call(call, file.path if file else path, may_hang=False)
    except ChildError as error:
        raise UsageError(f"{path} does not load: {error}") from error
    return model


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
    remarks = list(model.remarks)
    variables: dict[str, Array] = {}
    for plan in plans_for(model.format, having="inspection"):
        try:
            insight: Insight = builder.call(plan.inspection(model))
        except (ChildError, Inapplicable):
            continue
        hints |= insight.hints
        variables |= insight.variables
        remarks += insight.remarks
    hints = {model.aliases.get(name, name): hint for name, hint in hints.items()}
    return Insight(hints, remarks, variables=variables)


def explored(model: Artifact, builder: Builder, material: Material) -> Insight:
    """Look for samples that take the branches which the others leave out."""
    samples: dict[str, Arrays] = {}
    remarks: list[str] = []
    for plan in plans_for(model.format, having="exploration"):
        try:
            insight: Insight = builder.call(plan.exploration(model), material)
        except (ChildError, Inapplicable) as error:
            insight = Insight(remarks=[f"Its branches could not be searched: {error}"])
        samples |= insight.samples
        remarks += insight.remarks
    return Insight(remarks=remarks, samples=samples)
