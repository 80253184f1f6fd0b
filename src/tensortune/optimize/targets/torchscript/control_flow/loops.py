"""Stand-ins for `for` and `while`, which are traced as loops if the inputs decide their length."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.branches import Block, both_sides, choose
from tensortune.optimize.targets.torchscript.control_flow.loop_body import Loop
from tensortune.optimize.targets.torchscript.control_flow.sequences import Steps, steps_of
from tensortune.optimize.targets.torchscript.control_flow.states import Variables
from tensortune.optimize.targets.torchscript.detect.recorder import (
    LOOP,
    Recording,
    here,
    is_scripted,
    varying,
)

STOPPED, COUNTER = "_tt_stopped", "_tt_counter"
"""The variable that a rewritten `break` sets, and our own counter."""
ENDLESS = 2**63 - 1
MAX_UNROLLED = 16


def for_each(sequence: Any, body: Callable[[Any], Any]) -> None:
    variables, steps = Variables(body), steps_of(sequence)

    def stopped() -> Any:
        return variables.get(STOPPED, False)

    if steps and is_scripted(LOOP, steps.count):
        return _counted(steps, body, variables, stopped)
    for index, item in enumerate(sequence):
        if not is_scripted(LOOP, stopped()):
            if stopped():
                break
            body(item)
        elif isinstance(sequence, range) and len(sequence) > MAX_UNROLLED:
            return _counted(_steps_in(sequence[index:]), body, variables, stopped)
        else:
            both_sides(stopped(), lambda: None, partial(body, item), variables)
    return None


def while_true(test: Block, body: Block) -> None:
    variables = Variables(test, body)

    def goes_on() -> Any:
        return choose(variables.get(STOPPED, False), lambda: False, test)

    while not is_scripted(LOOP, going := goes_on()):
        if not going:
            return
        body()
    if here() in Recording.current.retry.unfolded:
        has_run = _require(going)
        body()
        going = has_run & goes_on()
    Loop(variables, ENDLESS, going, lambda iteration: body(), goes_on).trace()


def _counted(
    steps: Steps, body: Callable[[Any], Any], variables: Variables, stopped: Block
) -> None:
    """Trace a loop over a sequence whose length depends on the inputs."""
    first = int(here() in Recording.current.retry.unfolded)
    if first:
        steps = Steps(steps.count * _require(steps.count > 0), steps.at)
        body(steps.at(0))

    if STOPPED not in variables.cells:
        rest = Steps(steps.count - 1, lambda index: steps.at(index + 1)) if first else steps
        return Loop(variables, rest.count, True, lambda n: body(rest.at(n)), lambda: True).trace()
    _tt_counter = first  # TorchScript cannot save a loop that both counts and may stop early.

    def goes_on() -> Any:
        return choose(stopped(), lambda: False, lambda: steps.count > _tt_counter)

    def iteration(_: Any) -> None:
        nonlocal _tt_counter
        body(steps.at(_tt_counter))
        _tt_counter = _tt_counter + 1

    variables.cells[COUNTER] = Variables(iteration).cells[COUNTER]
    return Loop(variables, ENDLESS, goes_on(), iteration, goes_on).trace()


def _steps_in(numbers: range) -> Steps:
    return Steps(len(numbers), lambda index: numbers.start + index * numbers.step)


def _require(test: Any) -> Any:
    """Require that a loop whose first iteration is peeled runs. It must use the true result."""
    told = f"The loop at {here()} must run at least once."
    value = jit_ir.require_in_onnx(jit_ir.graph(), jit_ir.value_of(test, bool), True, told)
    return varying(True, value, Recording.current.dependences.of(test))
