"""The calls that run a PyTorch network, and the mode that it is in."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.modules import is_torch_network, may_use_torch
from tensortune.checker.frontend.ir import GLOBAL, OTHER_STORE, OWN_STORE, Code, Scope, Tag
from tensortune.checker.loops.loops import loops_around
from tensortune.checker.semantic.callers import may_have_callers
from tensortune.checker.semantic.calls import is_property
from tensortune.checker.semantic.definitions import use_def_chain
from tensortune.checker.semantic.method_calls import called_on
from tensortune.checker.semantic.names import is_definition_name, is_library
from tensortune.checker.semantic.points_to.objects import Allocation, constants
from tensortune.checker.semantic.program import Body, Group, Value
from tensortune.checker.semantic.query.memo import memoized

NOT_NETWORKS = (Tag.FUNCTION, Tag.CLASS, Tag.ELEMENT, Tag.ITEM, Tag.OP, Tag.OPAQUE)
"""An element or an item is mostly one of a network's layers."""


def running_networks(group: Group) -> Iterable[Body]:
    """Return the bodies that may run a network in a loop."""
    return [
        file.body(number)
        for file in filter(may_use_torch, group.files)
        for number, (name, scope, *_) in enumerate(file.ir.headers)
        if scope != Scope.CLASS and name not in ("forward", "__init__")
    ]


@memoized
def network_calls(body: Body) -> list[Value]:
    """Return the calls of a module with weights that a loop may repeat."""
    if body.name == "forward":
        return []
    calls = [body.frame.value(index) for index in _calls_of_objects(body, body.peek())]
    is_called = bool(calls) and may_have_callers(body)
    return [call for call in calls if (is_called or any(loops_around(call))) and runs_network(call)]


def _calls_of_objects(body: Body, code: Code) -> list[int]:
    """Return the calls whose callee may be an object. Nearly every function is asked."""
    terms, file, call, found = code.terms, body.file, Tag.CALL, []
    is_nested = body.is_nested
    for index, (tag, operands, _, _) in enumerate(terms):
        if tag == call and len(operands) > 1:
            callee, _, name, _ = terms[operands[0]]
            if callee == Tag.ATTR:
                is_possible = name == "forward" or _may_hold_object(file.group, name)
            elif callee == Tag.FREE and not is_nested and name not in code.shared:
                is_possible = not is_definition_name(file, name)
            else:
                is_possible = callee not in NOT_NETWORKS
            if is_possible:
                found.append(index)
    return found


@memoized
def _may_hold_object(group: Group, name: str) -> bool:
    """Whether the project has an attribute of this name that is no plain function or class."""
    if name not in group.defined:
        return False
    if OTHER_STORE + name in group.names:
        return True
    if not all(is_definition_name(file, name) for file in group.files_mentioning(GLOBAL + name)):
        return True
    bodies = group.mentioning(OWN_STORE + name)
    if any(body.scope != Scope.CLASS for body in bodies):
        return True
    methods = (value.defined_function for body in bodies for value in body.frame.bound_to(name))
    return any(method is None or is_property(method) for method in methods)


@memoized
def runs_network(call: Value) -> bool:
    """Whether it is `model(x)` or `model.forward(x)`, for a module with weights."""
    name, callee = call.method, call.callee
    if len(call.inputs) < 2 or call.is_decoration:
        return False
    is_named = name is None or name == "forward" or name in call.body.file.group.defined
    return is_named and not is_library(callee) and is_torch_network(network_of(call))


def network_of(call: Value) -> Value:
    """Return the `model` of `model(x)` or `model.forward(x)`."""
    return call.receiver if call.method == "forward" else call.callee


@memoized
def is_in_eval_mode(call: Value) -> bool:
    """Whether the last switch of a network's mode before a call is `eval()`.

    It looks where the network runs or is passed from, then in the other methods of the class.
    Without any switch, only a model from `from_pretrained` starts in that mode.
    """
    network = network_of(call)
    for switches in _switches_before(call):
        if switches:
            return _turns_training_off(max(switches, key=lambda switch: switch.index))
    methods = _methods_beside(call.body) if network.tag == Tag.ATTR else []
    if switches := [switch for method in methods for switch in _switches(network, method)]:
        return all(map(_turns_training_off, switches))
    return any(
        type(o) is Allocation and torch_api.is_pretrained(o.maker or "") for o in network.points_to
    )


def _switches_before(call: Value) -> Iterator[list[Value]]:
    """Yield the last calls of `eval` and `train` for one body after another, nearest first."""
    network, path = network_of(call), [call]
    while entry := path[-1].frame.entry:
        path.append(entry.call)
    ends = {step.body: step.index for step in (*(path[-1].body.callers or ()), *path)}
    places = [(term, term.body) for term in use_def_chain(network)]
    if network.tag == Tag.ATTR:
        places += [(network, step.body) for step in path[1:]]
    for term, body in places:
        end = ends.get(body, len(body.code.terms))
        both = (called_on(term, method, body) for method in ("eval", "train"))
        counts = ((calls, bisect_left(calls, end, key=lambda call: call.index)) for calls in both)
        yield [calls[count - 1] for calls, count in counts if count]


def _switches(network: Value, body: Body) -> list[Value]:
    return [*called_on(network, "eval", body), *called_on(network, "train", body)]


def _turns_training_off(switch: Value) -> bool:
    mode = switch.arguments.get(0, "mode")
    return switch.method == "eval" or (mode is not None and constants(mode) == [False])


def _methods_beside(method: Body) -> list[Body]:
    bodies = dict.fromkeys([*method.file.mentioning("eval"), *method.file.mentioning("train")])
    return [body for body in bodies if body.owner and body.owner is method.owner]
