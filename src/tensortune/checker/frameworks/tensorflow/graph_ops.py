"""The calls that add nodes to a graph."""

from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import keras_backend, tf_api
from tensortune.checker.frameworks.tensorflow.catalogue import Op, find_op, op_words, short_name
from tensortune.checker.frameworks.tensorflow.tf_api import api_name
from tensortune.checker.frontend.ir import Block, Tag
from tensortune.checker.semantic.calls import (
    Target,
    argument_for,
    passed_argument,
    targets,
    targets_into,
)
from tensortune.checker.semantic.kinds import GRAPH_VALUES, Kind
from tensortune.checker.semantic.names import library_names, may_be_import
from tensortune.checker.semantic.points_to.objects import UNKNOWN, External, Member, is_a
from tensortune.checker.semantic.program import Arguments, Value
from tensortune.core.graphs import breadth_first

NODE_METHOD_NAMES = frozenset().union(*tf_api.NODE_METHODS.values())


class Node(NamedTuple):
    """One call of an op, with the name that messages give it."""

    spelling: str
    op: Op
    arguments: Arguments
    receiver: Value | None = None

    @property
    def inputs(self) -> list[Value]:
        return [*filter(None, [self.receiver]), *self.arguments.values]


def spell(qualified: str) -> str:
    """Return a full name as messages write it, such as `tf.assign` for its `compat.v1` form."""
    name = short_name(qualified)
    return qualified.removeprefix("builtins.") if name is None else f"tf.{name}"


def _effectful(name: str) -> Op:
    return Op(name, stateful=True, random=False, distinct=False, constant=False, several=False)


def node_of(call: Value) -> Node | None:
    """Return the op that a call is shown to build."""
    method = call.method
    must_be_function = method not in NODE_METHOD_NAMES  # As in `tf.exp(x)`, unlike `v.assign(x)`.
    if method and must_be_function and not (is_op_word(method) and may_be_import(call.callee)):
        return None
    return next(filter(None, map(node_of_target, targets(call))), None)


def may_name_node(method: str | None) -> bool:
    """Whether a call with this method name, or with none, may build an op. It resolves nothing."""
    return method is None or method in NODE_METHOD_NAMES or is_op_word(method)


def is_op_word(name: str) -> bool:
    """Whether the full name of some op ends in this word."""
    is_listed = name in op_words() or name in keras_backend.OPS
    return is_listed or name in tf_api.DATASET_STATICS or name.endswith("Dataset")


def named_node(call: Value) -> Node | None:
    """Return the op that a call builds, if an import spells it."""
    is_named = call.method is None or is_op_word(call.method)
    return node_of(call) if is_named and may_be_import(call.callee) else None


def node_of_target(target: Target) -> Node | None:
    """Return the op that one target of a call builds."""
    callee, arguments = target.callee, target.arguments
    if target.compiled:
        return None
    if type(callee) is Member and callee.name in tf_api.NODE_METHODS.get(callee.kind, ()):
        return Node(callee.name, _effectful(callee.name), arguments, callee.receiver)
    if type(callee) is not External:
        return None
    op = find_op(callee.name) or keras_backend.backend_op(callee.name)
    if op is None and tf_api.result_kind(callee.name) in (Kind.DATASET, Kind.DATA_ITERATOR):
        op = _effectful(callee.name)
    if op is None:
        return None
    if op.name == "convert_to_tensor" and any(is_a(v, GRAPH_VALUES) for v in arguments.positional):
        return None
    return Node(spell(callee.name), op, arguments)


def node_by_use(call: Value, fetched: bool) -> Node | None:
    """Return the op that a call in a session loop must be, by the way that it is used.

    `fetched` says whether its result is given to a run:

        session.run(iterator.get_next())
        unknown.assign(value)
    """
    if not fetched and call.method not in tf_api.ASSIGNMENTS:
        return None
    for callee, arguments, *_ in targets(call):
        if type(callee) is External and fetched and short_name(callee.name):
            name = spell(callee.name)
            if "get_" not in name and not tf_api.result_kind(callee.name):
                return Node(name, _effectful(name), arguments)
        if call.method and (callee == UNKNOWN or _is_loosely_typed(callee)):
            assigns = call.method in tf_api.ASSIGNMENTS and bool(arguments.positional)
            if assigns or (fetched and call.method in ("get_next", "minimize", "apply_gradients")):
                return Node(call.method, _effectful(call.method), arguments, call.receiver)
    return None


def _is_loosely_typed(callee: object) -> bool:
    return type(callee) is Member and callee.kind in (Kind.TENSOR, Kind.TENSORS)


def handovers(callee: Value) -> list[tuple[Value, Value]]:
    """Return each call that passes an op in as this parameter, with the argument that names it.

    For example:

        def repeat(op, x): ...
        repeat(tf.exp, x)
    """
    parameters = breadth_first(
        [callee], lambda each: (argument for _, argument in _given_for(each))
    )
    return [
        (call, argument)
        for parameter in parameters
        for call, argument in _given_for(parameter)
        if any(map(find_op, library_names(argument)))
    ]


def _given_for(parameter: Value) -> list[tuple[Value, Value]]:
    """Return each call that spells out an argument for a parameter, with that argument."""
    if parameter.tag != Tag.PARAM:
        return []
    if entry := parameter.frame.entry:
        given = [(entry.call, argument_for(parameter))]
    else:
        given = [
            (call, passed_argument(parameter, target.arguments, target.receiver is not None))
            for call in parameter.body.callers or ()
            for target in targets_into(call, parameter.body)
        ]
    return [(call, value) for call, value in given if value and value in call.argument_values]


def api_names(call: Value) -> list[str]:
    """Return the TensorFlow names that a call's callee is spelt as."""
    return [name for full in library_names(call.callee) if (name := api_name(full))]


def opened_blocks(site: Value, *names: str) -> list[Value]:
    """Return the calls of these names that open a `with` block around a site."""
    blocks = [r for _, r in site.regions() if r.kind == Block.WITH]
    managers = [site.frame.value(block.control) for block in blocks]
    return [call for call in managers if call.tag == Tag.CALL and call.callee.name in names]
