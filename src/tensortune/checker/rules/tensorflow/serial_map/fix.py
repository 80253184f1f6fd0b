"""Add `num_parallel_calls` to a `map` or `interleave`."""

import ast

from tensortune.checker.edits.layout import with_argument
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frameworks.tensorflow.data.pipeline import PARALLELISM_POSITION
from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.checker.proofs.pipelines import prove_parallel
from tensortune.checker.rules.tensorflow.shared.imports import local_tf_name
from tensortune.checker.semantic.program import Value

KEYWORD = "num_parallel_calls"
STABLE, EXPERIMENTAL = "data.AUTOTUNE", "data.experimental.AUTOTUNE"


def autotune(release: Release) -> str | None:
    """Return the name of `AUTOTUNE` in a release, if that has it."""
    if release.is_before(1, 13):
        return None
    return STABLE if release.is_from(2, 4) else EXPERIMENTAL


def parallelise(step: Value, release: Release, syntax: Syntax) -> Plan | None:
    call, file, name = syntax.call_of(step), step.body.file, autotune(release)
    value = call and name and local_tf_name(syntax, file, call, name, STABLE, EXPERIMENTAL)
    if not call or not value:
        return None
    given = [keyword.value for keyword in call.keywords if keyword.arg == KEYWORD]
    given += call.args[PARALLELISM_POSITION[step.method or ""] :]
    if given and not isinstance(given[0], ast.Constant | ast.Name):
        return None
    if given:  # As `None`.
        change = Change(*syntax.span(given[0]), value.text)
    else:
        change = with_argument(syntax, call, f"{KEYWORD}={value.text}")
    changes, message = [*value.changes, change], f"Add `{KEYWORD}={value.text}`"
    if not release.is_from(1, 13) and {"contrib", "data"} <= file.ir.mentions.keys():
        return Plan(changes, message, "TensorFlow is 1.13 or later, which `AUTOTUNE` needs")
    plan = Plan(changes, message, "its function keeps no state, and draws no seeded numbers")
    return prove(plan, syntax, step, call, lambda run: prove_parallel(run, call), value)
