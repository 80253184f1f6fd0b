"""What both commands do first: learn which values the original takes."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError, require
from tensortune.graph.inputs import Array, InputOptions, matching_names, read_sample
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.inputs.npz import read_user_sample, with_all_features
from tensortune.optimize.inputs.samples import Sample
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.pytorch.references import is_code
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import (
    Arrays,
    Artifact,
    BuildContext,
    Call,
    Inapplicable,
    ModelInfo,
    Options,
)


def open_file(path: Path, options: Options) -> Artifact | None:
    """Read a model's file, or return None for a model that is given as code."""
    return (
        None
        if is_code(path)
        else open_artifact(path, InputOptions(signature=options.given.signature))
    )


def describe(path: Path, file: Artifact | None, options: Options, builder: Builder) -> Artifact:
    """Return the model with its inputs and outputs.

    Only running a PyTorch model shows what it takes and gives. It may be downloaded first.
    """
    if file and not FORMATS[file.format].is_probed:
        return file
    require(f"Running {path}", "torch")
    sample = read_sample(options.samples[0]) if options.samples else {}
    call = Call("tensortune.optimize.pytorch.signature", "describe", (options.given, sample, file))
    try:
        model: Artifact = builder.call(call, file.path if file else path, may_hang=False)
    except ChildError as error:
        raise UsageError(f"{path} does not load: {error}") from error
    return model


def resolve_per_request(options: Options, fields: Mapping[str, Field]) -> Options:
    """Return the options with the globs of `--per-request` replaced by names."""
    names = matching_names(options.per_request, list(fields))
    if names and len(names) == len(fields):
        raise UsageError("--per-request matches every input, which leaves none for the items.")
    return replace(options, per_request=tuple(names))


def read_once(model: Artifact) -> list[str]:
    """Return the per-request features of an earlier result.

    A result that reads some features from its first example alone says so only in its report.
    """
    with suppress(OSError, ValueError, LookupError, TypeError):
        names = json.loads((model.path / "report.json").read_bytes())["per_request"]
        return [name for name in names if name in model.features]
    return []


def user_samples(
    models: Sequence[Artifact], fields: Mapping[str, Field], options: Options
) -> list[Sample]:
    parser = next((model for model in models if model.serialised), models[0])
    samples = []
    for path in options.samples:
        arrays = read_user_sample(path, parser, fields, options.per_request)
        if not keeps_examples(models, options):
            arrays = with_all_features(arrays, fields)
        samples.append(Sample(str(path), arrays, must_run=True))
    return samples


def keeps_examples(models: Sequence[Artifact], options: Options) -> bool:
    """Whether all models take serialised `tf.Example`s."""
    return all(model.serialised for model in models) and not options.unpacks_examples


def inspect(model: Artifact, builder: Builder) -> ModelInfo:
    """Ask the targets for the domains of the model's inputs.

    A failure here shows again, with its cause, in the candidates.
    """
    hints = dict(model.hints)
    remarks = list(model.remarks)
    variables: dict[str, Array] = {}
    for call in (plan.inspection for plan in plans_for(model.format) if plan.inspection):
        try:
            info: ModelInfo = builder.call(call, model)
        except (ChildError, Inapplicable):
            continue
        hints |= info.hints
        variables |= info.variables
        remarks += info.remarks
    hints = {model.aliases.get(name, name): hint for name, hint in hints.items()}
    return ModelInfo(hints, remarks, variables=variables)


def explore(model: Artifact, builder: Builder, context: BuildContext) -> ModelInfo:
    """Look for samples that take the branches which the others leave out."""
    samples: dict[str, Arrays] = {}
    remarks: list[str] = []
    for call in (plan.exploration for plan in plans_for(model.format) if plan.exploration):
        try:
            info: ModelInfo = builder.call(call, context, model)
        except (ChildError, Inapplicable) as error:
            info = ModelInfo(remarks=[f"Its branches could not be searched: {error}"])
        samples |= info.samples
        remarks += info.remarks
    return ModelInfo(remarks=remarks, samples=samples)
