"""Replace calls by their functions' nodes, and drop the control edges that order nothing."""

from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tensortune.graph.formats.tf.functions import CALLS
from tensortune.graph.formats.tf.references import node_name
from tensortune.graph.formats.tf.roles import FRAME_OPS
from tensortune.optimize.targets.tensorflow.ir.editor import Editor, needed
from tensortune.optimize.targets.tensorflow.ir.nodes import (
    argument_types,
    control_inputs,
    copied,
    data_inputs,
    definition,
    functions_named,
    make_node,
    with_bodies,
    with_defaults,
)

KEPT_NOTES = ("_output_shapes", "_lower_using_switch_merge")
WITHOUT_EFFECT = ("HashTable", "LookupTable", "Random", "TruncatedNormal", "Multinomial")
"""How the names of stateful operators start that nothing needs to wait for."""


def tidy(node: Any) -> Any:
    """Drop what ties a node to devices and to training."""
    for key in [key for key in node.attr if key.startswith("_") and key not in KEPT_NOTES]:
        del node.attr[key]
    node.ClearField("device")
    node.ClearField("experimental_debug_info")
    return with_defaults(node)


def inline_calls(editor: Editor) -> list[str]:
    """Inline all calls.

    Return the identities that give their results and wait for their effects.
    """
    functions = {each.signature.name: each for each in editor.frozen.graph.library.function}
    has_frames = any(node.op in FRAME_OPS for node in editor.nodes.values())
    pending = list(editor.nodes.values())
    results: dict[str, str] = {}
    for call in pending:
        if function := functions.get(call.attr["f"].func.name if call.op in CALLS else call.op):
            body, given = _inline(editor, call, function, has_frames)
            pending += body
            results |= {f"{call.name}:{index}": tensor for index, tensor in enumerate(given)}
    editor.rewire(results)
    return list(results.values())


def _inline(
    editor: Editor, call: Any, function: Any, has_frames: bool
) -> tuple[list[Any], list[str]]:
    signature, waits = function.signature, control_inputs(call)
    tensors = dict(zip((each.name for each in signature.input_arg), data_inputs(call), strict=True))
    names = {argument: node_name(tensor) for argument, tensor in tensors.items()}
    body = [tidy(copied(node)) for node in function.node_def]
    inner = {node.name: node for node in body}
    for node in body:
        names[node.name] = node.name = editor.unique(f"{call.name}/{node.name}")
        editor.put(node)

    def outer(reference: str) -> str:
        if reference.startswith("^"):
            return f"^{names[reference[1:]]}"
        if reference in tensors:
            return tensors[reference]
        name, argument, index = reference.split(":")
        return f"{names[name]}:{_first_index(editor, inner[name], argument) + int(index)}"

    # Nothing is written, so only the results need wait. But a constant must get into its frame.
    first_input = [f"^{node_name(each)}" for each in data_inputs(call)[:1]]
    gate = [*waits, *first_input] if has_frames else []
    for node in body:
        node.input[:] = [outer(each) for each in node.input] or gate
    effects = [f"^{names[each]}" for each in sorted(function.control_ret.values())]
    editor.put(make_node("NoOp", call.name, [*waits, *effects]))
    results = []
    for each in signature.output_arg:
        inputs = outer(function.ret[each.name]), f"^{call.name}"
        dtype = tf.as_dtype(each.type or call.attr[each.type_attr].type)
        results.append(editor.add("Identity", f"{call.name}/result", inputs, T=dtype))
    return body, results


def _first_index(editor: Editor, node: Any, argument: str) -> int:
    functions = (each.signature for each in editor.frozen.graph.library.function)
    known = definition(node.op) or next(each for each in functions if each.name == node.op)
    position = [each.name for each in known.output_arg].index(argument)
    return sum(len(argument_types(node, each)) for each in known.output_arg[:position])


def drop_idle_waits(editor: Editor, scaffolding: Iterable[str]) -> None:
    """Let a node wait only for the nearest assertions and the like that its inputs do not."""
    behind: dict[str, frozenset[str]] = {}

    def effects(references: Iterable[str]) -> frozenset[str]:
        sets = {behind.get(node_name(each), frozenset()) for each in references}
        return sets.pop() if len(sets) == 1 else frozenset().union(*sets)

    for node in needed(editor.nodes, editor.ends()):
        data = data_inputs(node)
        if node.op not in FRAME_OPS:
            waits = effects(control_inputs(node)) - effects(data)
            node.input[len(data) :] = sorted(f"^{each}" for each in waits)
        is_pivot = any("Switch" in editor.node(each).op for each in data)
        acts = is_pivot or node.op in FRAME_OPS or _has_effect(node, editor.frozen.graph.library)
        behind[node.name] = frozenset([node.name]) if acts else effects(node.input)
    idle = (each for each in scaffolding if node_name(each) in behind)
    editor.rewire(
        {each: node.input[0] for each in idle if len((node := editor.node(each)).input) == 1}
    )


def _has_effect(node: Any, library: Any) -> bool:
    nodes = with_bodies([node], library) if any(functions_named(node)) else [node]
    return any(
        known.is_stateful and not each.op.startswith(WITHOUT_EFFECT)
        for each in nodes
        if (known := definition(each.op)) and not any(functions_named(each))
    )
