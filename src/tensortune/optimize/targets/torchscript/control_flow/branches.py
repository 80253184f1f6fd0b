"""Trace both sides of a branch, as the blocks of a `prim::If`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.sequences import TracedList
from tensortune.optimize.targets.torchscript.control_flow.states import (
    UNSET,
    Mismatch,
    State,
    Unreached,
    Variables,
    is_same,
    lost_variable,
    mapped,
    merged,
    unset_variable,
)
from tensortune.optimize.targets.torchscript.detect.input_dependence import Dependence
from tensortune.optimize.targets.torchscript.detect.recorder import (
    BRANCH,
    Recording,
    Unscriptable,
    here,
    is_scripted,
    varying,
)

Block = Callable[[], Any]


def branch(test: Any, then: Block, otherwise: Block) -> None:
    """Stands for an `if` statement."""
    if is_scripted(BRANCH, test):
        both_sides(test, then, otherwise, Variables(then, otherwise))
    else:
        (then if test else otherwise)()


def choose(test: Any, then: Block, otherwise: Block) -> Any:
    """Stands for `a if test else b`."""
    if not is_scripted(BRANCH, test):
        return (then if test else otherwise)()
    _tt_chosen = None

    def keep(value: Any) -> None:
        nonlocal _tt_chosen
        _tt_chosen = value

    variables = Variables(keep, then, otherwise)
    both_sides(test, lambda: keep(then()), lambda: keep(otherwise()), variables)
    return _tt_chosen


def both_sides(test: Any, then: Block, otherwise: Block, variables: Variables) -> None:
    """Trace each side on a copy of the variables, and join what differs as the node's outputs."""
    recording, line, before = Recording.current, here(), variables.read()
    retry, taken = recording.retry, int(not jit_ir.plain(test))
    recording.visits[line] += 1
    key = line, recording.visits[line]
    node = jit_ir.add("prim::If", jit_ir.value_of(test, bool))
    blocks, states = [node.addBlock(), node.addBlock()], {}
    retry.branch_inputs.setdefault((key, taken), before)
    retry.branch_inputs.setdefault((line, taken), before)
    for side in (taken, 1 - taken):
        witness = retry.branch_inputs.get((key, side)) or retry.branch_inputs.get(
            (line, side), before
        )
        needs_witness = side != taken and key in retry.failed
        start = mapped(before, _witnessed, witness) if needs_witness else before
        try:
            with jit_ir.inside(blocks[side]):
                end = variables.run(start, (then, otherwise)[side], line)
            states[side] = _without_witnesses(end, start, before)
        except Exception as error:
            is_fatal = isinstance(error, Unscriptable | RecursionError) or lost_variable(error)
            if side == taken or is_fatal:
                raise
            if unset_variable(error):
                states[side] = _raising(blocks[side], error, before, states[taken])
                continue
            # The trace is spoilt, but it goes on in order to find more witnesses.
            retry.failed.add(key)
            recording.failures.append(Unreached(line, error))
            states[side] = states[taken]
    join = partial(_joined, node, taken, recording.dependences.of(test))
    variables.settle(before, merged(states[0], states[1], join, line))


def _raising(block: Any, error: Exception, before: State, other: State) -> State:
    """End a side with the error of an unset variable, and return its state.

    The original would raise it too, as the other side of `if step == 0` does at step 0.
    """
    with jit_ir.inside(block):
        jit_ir.fail(str(error))
    return {name: old if is_same(old, other[name]) else UNSET for name, old in before.items()}


def _joined(node: Any, taken: int, cause: Dependence, *pair: Any) -> Any:
    """Return the node's new output for a variable with two values: its phi."""
    like, values = common(*pair), []
    for block, item in zip(node.blocks(), pair, strict=True):
        with jit_ir.inside(block):
            values.append(lifted(item, like))
            block.registerOutput(value_in(values[-1]))
    if isinstance(like, list):
        return TracedList(values[taken], node.addOutput().setType(jit_ir.TENSORS), cause)
    with jit_ir.paused():
        is_ragged = cause.values and values[0].shape != values[1].shape
    found = cause | Recording.current.dependences.of(values) | Dependence(is_ragged=is_ragged)
    example = values[1 - taken if pair[taken] is UNSET else taken]
    return varying(example, node.addOutput(), found)


def common(one: Any, other: Any) -> Any:
    """Return an example of what can stand for both. The trace takes rank and type as fixed."""
    if isinstance(one, list):
        return []
    tensors = [each for each in (one, other) if isinstance(each, torch.Tensor)]
    known = [each for each in (one, other) if each is not UNSET]
    if len({each.dim() for each in tensors}) > 1:
        raise Mismatch
    with jit_ir.paused():
        dtype = torch.result_type(known[0], known[-1])
        if float in map(type, known) and not any(each.is_floating_point() for each in tensors):
            dtype = dtype if any(each.dim() for each in tensors) else torch.float64
        if any(each.dim() and each.dtype != dtype for each in tensors):
            raise Mismatch
        return torch.zeros([1] * (tensors[0].dim() if tensors else 0), dtype=dtype)


def lifted(item: Any, like: Any) -> Any:
    """Convert a number, a tensor or a list to a traced value of the type of `like`."""
    if isinstance(like, list):
        return TracedList(item)
    if isinstance(item, torch.Tensor):
        if torch.jit.is_tracing() and jit_ir.value_of(item).node().kind() == "prim::TracedAttr":
            item = item.detach()  # The tracer fails on a weight that is a block's result.
        return item if item.dtype == like.dtype else item.to(like.dtype)
    with jit_ir.paused():
        shape = like.shape
    return torch.full(shape, 0 if item is UNSET else +item, dtype=like.dtype)


def value_in(item: Any) -> Any:
    return item.value if isinstance(item, TracedList) else jit_ir.value_of(item)


def _witnessed(own: Any, seen: Any) -> Any:
    """Return what is the same to the graph, but holds the values that really entered the side."""
    are_tensors = torch.is_tensor(own) and torch.is_tensor(seen)
    if own is seen or not are_tensors or own.dim() != seen.dim():
        return own
    found = Recording.current.dependences.of(own)
    return varying(seen, jit_ir.value_of(own), found) if found else own


def _without_witnesses(end: State, start: State, before: State) -> State:
    """Undo `_witnessed` for the variables that the side has not changed."""
    own: dict[int, Any] = {}
    mapped(start, lambda leaf, old: own.setdefault(id(leaf), old), before)
    return dict(mapped(end, lambda leaf, _: own.get(id(leaf), leaf)))
