"""Build the frozen TorchScript candidate, and search for branches. The driver calls both."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from tensortune.optimize.pytorch.device_placement import follow_device
from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.targets.pytorch.bounds import bounds_of, describe_bounds, dropped_guards
from tensortune.optimize.targets.pytorch.checks import describe_dropped
from tensortune.optimize.targets.pytorch.entry_points import methods_of, public_attributes
from tensortune.optimize.targets.pytorch.graph_checks import in_script
from tensortune.optimize.targets.pytorch.inventory import checks_of, extra_files, root_of
from tensortune.optimize.targets.torchscript.branch_coverage.search import coverage_info
from tensortune.optimize.targets.torchscript.converter import convert, reload
from tensortune.optimize.targets.torchscript.interface import with_interface
from tensortune.optimize.targets.torchscript.methods import (
    freeze,
    members_of,
    require_no_writes,
    scripted_twin,
)
from tensortune.optimize.targets.torchscript.tracer import result_of
from tensortune.optimize.types import BATCH, Artifact, BuildContext, ModelInfo

FROZE = "Froze the weights into the graph."


def build(
    folder: Path, context: BuildContext, original: Artifact, per_request: Sequence[str] = ()
) -> list[str]:
    """Write the frozen model. `optimize_for_inference` is not used, as its result may not load."""
    source, repeated = open_source(original), _repeated(original, per_request)
    root = root_of(source)
    methods = [] if original.signature or original.format == "pt2" else methods_of(root)
    is_ready = original.format == "torchscript" and original.signature in (None, "forward")
    with warnings.catch_warnings(action="ignore"):
        if is_ready and not repeated:
            module, notes = freeze(root, methods, public_attributes(root)), list[str]()
        else:
            module, notes = _convert(source, context, methods, repeated)
            notes = [] if is_ready else notes
        follow_device(module.graph)
        torch.jit.save(module, folder / "model.pt", _extra_files=extra_files(original))
        lost = [] if original.format == "torchscript" else checks_of(source, context.examples)
        lines = {check.line for check in in_script(module)} if lost else set[object]()
    return [*notes, FROZE, *describe_dropped(check for check in lost if check.line not in lines)]


def _convert(
    source: Source, context: BuildContext, methods: list[str], repeated: dict[str, tuple[str, int]]
) -> tuple[Any, list[str]]:
    """Convert the model, and give it the original's interface and its further methods."""
    conversion, root = convert(source, context.examples), root_of(source)
    members, definitions, attributes = dict[str, Any](), list[str](), list[str]()
    if methods or isinstance(root, torch.jit.ScriptModule):
        twin = scripted_twin(root, methods)
        require_no_writes(twin, methods)
        members, definitions = members_of(twin, methods)
        attributes = [name for name in public_attributes(twin) if name.split(".")[0] in members]
    result = result_of(source, context.examples[0])
    flat, outputs = conversion.module.flat, conversion.outputs
    bounds = bounds_of(source, context.examples)
    module = with_interface(
        flat, source, result, outputs, conversion.sizes, repeated, members, definitions, bounds
    )
    notes = [*conversion.notes, *describe_bounds(bounds), *dropped_guards(source)]
    return freeze(reload(module), methods, attributes), notes


def _repeated(original: Artifact, per_request: Sequence[str]) -> dict[str, tuple[str, int]]:
    """Return for each per-request input the input and the axis that count the items."""
    items = [
        (name, axis)
        for name, spec in original.inputs.items()
        for axis, size in enumerate(spec.shape or ())
        if size == BATCH and name not in per_request
    ]
    return dict.fromkeys(per_request, items[0]) if per_request else {}


def explore(context: BuildContext, original: Artifact) -> ModelInfo:
    """Return samples that reach further branches, and remarks on the sides that none reaches."""
    return coverage_info(open_source(original), context.examples)
