"""Give an export the original's inputs and outputs.

The exporters drop an unused input, and rename what shares its name with a weight or is returned
twice. So they only get stand-ins for the names.
"""

from collections.abc import Iterable
from typing import Any

import onnx

from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.targets.onnx.graphs import refill, rename
from tensortune.optimize.types import Artifact, Inapplicable, TensorSpec

ELEMENT_TYPES = {"float32": "FLOAT", "float64": "DOUBLE"}
"""ONNX calls the others as NumPy does."""
SIZED_BY_VALUES = ("NonZero", "NonMaxSuppression", "Unique", "Compress", "If", "Loop")


def stand_ins(side: str, names: Iterable[str]) -> dict[str, str]:
    return {name: f"{side}//{name}" for name in names}


def named_shape(name: str, spec: TensorSpec) -> list[int | str] | None:
    """An axis that is tied to no other gets a name of its own."""
    if spec.shape is None:
        return None
    return [f"{name}_{axis}" if size is None else size for axis, size in enumerate(spec.shape)]


def declare(graph: Any, original: Artifact) -> None:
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
    """In ONNX a name stands for one value."""
    copied = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Identity"}
    value = stand_ins("output", [name])[name]
    while value in copied:
        value = copied[value]
    if value != stand_ins("input", [name])[name]:
        raise Inapplicable(f"ONNX cannot give an input and another output one name: {name}")


def _result(spec: TensorSpec, original: Artifact, may_vary: bool) -> TensorSpec:
    """Keep the sizes that are sure, and the ties to axes that are still free."""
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
