"""Trace the body of a loop once, as the block of a `prim::Loop`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tensortune.optimize.targets.torchscript import graphs
from tensortune.optimize.targets.torchscript.branching import (
    Block,
    both_sides,
    choose,
    common,
    lifted,
    unreached,
    value_in,
)
from tensortune.optimize.targets.torchscript.dependence import ANYTHING, Dependence
from tensortune.optimize.targets.torchscript.recording import (
    LOOP,
    Recording,
    Unscriptable,
    here,
    is_scripted,
    varying,
)
from tensortune.optimize.targets.torchscript.sequences import Steps, TracedList, items_of, steps_of
from tensortune.optimize.targets.torchscript.states import (
    UNSET,
    State,
    Variables,
    copied,
    is_same,
    lost_variable,
    mapped,
    merged,
)

STOPPED, TURN = "_tt_stopped", "_tt_turn"
"""The variable that a rewritten `break` sets, and our own counter."""
ENDLESS = 2**63 - 1
MOST_UNROLLED, MOST_TURNS, MOST_ATTEMPTS = 16, 10_000, 8


def for_each(sequence: Any, body: Callable[[Any], Any]) -> None:
    variables, steps = Variables(body), steps_of(sequence)

    def stopped() -> Any:
        return variables.read().get(STOPPED, False)

    if steps and is_scripted(LOOP, steps.count):
        return _counted(steps, body, variables, stopped)
    for index, item in enumerate(sequence):
        if not is_scripted(LOOP, stopped()):
            if stopped():
                break
            body(item)
        elif isinstance(sequence, range) and len(sequence) > MOST_UNROLLED:
            return _counted(_steps_in(sequence[index:]), body, variables, stopped)
        else:
            both_sides(stopped(), lambda: None, partial(body, item), variables)
    return None


def while_true(test: Block, body: Block) -> None:
    variables = Variables(test, body)

    def goes_on() -> Any:
        return choose(variables.read().get(STOPPED, False), lambda: False, test)

    while not is_scripted(LOOP, going := goes_on()):
        if not going:
            return
        body()
    _Loop(variables, ENDLESS, going, lambda turn: body(), goes_on).trace()


def _counted(
    steps: Steps, body: Callable[[Any], Any], variables: Variables, stopped: Block
) -> None:
    first = int(here() in Recording.current.lessons.unfolded)
    if first:
        _require(steps.count > 0, f"The loop at {here()} must run at least once.")
        body(steps.at(0))

    if STOPPED not in variables.cells:
        rest = Steps(steps.count - 1, lambda index: steps.at(index + 1)) if first else steps
        return _Loop(variables, rest.count, True, lambda n: body(rest.at(n)), lambda: True).trace()
    _tt_turn = first  # TorchScript cannot save a loop that both counts and may stop early.

    def goes_on() -> Any:
        return choose(stopped(), lambda: False, lambda: steps.count > _tt_turn)

    def turn(_: Any) -> None:
        nonlocal _tt_turn
        body(steps.at(_tt_turn))
        _tt_turn = _tt_turn + 1

    variables.cells[TURN] = Variables(turn).cells[TURN]
    return _Loop(variables, ENDLESS, goes_on(), turn, goes_on).trace()


def _steps_in(numbers: range) -> Steps:
    return Steps(len(numbers), lambda index: numbers.start + index * numbers.step)


def _require(test: Any, message: str) -> None:
    node = graphs.add("prim::If", graphs.value_of(test, bool))
    node.addBlock()
    with graphs.inside(node.addBlock()):
        graphs.add("prim::RaiseException", graphs.value_of(message), graphs.value_of(None))


@dataclass(eq=False)
class _Carried:
    """Stands in a state for what one turn hands to the next."""

    initial: Any
    like: Any
    dependence: Dependence

    def as_value(self, example: Any, value: Any) -> Any:
        if isinstance(self.like, list):
            return TracedList(example, value.setType(graphs.TENSORS), self.dependence)
        with graphs.paused():
            example = lifted(example, self.like)
        return varying(example, value, self.dependence)


class _Loop:
    def __init__(
        self,
        variables: Variables,
        most: Any,
        going: Any,
        turn: Callable[[Any], Any],
        goes_on: Block,
    ) -> None:
        self._variables, self._most, self._going = variables, most, going
        self._turn, self._goes_on = turn, goes_on
        self._line, self._before = here(), variables.read()
        self._cause = Recording.current.dependences.of(most, going) or ANYTHING

    def trace(self) -> None:
        """What a turn changes shows only by tracing it, so the first attempts are thrown away."""
        plan = self._before
        for attempt in range(MOST_ATTEMPTS):
            node, slots, better = self._attempt(plan)
            if attempt and is_same(plan, better):
                return self._finish(plan, dict(zip(slots, node.outputs(), strict=True)))
            Recording.current.discarded.append(node)
            plan = better
        raise Unscriptable(self._line, "the variables of a loop keep changing their types")

    def _attempt(self, plan: State) -> tuple[Any, list[_Carried], State]:
        slots: list[_Carried] = []
        mapped(plan, lambda leaf, _: slots.append(leaf) if isinstance(leaf, _Carried) else leaf)
        initial = [lifted(slot.initial, slot.like) for slot in slots]
        limits = graphs.value_of(self._most, int), graphs.value_of(self._going, bool)
        node = graphs.add("prim::Loop", *limits, *map(value_in, initial))
        block = node.addBlock()
        with graphs.inside(block):
            index = varying(0, block.addInputToBlock().setType(graphs.TYPES[int]), self._cause)
            inner = {
                slot: slot.as_value(example, block.addInputToBlock())
                for slot, example in zip(slots, initial, strict=True)
            }
            start = mapped(
                plan, lambda leaf, _: inner[leaf] if isinstance(leaf, _Carried) else leaf
            )
            end = self._run(start, index)
            block.registerOutput(graphs.value_of(self._goes_on(), bool))
            better, last = self._improved(start, end, inner)
            for slot in slots:
                block.registerOutput(value_in(lifted(last[slot], slot.like)))
                node.addOutput().setType(block.returnNode().inputsAt(node.outputsSize()).type())
        return node, slots, better

    def _run(self, start: State, index: Any) -> State:
        try:
            return self._variables.run(start, partial(self._turn, index), self._line)
        except Exception as error:
            is_entered = graphs.plain(self._most) > 0 and graphs.plain(self._going)
            if is_entered or isinstance(error, Unscriptable) or lost_variable(error):
                raise
            raise unreached(self._line, error) from error

    def _improved(
        self, start: State, end: State, inner: dict[_Carried, Any]
    ) -> tuple[State, dict[_Carried, Any]]:
        """Return the next plan, and what the turn has left in each slot."""
        slots, last = {id(value): slot for slot, value in inner.items()}, dict(inner)

        def join(old: Any, new: Any) -> _Carried:
            like, slot = common(old, new), slots.get(id(old))
            if slot and (isinstance(like, list) or like.dtype == slot.like.dtype):
                last[slot] = new
                return slot
            pair = [items_of(each) if isinstance(each, list) else each for each in (old, new)]
            found = (
                Dependence() if isinstance(like, list) else Recording.current.dependences.of(pair)
            )
            return _Carried(slot.initial if slot else old, like, self._cause | found)

        better = merged(start, end, join, self._line)
        return mapped(better, lambda leaf, _: slots.get(id(leaf), leaf)), last

    def _finish(self, plan: State, outputs: dict[_Carried, Any]) -> None:
        """The code after the loop must be traced on what all of its turns give."""
        self._variables.write(copied(self._before))
        with graphs.paused():
            for index in range(min(graphs.plain(self._most), MOST_TURNS)):
                if not self._goes_on():
                    break
                self._turn(index)

        def result(leaf: Any, example: Any) -> Any:
            if not isinstance(leaf, _Carried):
                return leaf
            return leaf.as_value(leaf.initial if example is UNSET else example, outputs[leaf])

        self._variables.settle(self._before, mapped(plan, result, self._variables.read()))
