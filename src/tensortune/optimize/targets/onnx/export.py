"""Export a PyTorch model by either of PyTorch's exporters."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import torch

from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.targets.onnx.aliasing import drop_copies_onto_themselves, loses_a_write
from tensortune.optimize.targets.onnx.candidate_files import write
from tensortune.optimize.targets.onnx.exporter_workarounds import mend_blocks, mended_operators
from tensortune.optimize.targets.onnx.graphs import FILE, outline
from tensortune.optimize.targets.onnx.guard_folding import settle_check
from tensortune.optimize.targets.onnx.interface import declare, named_shape, stand_ins
from tensortune.optimize.targets.onnx.size_guards import require_bounds
from tensortune.optimize.targets.pytorch.bounds import Bounds, bounds_of, described, dropped_guards
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.branch_coverage.outcomes import refuse_unreached
from tensortune.optimize.targets.torchscript.branch_coverage.search import branches
from tensortune.optimize.targets.torchscript.converter import Conversion, converted, reloaded
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import Place, dynamic_places
from tensortune.optimize.targets.torchscript.detect.fixed_sizes import assumptions
from tensortune.optimize.targets.torchscript.detect.recorder import Recording, RetryState
from tensortune.optimize.targets.torchscript.encoder_padding import padding_as_in_eager
from tensortune.optimize.targets.torchscript.tracer import checked, run_traced, untouched
from tensortune.optimize.types import (
    Arrays,
    Artifact,
    BuildContext,
    Inapplicable,
    Options,
    TensorSpec,
)

OPSET = 18
IMAGE_RANK = 4
Exporter = Callable[[Source, Sequence[Arrays], Artifact, Path], tuple[Sequence[str], Bounds]]
"""Writes a file. It returns what must be said of it, and the sizes to which it must keep."""


def by_tracing(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    model, notes = _exported(_trace, open_source(original), context.examples, original)
    return [*notes, *write(model, folder, options)]


def by_dynamo(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    if original.format == "torchscript":
        raise Inapplicable
    model, notes = _exported(_capture, open_source(original), context.examples, original)
    return [*notes, *write(model, folder, options)]


def at_one_size(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    """Adaptive pooling, for one, can only be exported for a known height and width."""
    fixed = {
        name: TensorSpec(spec.dtype, (spec.shape[0], *context.examples[0][name].shape[1:]))
        for name, spec in original.inputs.items()
        if spec.shape and len(spec.shape) >= IMAGE_RANK
    }
    if fixed.items() <= original.inputs.items():
        raise Inapplicable
    examples = [
        each
        for each in context.examples
        if all(each[name].shape[1:] == context.examples[0][name].shape[1:] for name in fixed)
    ]
    narrowed = replace(original, inputs={**original.inputs, **fixed})
    return by_tracing(folder, replace(context, examples=examples), narrowed, options)


def with_plain_attention(context: BuildContext, original: Artifact, start: Path) -> Any:
    """onnxruntime's optimiser does not know what `scaled_dot_product_attention` becomes."""
    shapes = {value.name: value.type.tensor_type.shape.dim for value in outline(start).graph.input}
    inputs = {
        name: TensorSpec(
            spec.dtype, tuple(axis.dim_param or axis.dim_value for axis in shapes[name])
        )
        for name, spec in original.inputs.items()
    }
    source = open_source(original, plain_attention=True)
    return _exported(_trace, source, context.examples, replace(original, inputs=inputs))[0]


class _Flat(torch.nn.Module):  # type: ignore[misc]
    def __init__(
        self, source: Source, outputs: Sequence[str], assumed: Collection[Line] = ()
    ) -> None:
        super().__init__()
        self.model, self.training = source.module, False
        self._source, self._outputs, self._assumed = source, outputs, assumed

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        if self._assumed:
            recording = Recording(self.model, RetryState(assumed=self._assumed))
            found = named_outputs(run_traced(self._source, tensors, recording))
            return checked([found[name] for name in self._outputs], recording)
        named = dict(zip(self._source.inputs, tensors, strict=True))
        found = named_outputs(self._source.call(named))
        return tuple(found[name] for name in self._outputs)


def _exported(
    exporter: Exporter, source: Source, examples: Sequence[Arrays], original: Artifact
) -> tuple[Any, Sequence[str]]:
    with TemporaryDirectory() as folder, untouched(source.module), _without_fast_path(source):
        path = Path(folder, FILE)
        notes, bounds = exporter(source, examples, original, path)
        model = onnx.load(path)
    mend_blocks(model.graph)
    declare(model.graph, original)
    settle_check(model)
    require_bounds(model.graph, bounds)
    return model, [*notes, *described(bounds)]


def _trace(
    source: Source, examples: Sequence[Arrays], original: Artifact, path: Path
) -> tuple[Sequence[str], Bounds]:
    """A plain trace would freeze a dynamic place, on the side that the example takes."""
    outputs = list(map(plain_name, original.outputs))
    module, notes = _Flat(source, outputs, assumptions(source, examples)), []
    places = dynamic_places(source, examples)
    is_scripted = bool(places) or original.format != "eager"
    if is_scripted:
        conversion = converted(source, examples)
        module, outputs = _exportable(conversion), list(conversion.outputs)
        notes = list(conversion.notes if places else conversion.refused)
        if original.format == "torchscript":  # Only the export can be wrong on such a side.
            reaching = (*examples, *branches(source, examples).witnesses)
            arguments = [[each[name] for name in source.inputs] for each in reaching]
            notes += refuse_unreached(module, arguments)
    names = stand_ins("input", source.inputs)
    axes = {names[name]: _free_axes(original, name) for name in source.inputs}
    try:
        with mended_operators(OPSET, is_scripted):
            torch.onnx.export(
                module,
                tuple(source.tensors(examples[0]).values()),
                str(path),
                input_names=list(names.values()),
                output_names=list(stand_ins("output", outputs).values()),
                dynamic_axes=axes,
                opset_version=OPSET,
                dynamo=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise Inapplicable(f"PyTorch cannot export it: {_first_sentence(error)}") from error
    return notes, {}


def _exportable(conversion: Conversion) -> Any:
    module = reloaded(conversion.flat)
    torch._C._jit_pass_inline(module.graph)
    drop_copies_onto_themselves(module.graph)
    if loses_a_write(module.graph):
        lines = listed(list(dict.fromkeys(place.where for place in conversion.scripted)))
        raise Inapplicable(
            "a branch or a loop writes in place to memory that two tensors share, "
            f"which the export would lose{f': see {lines}' * bool(lines)}"
        )
    return module


def _capture(
    source: Source, examples: Sequence[Arrays], original: Artifact, path: Path
) -> tuple[Sequence[str], Bounds]:
    """Left to capture a model itself, `torch.onnx.export` would go on to freeze its branches."""
    for place in _known_places(source, examples):
        raise Inapplicable(f"{place.where} has {place.reason}, which dynamo would freeze")
    outputs = list(map(plain_name, original.outputs))
    free = [dict.fromkeys(_free_axes(original, n), torch.export.Dim.AUTO) for n in source.inputs]
    tensors = tuple(source.tensors(examples[0]).values())
    flat = _Flat(source, outputs)
    program = torch.export.export(flat, tensors, dynamic_shapes=(tuple(free),), strict=False)
    torch.onnx.export(
        program,
        f=path,
        input_names=list(stand_ins("input", source.inputs).values()),
        output_names=list(stand_ins("output", outputs).values()),
        verbose=False,
    )
    return dropped_guards(source, program), bounds_of(source, examples, program)


def _known_places(source: Source, examples: Sequence[Arrays]) -> list[Place]:
    """What cannot be traced, such as `torch.cond`, may well be captured."""
    with suppress(Exception):
        return dynamic_places(source, examples)
    return []


def _free_axes(original: Artifact, name: str) -> Mapping[int, str]:
    shape = named_shape(name, original.inputs[name]) or ()
    return {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}


@contextmanager
def _without_fast_path(source: Source) -> Iterator[None]:
    """In it `torch.nn`'s transformer layers are single operators, which no exporter knows."""
    before = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with padding_as_in_eager(source.module):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(before)


def _first_sentence(error: Exception) -> str:
    return re.split(r"\.\s|\n", str(error).strip())[0]
