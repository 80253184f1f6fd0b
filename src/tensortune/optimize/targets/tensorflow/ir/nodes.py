"""Read and make single `NodeDef`s."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tensortune.graph.formats.tf.references import tensor_name

v1 = tf.compat.v1
definition = cache(op_def_registry.get)
"""An operator's `OpDef`, or None."""
PARSERS = ("ParseExample", "ParseExampleV2")


def make_node(op: str, name: str, inputs: Iterable[str] = (), **attributes: Any) -> Any:
    node = v1.NodeDef(name=name, op=op, input=inputs)
    for key, value in attributes.items():
        node.attr[key].CopyFrom(_attribute(value))
    return with_defaults(node)


def scope_for(name: str) -> str:
    """Turn the name of an input or a feature into one that a node may have."""
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in name)


def make_constant(name: str, value: Any) -> Any:
    tensor = tf.make_tensor_proto(value)
    return make_node(
        "Const", name, dtype=tf.as_dtype(tensor.dtype), value=v1.AttrValue(tensor=tensor)
    )


def make_placeholder(name: str, dtype: Any, shape: Any) -> Any:
    """Return a `Placeholder`. `dtype` is TensorFlow's or NumPy's."""
    return make_node("Placeholder", name, dtype=tf.as_dtype(dtype), shape=tf.TensorShape(shape))


def become(node: Any, op: str, inputs: Iterable[str], **attributes: Any) -> None:
    """Let another operator give the same tensors."""
    attributes |= {key: node.attr[key] for key in node.attr if key == "_output_shapes"}
    node.CopyFrom(make_node(op, node.name, inputs, **attributes))


def _attribute(value: Any) -> Any:
    match value:
        case tf.DType():
            return v1.AttrValue(type=value.as_datatype_enum)
        case tf.TensorShape():
            return v1.AttrValue(shape=value.as_proto())
        case bool():
            return v1.AttrValue(b=value)
        case int() | np.integer():
            return v1.AttrValue(i=int(value))
        case str():
            return v1.AttrValue(s=value.encode())
        case list():
            return v1.AttrValue(list={"i": value})
    return value


def plain_session() -> Any:
    """Return a session without Grappler, which would only delay a single run."""
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return v1.Session(config=config)


def with_defaults(node: Any) -> Any:
    """Fill in a node's missing attributes, in place."""
    for each in known.attr if (known := definition(node.op)) else ():
        if each.name not in node.attr and each.HasField("default_value"):
            node.attr[each.name].CopyFrom(each.default_value)
    return node


def copied(message: Any) -> Any:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


def data_inputs(node: Any) -> list[str]:
    """Return the tensors that a node reads, as `node:index`."""
    return [tensor_name(each) for each in node.input if not each.startswith("^")]


def control_inputs(node: Any) -> list[str]:
    """Return what a node waits for, as `^node`."""
    return [each for each in node.input if each.startswith("^")]


def argument_types(node: Any, argument: Any) -> list[int]:
    """Return the types of one argument of an `OpDef`, which may stand for many tensors."""
    if argument.type_list_attr:
        return list(node.attr[argument.type_list_attr].list.type)
    count: int = node.attr[argument.number_attr].i if argument.number_attr else 1
    return [argument.type or node.attr[argument.type_attr].type] * count


def output_types(node: Any) -> list[Any]:
    arguments = definition(node.op).output_arg
    return [tf.as_dtype(each) for argument in arguments for each in argument_types(node, argument)]


def functions_named(node: Any) -> Iterator[Any]:
    """Yield the `NameAttrList` of each function that a node runs."""
    for value in node.attr.values():
        yield from [value.func] if value.HasField("func") else value.list.func


def functions_run(nodes: Iterable[Any], library: Any) -> list[Any]:
    """Return the `FunctionDef`s that the nodes run, at any depth."""
    unseen = {each.signature.name: each for each in library.function}
    found, pending = [], list(nodes) if unseen else []
    for node in pending:
        for name in (node.op, *(each.name for each in functions_named(node))):
            if name in unseen:
                found.append(unseen.pop(name))
                pending += found[-1].node_def
    return found


def with_bodies(nodes: Iterable[Any], library: Any) -> list[Any]:
    """Return the nodes, and those of all functions that they run."""
    nodes = list(nodes)
    return nodes + [node for each in functions_run(nodes, library) for node in each.node_def]
