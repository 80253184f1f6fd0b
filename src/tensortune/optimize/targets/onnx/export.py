"""Export a PyTorch model to ONNX through `torch.export`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import onnx_ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxscript.rewriter import rewrite

from tensortune.optimize.pytorch.axis_probes import result_of
from tensortune.optimize.pytorch.fast_path import nan_as_in_eager, without_fast_path
from tensortune.optimize.pytorch.flat_module import untouched
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.targets.onnx.capture import capture, require_free_sizes
from tensortune.optimize.targets.onnx.export_candidate import build_with
from tensortune.optimize.targets.onnx.interface import (
    declare,
    export_failure,
    stand_ins,
)
from tensortune.optimize.targets.onnx.size_guards import require_bounds
from tensortune.optimize.targets.onnx.translations import REWRITES, TRANSLATIONS
from tensortune.optimize.targets.pytorch.bounds import (
    axes_of,
    bounds_of,
    describe_bounds,
    dropped_guards,
    guards_to_check,
)
from tensortune.optimize.types import Arrays, Artifact

OPSET, IR_VERSION = 20, 9
"""The first with `Gelu`. onnxruntime does not fuse what this exporter writes in its place."""


def export(source: Source, examples: Sequence[Arrays], original: Artifact) -> tuple[Any, list[str]]:
    """Return the ONNX model, and sentences on the sizes for which it holds."""
    module, run = source.module, partial(result_of, source, examples[0])
    with untouched(module), nan_as_in_eager(module, run), without_fast_path(module):
        program, required = capture(source, examples[0], original)
        try:
            translated = torch.onnx.export(
                program,
                input_names=list(stand_ins("input", source.inputs).values()),
                output_names=list(stand_ins("output", map(plain_name, original.outputs)).values()),
                opset_version=OPSET,
                custom_translation_table=TRANSLATIONS,
                verbose=False,
            ).model
        except torch.onnx.OnnxExporterError as error:
            raise export_failure(error.__cause__ or error) from error
    require_free_sizes(program, source, original)
    rewrite(translated, REWRITES)
    ClearMetadataAndDocStringPass()(translated)  # Each node has a stack trace, with local paths.
    translated.ir_version = IR_VERSION
    model, bounds = onnx_ir.to_proto(translated), bounds_of(source, examples, program)
    declare(model.graph, original)
    guards = guards_to_check(source, examples, program, required)
    require_bounds(model.graph, bounds, guards.values(), axes_of(source, program))
    dropped = dropped_guards(source, program, original.inputs, guards)
    return model, [*dropped, *describe_bounds(bounds, guards)]


build = partial(build_with, export)
