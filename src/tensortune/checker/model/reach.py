"""All that some code runs, through the project's own functions."""

from collections.abc import Callable, Iterable

from tensortune.checker.model.calls import Target, enter, entered, is_property
from tensortune.checker.model.classes import definers
from tensortune.checker.model.origins import Function
from tensortune.checker.model.program import Arguments, Body, Frame, Group, Value, remembered
from tensortune.checker.summary import Tag

MOST_FRAMES = 2000
VISITS_PER_FUNCTION = 4


@remembered
def _is_property_name(group: Group, name: str) -> bool:
    return any(
        cls.file.body(number).name == name and is_property(cls.file.body(number))
        for cls, bodies in definers(group, name).items()
        if cls in bodies
        for _, _, number, _ in (cls.code.terms[i] for i in cls.by_tag.get(Tag.FUNCTION, ()))
    )


@remembered
def _actions(body: Body) -> list[int]:
    """Return the calls, and the attribute reads that may run a property."""
    terms, group = body.code.terms, body.file.group
    reads = [i for i in body.by_tag.get(Tag.ATTR, ()) if _is_property_name(group, terms[i][2])]
    return sorted([*body.by_tag.get(Tag.CALL, ()), *reads])


def actions(frame: Frame, first: int = 0, end: int | None = None) -> list[Value]:
    end = len(frame.terms) if end is None else end
    return [frame.value(index) for index in _actions(frame.body) if first <= index < end]


def frames_below(starts: Iterable[Value], follow: Callable[[Frame], bool]) -> list[Frame]:
    """Return the frames that the calls open, and that those open in turn, nearest first."""
    frames: list[Frame] = []
    visits: dict[Body, set[Value]] = {}
    pending = list(starts)
    for call in pending:
        for frame in entered(call):
            callers = visits.setdefault(frame.body, set())
            if len(callers) < VISITS_PER_FUNCTION and call.merged not in callers and follow(frame):
                callers.add(call.merged)
                frames.append(frame)
                if len(frames) < MOST_FRAMES:
                    pending += actions(frame)
    return frames


def traced_frames(first: Frame) -> list[Frame]:
    """Return the frames that tracing a function may open, with those of its inner functions."""
    frames, seen = [first], {first.body}
    for frame in frames:
        below = [opened for call in actions(frame) for opened in entered(call)]
        for definition in frame.tagged(Tag.FUNCTION):
            inner = Function(frame.body.file.body(definition.label), frame)
            unknown = Arguments(spread=(definition,))
            below += filter(None, [enter(definition, Target(inner, unknown))])
        for opened in below:
            if opened.body not in seen and len(frames) < MOST_FRAMES:
                seen.add(opened.body)
                frames.append(opened)
    return frames
