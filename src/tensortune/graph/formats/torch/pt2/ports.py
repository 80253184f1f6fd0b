"""Name an exported program's inputs and outputs after the containers that held them.

torch would import the classes that the stored structure names. Here it is only data.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

from tensortune.graph.formats.torch.pt2.sizes import Json
from tensortune.graph.formats.torch.pt2.to_calls import name_of

Keys = tuple[int | str, ...]
"""The way to a leaf. A number is a position, and text a dictionary's key or a field."""


class Output(NamedTuple):
    """One result of an exported program."""

    position: int
    """Among all that the program returns, constants included."""
    value: str
    """Its name in the graph."""
    keys: Keys


def input_names(module: Json) -> dict[str, str]:
    """Return the names in the graph by those for users, such as `x` and `batch.ids`."""
    specs = module["signature"]["input_specs"]
    values = [
        name_of(spec["user_input"]["arg"]) if "user_input" in spec else None
        for spec in specs
        if spec.keys() & {"user_input", "constant_input"}
    ]
    call = _call(module)
    parameters = call.get("forward_arg_names") or []
    names = []
    for is_named, key, *rest in _ways(call.get("in_spec")):
        if is_named or int(key) < len(parameters):
            names.append(".".join(map(str, [key if is_named else parameters[int(key)], *rest])))
    if len(set(names)) != len(values):  # Older files lack the parameters' names.
        return {value: value for value in values if value}
    return {name: value for name, value in zip(names, values, strict=True) if value}


def named_results(module: Json) -> dict[str, Output]:
    """Return the results by names such as `output`, `output_0`, `logits` and `hidden_states.0`."""
    specs = module["signature"]["output_specs"]
    values = [name_of(spec["user_output"]["arg"]) for spec in specs if "user_output" in spec]
    ways = _ways(_call(module).get("out_spec"))
    if not len(ways) == len(set(map(_output_name, ways))) == len(values):
        ways = [(position,) for position in range(len(values))]
    return {
        _output_name(keys): Output(position, value, keys)
        for position, (value, keys) in enumerate(zip(values, ways, strict=True))
        if value
    }


def _call(module: Json) -> Json:
    calls = module.get("module_call_graph")
    return (calls and calls[0]["signature"]) or {}


def _ways(structure: str | None) -> list[Keys]:
    """Return the path to each leaf of a serialised pytree structure."""
    return list(_leaves(json.loads(structure)[1])) if structure else []


def _output_name(keys: Keys) -> str:
    name = ".".join(map(str, keys))
    return f"output_{name}" if name[:1].isdigit() else name or "output"


def _leaves(spec: Json, keys: Keys = ()) -> Iterator[Keys]:
    if spec["type"] is None:
        yield keys
    for key, child in zip(_keys(spec), spec["children_spec"], strict=True):
        yield from _leaves(child, (*keys, key))


def _keys(spec: Json) -> list[int | str]:
    count, context = len(spec["children_spec"]), spec["context"]
    if isinstance(context, str) and context.startswith("["):
        context = json.loads(context)
    if isinstance(context, dict):  # A `defaultdict`.
        context = context.get("dict_context")
    if isinstance(context, list) and context and isinstance(context[0], list):
        context = context[0]  # A dataclass lists its fields, and then those that are None.
    is_keyed = isinstance(context, list) and len(context) == count
    return list(map(str, context)) if is_keyed else list(range(count))
