"""What the Triton release that repositories are written for can load."""

from dataclasses import replace

from tensortune.core.errors import UsageError
from tensortune.core.results.serving import TRITON
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.runtimes.client import runtime_of
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.targets.onnx.graphs import outline
from tensortune.optimize.types import Artifact, Options, TensorSpec

ONNXRUNTIME, PYTORCH = "onnxruntime", "pytorch"
"""Its backends that repositories are written for."""
NEWEST_IR_VERSION = 13
NEWEST_OPSETS = {"": 26, "ai.onnx": 26, "ai.onnx.ml": 5}
"""Of its onnxruntime, which is 1.27."""
TYPES = {
    f"{sign}int{bits}": f"{sign.upper()}INT{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
TYPES |= {f"float{bits}": f"FP{bits}" for bits in (16, 32, 64)}
TYPES |= {"bfloat16": "BF16", "bool": "BOOL", "string": "STRING"}
WIDER_FOR_PYTORCH = {"bfloat16": "float32", "uint16": "int32", "uint32": "int64"}
"""Its PyTorch backend refuses these, and uint64, which no other type holds."""
NO_TENSORFLOW = f"Triton {TRITON} has no TensorFlow backend"


def served_type(name: str, spec: TensorSpec) -> str:
    if spec.dtype not in TYPES:
        raise UsageError(f"--triton: {name} is of the type {spec.dtype}, which Triton lacks.")
    return TYPES[spec.dtype]


def restrict_to_servable(original: Artifact, options: Options) -> Options:
    """Return the options with a target that Triton serves, or raise if there is none."""
    for name, spec in (*original.inputs.items(), *original.results.items()):
        if spec.dtype:
            served_type(name, spec)
    if runtime_of(original).triton_backend == ONNXRUNTIME:
        _require_known_opsets(original)
    reason, target = why_only_onnx(original), RUNTIMES.get(options.target)
    if reason == NO_TENSORFLOW and target is runtime_of(original):
        advice = "Leave out --target to serve it as ONNX, or --triton to use TensorFlow Serving"
        raise UsageError(f"--triton: {reason}. {advice}.")
    if target and not target.triton_backend:
        raise UsageError(f"--triton: no backend is written for {target.name}. Leave out --target.")
    if not reason:
        return options
    if target and target.triton_backend == PYTORCH and FORMATS[original.format].is_probed:
        raise UsageError(f"--triton: {reason}. Leave out --target to serve it as ONNX.")
    if original.serialised and not options.unpacks_examples:
        advice = "Add --unpack-examples, or leave out --triton to use TensorFlow Serving"
        raise UsageError(f"--triton: {reason}, and ONNX cannot parse tf.Example. {advice}.")
    return replace(options, target="onnx") if options.target == "auto" else options


def why_only_onnx(original: Artifact) -> str | None:
    """Return why Triton can serve this model only as ONNX, if that is so."""
    if runtime_of(original).name == "tensorflow":
        return NO_TENSORFLOW
    for name, spec in (*original.inputs.items(), *original.results.items()):
        if FORMATS[original.format].is_probed and spec.dtype == "uint64":
            return f"{name} is of the type uint64, which Triton's PyTorch backend lacks"
    return None


def _require_known_opsets(model: Artifact) -> None:
    for each in outline(model.path).opset_import:
        if each.version > (newest := NEWEST_OPSETS.get(each.domain, each.version)):
            told = f"{model.path} has opset {each.version} of {each.domain or 'ai.onnx'}"
            raise UsageError(
                f"--triton: {told}, and Triton {TRITON} loads none above {newest}. "
                f"Export it at opset {newest} or lower."
            )
