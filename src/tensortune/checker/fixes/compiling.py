"""Put a training step, or a loop, into a graph."""

import ast

from tensortune.checker.fixes import layout
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.arguments import can_compile_step
from tensortune.checker.fixes.preconditions.graph_loops import can_loop_in_graph
from tensortune.checker.fixes.spelling import spelt
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.model.eagerness import last_update, obstacle, step_of
from tensortune.checker.model.loops import Loop, Repetition
from tensortune.checker.model.unrolling import counter_of, is_comprehension


def compile_step(repetition: Repetition, syntax: Syntax) -> Plan | None:
    tape = repetition.site
    update, call = last_update(tape), syntax.call_of(tape)
    if call is None or update is None or obstacle(repetition, update):
        return None
    step, function = step_of(tape, update), syntax.scopes.of(call)
    if step.first or step.frame is not tape.frame or not isinstance(function, ast.FunctionDef):
        return None
    if not can_compile_step(tape, update):
        return None
    name, start = spelt(syntax, tape.body.file, function, "function"), syntax.start(function)
    if name is None or not layout.starts_line(syntax, start):
        return None
    change = Change(start, start, f"@{name.text}\n{layout.indentation(syntax, start)}")
    doubt = "its draws may change, and the Python values that it reads stay the same"
    return Plan([*name.changes, change], f"Add `@{name.text}`", doubt)


def loop_in_graph(loop: Loop, syntax: Syntax) -> Plan | None:
    counter = counter_of(loop)
    call = syntax.call_of(counter) if counter and counter is loop.iterable else None
    if not call or is_comprehension(loop) or not can_loop_in_graph(loop):
        return None
    name = spelt(syntax, loop.frame.body.file, call, "range")
    doubt = "the body may be traced only once: draws may change, and numbers become tensors"
    return name and Plan(
        [*name.changes, Change(*syntax.span(call.func), name.text)],
        f"Loop over `{name.text}`",
        doubt,
    )
