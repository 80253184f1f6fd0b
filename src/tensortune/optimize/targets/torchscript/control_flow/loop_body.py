"""Trace the body of a loop once, as the block of a `prim::Loop`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.branches import (
    Block,
    common,
    lifted,
    value_in,
)
from tensortune.optimize.targets.torchscript.control_flow.sequences import TracedList, items_of
from tensortune.optimize.targets.torchscript.control_flow.states import (
    UNSET,
    State,
    Unreached,
    Variables,
    copied,
    is_same,
    lost_variable,
    mapped,
    merged,
)
from tensortune.optimize.targets.torchscript.detect.input_dependence import ANYTHING, Dependence
from tensortune.optimize.targets.torchscript.detect.recorder import (
    Recording,
    Unscriptable,
    here,
    varying,
)

NOT_YET_SET = TypeError, AttributeError
"""What the other side of `if step == 0` raises in the first iteration, on a state of None."""
MAX_ITERATIONS, MAX_ATTEMPTS = 10_000, 8


@dataclass(eq=False)
class _Carried:
    """Stands in a state for a loop-carried variable."""

    initial: Any
    like: Any
    dependence: Dependence
    later: Any
    """What an iteration left. If the variable starts unset, the next attempt is traced on that."""

    def as_value(self, example: Any, value: Any) -> Any:
        if isinstance(self.like, list):
            with jit_ir.paused():
                items = list(map(torch.as_tensor, items_of(example)))
            return TracedList(items, value.setType(jit_ir.TENSORS), self.dependence)
        with jit_ir.paused():
            example = lifted(example, self.like)
        return varying(example, value, self.dependence)


class Loop:
    """A loop of at most `most` iterations, which starts if `going` and lasts while `goes_on()`."""

    def __init__(
        self,
        variables: Variables,
        most: Any,
        going: Any,
        iteration: Callable[[Any], Any],
        goes_on: Block,
    ) -> None:
        self._variables, self._most, self._going = variables, most, going
        self._iteration, self._goes_on = iteration, goes_on
        self._line, self._before = here(), variables.read()
        self._cause = Recording.current.dependences.of(most, going) or ANYTHING

    def trace(self) -> None:
        """Trace the body until the loop-carried variables are stable, and keep the last attempt.

        What an iteration changes shows only by tracing it.
        """
        plan, failures = self._before, Recording.current.failures
        for attempt in range(MAX_ATTEMPTS):
            known = len(failures)
            node, specs, better = self._attempt(plan)
            if any(isinstance(each.__cause__, NOT_YET_SET) for each in failures[known:]):
                Recording.current.retry.unfolded.add(self._line)
            if attempt and is_same(plan, better):
                return self._finish(plan, dict(zip(specs, node.outputs(), strict=True)))
            Recording.current.discarded.append(node)
            plan = better
        raise Unscriptable(self._line, "the variables of a loop keep changing their types")

    def _attempt(self, plan: State) -> tuple[Any, list[_Carried], State]:
        specs: list[_Carried] = []
        mapped(plan, lambda leaf, _: specs.append(leaf) if isinstance(leaf, _Carried) else leaf)
        initial = [lifted(spec.initial, spec.like) for spec in specs]
        limits = jit_ir.value_of(self._most, int), jit_ir.value_of(self._going, bool)
        node = jit_ir.add("prim::Loop", *limits, *map(value_in, initial))
        block = node.addBlock()
        with jit_ir.inside(block):
            index = varying(0, block.addInputToBlock().setType(jit_ir.TYPES[int]), self._cause)
            inner = {
                spec: spec.as_value(
                    spec.later if spec.initial is UNSET else example, block.addInputToBlock()
                )
                for spec, example in zip(specs, initial, strict=True)
            }
            start = mapped(
                plan, lambda leaf, _: inner[leaf] if isinstance(leaf, _Carried) else leaf
            )
            end = self._run(start, index)
            block.registerOutput(jit_ir.value_of(self._goes_on(), bool))
            better, last = self._improved(start, end, inner)
            for spec in specs:
                block.registerOutput(value_in(lifted(last[spec], spec.like)))
                node.addOutput().setType(block.returnNode().inputsAt(node.outputsSize()).type())
        return node, specs, better

    def _run(self, start: State, index: Any) -> State:
        try:
            return self._variables.run(start, partial(self._iteration, index), self._line)
        except Exception as error:
            is_entered = jit_ir.plain(self._most) > 0 and jit_ir.plain(self._going)
            if is_entered or isinstance(error, Unscriptable) or lost_variable(error):
                raise
            raise Unreached(self._line, error) from error

    def _improved(
        self, start: State, end: State, inner: dict[_Carried, Any]
    ) -> tuple[State, dict[_Carried, Any]]:
        """Return the next plan, and what the iteration has left in each carried variable."""
        specs, last = {id(value): spec for spec, value in inner.items()}, dict(inner)

        def join(old: Any, new: Any) -> _Carried:
            like, spec = common(old, new), specs.get(id(old))
            if spec and (isinstance(like, list) or like.dtype == spec.like.dtype):
                last[spec] = new
                return spec
            pair = [items_of(each) if isinstance(each, list) else each for each in (old, new)]
            found = (
                Dependence() if isinstance(like, list) else Recording.current.dependences.of(pair)
            )
            return _Carried(spec.initial if spec else old, like, self._cause | found, new)

        better = merged(start, end, join, self._line)
        return mapped(better, lambda leaf, _: specs.get(id(leaf), leaf)), last

    def _finish(self, plan: State, outputs: dict[_Carried, Any]) -> None:
        """Run all iterations untraced, as the code after the loop is traced on their results."""
        self._variables.write(copied(self._before))
        with jit_ir.paused():
            for index in range(min(jit_ir.plain(self._most), MAX_ITERATIONS)):
                if not self._goes_on():
                    break
                self._iteration(index)

        def result(leaf: Any, example: Any) -> Any:
            if not isinstance(leaf, _Carried):
                return leaf
            return leaf.as_value(leaf.later if example is UNSET else example, outputs[leaf])

        self._variables.settle(self._before, mapped(plan, result, self._variables.read()))
