"""Heuristics for how often a loop really pays for a site, and whether that is on purpose."""

from collections.abc import Iterator

from tensortune.checker.frontend.ir import Block, Exit, Region, Tag
from tensortune.checker.loops.invariance import (
    FRESH,
    IN_PLACE,
    UNSURE,
    Iteration,
    Variance,
    iteration_of,
)
from tensortune.checker.loops.loops import Loop, Repetition, loops_around
from tensortune.checker.loops.rare_guards import is_cached, runs_on_few_iterations
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.path_conditions import alternatives
from tensortune.checker.semantic.points_to.objects import Holds, constants
from tensortune.checker.semantic.program import Body, Value
from tensortune.checker.semantic.stdlib import CLOCKS
from tensortune.checker.semantic.uses import aliases_and_containers

PROMPTS = ("input", "raw_input")


def why_rare(repetition: Repetition) -> str | None:
    """Return why a site is shown to run only a few times, as a sentence for the report."""
    loop, site = repetition
    if loop.is_short:
        return "The loop has too few passes for this to matter"
    iteration = iteration_of(loop)
    if is_cached(iteration, site) is Holds.MUST:
        return "This is done once and then reused"
    if runs_on_few_iterations(iteration, site) is Holds.MUST:
        return "Only a pass or two reach this"
    return None


def may_be_rare(repetition: Repetition) -> bool:
    """Whether a guard, an unknown decorator or a singleton may spare most iterations."""
    iteration, site = iteration_of(repetition.loop), repetition.site
    if is_cached(iteration, site) or runs_on_few_iterations(iteration, site):
        return True
    bodies = (frame.body for frame in repetition.frames)
    return any(has_unknown_decorator(body) or _may_build_singleton(body) for body in bodies)


def _may_build_singleton(function: Body) -> bool:
    """Whether a constructor may run only once, as in `class Model(metaclass=Singleton)`.

    The IR holds no metaclass, so any name in the file may be the one.
    """
    if function.name != "__init__":
        return False
    ir = function.file.ir
    names = (*(header[0] for header in ir.headers), *(name for _, _, name in ir.imports))
    return any("singleton" in name.lower() for name in names)


def is_periodic(repetition: Repetition) -> bool:
    """Whether a remainder lets only every so many iterations through.

    if step % 100 == 0:
        evaluate(model)
    """
    for guard in iteration_of(repetition.loop).guards(repetition.site):
        for test, holds in alternatives(guard):
            sides = test.operands if test.is_op("==" if holds else "!=") else []
            if any(side.is_op("%") for side in sides) or (test.is_op("%") and not holds):
                return True
    return False


def _blocks(repetition: Repetition) -> Iterator[tuple[Value, Region]]:
    """Yield the blocks between a loop and a site, each with the term in it that leads on."""
    for value in repetition.path:
        first = repetition.loop.start_in(value.frame)
        yield from ((value, region) for _, region in value.regions() if region.first >= first)


def is_replacement(repetition: Repetition) -> bool:
    """Whether the site makes a new object on some occasion, and other iterations use the last one.

    if checkpoint_changed():
        model = load()
    model(batch)
    """
    loop, site = repetition
    blocks = list(_blocks(repetition))
    if any(region.kind == Block.HANDLER for _, region in blocks):
        return True
    occasions = [block for block in blocks if _is_occasion(iteration_of(loop), *block)]
    held = aliases_and_containers(site) if occasions else []
    carried = [value for value in held if value.tag == Tag.LOOP_PHI]
    later = [r for phi in carried for value in aliases_and_containers(phi) for r in value.readers]
    if any(reader.tag not in (Tag.PHI, Tag.LOOP_PHI) and loop.path(reader) for reader in later):
        return True
    readers = [reader for value in held for reader in value.readers]
    stores = [reader for reader in readers if reader.tag in (Tag.STORE_ATTR, Tag.STORE_NAME)]
    users = [reader for reader in readers if reader.tag in (Tag.ATTR, Tag.CALL)]
    is_stored = any(store.body.name != "__init__" for store in stores)
    return is_stored and not all(
        any(user.body is term.body and region.first <= user.index < region.end for user in users)
        for term, region in occasions
    )


def _is_occasion(iteration: Iteration, term: Value, region: Region) -> bool:
    """Whether a block is a branch that only some iterations take, on their way to the same code."""
    if region.kind not in (Block.THEN, Block.ELSE) or region.exit != Exit.FALLS_THROUGH:
        return False
    return iteration.variance(term.frame.value(region.control)) is not Variance.INVARIANT


def inner_loops(iteration: Iteration, term: Value) -> list[Loop]:
    """Return the loops within an iteration that repeat a term many times."""
    outer = iteration.loop
    return [
        loop
        for value in outer.path(term)
        for loop in loops_around(value)
        if loop != outer and (loop.frame is not outer.frame or loop.first >= outer.first)
        if not loop.is_short
    ]


def has_long_sleep(iteration: Iteration) -> bool:
    """Whether an iteration sleeps, other than for a fraction of a second.

    while True:
        time.sleep(60)
    """
    naps = iteration.calls_named({"sleep"})
    times = [constants(time) or [1] for call in naps for time in call.arguments.values[:1]]
    return any(not isinstance(time, float) or time >= 1 for known in times for time in known)


def has_clock_call(iteration: Iteration) -> bool:
    """Whether an iteration calls a clock such as `time.perf_counter()`, as a benchmark does."""
    return any(iteration.calls_named({clock.removeprefix("time.") for clock in CLOCKS}))


def has_user_prompt(iteration: Iteration) -> bool:
    """Whether an iteration waits for a person, by `input()` or `cv2.waitKey(0)`."""
    return any(map(_waits_for_person, iteration.calls_named({"waitKey", *PROMPTS})))


def _waits_for_person(call: Value) -> bool:
    callee = call.callee
    if callee.name == "waitKey":
        return all(constants(delay) == [0] for delay in call.arguments.values)
    return callee.name in PROMPTS and not call.method and is_library(callee)


def has_same_inputs(iteration: Iteration, values: list[Value]) -> bool:
    """Whether each iteration has the same values, or makes them anew from the same."""
    return all(iteration.causes(value) <= {FRESH, UNSURE, *IN_PLACE} for value in values)


def is_built_alike(repetition: Repetition) -> bool:
    """Whether the site, and the function that returns its result, get the same in each iteration.

    def build(): return Net(width)
    for batch in batches: model = build()
    """
    iteration, path = iteration_of(repetition.loop), repetition.path
    makers = [path[0]]
    for call in path[1:]:
        if not any(use.tag == Tag.RETURN for use in makers[-1].readers):
            break
        makers.append(call)
    return all(has_same_inputs(iteration, call.argument_values) for call in makers)
