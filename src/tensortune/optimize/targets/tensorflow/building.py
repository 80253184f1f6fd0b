"""Put the passes together."""

from pathlib import Path

from tensortune.optimize.clues.findings import SMALL
from tensortune.optimize.models import Artifact, Inapplicable, Insight, Request
from tensortune.optimize.targets.tensorflow.cleaning import clean
from tensortune.optimize.targets.tensorflow.columns.fusing import fuse
from tensortune.optimize.targets.tensorflow.columns.hints import hints
from tensortune.optimize.targets.tensorflow.columns.recovery import recover
from tensortune.optimize.targets.tensorflow.converting import write_onnx
from tensortune.optimize.targets.tensorflow.flat import tensor_name
from tensortune.optimize.targets.tensorflow.loading import load
from tensortune.optimize.targets.tensorflow.requests import levels, take_one_row
from tensortune.optimize.targets.tensorflow.saving import write_saved_model
from tensortune.optimize.targets.tensorflow.unpacking import unpack_examples

WRITERS = {"tensorflow": write_saved_model, "onnx": write_onnx}


def inspect(original: Artifact) -> Insight:
    flat = load(original)
    recovery = recover(flat)
    small = {
        tensor_name(node): a for node, a in flat.weights.items() if a.ndim < 2 and a.size <= SMALL
    }
    return Insight(hints(flat, recovery), recovery.left, variables=small)


def build(
    folder: Path, original: Artifact, request: Request, target: str, fuses: bool
) -> list[str]:
    flat = load(original)
    if request.unpacks_examples:
        flat = unpack_examples(flat)
    one_row: set[str] = set()
    if fuses:
        recovery = recover(flat)
        if not recovery.columns:
            raise Inapplicable
        flat, one_row = fuse(flat, recovery, levels(flat, request.per_request))
    elif target == "onnx" and recover(flat).columns:
        raise Inapplicable  # tf2onnx makes feature columns slow, and some of them wrong.
    flat = clean(take_one_row(flat, request.per_request, one_row))
    WRITERS[target](flat, folder)
    return list(flat.notes)
