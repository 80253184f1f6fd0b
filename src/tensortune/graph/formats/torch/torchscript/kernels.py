"""Find one TorchScript operator's results: by torch's own kernels, on tensors without data."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from tensortune.graph.formats.torch import operators
from tensortune.graph.formats.torch.torchscript.mutation_tracking import (
    LONGEST_LIST,
    MutationTracker,
)
from tensortune.graph.formats.torch.torchscript.values import (
    LARGEST_KNOWN,
    Attribute,
    Box,
    Missing,
    Sketch,
    as_meta,
    is_container,
)
from tensortune.graph.ir import Role

Results = list[Any] | None
"""None if they are unknown."""
CHANGES: dict[str, Callable[..., Any]] = {
    "aten::append": lambda items, item: items.append(item),
    "aten::insert": lambda items, index, item: items.insert(index, item),
    "aten::extend": lambda items, more: items.extend(more.items),
    "aten::add_": lambda items, more: items.extend(more.items),
    "aten::reverse": lambda items: items.reverse(),
    "aten::pop": lambda items, *key: items.pop(*key),
    "aten::_set_item": operator.setitem,
}
READS: dict[str, Callable[..., Any]] = {
    "aten::__getitem__": operator.getitem,
    "aten::len": len,
    "aten::slice": lambda items, *limits: items[slice(*limits)],
    "aten::add": lambda items, more: items + more.items,
    "aten::list": list,
    "aten::copy": lambda items: items.copy(),
    "aten::keys": list,
    "aten::values": lambda items: list(items.values()),
}
UNFORESEEABLE = {
    *f"{operators.UNSET} {operators.RANDOM} native_dropout".split(),
    *operators.DROPOUTS,
}
"""Their shapes are known, but not their values."""
NOT_RUN = {*operators.ACTING.split(), "format", "str"}
ON_THE_CPU = {"prim::is_cpu": True, "prim::is_cuda": False, "prim::is_meta": False}


class Unfit(Exception):
    """torch refused arguments that were all known."""


@cache
def schema_of(text: str) -> Any:
    return None if text == "(no schema)" else torch._C.parse_schema(text)


def changed_positions(node: Any) -> list[int]:
    """Return the positions of the inputs that an operator writes to, by its schema."""
    arguments = schema.arguments if (schema := schema_of(node.schema())) else ()
    return [i for i, each in enumerate(arguments) if each.alias_info and each.alias_info.is_write]


def results(node: Any, inputs: list[Any], tracker: MutationTracker) -> Results:
    """Run one operator, and tell the tracker what it may have changed."""
    kind, changed = node.kind(), changed_positions(node)
    if changed and is_container(declared := node.inputsAt(changed[0]).type()):
        return _change_box(node, inputs, declared, tracker)
    if kind in READS and isinstance(inputs[0], Box):
        return _on_box(READS[kind], node, inputs, tracker)
    if kind in ON_THE_CPU or kind == "prim::device":
        return [ON_THE_CPU.get(kind, torch.device("cpu"))]
    name, found = operators.pure_name(kind), None
    reshapes = changed and (changed != [0] or name in operators.RESHAPES_IN_PLACE)
    try:
        if not (reshapes and tracker.conditional_since):
            found = _on_tensors(node, inputs, bool(changed), tracker)
    finally:
        is_followed = found and not any(getattr(x, "is_meta", False) for x in tree_leaves(found))
        if not is_followed and (changed or operators.ROLES.get(name) in (Role.ALIAS, None)):
            tracker.lose_values(*inputs)  # It changes them, or a view of them slips away.
        for position in changed if reshapes else ():
            if not found or found[0] is not inputs[position]:
                tracker.lose_shape(inputs[position])
    if found is None and changed == [0] and not reshapes and node.outputsSize() == 1:
        return [tracker.current(inputs[0])]
    return found and [_boxed(*each, tracker) for each in zip(found, node.outputs(), strict=True)]


def _change_box(node: Any, inputs: list[Any], declared: Any, tracker: MutationTracker) -> Results:
    if (
        node.kind() in CHANGES
        and tracker.may_change(inputs[0])
        and len(inputs[0].items) < LONGEST_LIST
    ):
        found = _on_box(CHANGES[node.kind()], node, inputs, tracker)
        if found is not None:
            return found if node.kind() == "aten::pop" else inputs[: node.outputsSize()]
    tracker.lose_values(*inputs)
    tracker.lose_boxes(declared)
    return None


def _on_box(
    function: Callable[..., Any], node: Any, inputs: list[Any], tracker: MutationTracker
) -> Results:
    items, *others = inputs[0].items, *inputs[1:]
    try:
        if isinstance(items, dict) and others and not isinstance(others[0], str | int):
            raise KeyError
        result = function(items, *others)
    except (LookupError, TypeError, AttributeError, ValueError):
        tracker.lose_values(*inputs)
        return None
    return [_boxed(result, output, tracker) for output in node.outputs()]


def _boxed(result: Any, output: Any, tracker: MutationTracker) -> Any:
    return tracker.box(result, output.type()) if isinstance(result, list | dict) else result


def _on_tensors(node: Any, inputs: list[Any], changes: bool, tracker: MutationTracker) -> Any:
    """Run an operator on `meta` tensors, and on real ones if they are small and known."""

    def plain(value: Any) -> Any:
        value = tracker.current(value)
        if isinstance(value, Box) and isinstance(value.items, list):
            return list(map(plain, value.items))
        return value

    schema, name = schema_of(node.schema()), operators.pure_name(node.kind())
    arguments = list(map(plain, inputs))
    leaves = tree_leaves(arguments)
    if not schema or not name or name in NOT_RUN or len(schema.arguments) != len(arguments):
        return None
    if any(isinstance(leaf, Missing | Sketch | Box | Attribute) for leaf in leaves):
        return None
    tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    is_known = name in operators.ROLES
    are_real = is_known and name not in UNFORESEEABLE and not any(t.is_meta for t in tensors)
    gives = {output.type().kind() for output in node.outputs()}
    if not any("Tensor" in str(output.type()) for output in node.outputs()):
        is_small = not gives & {"StringType", "ListType"} or tensors or name in ("list", "type")
        may_run = are_real or operators.ROLES.get(name) is Role.SHAPE
        return _call(schema, arguments, None) if may_run and is_small else None
    if not is_known and not tensors:  # It might read a file.
        return None
    if name == "mul" and "ListType" in gives:  # It could fill the memory.
        return None
    if name == "cpu":
        return arguments[:1]
    found = _call(schema, tree_map_only(torch.Tensor, as_meta, arguments), "meta")
    size = sum(leaf.numel() for leaf in tree_leaves(found) if isinstance(leaf, torch.Tensor))
    if are_real and size <= LARGEST_KNOWN and not (changes and tracker.conditional_since):
        return _call(schema, arguments, "cpu")
    if any(isinstance(leaf, torch.Tensor) and leaf.is_nested for leaf in tree_leaves(found)):
        return None
    return tree_map_only(torch.Tensor, as_meta, found)


def _call(schema: Any, arguments: list[Any], device: str | None) -> list[Any]:
    positional, named = [], {}
    for declared, value in zip(schema.arguments, arguments, strict=True):
        value = torch.device(device) if device and "Device" in str(declared.type) else value
        if declared.kwarg_only:
            named[declared.name] = value
        else:
            positional.append(value)
    try:
        function = torch._C._get_operation_overload(schema.name, schema.overload_name)[0]
        result = function(*positional, **named)
    except Exception as error:  # Kernels raise all sorts.
        raise Unfit(str(error)) from error
    return [result] if len(schema.returns) == 1 else list(result or ())
