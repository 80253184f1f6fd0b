"""Decorate a training step with `@tf.function`."""

import ast

from tensortune.checker.edits import layout
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.rules.tensorflow.eager_training_step.gradient_tape import (
    last_update,
    obstacle,
    step_of,
)
from tensortune.checker.rules.tensorflow.shared.argument_checks import can_compile_step
from tensortune.checker.rules.tensorflow.shared.imports import local_tf_name


def compile_step(repetition: Repetition, syntax: Syntax) -> Plan | None:
    """Add the decorator, if the step is a function of its own and needs no eager mode."""
    tape = repetition.site
    update, call = last_update(tape), syntax.call_of(tape)
    if call is None or update is None or obstacle(repetition, update):
        return None
    step, function = step_of(tape, update), syntax.scopes.of(call)
    if step.first or step.frame is not tape.frame or not isinstance(function, ast.FunctionDef):
        return None
    if not can_compile_step(tape, update):
        return None
    name = local_tf_name(syntax, tape.body.file, function, "function")
    start = syntax.start(function)
    if name is None or not layout.starts_line(syntax, start):
        return None
    change = Change(start, start, f"@{name.text}\n{layout.indentation(syntax, start)}")
    unsafe_reason = "its draws may change, and the Python values that it reads stay the same"
    return Plan([*name.changes, change], f"Add `@{name.text}`", unsafe_reason)
