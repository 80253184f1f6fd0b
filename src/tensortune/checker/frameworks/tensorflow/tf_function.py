"""`tf.function`s: where they are made, and where they are called."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.graph_ops import api_names
from tensortune.checker.loops.invariance import Variance, iteration_of
from tensortune.checker.loops.loops import Loop, site_in_loop
from tensortune.checker.semantic.callers import calls_around
from tensortune.checker.semantic.calls import Target, callback_targets, decorations, resolve_callees
from tensortune.checker.semantic.names import reads_named
from tensortune.checker.semantic.points_to.objects import (
    Compiled,
    Function,
    Holds,
    compiled_at,
    constants,
    external_names,
    non_none,
)
from tensortune.checker.semantic.program import Arguments, Body, Frame, Value
from tensortune.checker.semantic.query.memo import memoized
from tensortune.checker.semantic.uses import uses


@memoized
def creations(body: Body) -> list[Value]:
    """Return the calls that make a `tf.function` from a mention of it in this body."""
    pending = [
        read
        for read in reads_named(body, *tf_api.COMPILER_WORDS)
        if any(tf_api.api_name(name) in tf_api.COMPILERS for name in external_names(read))
    ]
    found: dict[Value, None] = {}
    for compiler in pending:
        for call in calls_around(compiler):
            made = [o for o in call.points_to if type(o) is Compiled and o.site is call]
            if any(pointee.function for pointee in made):
                found[call.merged] = None
            elif made and call not in pending:
                pending.append(call)
    return list(found)


def compiled_calls(creation: Value) -> list[Value]:
    """Return the calls of the `tf.function` that a call makes."""
    calls = dict.fromkeys(call.merged for call in calls_around(creation))
    for target in callback_targets(creation, Arguments()):
        if type(target.callee) is Function and target.callee.body.name in ("__call__", "call"):
            calls.update(dict.fromkeys(target.callee.body.callers or ()))
    return [call for call in calls if any(target.compiled for target in resolve_callees(call))]


def has_signature(compiled: Compiled) -> Holds:
    """Whether a `tf.function` is given an `input_signature`."""
    signature = compiled.options.get(1, "input_signature")
    if signature is None:
        return Holds.MAY if compiled.options.spread else Holds.UNPROVEN
    if constants(signature) == [None]:
        return Holds.UNPROVEN
    return Holds.MUST if len(non_none(signature)) == len(signature.points_to) else Holds.MAY


def _concrete_calls(loop: Loop, creation: Value) -> list[Value]:
    """Return the calls of a concrete function that each iteration traces for the same signature.

    For example:

        concrete = tf.function(step).get_concrete_function(spec)
        concrete(x)
    """
    reads = [use.reader for use in uses(creation) if use.reader.name == "get_concrete_function"]
    return [
        use.reader
        for read in reads
        for traced in read.readers
        if Variance.VARIANT not in map(iteration_of(loop).variance, traced.argument_values)
        for use in uses(traced)
        if use.is_call and loop.path(use.reader)
    ]


def invocations(loop: Loop, creation: Value) -> list[tuple[Value, Target]]:
    """Return the calls in an iteration of the function that a site in that iteration compiles."""
    found = [
        (call, t)
        for call in _concrete_calls(loop, creation)
        for t in callback_targets(creation, call.arguments)
    ]
    for reached in calls_around(creation):
        call = reached if loop.path(reached) else site_in_loop(loop, reached)
        if call is None:
            continue
        called = resolve_callees(call)
        if tf_api.GRAPH_CALLBACK_TAKERS.intersection(api_names(call)):
            unknown = Arguments(spread=(call,))
            called = [t for v in call.argument_values for t in callback_targets(v, unknown)]
        for target in called:
            if target.compiled and target.compiled.site.merged is creation.merged:
                # Seen from this call alone, the captures would lie outside the iteration.
                is_own_view = target.compiled.site is creation
                inner = [] if is_own_view else callback_targets(creation, call.arguments)
                found += [(call, seen) for seen in inner or [target] if seen.compiled]
    return found


def compiler_of(frame: Frame) -> Compiled | None:
    """Return the `tf.function` that a frame is called through, or that decorates its function."""
    if frame.entry and type(frame.entry.compiled) is Compiled:
        return frame.entry.compiled
    return next(filter(None, map(compiled_at, decorations(frame.body))), None)
