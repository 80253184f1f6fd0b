"""The calls that run a PyTorch network, and the mode that it is in."""

from collections.abc import Iterable, Iterator

from tensortune.checker.knowledge import torch
from tensortune.checker.model.callers import may_have_callers
from tensortune.checker.model.definitions import way_back
from tensortune.checker.model.loops import loops_around
from tensortune.checker.model.memo import remembered
from tensortune.checker.model.names import is_library
from tensortune.checker.model.networks import called_on, is_torch_network, may_use_torch
from tensortune.checker.model.origins import Made, constants
from tensortune.checker.model.program import Body, Group, Value
from tensortune.checker.summary import Scope, Tag

NOT_NETWORKS = (Tag.FUNCTION, Tag.CLASS, Tag.ELEMENT, Tag.ITEM, Tag.OP, Tag.OPAQUE)
"""An element or an item is mostly one of a network's layers."""


def running_networks(group: Group) -> Iterable[Body]:
    """Return the bodies that may run a network in a loop."""
    return [
        file.body(number)
        for file in filter(may_use_torch, group.files)
        for number, (name, scope, *_) in enumerate(file.summary.headers)
        if scope != Scope.CLASS and name not in ("forward", "__init__")
    ]


@remembered
def network_calls(body: Body) -> list[Value]:
    """Return the calls of a module with weights that a loop may repeat."""
    if body.name == "forward":
        return []
    defined, is_called = body.file.group.defined, may_have_callers(body)
    return [
        call
        for index, name in body.call_names
        if name is None or name == "forward" or name in defined
        if (call := body.frame.value(index)).operand(0).tag not in NOT_NETWORKS
        if (is_called or any(loops_around(call))) and runs_network(call)
    ]


@remembered
def runs_network(call: Value) -> bool:
    name, callee = call.method, call.operand(0)
    if len(call.inputs) < 2 or call.is_decoration:
        return False
    is_named = name is None or name == "forward" or name in call.body.file.group.defined
    return is_named and not is_library(callee) and is_torch_network(network_of(call))


def network_of(call: Value) -> Value:
    return call.receiver if call.method == "forward" else call.operand(0)


@remembered
def is_in_eval_mode(call: Value) -> bool:
    """Whether `eval()` is the last word on the network's mode, where it runs or is passed from."""
    network = network_of(call)
    for switches in _switches_before(call):
        if switches:
            return _turns_training_off(max(switches, key=lambda switch: switch.index))
    methods = _methods_beside(call.body) if network.tag == Tag.ATTR else []
    if switches := [switch for method in methods for switch in _switches(network, method)]:
        return all(map(_turns_training_off, switches))
    return any(type(o) is Made and torch.is_pretrained(o.maker or "") for o in network.origins)


def _switches_before(call: Value) -> Iterator[list[Value]]:
    """Yield the calls of `eval` and `train` for one body after another, nearest first."""
    network, path = network_of(call), [call]
    while entry := path[-1].frame.entry:
        path.append(entry.call)
    ends = {step.body: step.index for step in (*(path[-1].body.callers or ()), *path)}
    places = [(term, term.body) for term in way_back(network)]
    if network.tag == Tag.ATTR:
        places += [(network, step.body) for step in path[1:]]
    for term, body in places:
        end = ends.get(body, len(body.code.terms))
        yield [switch for switch in _switches(term, body) if switch.index < end]


def _switches(network: Value, body: Body) -> list[Value]:
    return [*called_on(network, "eval", body), *called_on(network, "train", body)]


def _turns_training_off(switch: Value) -> bool:
    mode = switch.arguments.get(0, "mode")
    return switch.method == "eval" or (mode is not None and constants(mode) == [False])


def _methods_beside(method: Body) -> list[Body]:
    bodies = dict.fromkeys([*method.file.mentioning("eval"), *method.file.mentioning("train")])
    return [body for body in bodies if body.owner and body.owner is method.owner]
