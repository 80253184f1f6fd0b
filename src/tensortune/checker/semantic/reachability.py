"""Walks down the call graph: the project's functions and frames that some code may run."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from tensortune.checker.frontend.ir import Tag
from tensortune.checker.semantic.calls import (
    CONTEXT_BUDGET,
    Target,
    call_context_key,
    callback_targets,
    callee_frames,
    context_insensitive_frame,
    enter,
    has_many_targets,
    may_enter,
    resolve_callees,
)
from tensortune.checker.semantic.names import is_library
from tensortune.checker.semantic.points_to.objects import Function
from tensortune.checker.semantic.program import Arguments, Body, File, Frame, Group, Value, between
from tensortune.checker.semantic.query.limits import MAX_FRAMES, MAX_FUNCTIONS
from tensortune.checker.semantic.query.memo import memoized
from tensortune.core.graphs import breadth_first


@memoized
def _property_names(group: Group) -> set[str]:
    """Return the names of the properties that call something."""
    return {name for file in group.files for name in file.ir.properties}


@memoized
def _project_calls(body: Body) -> list[int]:
    """Return the calls and property reads that may run the project's own code."""
    terms, properties = body.code.terms, _property_names(body.file.group)
    reads = [i for i in body.by_tag.get(Tag.ATTR, ()) if terms[i][2] in properties]
    defined, drivers = body.file.group.defined, body.program.frameworks.callback_words
    named = [i for i, name in body.call_names if name is None or name in defined or name in drivers]
    return sorted([*(i for i in named if not _stays_in_library(body.frame.value(i))), *reads])


def _stays_in_library(call: Value) -> bool:
    root = call.callee.root
    word = call.method or root.name
    return word != "map" and word not in call.program.frameworks.callback_words and is_library(root)


def project_calls(frame: Frame, first: int = 0, end: int | None = None) -> list[Value]:
    """Return the calls and property reads in a range of terms that may run the project's code."""
    end = len(frame.terms) if end is None else end
    return list(map(frame.value, between(_project_calls(frame.body), first, end)))


@memoized
def _callees(body: Body) -> list[Body]:
    return _run_by(project_calls(body.frame))


def _run_by(calls: Iterable[Value]) -> list[Body]:
    """Return the functions that the calls may run directly.

    Leave out compiled functions: their Python code runs only while they are traced.
    """
    targets = (target for call in calls if may_enter(call) for target in resolve_callees(call))
    callees = (target.callee for target in targets if not target.compiled)
    return list({callee.body: None for callee in callees if type(callee) is Function})


def bodies_below(starts: Iterable[Value]) -> dict[Body, None]:
    """Return the functions that the calls may run. All callers share the work of finding them."""
    return dict.fromkeys(MAX_FUNCTIONS.checked(breadth_first(_run_by(starts), _callees)))


def bodies_within(files: set[File], starts: Iterable[Value]) -> set[Body]:
    """Return the functions that the calls may run, without going on from those in other files."""
    found = breadth_first(
        _run_by(starts), lambda body: _callees(body) if body.file in files else ()
    )
    return set(MAX_FUNCTIONS.checked(found))


def frames_below(starts: Iterable[Value], follow: Callable[[Frame], bool]) -> list[Frame]:
    """Return the frames that the calls open, and that those open in turn, nearest first.

    Each call in the source opens a function once, as seen along the shortest chain.
    """
    return _walk(starts, callee_frames, follow)


def frames_shown_below(
    starts: Iterable[Value], follow: Callable[[Frame], bool]
) -> tuple[list[Frame], list[Value]]:
    """Return the frames as far as the calls with many targets, and those calls."""
    undecided = []

    def opened(call: Value) -> list[Frame]:
        if has_many_targets(call):
            undecided.append(call)
            return []
        return callee_frames(call)

    return _walk(starts, opened, follow), undecided


def _walk(
    starts: Iterable[Value], opened: Callable[[Value], list[Frame]], follow: Callable[[Frame], bool]
) -> list[Frame]:
    frames: dict[Hashable, Frame] = {}
    pending = list(starts)
    for call in pending:
        for frame in opened(call):
            if (visit := (frame.body, call_context_key(call))) not in frames and follow(frame):
                frames[visit] = frame
                MAX_FRAMES.check(len(frames))
                pending += project_calls(frame)
    return list(frames.values())


@memoized
def _handed_on(body: Body) -> list[int]:
    """Return the outer names and methods that are passed as arguments, as to `tf.cond`."""
    terms, defined = body.code.terms, body.file.group.defined
    given = [index for call, _ in body.call_names for index in terms[call][1][1:]]
    return [
        index
        for index in dict.fromkeys(given)
        if terms[index][0] == Tag.FREE
        or (terms[index][0] == Tag.ATTR and terms[index][2] in defined)
    ]


def traced_frames(first: Frame) -> Iterator[Frame]:
    """Yield the frames that tracing a function may open, with those of its inner functions."""
    frames, seen = [first], {first.body}
    for frame in MAX_FUNCTIONS.checked(frames):
        yield frame
        for body, call in _opened_by_tracing(frame).items():
            if body not in seen and (opened := enter(*call)):
                seen.add(body)
                frames.append(opened)


def traced_views(first: Frame) -> Iterator[Frame]:
    """Yield as `traced_frames`, but use context-insensitive frames far down a wide call tree."""
    pending, seen = [(first, 1)], {first.body}
    for frame, contexts in MAX_FUNCTIONS.checked(pending):
        yield frame
        below = _opened_by_tracing(frame)
        contexts *= len(below)
        for body, call in below.items():
            if body not in seen:
                seen.add(body)
                opened = enter(*call) if contexts <= CONTEXT_BUDGET else None
                pending.append((opened or context_insensitive_frame(body), contexts))


@memoized
def _opened_by_tracing(frame: Frame) -> dict[Body, tuple[Value, Target]]:
    """Return the first call that runs each function."""
    below = [(call, target) for call in project_calls(frame) for target in resolve_callees(call)]
    for function in [*frame.tagged(Tag.FUNCTION), *map(frame.value, _handed_on(frame.body))]:
        called = callback_targets(function, Arguments(spread=(function,)))
        below += [(function, target) for target in called]
    found: dict[Body, tuple[Value, Target]] = {}
    for call, target in below:
        if type(target.callee) is Function:
            found.setdefault(target.callee.body, (call, target))
    return found
