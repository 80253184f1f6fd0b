"""Make a Python loop a loop of the graph, by going over `tf.range`."""

from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.loops.loops import Loop
from tensortune.checker.rules.tensorflow.shared.imports import local_tf_name
from tensortune.checker.rules.tensorflow.unrolled_python_loop.preconditions import can_loop_in_graph
from tensortune.checker.rules.tensorflow.unrolled_python_loop.unrolled_loops import (
    counter_of,
    is_comprehension,
)


def loop_in_graph(loop: Loop, syntax: Syntax) -> Plan | None:
    """Rewrite `for i in range(n):` as `for i in tf.range(n):`."""
    counter = counter_of(loop)
    call = syntax.call_of(counter) if counter and counter is loop.iterable else None
    if not call or is_comprehension(loop) or not can_loop_in_graph(loop):
        return None
    name = local_tf_name(syntax, loop.frame.body.file, call, "range")
    unsafe_reason = "the body may be traced only once: draws may change, and numbers become tensors"
    if name is None:
        return None
    changes = [*name.changes, Change(*syntax.span(call.func), name.text)]
    return Plan(changes, f"Loop over `{name.text}`", unsafe_reason)
