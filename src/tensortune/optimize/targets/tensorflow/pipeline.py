"""Put the passes together."""

from contextlib import suppress
from pathlib import Path

from tensortune.optimize.targets.tensorflow.feature_columns.emit.fusion import fuse
from tensortune.optimize.targets.tensorflow.feature_columns.input_ranges.domains import hints
from tensortune.optimize.targets.tensorflow.feature_columns.match.matcher import recover
from tensortune.optimize.targets.tensorflow.input_checks import lost_between, lost_in_onnx
from tensortune.optimize.targets.tensorflow.ir.frozen_graph import tensor_name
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
    flat = load(original)
    recovery = recover(flat)
    small = {
        tensor_name(node): a
        for node, a in flat.weights.items()
        if a.ndim < 2 and a.size <= MAX_CONSTANT_SIZE
    }
    return ModelInfo(hints(flat, recovery), recovery.left, variables=small)


def vocabulary(original: Artifact) -> list[bytes]:
    keys = (key for table in load(original).tables.values() for key in table.keys.tolist())
    return [key for key in keys if isinstance(key, bytes)]


def inventory(context: BuildContext, original: Artifact) -> Inventory:
    checks = []
    with suppress(Inapplicable):  # Each candidate then says why.
        checks = lost_in_onnx(load(original))
    return Inventory(entry_points_of(original).others, "tensorflow", assets_of(original), checks)


def build(
    folder: Path, original: Artifact, options: Options, target: str, fuses: bool
) -> list[str]:
    flat = load(original)
    if options.unpacks_examples:
        flat = unpack_examples(flat)
    one_row: set[str] = set()
    if fuses:
        recovery = recover(flat)
        if not recovery.columns:
            raise Inapplicable
        flat, one_row = fuse(flat, recovery, levels(flat, options.per_request))
    elif target == "onnx" and recover(flat).columns:
        raise Inapplicable  # tf2onnx makes feature columns slow, and some of them wrong.
    flat = clean(take_one_row(flat, options.per_request, one_row))
    notes = [*flat.notes, *lost_between(load(original), flat)]
    if target == "onnx":
        write_onnx(flat, folder)
        return notes
    return notes + write_whole(guard_requests(flat, options.per_request), folder, original, options)
