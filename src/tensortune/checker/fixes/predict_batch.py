"""Call `predict_on_batch` in place of `predict`."""

import ast

from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.arguments import can_predict_on_batch
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.knowledge.kinds import SCALARS, Kind
from tensortune.checker.knowledge.models import loads_model
from tensortune.checker.model.containers import elements_of
from tensortune.checker.model.loops import Repetition
from tensortune.checker.model.names import calls_named
from tensortune.checker.model.networks import is_keras_call, is_keras_model
from tensortune.checker.model.origins import Holds, is_a, kind_of, made
from tensortune.checker.model.program import Value
from tensortune.checker.model.rows import KERAS_BATCH, never_exceeds
from tensortune.checker.model.versions import Release
from tensortune.checker.summary import OTHER_STORE, OWN_STORE

DROPPED = ("verbose", "batch_size")
INPUTS = ("Input", "InputLayer")
DTYPE_SETTERS = ("set_floatx", "set_dtype_policy", "set_global_policy")


def predict_on_batch(release: Release, repetition: Repetition, syntax: Syntax) -> Plan | None:
    site = repetition.site.merged  # The edit holds for every caller.
    call, given = syntax.call_of(site), site.arguments.get(0, "x")
    if call is None or given is None or not is_keras_call(site) or _is_python_data(given):
        return None
    if not can_predict_on_batch(site.receiver, given):
        return None
    if release.is_from(2, 0) and release.is_before(2, 2):
        return None
    written: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    data, *options = written
    if not all(map(_can_go, options)):
        return None
    name_end, closing = syntax.end(call.func), syntax.end(call) - 1
    changes = [Change(name_end, name_end, "_on_batch")]
    if options:
        comma = syntax.masked.index(",", syntax.end(data))
        if "#" in syntax.text[comma:closing]:  # Only the code goes.
            changes += [_without(syntax, option, closing) for option in options]
        else:
            changes.append(Change(comma, closing))
    return Plan(changes, "Call `predict_on_batch`", _doubt(site, given))


def _is_python_data(given: Value) -> bool:
    is_list = is_a(given, (Kind.LIST,)) is Holds.ALWAYS
    return is_list and any(kind_of(item) in {Kind.LIST, *SCALARS} for item in elements_of(given))


def _can_go(option: ast.expr | ast.keyword) -> bool:
    if not isinstance(option, ast.keyword) or option.arg not in DROPPED:
        return False
    return isinstance(option.value, ast.Constant | ast.Name | ast.Attribute)


def _without(syntax: Syntax, option: ast.expr | ast.keyword, closing: int) -> Change:
    start, end = syntax.span(option)
    return Change(start, syntax.masked.find(",", end, closing) + 1 or end)


def _doubt(site: Value, given: Value) -> str | None:
    mentions = site.body.file.group.files_mentioning
    if is_keras_model(site.receiver) is not Holds.ALWAYS or is_keras_call(site) is not Holds.ALWAYS:
        return "it is always a Keras model"
    if any(mentions(store + "predict_on_batch") for store in (OWN_STORE, OTHER_STORE)):
        return "the model's `predict_on_batch` is Keras's own"
    if mentions("distribute"):
        return "the model is not spread over several devices"
    if is_a(given, (Kind.ARRAY,)) is not Holds.ALWAYS:
        return "the input is an array or a tensor, not a Python list"
    if not never_exceeds(given, KERAS_BATCH) or "batch_size" in site.label:
        return "the input may run as one batch"
    if _may_be_wide(site.receiver):
        return "the model takes float32, to which only `predict` rounds its input"
    return None


def _may_be_wide(model: Value) -> bool:
    """Whether it is loaded or only annotated, or some input or policy names a dtype."""
    group, makers = model.body.file.group, made(model, (Kind.OWNER,))
    inputs = [c for word in INPUTS for b in group.mentioning(word) for c in calls_named(b, word)]
    return (
        any(not origin.maker or loads_model(origin.maker) for origin in makers)
        or any("dtype" in call.label for call in inputs)
        or any(map(group.files_mentioning, DTYPE_SETTERS))
    )
