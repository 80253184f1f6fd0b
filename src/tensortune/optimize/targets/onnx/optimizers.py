"""Build candidates with the general optimisers: onnxruntime's own, and onnxslim."""

from collections import Counter
from pathlib import Path
from typing import Any

from tensortune.optimize.targets.onnx.block_skip_layernorm import keep_residuals_apart
from tensortune.optimize.targets.onnx.candidate_files import (
    first_file,
    verified_files,
    with_constant_weights,
    write_like,
)
from tensortune.optimize.targets.onnx.graphs import FILE, nodes_in, outline
from tensortune.optimize.targets.onnx.hidden_comparisons import (
    hide_comparisons,
    restore_comparisons,
)
from tensortune.optimize.targets.onnx.sessions import operators_as_run, simplify
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, Options


def by_onnxruntime(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    model = simplify(first_file(context, original))
    return _if_new("onnxruntime's basic optimisations", model, folder, context, original, options)


def by_onnxslim(
    folder: Path, context: BuildContext, original: Artifact, options: Options
) -> list[str]:
    model = slim(with_constant_weights(first_file(context, original)))
    return _if_new("onnxslim's passes", model, folder, context, original, options)


def slim(model: Any) -> Any:
    """Run onnxslim, without letting it guess the results of branches and checks."""
    import onnxslim

    hide_comparisons(model)
    model = onnxslim.slim(model)
    restore_comparisons(model)
    return model


def _if_new(
    passes: str,
    model: Any,
    folder: Path,
    context: BuildContext,
    original: Artifact,
    options: Options,
) -> list[str]:
    """Write the model, unless it would run the same operators as an earlier one.

    onnxruntime optimises what it loads, so files that differ often run alike.
    """
    start = first_file(context, original)
    keep_residuals_apart(model)
    notes = write_like(start, model, folder, options)
    work = _work(folder / FILE)
    if original.format == "onnx" and not options.per_request and work == _work(start):
        raise Inapplicable("onnxruntime would run the same operators as for the original")
    if any(work == _work(other) for other in verified_files(context).values()):
        raise Inapplicable
    before, after = len(nodes_in(outline(start))), len(nodes_in(model))
    return [f"After {passes} it has {after:,} nodes instead of {before:,}.", *notes]


def _work(path: Path) -> Counter[str]:
    counts = operators_as_run(path).copy()
    counts["Add"] += counts.pop("Sum", 0)
    return counts
