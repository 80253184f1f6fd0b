"""The candidates for a SavedModel or a frozen graph."""

from collections.abc import Iterator

from tensortune.core.errors import UsageError
from tensortune.optimize.types import Artifact, Call, Options, Plan, Recipe

PIPELINE = f"{__package__}.pipeline"
NEEDS = {"tensorflow": ("tensorflow",), "onnx": ("tensorflow", "tf2onnx", "onnxruntime")}


def recipes(original: Artifact, options: Options) -> Iterator[Recipe]:
    takes_examples = original.serialised and not options.unpacks_examples
    if takes_examples and options.target == "onnx":
        raise UsageError("ONNX cannot parse tf.Example. Add --unpack-examples.")
    for target in ("tensorflow",) if takes_examples else NEEDS:
        for name, fuses in (("fused lookups", True), ("cleaned up", False)):
            call = Call(PIPELINE, "build", (original, options, target, fuses))
            yield Recipe(name, target, call, NEEDS[target], is_fallback=not fuses)


PLAN = Plan(
    ("saved_model", "graphdef"),
    recipes,
    inspection=Call(PIPELINE, "inspect"),
    vocabulary=Call(PIPELINE, "vocabulary"),
    inventory=Call(PIPELINE, "inventory"),
)
