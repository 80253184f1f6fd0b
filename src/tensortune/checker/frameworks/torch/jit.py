"""What a pass traces, scripts or compiles, and what it does with the result."""

from collections.abc import Iterator
from enum import Enum

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.invariance import Change, Pass
from tensortune.checker.semantic.calls import callback_targets, enter
from tensortune.checker.semantic.definitions import definitions, way_back
from tensortune.checker.semantic.program import Arguments, ByBody, Value, by_body
from tensortune.checker.semantic.query.memo import remembered
from tensortune.checker.semantic.uses import Use, uses


class Fate(Enum):
    RUN = 0
    FROZEN = 1
    SAVED = 2
    HANDED_ON = 3


def jitted(call: Value) -> Value | None:
    """Return the module or function, from before any `.eval()` or `.to(device)`."""
    subject = call.arguments.get(0, "func", "mod", "obj", "model")
    subject = subject and _unmoved(subject)
    if subject and subject.tag == Tag.CARRIED and subject.inputs:
        first, *ends = subject.operands
        return first if ends and all(_unmoved(end) is subject for end in ends) else subject
    return subject


def _unmoved(module: Value) -> Value:
    while module.method in torch_api.RETURN_THE_MODULE:
        module = module.receiver
    return module


def is_moved_anew(each: Pass, call: Value) -> bool:
    """Whether each pass puts the module on another device, or gives it another dtype."""
    subject = jitted(call)
    moves = [move for move in each.calls_named({"to"}) if _unmoved(move) is subject]
    return any(each.loop in each.causes(given) for move in moves for given in move.argument_values)


def is_defined_in(each: Pass, subject: Value) -> bool:
    return subject.tag == Tag.FUNCTION and bool(each.loop.path(subject))


def is_same_code(each: Pass, subject: Value) -> bool:
    """Whether each pass has the same module, or defines a function that captures the same."""
    if not is_defined_in(each, subject):
        is_same = each.renewal(subject) is Change.UNCHANGED
        return is_same and not any(each.run_among(_reconfigurations(subject)))
    frames = [enter(subject, target) for target in callback_targets(subject, Arguments())]
    reads = [read for frame in filter(None, frames) for read in frame.tagged(Tag.FREE)]
    held = [value for read in reads for value in subject.frame.bound_to(read.identifier)]
    captured = [value for value in (*held, *subject.operands) if value is not subject]
    return not any(each.renewal(value) is Change.PER_PASS for value in captured)


@remembered
def _reconfigurations(module: Value) -> ByBody:
    """Return the terms that give a module other settings or another checkpoint."""
    return by_body(
        reader
        for name in way_back(module)
        for reader in name.readers
        if reader.tag == Tag.STORE_ATTR or reader.name == "load_state_dict"
        if reader.base is name and not (name.body.owner and name.index == 0)
    )


def sizes_given(term: Value) -> tuple[Value, ...]:
    """Return the arguments that give a new tensor its shape."""
    name = term.callee.name if term.tag == Tag.CALL else None
    given = term.arguments.positional if name in torch_api.SIZED_MAKERS else ()
    return given[:1] if name == "full" else given[-1:] if name == "randint" else given


def has_example_per_size(each: Pass, trace: Value) -> bool:
    """Whether the loop itself picks the example's shape."""
    examples = [term for given in trace.operands[2:3] for term in definitions(given)]
    parts = [part for row in examples if row.tag == Tag.DISPLAY for part in row.operands]
    terms = [*examples, *(term for part in parts for term in definitions(part))]
    return any(each.loop in each.causes(size) for term in terms for size in sizes_given(term))


def fates(result: Value) -> set[Fate]:
    """Return all that becomes of a traced, scripted or compiled module."""
    pending, found = [result], set[Fate]()
    for module in pending:
        for use in uses(module):
            found.update(_fates(use))
            pending += [same for same in _onward(use) if same not in pending]
    return found


def _name(use: Use) -> str | None:
    return use.reader.callee.name if use.reader.tag == Tag.CALL else use.reader.name


def _onward(use: Use) -> list[Value]:
    if use.reader.tag == Tag.ATTR:
        return use.reader.readers if use.reader.identifier in torch_api.RETURN_THE_MODULE else []
    return [use.reader] if _name(use) in torch_api.FREEZERS else []


def _fates(use: Use) -> Iterator[Fate]:
    reader, name = use.reader, _name(use)
    if use.is_call:
        yield Fate.RUN
    elif name in torch_api.SCRIPT_SAVERS:
        yield Fate.SAVED
    elif name in torch_api.FREEZERS:
        yield Fate.FROZEN
    elif name not in torch_api.RETURN_THE_MODULE:
        is_method = reader.tag == Tag.ATTR and any(
            r.method and r.inputs[1:] for r in reader.readers
        )
        yield Fate.RUN if is_method else Fate.HANDED_ON
