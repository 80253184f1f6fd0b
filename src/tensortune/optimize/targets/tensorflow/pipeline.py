"""Run the passes on a TensorFlow model, and answer the driver's questions about it."""

from contextlib import suppress
from pathlib import Path

from tensortune.graph.formats.tf.references import tensor_name
from tensortune.optimize.targets.tensorflow.feature_columns.emit.fusion import fuse
from tensortune.optimize.targets.tensorflow.feature_columns.input_ranges.domains import (
    value_domains,
)
from tensortune.optimize.targets.tensorflow.feature_columns.match.matcher import match_columns
from tensortune.optimize.targets.tensorflow.input_checks import lost_between, lost_in_onnx
from tensortune.optimize.targets.tensorflow.ir.loader import load
from tensortune.optimize.targets.tensorflow.passes.per_request.guards import guard_requests
from tensortune.optimize.targets.tensorflow.passes.per_request.rewrite import levels, take_one_row
from tensortune.optimize.targets.tensorflow.passes.simplify import clean
from tensortune.optimize.targets.tensorflow.passes.unpack_examples import unpack_examples
from tensortune.optimize.targets.tensorflow.saved_model.retention import (
    assets_of,
    entry_points_of,
    write_whole,
)
from tensortune.optimize.targets.tensorflow.to_onnx.converter import write_onnx
from tensortune.optimize.types import (
    MAX_CONSTANT_SIZE,
    Artifact,
    BuildContext,
    Inapplicable,
    Inventory,
    ModelInfo,
    Options,
)


def inspect(original: Artifact) -> ModelInfo:
    """Return the values to verify on, and notes on the lookups that cannot be fused."""
    frozen = load(original)
    matches = match_columns(frozen)
    small = {
        tensor_name(node): a
        for node, a in frozen.weights.items()
        if a.ndim < 2 and a.size <= MAX_CONSTANT_SIZE
    }
    return ModelInfo(value_domains(frozen, matches), matches.unmatched, variables=small)


def vocabulary(original: Artifact) -> list[bytes]:
    """Return the words in the model's hash tables."""
    keys = (key for table in load(original).tables.values() for key in table.keys.tolist())
    return [key for key in keys if isinstance(key, bytes)]


def inventory(context: BuildContext, original: Artifact) -> Inventory:
    """List the other entry points, the assets and the input checks that a candidate may lose."""
    checks = []
    with suppress(Inapplicable):  # Each candidate then says why.
        checks = lost_in_onnx(load(original))
    return Inventory(entry_points_of(original).others, "tensorflow", assets_of(original), checks)


def build(
    folder: Path, original: Artifact, options: Options, target: str, fuses: bool
) -> list[str]:
    """Write one candidate into the folder, and return the notes on it."""
    frozen = load(original)
    if options.unpacks_examples:
        frozen = unpack_examples(frozen)
    one_row: set[str] = set()
    if fuses:
        matches = match_columns(frozen)
        if not matches.columns:
            raise Inapplicable
        frozen, one_row = fuse(frozen, matches, levels(frozen, options.per_request))
    elif target == "onnx" and match_columns(frozen).columns:
        raise Inapplicable  # tf2onnx makes feature columns slow, and some of them wrong.
    frozen = clean(take_one_row(frozen, options.per_request, one_row))
    notes = [*frozen.notes, *lost_between(load(original), frozen)]
    if target == "onnx":
        write_onnx(frozen, folder)
        return notes
    return notes + write_whole(
        guard_requests(frozen, options.per_request), folder, original, options
    )
