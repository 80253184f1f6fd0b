"""Decide whether a plan is safe, by a proof in every program that its file is part of."""

import ast
import re
from bisect import bisect_left
from collections.abc import Callable

from tensortune.checker.edits.imports import LocalName
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frontend.lower.magics import RUN
from tensortune.checker.proofs.execution import Execution, UnprovenError, require
from tensortune.checker.proofs.interpreter.modules import Code, Command, Interpreter
from tensortune.checker.proofs.machine import UnprovableError
from tensortune.checker.proofs.names import require_free_names, require_meaning
from tensortune.checker.semantic.import_closure import importers_of, module_names
from tensortune.checker.semantic.program import File, Value
from tensortune.checker.semantic.query.limits import CutShortError

Proof = Callable[[Execution], None]
"""Raises `UnprovenError` unless the edit keeps the program's results."""
MAX_QUOTE = 40


def prove(
    plan: Plan, syntax: Syntax, term: Value, site: ast.AST, proof: Proof, *written: LocalName
) -> Plan:
    """Return a plan as safe if the proof holds, or else with a more exact reason why it is not.

    A script is run as it stands. A package's file, a test, and code that no script reaches have
    users that are not known, so unknown code runs before them and gets all their names. `written`
    are the library names that the plan's new text uses.
    """
    file = term.body.file
    users = importers_of(file)
    is_closed = all(_is_script(each) and syntax.of_file(each.path) for each in users)
    new_text = " ".join(change.text for change in plan.changes)
    fresh = syntax.scopes.given_out.intersection(re.findall(r"\w+", new_text))

    def whole_proof(run: Execution) -> None:
        proof(run)
        require_free_names(run, fresh)
        for each in written:
            require_meaning(run, each.at, each.text, each.meaning, is_imported=bool(each.changes))

    try:
        is_closed = is_closed and _holds(syntax, users, site, whole_proof, is_open=False)
    except UnprovenError as error:
        return plan._replace(unsafe_reason=_unsafe_reason(plan, error))
    try:
        require(_holds(syntax, users, site, whole_proof, is_open=True))
    except UnprovenError as error:
        if not is_closed:
            return plan._replace(unsafe_reason=_unsafe_reason(plan, error))
        reason = _unsafe_reason(plan, error)
        plan = plan._replace(unsafe_if_shared=reason, modules=module_names(file))
    return plan._replace(unsafe_reason=None)


def _is_script(file: File) -> bool:
    is_packaged = file.stem[:-1] in file.program.modules or file.path.endswith("__init__.py")
    return not (is_packaged or file.is_test or file.stem[-1] == "hubconf")


def _holds(syntax: Syntax, users: list[File], site: ast.AST, proof: Proof, is_open: bool) -> bool:
    """Run the proof in each program that reaches the site, and return whether any does."""
    is_reached = False
    for script in (each for each in users if syntax.of_file(each.path)):
        if (script.path, is_open) not in syntax.executions:
            syntax.executions[script.path, is_open] = _execute(syntax, script, is_open)
        run = syntax.executions[script.path, is_open]
        if not isinstance(run, Execution):
            raise run.with_traceback(None)
        if run.reaches(site):
            proof(run)
            is_reached = True
    return is_reached


def _execute(
    syntax: Syntax, script: File, is_open: bool
) -> Execution | UnprovenError | CutShortError:
    """Interpret a script abstractly. An error is returned, so that it can be remembered."""

    def code_of(file: File) -> Code | None:
        other = syntax.of_file(file.path)
        return _code(other) if other else None

    machine = Interpreter(script, code_of)
    try:
        machine.run(script, is_open)
    except UnprovableError as error:
        return UnprovenError(at=error.node)
    except RecursionError:
        return UnprovenError()
    except CutShortError as error:
        return error
    return Execution(machine, is_open)


def _code(syntax: Syntax) -> Code | None:
    """Return a file as the interpreter takes it, with each magic before its statement.

    Give none if a magic uses a variable within a loop or a function: it has no place in the
    program.
    """
    body = syntax.tree.body
    magics: dict[ast.stmt | None, list[Command]] = {}
    for magic in syntax.magics:
        words = frozenset(filter(magic.may_read, re.findall(r"\w+", magic.text)))
        command = Command(words, bool(RUN.search(magic.text)))
        position = bisect_left(body, magic.start, key=syntax.end)
        statement = body[position] if position < len(body) else None
        is_nested = hasattr(statement, "body") and syntax.start(statement) < magic.start
        if is_nested and any(getattr(n, "id", None) in words for n in ast.walk(syntax.tree)):
            return None
        magics.setdefault(statement, []).append(command)
    return Code(syntax.tree, magics, syntax.displayed)


def _unsafe_reason(plan: Plan, error: UnprovenError) -> str:
    claim = error.claim or plan.unsafe_reason
    if error.at is None or isinstance(error.at, ast.Module):
        return f"{claim}"
    code = ast.unparse(error.at).partition("\n")[0].removesuffix(":").replace("`", "'")
    quote = code if len(code) <= MAX_QUOTE else f"{code[: MAX_QUOTE - 3]}..."
    return f"{claim} (the proof ends at `{quote}`)"
