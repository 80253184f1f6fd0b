"""Changes that a pass may make out of sight: training steps, and methods we cannot look into."""

from tensortune.checker.frameworks.tensorflow.tf_api import ATTRIBUTE_RESULTS, TRAINING_METHODS
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Loop
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.kinds import VARIABLE_OWNERS, Kind
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.points_to.objects import is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.stdlib import PURE_METHODS

STEP_COUNTERS = ("iterations", "global_step")


def may_be_updated(value: Value, loop: Loop) -> bool:
    """Whether a value that looks unchanged may read something that the loop updates."""
    pending, seen = [value], {value}
    for part in pending:
        if not is_library(part):
            if _is_exposed(part, loop):
                return True
            if part.tag != Tag.LOOP_PHI and loop.path(part):
                fresh = [operand for operand in part.operands if operand not in seen]
                seen.update(fresh)
                pending += fresh
    return False


@memoized
def _is_exposed(value: Value, loop: Loop) -> bool:
    if value.tag == Tag.ATTR and any(_works_on(call, value.base) for call in loop.calls):
        return True
    if not (_trains(loop) or _is_handed_on(value, loop)):
        return False
    is_state = value.name in ATTRIBUTE_RESULTS[Kind.KERAS_LAYER] or value.name in STEP_COUNTERS
    return is_state or bool(is_a(value, VARIABLE_OWNERS))


def _works_on(call: Value, owner: Value) -> bool:
    subject = call.receiver if call.method else call.callee
    is_same = subject is owner or (
        subject.tag == owner.tag == Tag.ATTR and subject.identifier == owner.identifier
    )
    return is_same and call.method not in PURE_METHODS and not callee_frames(call)


@memoized
def _trains(loop: Loop) -> bool:
    names = [call.callee.name or "" for call in loop.calls]
    return any(name in TRAINING_METHODS or "train" in name or "step" in name for name in names)


def _is_handed_on(value: Value, loop: Loop) -> bool:
    calls = [reader for reader in value.readers if reader.tag == Tag.CALL and loop.path(reader)]
    return any(not is_library(call.callee) for call in calls)
