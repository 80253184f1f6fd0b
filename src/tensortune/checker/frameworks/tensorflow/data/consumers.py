"""Who reads a `tf.data` pipeline, and in what way."""

from enum import Enum, auto

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.data.pipeline import (
    INSPECTIONS,
    final_uses,
    later_steps,
)
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.loops.loops import Loop, repetitions
from tensortune.checker.semantic.constant_ints import max_length
from tensortune.checker.semantic.program import Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.stdlib import words
from tensortune.checker.semantic.uses import Use, uses

MAX_PEEK = 10
PASS_ELEMENTS_ON = words("iter enumerate zip tqdm as_numpy as_numpy_iterator")
ONLY_SHOW = INSPECTIONS | words("numpy format decode")


class Reading(Enum):
    """A way in which a dataset is read."""

    PEEK = auto()
    """Of a few elements, or only to print them."""
    TRAINING = auto()
    EVALUATION = auto()
    SINGLE_PASS = auto()
    PASSES = auto()
    """By a loop that is repeated, or by an iterator."""
    RETURNED = auto()
    """By a function whose callers are not seen."""
    UNKNOWN = auto()


def _readings(step: Value, start: Value) -> set[Reading]:
    """Return how a step's own result is read, but for peeks. `start` is a step on its way."""
    size = max_length(step)
    if step is not start and size is not None and size <= MAX_PEEK:
        return set()
    return {reading for use in final_uses(step) for reading in _of_use(use, start)} - {Reading.PEEK}


def last_steps(first: Value) -> dict[Value, set[Reading]]:
    """Return the steps, from this one on, that are read and lead to no other that is."""
    onward = [step for step in (first, *later_steps(first)) if step.method]
    read = {step: ways for step in onward if (ways := _readings(step, first))}
    last = [step for step in read if read.keys().isdisjoint(later_steps(step))]
    return {step: read[step] for step in last} or {first: set()}


@memoized
def is_only_evaluated(step: Value) -> bool:
    """Whether each reader is shown to go through a dataset once, or to validate with it."""
    found = {each for later in (step, *later_steps(step)) for each in _readings(later, step)}
    repeats = any(later.method == "repeat" for later in later_steps(step))
    allowed = {Reading.EVALUATION} if repeats else {Reading.EVALUATION, Reading.SINGLE_PASS}
    return bool(found) and found <= allowed


def _of_use(use: Use, start: Value, wrappers: tuple[Value, ...] = ()) -> set[Reading]:
    reader = use.reader
    if reader.tag == Tag.ELEMENT:
        return {_of_loop(reader, start)}
    if reader.tag == Tag.RETURN:
        return {Reading.RETURNED}
    if reader.tag == Tag.ATTR:
        reader = next((call for call in reader.readers if call.method == reader.identifier), reader)
    name = reader.callee.name if reader.tag == Tag.CALL else None
    if name in PASS_ELEMENTS_ON:
        onward = [] if reader in wrappers else uses(reader)
        return {each for use in onward for each in _of_use(use, start, (*wrappers, reader))}
    if name == "next":
        # `next(iter(dataset))` only looks at the first element.
        is_fresh = use.value.tag == Tag.CALL and use.value.index == reader.index - 1
        return {Reading.PEEK if is_fresh or not any(repetitions(reader.merged)) else Reading.PASSES}
    if name in ("fit", "fit_generator"):
        validates = reader.arguments.get(None, "validation_data") is use.value
        return {Reading.EVALUATION if validates else Reading.TRAINING}
    if name in ("evaluate", "predict"):
        return {Reading.EVALUATION}
    return {Reading.PASSES if name in tf_api.SESSION_READERS else Reading.UNKNOWN}


def _of_loop(element: Value, start: Value) -> Reading:
    """Return how a `for` loop reads a dataset: for a look, once, or for several epochs.

    For example:

        for epoch in range(10):
            for batch in dataset: ...
    """
    loop = Loop.of_region(element.frame, element.body.code.regions[element.loop_number])
    around = [each.loop for each in repetitions(element.merged)]
    # A loop that also makes the dataset reads another one on each iteration.
    again = [outer for outer in around if not outer.path(start.merged)]
    if loop.is_short:
        return Reading.PEEK
    if len(again) > 1:
        return Reading.PASSES
    if loop.calls and all(call.callee.name in ONLY_SHOW for call in loop.calls):
        return Reading.PEEK
    are_callers_known = (
        element.body is start.body or not element.body.parent or element.body.callers
    )
    return Reading.SINGLE_PASS if are_callers_known else Reading.PASSES
