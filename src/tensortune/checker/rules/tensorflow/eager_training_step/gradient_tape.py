"""Training steps with a `GradientTape`, and what in them could not run under `tf.function`."""

from collections.abc import Iterator

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import opened_blocks
from tensortune.checker.frameworks.tensorflow.keras import owns_variables
from tensortune.checker.frontend.ir import MUTATORS, OWN_STORE, Block, Tag
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Loop, Repetition, loops_around
from tensortune.checker.semantic.calls import Target, callee_frames, resolve_callees
from tensortune.checker.semantic.kinds import GRAPH_VALUES, SCALARS, Kind
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.path_conditions import guards, is_dead
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Allocation,
    Class,
    External,
    Function,
    Member,
    is_a,
)
from tensortune.checker.semantic.program import Frame, Value
from tensortune.checker.semantic.reachability import frames_below, project_calls


def _downstream(start: Value, end: int) -> set[int]:
    """Return the terms of its body, up to an end, that are computed from a value."""
    found = {start.index}
    for index, term in enumerate(start.frame.terms[start.index : end], start.index):
        if not found.isdisjoint(term[1]):
            found.add(index)
    return found


def last_update(tape: Value) -> Value | None:
    """Return the last call, in a tape's body or in that body's callers, that updates weights."""
    site: Value | None = tape
    while site:
        blocks = [r for _, r in site.regions() if r.kind <= Block.WHILE]
        end = blocks[0].end if blocks else len(site.frame.terms)
        fed, later = _downstream(site, end), site.frame.tagged_in(Tag.CALL, site.index + 1, end)
        if found := [call for call in later if _updates(call, is_fed=call.index in fed)]:
            return found[-1]
        site = site.frame.entry.call if site.frame.entry and not blocks else None
    return None


def _updates(call: Value, *, is_fed: bool) -> bool:
    """Whether a call updates weights. `is_fed` says whether it is computed from the tape.

    Only that tells `weight.assign_sub(rate * gradient)` from any other assignment, and
    `update(gradients)` from any other helper.
    """
    if call.method in tf_api.UPDATES:
        return is_fed or call.method not in tf_api.MANUAL_UPDATES
    inner = (c for frame in callee_frames(call) for c in frame.tagged(Tag.CALL)) if is_fed else ()
    return any(c.method in tf_api.UPDATES - {"assign", "assign_add", "apply"} for c in inner)


def step_of(tape: Value, update: Value) -> Loop:
    """Return the code to compile: the function that holds both, or the part of the loop's body."""
    while tape.frame is not update.frame and tape.frame.entry:
        tape = tape.frame.entry.call
    frame = update.frame
    is_inline = any(region.kind <= Block.WHILE for _, region in tape.regions())
    first, end = (tape.index, update.index + 1) if is_inline else (0, len(frame.terms))
    return Loop(frame, first, end, None)


def obstacle(repetition: Repetition, update: Value) -> str | None:
    """Return, as a clause, the first thing that may keep one trace from standing for all steps."""
    loop, tape = repetition
    step = step_of(tape, update)
    if need := next(_eager_needs(step), None):
        return need
    inputs = _python_inputs(step)
    for around in dict.fromkeys([loop, *loops_around(repetition.path[-1])]):
        if around.first <= loop.first:
            for value in inputs:
                if iteration_of(around).variance(value) is not Variance.INVARIANT:
                    name = f"`{value.name}`" if value.name else "a value"
                    return f"{name} would have to be a tensor"
    is_optimizer = update.method in tf_api.OPTIMIZER_UPDATES
    iteration = iteration_of(loop)
    if is_optimizer and iteration.identity_variance(update.receiver) is not Variance.INVARIANT:
        return "each optimizer would need its own trace"
    return None


def _eager_needs(step: Loop) -> Iterator[str]:
    """Yield, as clauses, what in a step may not work in a graph or gain from one."""
    calls = [c for c in project_calls(step.frame, step.first, step.end) if c.tag == Tag.CALL]
    for frame in (step.frame, *frames_below(calls, _is_called)):
        first, end = (step.first, step.end) if frame is step.frame else (0, len(frame.terms))
        for value in map(frame.value, range(first, end)):
            if value.tag == Tag.CALL and not is_dead(value):
                if any(target.compiled for target in resolve_callees(value)):
                    yield f"the gain is small if `{value.callee.name}` does most of the work"
                elif not _is_graph_call(value):
                    name = value.callee.name
                    yield f"{f'`{name}`' if name else 'a call'} may need eager mode"
            elif (effect := _python_effect(value)) and not is_dead(value):
                yield f"{effect} may need eager mode"
        yield from (f"{need} may need eager mode" for need in _control_needs(frame, first, end))


def _is_called(frame: Frame) -> bool:
    return frame.entry is not None and not is_dead(frame.entry.call)


def _python_effect(term: Value) -> str | None:
    """Name an effect that would happen only while tracing, such as `self.loss = loss`."""
    if term.tag in (Tag.STORE_ATTR, Tag.STORE_NAME, Tag.YIELD):
        return f"`{term.identifier or 'yield'}`"
    if term.tag == Tag.STORE_ITEM and not _is_local(term.base):
        return "a store"
    is_text = term.is_op("format") and not all(is_a(part, SCALARS) for part in term.operands)
    return "formatting" if is_text else None


def _is_graph_call(call: Value) -> bool:
    """Whether a call is shown to work the same under `tf.function`."""
    if call.method in MUTATORS and not is_library(call.callee):
        return _is_local(call.receiver)
    if call.method in tf_api.GRAPH_METHODS:
        return True
    return all(_is_graph_target(call, target) for target in resolve_callees(call))


def _is_graph_target(call: Value, target: Target) -> bool:
    callee = target.callee
    if type(callee) is External:
        makes_state = tf_api.result_kind(callee.name) in (Kind.VARIABLE, Kind.KERAS_LAYER)
        is_framework = tf_api.api_name(callee.name) is not None
        return (is_framework and not makes_state) or callee.name in tf_api.GRAPH_BUILTINS
    if type(callee) is Allocation:
        return callee.kind is Kind.KERAS_LAYER or tf_api.api_name(callee.maker or "") is not None
    if type(callee) is Member:
        return call.method in ("call", "get_shape", "result")
    if callee == UNKNOWN:
        return _is_keras_object(call.callee)
    return type(callee) is Function or (type(callee) is Class and not owns_variables(callee.body))


def _is_keras_object(callee: Value) -> bool:
    """Whether it is used as a model or named as a loss, in a project without layers of its own.

    For example:

        def step(model, loss_fn, x, y):
            tape.gradient(loss_fn(y, model(x)), model.trainable_variables)
    """
    if not callee.name or OWN_STORE + "call" in callee.body.file.group.names:
        return False
    reads = [read for name in tf_api.WEIGHTS for read in callee.frame.named(name, Tag.ATTR)]
    is_given = callee.tag != Tag.FREE and callee.root.tag == Tag.PARAM
    is_loss = is_given and callee.name.startswith(("loss", "criterion"))
    return is_loss or any(read.base.name == callee.name for read in reads)


def _is_local(container: Value) -> bool:
    """Whether a container is made by the function that uses it."""
    sites = [o.site if type(o) is Allocation else None for o in container.points_to]
    return all(site and site.frame is container.frame for site in sites)


def _control_needs(frame: Frame, first: int, end: int) -> Iterator[str]:
    """Yield the loops and tests in a range of terms that may behave otherwise in a graph.

    A loop over a tensor's length is unrolled, and a test of an array fails on a tensor:

        for row in range(len(x)): ...
        if loss > limit: ...
    """
    regions = frame.body.regions_from(first, end)
    for loop in (Loop.of_region(frame, each) for each in regions if each.kind <= Block.WHILE):
        is_over_parts = loop.iterable and _lists_parts(loop.iterable)
        if first <= loop.first < end and not is_over_parts and not loop.is_short:
            yield "a loop"
    # Of an `if` that only raises, the IR keeps just the test.
    calls = frame.tagged_in(Tag.CALL, first, end)
    if any(call.method in tf_api.PREDICATES and not call.readers for call in calls):
        yield "a test"
    for region in regions:
        if region.kind == Block.THEN and first <= region.first < end:
            test = frame.value(region.control)
            parts = [] if test.is_op("is", "is not") else [test, *test.operands]
            if any(is_a(part, (*GRAPH_VALUES, Kind.ARRAY)) for part in parts):
                yield "a test"


def _lists_parts(iterable: Value) -> bool:
    """Whether it holds layers, weights or their gradients, as `zip(gradients, weights)` does."""
    if iterable.tag == Tag.CALL and iterable.callee.name in ("zip", "enumerate"):
        return any(map(_lists_parts, iterable.arguments.positional))
    is_named = iterable.name in tf_api.WEIGHTS or iterable.method == "gradient"
    return is_named or bool(is_a(iterable, (Kind.LIST, Kind.VARIABLES)))


def _python_inputs(step: Loop) -> list[Value]:
    """Return the Python scalars from outside a step, each of whose values would need a trace."""
    terms = list(map(step.frame.value, range(step.first, step.end)))
    outside = [part for term in terms for part in term.operands if part.index < step.first]
    taken = [*outside, *(term for term in terms if term.tag in (Tag.PARAM, Tag.FREE, Tag.ATTR))]
    return [value for value in taken if is_a(value, SCALARS)]


def is_eager_by_choice(repetition: Repetition) -> bool:
    """Whether it runs in the branch that an option named after eager mode selects.

    For example:

        if args.mode == "eager":
            train_step(batch)
    """
    tests = [test for site in repetition.path for test, holds in guards(site) if holds]
    parts = [part for test in tests for part in (test.operands if test.is_op("==") else [test])]
    words = (part.literal if part.tag == Tag.CONST else part.name for part in parts)
    return any("eager" in str(word).lower() for word in words)


def is_taped(repetition: Repetition) -> bool:
    """Whether a function between the loop and a tape is called under another tape."""
    return any(opened_blocks(call, "GradientTape") for call in repetition.path[1:])
