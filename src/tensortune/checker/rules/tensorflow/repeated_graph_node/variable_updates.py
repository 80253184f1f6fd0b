"""Hidden writes to an op's inputs: training steps, and methods that cannot be analysed."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Loop
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.kinds import VARIABLE_OWNERS
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.points_to.objects import is_a
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.stdlib import PURE_METHODS
from tensortune.core.graphs import breadth_first


def may_be_updated(value: Value, loop: Loop) -> bool:
    """Whether a value that looks loop-invariant may read something that the loop updates.

    For example:

        model.train_on_batch(x, y)
        penalty = tf.norm(model.weights[0])
    """

    def computed_from(part: Value) -> list[Value]:
        is_inside = not is_library(part) and part.tag != Tag.LOOP_PHI and loop.path(part)
        return part.operands if is_inside else []

    parts = breadth_first([value], computed_from)
    return any(not is_library(part) and _is_exposed(part, loop) for part in parts)


@memoized
def _is_exposed(value: Value, loop: Loop) -> bool:
    if value.tag == Tag.ATTR and any(_works_on(call, value.base) for call in loop.calls):
        return True
    if not (_trains(loop) or _is_handed_on(value, loop)):
        return False
    is_state = value.name in tf_api.WEIGHTS or value.name in tf_api.STEP_COUNTERS
    return is_state or bool(is_a(value, VARIABLE_OWNERS))


def _works_on(call: Value, owner: Value) -> bool:
    """Whether a call that cannot be analysed may change an object, as `env.step()` may."""
    subject = call.receiver if call.method else call.callee
    is_same = subject is owner or (
        subject.tag == owner.tag == Tag.ATTR and subject.identifier == owner.identifier
    )
    return is_same and call.method not in PURE_METHODS and not callee_frames(call)


@memoized
def _trains(loop: Loop) -> bool:
    names = [call.callee.name or "" for call in loop.calls]
    return any(n in tf_api.TRAINING_METHODS or "train" in n or "step" in n for n in names)


def _is_handed_on(value: Value, loop: Loop) -> bool:
    calls = [reader for reader in value.readers if reader.tag == Tag.CALL and loop.path(reader)]
    return any(not is_library(call.callee) for call in calls)
