"""List the recipes for an original, and build one into a model with the same interface."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError, require
from tensortune.core.quantities import shown_shape
from tensortune.core.results.optimize import Status, Trial
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.candidates.worker import Builder
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.inputs.samples import Sample
from tensortune.optimize.inputs.schema import fields_of
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.output_dir import copy_model
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.runtimes.client import runtime_of
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.targets import plans_for
from tensortune.optimize.types import (
    Artifact,
    BuildContext,
    Call,
    Inapplicable,
    Options,
    Recipe,
    TensorSpec,
)

IMAGE_RANK = 4


def recipes_for(original: Artifact, options: Options) -> list[Recipe]:
    """Return the recipes that the options allow, in the order in which they are built."""
    if options.unpacks_examples and not original.serialised:
        raise UsageError(f"--unpack-examples: {original.path} does not parse tf.Example.")
    if options.compiles and not runtime_of(original).compiled:
        raise UsageError("--compile needs a model as code: file.py:function or hf:NAME.")
    if FORMATS[original.format].is_probed:
        options = replace(options, per_request=_with_rows(original, options.per_request))
    every = [r for plan in plans_for(original.format) for r in plan.recipes(original, options)]
    every += list(_for_other_runtimes(original, options, every))
    if options.triton:
        every = [recipe for recipe in every if RUNTIMES[recipe.target].triton_backend]
    recipes = [recipe for recipe in every if options.target in ("auto", recipe.target)]
    if not recipes:
        targets = " or ".join(dict.fromkeys(recipe.target for recipe in every))
        raise UsageError(f"--target {options.target}: {original.path} can only become {targets}.")
    if options.precision != "fp32" and not any(recipe.is_lossy for recipe in recipes):
        raise UsageError(f"--precision {options.precision} needs a model that can become onnx.")
    if options.target != "auto":
        require(f"--target {options.target}", *min((r.needs for r in recipes), key=len))
    # Another runtime's candidate is a copy of one of these, even if `--target` rules them out.
    sources = [r for r in every if not r.is_lossy and r.target in {each.source for each in recipes}]
    recipes = [recipe for recipe in every if recipe in recipes or recipe in sources]
    return sorted(recipes, key=lambda r: (r.is_lossy, r.takes_context, -r.priority))


def _for_other_runtimes(
    original: Artifact, options: Options, planned: Sequence[Recipe]
) -> Iterator[Recipe]:
    """Yield a recipe for each runtime that has none, but loads the original or a candidate."""
    targets = {recipe.target for recipe in planned}
    for runtime in RUNTIMES.values():
        makers = [m for each in runtime.formats if (m := FORMATS[each].runtime) in targets]
        if runtime.name not in targets and runtime.is_target and makers:
            is_ready = original.format in runtime.formats and not options.per_request
            call = Call(__name__, "copy_for", (runtime.formats, original if is_ready else None))
            name, source = ("unchanged", None) if is_ready else (f"as {makers[0]}", makers[0])
            yield Recipe(
                name, runtime.name, call, runtime.packages, takes_context=True, source=source
            )


def copy_for(
    folder: Path, context: BuildContext, formats: Sequence[str], original: Artifact | None
) -> list[str]:
    """Copy the original, or else the first verified candidate that has one of these formats."""
    model = original or next((m for m in context.verified.values() if m.format in formats), None)
    if not model:
        raise Inapplicable(f"no candidate in the format {' or '.join(formats)} has verified")
    copy_model(model, folder)
    return []


def _with_rows(original: Artifact, names: Sequence[str]) -> list[str]:
    """Return the per-request inputs that have a batch axis.

    An input without a batch axis is one for the whole request as it is.
    """
    axes = {name: field.batch_axis for name, field in fields_of(original).items()}
    for name in names:
        if axes[name]:
            raise UsageError(f"--per-request: the batch is not the first axis of {name}.")
    if names and all(axis is None for name, axis in axes.items() if name not in names):
        raise UsageError("--per-request: no other input has a free batch axis to count the items.")
    return [name for name in names if axes[name] == 0]


def build(
    recipe: Recipe,
    builder: Builder,
    folder: Path,
    context: BuildContext,
    original: Artifact,
    options: Options,
) -> tuple[Trial, Artifact | None]:
    """Build a candidate. The artifact is None if there is none, and the trial then says why."""
    trial = Trial(recipe.name, recipe.target, Status.SKIPPED)
    try:
        require("it", *recipe.needs)
    except UsageError as error:
        return replace(trial, reason=str(error)), None
    try:
        folder.mkdir()
        arguments = (folder, context) if recipe.takes_context else (folder,)
        notes = builder.call(recipe.build, *arguments)
        built = replace(_open_built(folder, recipe, original, options), runtime=recipe.target)
        _require_interface(built, original, options)
    except Inapplicable as reason:
        return replace(trial, reason=str(reason)), None
    except (ChildError, UsageError) as error:
        return replace(trial, status=Status.FAILED, reason=f"while it was built, {error}"), None
    fixed = [
        f"It takes {name} only in the shape {shown_shape(spec.shape)}."
        for name, spec in _fixed_images(built, original).items()
    ]
    return replace(trial, notes=(*notes, *fixed)), built


def _open_built(folder: Path, recipe: Recipe, original: Artifact, options: Options) -> Artifact:
    """Describe the model that a recipe wrote.

    TorchScript declares no shapes, and may not spell its outputs out. Running it shows both.
    """
    format = RUNTIMES[recipe.target].formats[0]
    if FORMATS[format].is_probed:
        shared = _with_rows(original, options.per_request)
        rows = {
            name: replace(spec, shape=(1, *spec.shape[1:]))
            for name, spec in original.inputs.items()
            if name in shared and spec.shape
        }
        inputs = {**original.inputs, **rows}
        path = folder / str(FORMATS[format].file_name)
        return replace(
            original, path=path, format=format, signature=None, inputs=inputs, settings={}
        )
    built = open_artifact(folder, InputOptions())
    if FORMATS[original.format].is_probed:
        return replace(built, output_aliases={plain_name(name): name for name in original.outputs})
    return built


def _require_interface(built: Artifact, original: Artifact, options: Options) -> None:
    """Raise unless a candidate has the original's inputs and outputs."""
    inputs = fields_of(original) if options.unpacks_examples else original.inputs
    outputs = {built.output_aliases.get(name, name) for name in built.outputs}
    if set(built.inputs) != set(inputs) or outputs != set(original.outputs):
        raise UsageError("it changed the names of inputs or outputs")
    for ours, theirs in ((inputs, built.inputs), (original.results, built.results)):
        for name in theirs.keys() & ours.keys():
            if len({theirs[name].dtype, ours[name].dtype} - {None}) > 1:
                raise UsageError(f"it changed the type of {name} to {theirs[name].dtype}")
    for name in set(options.per_request).intersection(built.inputs):
        shape = built.inputs[name].shape
        if shape and shape[0] != 1 and fields_of(original)[name].is_batched:
            raise UsageError(f"it does not take {name} as one row")


def fits(built: Artifact, original: Artifact, sample: Sample) -> bool:
    """Whether a candidate that fixed the size of its images is to be run on this sample."""
    return sample.must_run or all(
        size == found or not isinstance(size, int)
        for name, spec in _fixed_images(built, original).items()
        for size, found in zip((spec.shape or ())[1:], sample.arrays[name].shape[1:], strict=False)
    )


def _fixed_images(built: Artifact, original: Artifact) -> Mapping[str, TensorSpec]:
    """Return the image inputs whose size is fixed in the candidate alone.

    Code takes images of any size almost by accident, so a file may declare only the usual.
    """
    if not FORMATS[original.format].is_probed:
        return {}
    return {
        name: spec
        for name, spec in built.inputs.items()
        if spec.shape and len(spec.shape) >= IMAGE_RANK
        if any(
            isinstance(new, int) and not isinstance(old, int)
            for new, old in zip(
                spec.shape[1:], (original.inputs[name].shape or ())[1:], strict=False
            )
        )
    }
