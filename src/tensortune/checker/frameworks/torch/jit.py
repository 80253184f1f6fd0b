"""What an iteration traces, scripts or compiles, and what it does with the result."""

from collections.abc import Iterator
from enum import Enum

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Iteration, Variance
from tensortune.checker.semantic.calls import callback_targets, enter
from tensortune.checker.semantic.definitions import definitions, use_def_chain
from tensortune.checker.semantic.program import Arguments, ByBody, Value, by_body
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.uses import Use, uses


class ResultUse(Enum):
    """What is done with a traced, scripted or compiled module."""

    RUN = 0
    FROZEN = 1
    SAVED = 2
    HANDED_ON = 3


def jitted(call: Value) -> Value | None:
    """Return the module or function that a call compiles, before any `.eval()` or `.to(device)`."""
    subject = call.arguments.get(0, "func", "mod", "obj", "model")
    subject = subject and _unmoved(subject)
    if subject and subject.tag == Tag.LOOP_PHI and subject.inputs:
        first, *ends = subject.operands
        return first if ends and all(_unmoved(end) is subject for end in ends) else subject
    return subject


def _unmoved(module: Value) -> Value:
    while module.method in torch_api.RETURN_THE_MODULE:
        module = module.receiver
    return module


def is_moved_anew(iteration: Iteration, call: Value) -> bool:
    """Whether each iteration puts the module on another device, or gives it another dtype."""
    subject = jitted(call)
    moves = [move for move in iteration.calls_named({"to"}) if _unmoved(move) is subject]
    targets = [given for move in moves for given in move.argument_values]
    return any(iteration.loop in iteration.causes(given) for given in targets)


def is_defined_in(iteration: Iteration, subject: Value) -> bool:
    """Whether it is a function whose `def` or `lambda` runs in each iteration."""
    return subject.tag == Tag.FUNCTION and bool(iteration.loop.path(subject))


def is_same_code(iteration: Iteration, subject: Value) -> bool:
    """Whether each iteration has the same module, or defines a function that captures the same."""
    if not is_defined_in(iteration, subject):
        is_same = iteration.identity_variance(subject) is Variance.INVARIANT
        return is_same and not any(iteration.run_among(_reconfigurations(subject)))
    frames = [enter(subject, target) for target in callback_targets(subject, Arguments())]
    reads = [read for frame in filter(None, frames) for read in frame.tagged(Tag.FREE)]
    held = [value for read in reads for value in subject.frame.bound_to(read.identifier)]
    captured = [value for value in (*held, *subject.operands) if value is not subject]
    return not any(iteration.identity_variance(value) is Variance.VARIANT for value in captured)


@memoized
def _reconfigurations(module: Value) -> ByBody:
    """Return the terms that give a module other settings or another checkpoint."""
    return by_body(
        reader
        for name in use_def_chain(module)
        for reader in name.readers
        if reader.tag == Tag.STORE_ATTR or reader.name == "load_state_dict"
        if reader.base is name and not (name.body.owner and name.index == 0)
    )


def sizes_given(term: Value) -> tuple[Value, ...]:
    """Return the arguments that give a new tensor its shape."""
    name = term.callee.name if term.tag == Tag.CALL else None
    given = term.arguments.positional if name in torch_api.SIZED_MAKERS else ()
    return given[:1] if name == "full" else given[-1:] if name == "randint" else given


def has_example_per_size(iteration: Iteration, trace: Value) -> bool:
    """Whether the loop itself picks the example's shape.

    For example:

        for size in sizes:
            torch.jit.trace(model, torch.zeros(1, size))
    """
    examples = [term for given in trace.operands[2:3] for term in definitions(given)]
    parts = [part for row in examples if row.tag == Tag.CONTAINER for part in row.operands]
    terms = [*examples, *(term for part in parts for term in definitions(part))]
    return any(
        iteration.loop in iteration.causes(size) for term in terms for size in sizes_given(term)
    )


def result_uses(result: Value) -> set[ResultUse]:
    """Return all that becomes of a traced, scripted or compiled module."""
    pending, found = [result], set[ResultUse]()
    for module in pending:
        for use in uses(module):
            found.update(_result_uses(use))
            pending += [same for same in _onward(use) if same not in pending]
    return found


def _name(use: Use) -> str | None:
    return use.reader.callee.name if use.reader.tag == Tag.CALL else use.reader.name


def _onward(use: Use) -> list[Value]:
    if use.reader.tag == Tag.ATTR:
        return use.reader.readers if use.reader.identifier in torch_api.RETURN_THE_MODULE else []
    return [use.reader] if _name(use) in torch_api.FREEZERS else []


def _result_uses(use: Use) -> Iterator[ResultUse]:
    reader, name = use.reader, _name(use)
    if use.is_call:
        yield ResultUse.RUN
    elif name in torch_api.SCRIPT_SAVERS:
        yield ResultUse.SAVED
    elif name in torch_api.FREEZERS:
        yield ResultUse.FROZEN
    elif name not in torch_api.RETURN_THE_MODULE:
        calls = reader.readers if reader.tag == Tag.ATTR else []  # As in `traced.encode(x)`.
        is_method = any(call.method and call.argument_values for call in calls)
        yield ResultUse.RUN if is_method else ResultUse.HANDED_ON
