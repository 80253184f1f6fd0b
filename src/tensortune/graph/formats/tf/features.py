"""Find the tensors that `ParseExample` gives for each feature of a `tf.Example`."""

from collections import defaultdict
from collections.abc import Iterable

from tensortune.graph.formats.tf.ops import Op, Ref


def parsed_features(ops: Iterable[Op]) -> dict[str, list[Ref]]:
    features: dict[str, list[Ref]] = defaultdict(list)
    for op in ops:
        if op.type in ("ParseExample", "ParseExampleV2"):
            keys = _output_keys(op)
            if len(keys) == len(op.dtypes):
                for key, ref in zip(keys, op.outputs(), strict=True):
                    features[key].append(ref)
    return dict(features)


def _output_keys(op: Op) -> list[str]:
    """Return the feature's key for each output.

    A sparse feature has indices, values and a shape, and a ragged one values and splits.
    """
    listed = [_strings(producer) for producer, _ in op.inputs[2:]]
    if op.type == "ParseExampleV2" and len(listed) >= 3:
        sparse, dense, ragged = listed[:3]
        return sparse * 3 + dense + ragged * 2
    counts = op.attrs.get("Nsparse"), op.attrs.get("Ndense")
    first, second = (count if isinstance(count, int) else 0 for count in counts)
    keys = [key for each in listed[: first + second] for key in each]
    return keys[:first] * 3 + keys[first:]


def _strings(op: Op) -> list[str]:
    strings = op.proto.attr["value"].tensor.string_val if op.type == "Const" else ()
    return [each.decode(errors="replace") for each in strings]
