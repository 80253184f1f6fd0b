"""Build a candidate with either exporter: the steps before and after the export itself."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tensortune.optimize.pytorch.loader import open_source
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.targets.onnx.candidate_files import write
from tensortune.optimize.targets.onnx.interface import with_fixed_images
from tensortune.optimize.types import Arrays, Artifact, BuildContext, Options

Exporter = Callable[[Source, Sequence[Arrays], Artifact], tuple[Any, list[str]]]
"""Returns the ONNX model, and sentences for the report."""


def build_with(
    export: Exporter,
    folder: Path,
    context: BuildContext,
    original: Artifact,
    options: Options,
    at_one_size: bool = False,
) -> list[str]:
    if at_one_size:
        context, original = with_fixed_images(context, original)
    model, notes = export(open_source(original), context.examples, original)
    return [*notes, *write(model, folder, options)]
