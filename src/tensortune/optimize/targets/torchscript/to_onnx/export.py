"""Export a model by PyTorch's TorchScript-based exporter, with its branches and loops scripted."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch

from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.fast_path import without_fast_path
from tensortune.optimize.pytorch.flat_module import FlatModule, untouched
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.targets.onnx.export_candidate import build_with
from tensortune.optimize.targets.onnx.graphs import FILE
from tensortune.optimize.targets.onnx.interface import (
    declare,
    export_failure,
    free_axes,
    stand_ins,
)
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.branch_coverage.outcomes import refuse_unreached
from tensortune.optimize.targets.torchscript.branch_coverage.search import cover_branches
from tensortune.optimize.targets.torchscript.converter import Conversion, convert, reload
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import find_sites
from tensortune.optimize.targets.torchscript.detect.fixed_sizes import assumed_lines
from tensortune.optimize.targets.torchscript.detect.recorder import Recording, RetryState
from tensortune.optimize.targets.torchscript.to_onnx.lost_writes import (
    drop_copies_onto_themselves,
    loses_a_write,
)
from tensortune.optimize.targets.torchscript.to_onnx.size_checks import simplify_check
from tensortune.optimize.targets.torchscript.to_onnx.workarounds import (
    repair_subgraphs,
    replace_operators,
)
from tensortune.optimize.targets.torchscript.tracer import attach_checks, run_traced
from tensortune.optimize.types import Arrays, Artifact, Inapplicable

OPSET = 18


def export(source: Source, examples: Sequence[Arrays], original: Artifact) -> tuple[Any, list[str]]:
    """Return the ONNX model, and sentences on what was scripted and on the inputs it refuses."""
    with TemporaryDirectory() as folder, untouched(source.module), without_fast_path(source.module):
        notes = _write_file(source, examples, original, Path(folder, FILE))
        model = onnx.load(Path(folder, FILE))
    repair_subgraphs(model.graph)
    declare(model.graph, original)
    simplify_check(model)
    return model, notes


class _CheckedModule(FlatModule):
    """A flat module whose trace fails where sizes give other values at the `assumed` lines."""

    def __init__(self, source: Source, outputs: Sequence[str], assumed: Collection[Line]) -> None:
        super().__init__(source, outputs)
        self._assumed = assumed

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        if not self._assumed:
            return super().forward(*tensors)
        recording = Recording(self.model, RetryState(assumed=self._assumed))
        found = named_outputs(run_traced(self._source, tensors, recording))
        return attach_checks([found[name] for name in self._outputs], recording)


def _write_file(
    source: Source, examples: Sequence[Arrays], original: Artifact, path: Path
) -> list[str]:
    """Export a plain trace, or else the conversion, if a trace would freeze a branch or a loop."""
    outputs = list(map(plain_name, original.outputs))
    module, notes = _CheckedModule(source, outputs, assumed_lines(source, examples)), []
    sites = find_sites(source, examples)
    is_scripted = bool(sites) or original.format != "eager"
    if is_scripted:
        conversion = convert(source, examples)
        module, outputs = _exportable(conversion), list(conversion.outputs)
        notes = list(conversion.notes if sites else conversion.refused)
        if original.format == "torchscript":  # Only the export can be wrong on such a side.
            reaching = (*examples, *cover_branches(source, examples).branch_inputs)
            arguments = [[each[name] for name in source.inputs] for each in reaching]
            notes += refuse_unreached(module, arguments)
    names = stand_ins("input", source.inputs)
    try:
        with replace_operators(OPSET, is_scripted):
            torch.onnx.export(
                module,
                tuple(source.tensors(examples[0]).values()),
                str(path),
                input_names=list(names.values()),
                output_names=list(stand_ins("output", outputs).values()),
                dynamic_axes={names[n]: free_axes(n, original.inputs[n]) for n in source.inputs},
                opset_version=OPSET,
                dynamo=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise export_failure(error) from error
    return notes


def _exportable(conversion: Conversion) -> Any:
    """Return an inlined copy of the flat module, unless the export would lose a write in it."""
    module = reload(conversion.flat)
    torch._C._jit_pass_inline(module.graph)
    drop_copies_onto_themselves(module.graph)
    if loses_a_write(module.graph):
        lines = listed(list(dict.fromkeys(site.where for site in conversion.scripted)))
        raise Inapplicable(
            "a branch or a loop writes in place to memory that two tensors share, "
            "which the export would lose" + (f": see {lines}" if lines else "")
        )
    return module


build = partial(build_with, export)
