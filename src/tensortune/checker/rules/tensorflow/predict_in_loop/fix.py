"""Call `predict_on_batch` in place of `predict`."""

import ast

from tensortune.checker.edits.method_chains import method_of
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.keras import is_keras_call
from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.checker.loops.loops import Repetition
from tensortune.checker.proofs.predictions import prove_one_batch
from tensortune.checker.rules.tensorflow.shared.argument_checks import can_predict_on_batch
from tensortune.checker.semantic.containers import elements_of
from tensortune.checker.semantic.kinds import SCALARS, Kind
from tensortune.checker.semantic.points_to.objects import Holds, is_a, kind_of
from tensortune.checker.semantic.program import Value

DROPPED = ("verbose", "batch_size")


def predict_on_batch(release: Release, repetition: Repetition, syntax: Syntax) -> Plan | None:
    """Rewrite `model.predict(x, verbose=0)` as `model.predict_on_batch(x)`."""
    site = repetition.site.merged  # The edit holds for every caller.
    call, given = syntax.call_of(site), site.arguments.get(0, "x")
    if call is None or given is None or not is_keras_call(site) or _is_python_data(given):
        return None
    if not can_predict_on_batch(site.receiver, given):
        return None
    if method_of(call) != "predict" or (release.is_from(2, 0) and release.is_before(2, 2)):
        return None
    written: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    data, *options = written
    if not all(map(_can_drop, options)):
        return None
    name_end, closing = syntax.end(call.func), syntax.end(call) - 1
    changes = [Change(name_end, name_end, "_on_batch")]
    if options:
        comma = syntax.masked.index(",", syntax.end(data))
        if "#" in syntax.text[comma:closing]:  # Only the code goes.
            changes += [_without(syntax, option, closing) for option in options]
        else:
            changes.append(Change(comma, closing))
    unsafe_reason = "the input is one batch of arrays, which the model takes as they are"
    rows = data.value if isinstance(data, ast.keyword) else data
    plan = Plan(changes, "Call `predict_on_batch`", unsafe_reason)
    return prove(plan, syntax, site, call, lambda run: prove_one_batch(run, call, rows))


def _is_python_data(given: Value) -> bool:
    """Whether it is a list such as `[[0.5, 1.0]]`, which `predict_on_batch` refuses."""
    is_list = is_a(given, (Kind.LIST,)) is Holds.MUST
    return is_list and any(kind_of(item) in {Kind.LIST, *SCALARS} for item in elements_of(given))


def _can_drop(option: ast.expr | ast.keyword) -> bool:
    """Whether an option, such as `verbose=0`, can be dropped."""
    if not isinstance(option, ast.keyword) or option.arg not in DROPPED:
        return False
    return isinstance(option.value, ast.Constant | ast.Name | ast.Attribute)


def _without(syntax: Syntax, option: ast.expr | ast.keyword, closing: int) -> Change:
    start, end = syntax.span(option)
    return Change(start, syntax.masked.find(",", end, closing) + 1 or end)
