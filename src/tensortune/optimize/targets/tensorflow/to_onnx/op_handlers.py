"""Convert the operators that tf2onnx refuses, or turns into something that answers differently.

A handler is called in loops and branches too.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import onnx
from tf2onnx import handler

from tensortune.optimize.targets.tensorflow.ir.frozen_graph import Table
from tensortune.optimize.types import Inapplicable

OPSET, ML_DOMAIN = 18, "ai.onnx.ml"
LABELS = {"int64": "int64", "float32": "float", "object": "string"}
INTEGERS = (onnx.TensorProto.INT32, onnx.TensorProto.INT64)


@cache
def usual_handlers() -> Mapping[str, tuple[Callable[..., None], Any]]:
    """Return tf2onnx's own handlers, by operator."""
    return dict(handler.tf_op.create_mapping(OPSET, None))


def own_handlers(tables: Mapping[str, Table]) -> dict[str, Any]:
    """Return the handlers that replace tf2onnx's, as its `custom_op_handlers`."""
    own: dict[str, Callable[[Any, Any], None]] = {
        "LookupTableFindV2": partial(_look_up, tables),
        "OneHot": partial(_refuse_negatives, 0),
        **dict.fromkeys(("Gather", "GatherV2", "GatherNd"), partial(_refuse_negatives, 1)),
        **dict.fromkeys(("Equal", "NotEqual"), _compare),
        **dict.fromkeys(("FloorDiv", "FloorMod"), _divide),
    }
    return {op: (lambda graph, node, *_: own[node.type](graph, node), []) for op in own}


def _as_usual(graph: Any, node: Any) -> None:
    convert, options = usual_handlers()[node.type]
    node.type = (options or {}).get("onnx_op") or node.type
    convert(graph, node, **options or {})


def _add(graph: Any, op: str, *inputs: str, **attributes: Any) -> str:
    domain = ML_DOMAIN if op == "LabelEncoder" else ""
    return str(graph.make_node(op, list(inputs), attributes, domain=domain).output[0])


def _become(graph: Any, node: Any, tensor: str) -> None:
    (result,) = node.output
    types = {"shapes": [graph.get_shape(result)], "dtypes": [graph.get_dtype(result)]}
    graph.remove_node(node.name)
    graph.make_node("Identity", [tensor], name=node.name, outputs=[result], **types)


def _look_up(tables: Mapping[str, Table], graph: Any, node: Any) -> None:
    """Convert a lookup to a `LabelEncoder`. tf2onnx refuses tables from integers to integers."""
    handle, _keys, default = node.inputs
    if handle.type != "HashTableV2" or not default.is_const():
        raise Inapplicable(f"ONNX needs a fixed table and a fixed default for {node.name}")
    table = tables[handle.get_attr_value("shared_name").decode()]
    _become(graph, node, _encoded(graph, node.input[1], table, default.get_tensor_value()))


def _encoded(graph: Any, tensor: str, table: Table, default: Any) -> str:
    keys, values = (LABELS.get(each.dtype.name) for each in (table.keys, table.values))
    if not keys or not values:
        raise Inapplicable(f"ONNX has no table from {table.keys.dtype} to {table.values.dtype}")
    attributes = {
        f"keys_{keys}s": table.keys.tolist(),
        f"values_{values}s": table.values.tolist(),
        f"default_{values}": default,
    }
    return _add(graph, "LabelEncoder", tensor, **attributes)


def _compare(graph: Any, node: Any) -> None:
    """Compare strings through a table, as tf2onnx would read them as numbers."""
    if graph.get_dtype(node.input[0]) != onnx.TensorProto.STRING:
        return _as_usual(graph, node)
    for fixed, other in zip(node.inputs, reversed(node.input), strict=True):
        if fixed.is_const() and not (text := fixed.get_tensor_value(as_list=False)).ndim:
            is_equal = int(node.type == "Equal")
            answers = _encoded(graph, other, Table(text[None], np.array([is_equal])), 1 - is_equal)
            return _become(graph, node, _add(graph, "Cast", answers, to=onnx.TensorProto.BOOL))
    raise Inapplicable(f"ONNX compares strings only with a fixed one, unlike {node.name}")


def _divide(graph: Any, node: Any) -> None:
    """Divide integers exactly. tf2onnx would divide them as floats, or round towards zero."""
    if (dtype := graph.get_dtype(node.input[0])) not in INTEGERS:
        return _as_usual(graph, node)
    add, (number, divisor) = partial(_add, graph), node.input
    result = add("Mod", number, divisor)
    if node.type == "FloorDiv":
        quotient = add("Div", number, divisor)
        is_floor = add("Equal", result, add("Sub", number, add("Mul", quotient, divisor)))
        result = add("Sub", quotient, add("Cast", add("Not", is_floor), to=dtype))
    return _become(graph, node, result)


def _refuse_negatives(position: int, graph: Any, node: Any) -> None:
    """Move negative indices past the end, where ONNX does what TensorFlow does with them.

    ONNX would count them from the end.
    """
    ids = node.input[position]
    if (code := graph.get_dtype(ids)) in INTEGERS and not node.inputs[position].is_const():
        dtype = onnx.helper.tensor_dtype_to_np_dtype(code)
        zero, beyond = (
            graph.make_const(f"{node.name}/{name}", np.array(value, dtype)).output[0]
            for name, value in (("zero", 0), ("beyond", np.iinfo("int32").max))
        )
        checked = _add(graph, "Where", _add(graph, "Less", ids, zero), beyond, ids)
        graph.copy_shape(ids, checked)
        graph.replace_input(node, ids, checked, position)
    _as_usual(graph, node)
