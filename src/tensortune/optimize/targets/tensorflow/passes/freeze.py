"""Turn the variables that a model only reads into plain values, within loops and branches too."""

import re
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tensortune.graph.formats.tf.functions import CALLS, CASES, IFS, WHILES
from tensortune.graph.formats.tf.references import node_name, output_index
from tensortune.graph.formats.tf.roles import VARIABLES
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    become,
    control_inputs,
    copied,
    data_inputs,
    functions_named,
    make_constant,
    make_placeholder,
)
from tensortune.optimize.types import Inapplicable

WRITES = re.compile(
    r"Assign.*|(Resource)?(Sparse)?Apply[A-Z].*|ResourceScatter.*|(Resource)?CountUpTo"
    r"|Scatter(Nd)?(Add|Sub|Mul|Div|Min|Max|Update)|(Resource)?StridedSliceAssign"
    r"|LookupTable(Insert|Remove|Import).*|InitializeTable.*|Rng(ReadAnd)?Skip"
)
PASSING = {"Identity": 1, "Enter": 1, "Switch": 2}
"""With the number of outputs that give the first input."""
Variables = dict[tuple[str, int], Any]
"""By node and output, the placeholder of the variable that a handle stands for."""


def freeze(editor: Editor) -> list[Any]:
    """Replace the variables by placeholders, and return their old nodes.

    Changed functions are added to the editor's library.
    """
    nodes = needed(editor.nodes, editor.ends())
    variables = [node for node in nodes if node.op in VARIABLES]
    handles: Variables = {}
    for node in variables:
        editor.put(make_placeholder(node.name, node.attr["dtype"].type, node.attr["shape"].shape))
        if node.op == "VarHandleOp":
            handles[node.name, 0] = editor.nodes[node.name]
    for node in _read_values(nodes, handles, editor, is_function=False):
        editor.put(node)
    return variables


def _key(reference: str) -> tuple[str, int]:
    return node_name(reference), output_index(reference)


def _read_values(
    nodes: Iterable[Any], handles: Variables, editor: Editor, is_function: bool
) -> list[Any]:
    """Let sorted nodes take values for handles, in place. Return the new nodes that they need."""
    added = []
    for node in nodes:
        if node.op in ("RefSwitch", "RefEnter", "RefIdentity"):
            node.op = node.op.removeprefix("Ref")
        keys = map(_key, data_inputs(node))
        taken = {n: handles[key] for n, key in enumerate(keys) if key in handles}
        if not taken or WRITES.fullmatch(node.op):
            continue
        node.ClearField("experimental_type")
        if node.op in (*CALLS, *IFS, *CASES, *WHILES):
            _pass_values(node, taken, handles, editor)
            continue
        dtype = next(iter(taken.values())).attr["dtype"]
        if node.op in PASSING:
            node.attr["T"].CopyFrom(dtype)
            node.attr.pop("_output_shapes", None)
            handles |= {(node.name, index): taken[0] for index in range(PASSING[node.op])}
        elif node.op == "ResourceGather":
            axis = make_constant(editor.unique(f"{node.name}/axis"), node.attr["batch_dims"].i)
            if not is_function:  # In a frame, a constant needs something to wait for.
                axis.input.append(f"^{node_name(node.input[1])}")
            added.append(axis)
            tensor = f"{axis.name}:output:0" if is_function else axis.name
            inputs = [*node.input[:2], tensor, *node.input[2:]]
            kept = {key: node.attr[key] for key in ("Tindices", "batch_dims")}
            become(node, "GatherV2", inputs, Tparams=dtype, Taxis=tf.int32, **kept)
        else:
            _read_value(node, dtype)
    return added


def _read_value(node: Any, dtype: Any) -> None:
    if node.op == "ReadVariableOp":
        become(node, "Identity", node.input, T=dtype)
    elif node.op == "ResourceGatherNd":
        become(node, "GatherNd", node.input, Tparams=dtype, Tindices=node.attr["Tindices"])
    elif node.op == "VariableShape":
        kept = {key: node.attr[key] for key in node.attr if key == "out_type"}
        become(node, "Shape", node.input, T=dtype, **kept)
    elif node.op == "DisableCopyOnRead":
        become(node, "NoOp", control_inputs(node))
    else:
        raise Inapplicable(f"{node.name} ({node.op}) uses a variable other than by reading it")


def _pass_values(node: Any, taken: dict[int, Any], handles: Variables, editor: Editor) -> None:
    """Let a call, a branch or a loop take values where it took handles."""
    skipped = int(node.op in (*IFS, *CASES))
    arguments = {position - skipped: variable for position, variable in taken.items()}
    for position, variable in arguments.items():
        types = node.attr["T" if node.op in WHILES else "Tin"].list.type
        types[position] = variable.attr["dtype"].type
    returned: dict[int, Any] = {}
    for named in functions_named(node):
        named.name, results = _specialise(named.name, arguments, editor)
        returned |= results
    for position, variable in returned.items():
        handles[node.name, position] = variable
        types = node.attr["T" if node.op in WHILES else "Tout"].list.type
        types[position] = variable.attr["dtype"].type
        for key in {"output_shapes", "_output_shapes"}.intersection(node.attr):
            if shapes := node.attr[key].list.shape:
                shapes[position].CopyFrom(variable.attr["shape"].shape)
    node.attr.pop("_read_only_resource_inputs", None)


def _specialise(name: str, arguments: dict[int, Any], editor: Editor) -> tuple[str, dict[int, Any]]:
    """Add a copy of a function that takes values. Return its name, and the variables it returns."""
    library = editor.frozen.graph.library.function
    function = copied(next(each for each in library if each.signature.name == name))
    signature, handles, returned = function.signature, {}, {}
    signature.name = f"{name}_frozen_{len(library)}"
    library.add().signature.name = signature.name
    slot = library[-1]
    for position, variable in arguments.items():
        handles[signature.input_arg[position].name, 0] = variable
        _retype(signature.input_arg[position], variable)
        shape = [variable.attr["shape"].shape]
        function.arg_attr[position].Clear()
        function.arg_attr[position].attr["_output_shapes"].list.shape.extend(shape)
        function.resource_arg_unique_id.pop(position, None)
        if "_input_shapes" in function.attr:
            function.attr["_input_shapes"].list.shape[position].CopyFrom(shape[0])
    nodes = {node.name: node for node in function.node_def}
    function.node_def.extend(_read_values(needed(nodes, nodes), handles, editor, is_function=True))
    for position, result in enumerate(signature.output_arg):
        if variable := handles.get(_key(function.ret[result.name])):
            returned[position] = variable
            _retype(result, variable)
    reads = {node.name for node in function.node_def if node.op == "Identity"}

    def renamed(reference: str) -> str:
        is_read = node_name(reference) in reads
        return reference.replace(":value:", ":output:") if is_read else reference

    for node in function.node_def:
        node.input[:] = [renamed(each) for each in node.input]
    function.ret.update({key: renamed(each) for key, each in function.ret.items()})
    slot.CopyFrom(function)
    return signature.name, returned


def _retype(argument: Any, variable: Any) -> None:
    argument.type = variable.attr["dtype"].type
    argument.ClearField("handle_data")
    argument.ClearField("experimental_full_type")
