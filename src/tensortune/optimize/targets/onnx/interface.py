"""Give an export the original's inputs and outputs.

The exporters drop an unused input, and rename what shares its name with a weight or is returned
twice. So they only get stand-ins for the names.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import onnx

from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.targets.onnx.graphs import refill, rename
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, TensorSpec

IMAGE_RANK = 4
ELEMENT_TYPES = {"float32": "FLOAT", "float64": "DOUBLE"}
"""ONNX calls the others as NumPy does."""
SIZED_BY_VALUES = ("NonZero", "NonMaxSuppression", "Unique", "Compress", "If", "Loop")


def stand_ins(side: str, names: Iterable[str]) -> dict[str, str]:
    """Return the names that the exporter gets for those of the inputs, or of the outputs."""
    return {name: f"{side}//{name}" for name in names}


def named_shape(name: str, spec: TensorSpec) -> list[int | str] | None:
    """Return a shape in which each free axis has a name, also one that is tied to no other."""
    if spec.shape is None:
        return None
    return [f"{name}_{axis}" if size is None else size for axis, size in enumerate(spec.shape)]


def free_axes(name: str, spec: TensorSpec) -> dict[int, str]:
    """Return the names of an input's dynamic axes, by their positions."""
    shape = named_shape(name, spec) or ()
    return {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}


def with_fixed_images(context: BuildContext, original: Artifact) -> tuple[BuildContext, Artifact]:
    """Fix all axes of images but the batch at their usual sizes, and keep the examples that fit.

    Adaptive pooling, for one, can only be exported for a known height and width.
    """
    usual = context.examples[0]
    fixed = {
        name: TensorSpec(spec.dtype, (spec.shape[0], *usual[name].shape[1:]))
        for name, spec in original.inputs.items()
        if spec.shape and len(spec.shape) >= IMAGE_RANK
    }
    if fixed.items() <= original.inputs.items():
        raise Inapplicable
    examples = [
        each
        for each in context.examples
        if all(each[name].shape[1:] == usual[name].shape[1:] for name in fixed)
    ]
    narrowed = replace(original, inputs={**original.inputs, **fixed})
    return replace(context, examples=examples), narrowed


def export_failure(error: BaseException, place: object = "it") -> Inapplicable:
    """Return the reason for the report: the first sentence of an exporter's long message."""
    sentence = re.split(r"\.\s|\n", str(error).strip())[0]
    return Inapplicable(f"PyTorch cannot export {place}: {sentence}")


def declare(graph: Any, original: Artifact) -> None:
    """Replace the stand-ins by the original's names, and declare its types and shapes."""
    results = {plain_name(name): original.results[name] for name in original.outputs}
    inputs = stand_ins("input", original.inputs)
    outputs = stand_ins("output", [name for name in results if name not in inputs])
    for name in results.keys() & inputs.keys():
        _pass_through(graph, name)
    names = {name: f"{name}/inner" for name in (*inputs, *outputs)}
    rename(graph, names | {stand_in: name for name, stand_in in (inputs | outputs).items()})
    refill(graph.input, (_declared(name, spec) for name, spec in original.inputs.items()))
    varying = _sized_by_values(graph)
    specs = {name: _result(spec, original, name in varying) for name, spec in results.items()}
    specs |= original.inputs
    refill(graph.output, (_declared(name, specs[name]) for name in results))
    graph.ClearField("value_info")


def _pass_through(graph: Any, name: str) -> None:
    """Require that an output with an input's name is that input, as a name stands for one value."""
    copied = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Identity"}
    value = stand_ins("output", [name])[name]
    while value in copied:
        value = copied[value]
    if value != stand_ins("input", [name])[name]:
        raise Inapplicable(f"ONNX cannot give an input and another output one name: {name}")


def _result(spec: TensorSpec, original: Artifact, may_vary: bool) -> TensorSpec:
    """Return an output's spec with the sizes that are sure, and the ties to axes that are free."""
    words = {size for each in original.inputs.values() for size in each.shape or ()}
    sizes = (
        size if (not may_vary if isinstance(size, int) else size in words) else None
        for size in spec.shape or ()
    )
    return spec if spec.shape is None else TensorSpec(spec.dtype, tuple(sizes))


def _sized_by_values(graph: Any) -> set[str]:
    """Return the tensors whose sizes may depend on values, which samples need not have shown."""
    found: set[str] = set()
    for node in graph.node:
        if node.op_type in SIZED_BY_VALUES or found.intersection(node.input):
            found.update(node.output)
    return found


def _declared(name: str, spec: TensorSpec) -> Any:
    dtype = spec.dtype or "undefined"
    element = onnx.TensorProto.DataType.Value(ELEMENT_TYPES.get(dtype, dtype.upper()))
    return onnx.helper.make_tensor_value_info(name, element, named_shape(name, spec))
