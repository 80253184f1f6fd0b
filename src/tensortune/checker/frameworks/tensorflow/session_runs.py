"""Recognise session runs, and the calls that lead to them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tensortune.checker.frameworks.tensorflow import keras_backend
from tensortune.checker.frameworks.tensorflow.graph_ops import opened_blocks
from tensortune.checker.frameworks.tensorflow.keras import is_keras_call
from tensortune.checker.frameworks.tensorflow.versions import builds_graphs, runs_keras_graphs
from tensortune.checker.frontend.ir import IN_LOOP, LOOPED_METHOD, Tag
from tensortune.checker.semantic.callers import may_have_callers
from tensortune.checker.semantic.calls import callee_frames
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.kinds import GRAPH_VALUES, Kind
from tensortune.checker.semantic.names import calls_named, library_names
from tensortune.checker.semantic.points_to.objects import (
    UNKNOWN,
    Member,
    allocations,
    is_a,
    kind_of,
    non_none,
)
from tensortune.checker.semantic.program import Body, Group, Value
from tensortune.checker.semantic.query.gaps import recording_limits
from tensortune.checker.semantic.query.memo import memoized
from tensortune.core.graphs import breadth_first

KERAS_RUNS = keras_backend.RUNS | keras_backend.MODEL_RUNS
RUN_WORDS = ("run", "restore", "save", "function", *sorted(KERAS_RUNS))
STRUCTURES = (Tag.CONTAINER, Tag.COMPREHENSION, Tag.PHI)


class Run(NamedTuple):
    """A call that runs a session."""

    call: Value
    session: Value | None
    """None for the default session."""
    fetches: Value | None


def run_of(call: Value) -> Run | None:
    """Return the run that a call makes, if any.

    It knows `session.run(x)`, `tensor.eval()`, `operation.run()`, a saver's methods, and Keras's in
    graph mode.
    """
    may_be_saver = call.method in ("restore", "save") and "Saver" in call.body.file.ir.mentions
    if may_be_saver and len(call.inputs) > 1:
        makers = (pointee.maker or "" for pointee in allocations(call.receiver, (Kind.OPAQUE,)))
        is_saver = any(maker.endswith(".Saver") for maker in makers)
        return Run(call, call.argument(0), None) if is_saver else None
    if call.method not in ("run", "eval") or _is_backends(call, keras_backend.RUNS):
        return _run_by_keras(call)
    receiver, arguments = call.receiver, call.arguments
    by_session = Run(call, receiver, arguments.get(0, "fetches"))
    by_tensor = Run(call, arguments.get(1, "session"), receiver)
    named = {name for name, _ in arguments.keywords}
    if "session" in named:
        return by_tensor
    if named - {"feed_dict", "fetches", "options", "run_metadata"}:
        return None
    if call.method == "eval" or not (arguments.positional or "fetches" in named):
        # Other libraries write `model.eval()` and `app.run()`, so something must show a tensor.
        if call.method == "eval" and _is_in_session_block(call) and not callee_frames(call):
            return by_tensor
        if not named and not builds_graphs(call.body.file) and not is_a(receiver, GRAPH_VALUES):
            return None
        shown = named or is_a(receiver, GRAPH_VALUES) or _has_tensor_keys(arguments.get(0))
        return by_tensor if shown and not callee_frames(call) else None
    if is_a(receiver, (Kind.SESSION,)):
        return by_session
    if is_a(receiver, GRAPH_VALUES):
        return by_tensor
    if not any(pointee == UNKNOWN or type(pointee) is Member for pointee in non_none(receiver)):
        return None
    return by_session if named or _is_used_as_session(by_session) else None


def _is_in_session_block(call: Value) -> bool:
    """Whether it is a method of something unknown, right inside `with tf.Session():`."""
    opens = any(is_a(manager, (Kind.SESSION,)) for manager in opened_blocks(call, "Session"))
    return opens and set(non_none(call.receiver)) == {UNKNOWN}


def _run_by_keras(call: Value) -> Run | None:
    """Return the run of `model.predict(x)`, `K.eval(x)` or a `K.function`, in graph mode.

    A model stands for the session: one that an iteration makes may have a graph of its own.
    """
    callee = call.callee
    if call.method in keras_backend.MODEL_RUNS:
        is_run = runs_keras_graphs(call.body.file) and is_keras_call(call)
        return Run(call, call.receiver, None) if is_run else None
    is_function = callee.tag == Tag.CALL and _is_backends(callee, ("function",))
    if is_function or _is_backends(call, keras_backend.RUNS):
        fetches = None if is_function else call.arguments.get(0, "x", "tensors")
        return Run(call, None, fetches) if runs_keras_graphs(call.body.file) else None
    return None


def _is_backends(call: Value, words: Collection[str]) -> bool:
    callee = call.callee
    if callee.name not in words and callee.tag != Tag.FREE:
        return False
    return any(keras_backend.function_of(name) in words for name in library_names(callee))


def _has_tensor_keys(feeds: Value | None) -> bool:
    if feeds is None or not is_a(feeds, (Kind.DICT,)):
        return False
    return any(kind_of(key) in GRAPH_VALUES for key in elements_of(feeds))


def _is_used_as_session(run: Run) -> bool:
    """Whether the unknown receiver of a `run` is used as a session is.

    Other libraries have sessions and `run` methods too. So it takes a dict with tensors for keys,
    or two of three signs: the name, a file in graph mode, and tensors to fetch.

        def train(sess, loss):
            sess.run(loss)  # In a file with `tf.placeholder`.
    """
    call, session, fetches = run
    if session is None or fetches is None or fetches.tag == Tag.CONST:
        return False
    if _has_tensor_keys(call.arguments.get(1)):
        return True
    while session.tag in (Tag.ENTER, Tag.CALL):
        session = session.subject
    signs = "sess" in (session.name or "").lower(), builds_graphs(call.body.file)
    return all(signs) or (any(signs) and any(is_a(p, GRAPH_VALUES) for p in fetched(fetches)))


def fetched(fetches: Value) -> list[Value]:
    """Return the terms that a fetch argument is made of."""
    parts = breadth_first([fetches], lambda part: part.operands if part.tag in STRUCTURES else ())
    return [part for part in parts if part.tag not in STRUCTURES]


def _calls_in_loop(body: Body, method: str) -> bool:
    mentions = body.file.ir.mentions
    return any(body.number in mentions.get(key + method, ()) for key in (IN_LOOP, LOOPED_METHOD))


def _may_run(body: Body, word: str) -> bool:
    """Whether a loop may reach a run by this name. It decodes nothing but to learn the release."""
    file = body.file
    if word in ("restore", "save") and "Saver" not in file.ir.mentions:
        return False
    if word == "function" and "backend" not in file.ir.mentions:
        return False
    if not may_have_callers(body) and not _calls_in_loop(body, word):
        return False
    is_keras_run = word in keras_backend.MODEL_RUNS
    return not is_keras_run or (_has_keras(file.group) and runs_keras_graphs(file))


@memoized
def _has_keras(group: Group) -> bool:
    return bool(group.files_mentioning("keras")) or any(
        "keras" in module for file in group.files for _, module, _ in file.ir.imports
    )


@memoized
def leading_to_runs(group: Group) -> dict[Body, list[int]]:
    """Return the runs, and the calls that lead to one, of each body.

    One call that is cut short would otherwise hide all the session loops of a project.
    """
    pending = []
    for call in _named_like_runs(group):
        with recording_limits(call.body, call.line):
            if run_of(call):
                pending.append(call)
    found: dict[Body, list[int]] = {}
    for call in pending:
        if call.body not in found:
            with recording_limits(call.body, call.line):
                pending += call.body.callers or ()
        found.setdefault(call.body, []).append(call.index)
    return {body: sorted(indices) for body, indices in found.items()}


def _named_like_runs(group: Group) -> Iterator[Value]:
    for name in RUN_WORDS:
        for body in group.mentioning(name):
            calls = calls_named(body, name) if _may_run(body, name) else []
            yield from (c for call in calls for c in call.calls) if name == "function" else calls
