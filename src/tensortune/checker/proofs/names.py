"""Proofs about the names that a fix writes, and the variables whose binding it moves."""

import ast
from collections.abc import Collection, Iterable

from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.proofs.events import Block, Effect, Event, Visit, is_within
from tensortune.checker.proofs.execution import (
    Execution,
    during,
    memoized_proof,
    require,
    surely_precedes,
)
from tensortune.checker.proofs.libraries.namespaces import member
from tensortune.checker.proofs.libraries.registry import plain_name
from tensortune.checker.proofs.values import UNBOUND, Kind, Library, Object, Value


def require_free_names(run: Execution, names: Iterable[str]) -> None:
    """Require that no variable has one of these new names, which `import *` could mix up."""
    for name in names:
        require(not run.variables(name), f"no other file uses the name `{name}`")


def require_meaning(
    run: Execution, at: ast.AST, text: str, meaning: str, is_imported: bool
) -> None:
    """Require that the dotted name `text` stands for the library's member `meaning`.

    If `is_imported`, the fix adds its import.
    """
    (root, *path), (package, *members) = text.split("."), meaning.split(".")
    wanted, claim = _follow((Library(package),), members), f"`{root}` is the library there"
    for visit in run.visits(at):
        owner_scope = visit.scope.binding_scope(root)
        require(
            not owner_scope.holder.escape and not isinstance(owner_scope.node, ast.ClassDef), claim
        )
        if is_imported:
            require(
                owner_scope.parent is None and owner_scope.holder not in run.variables(root), claim
            )
            modules = [each for each in run.variables(root) if isinstance(each.node, ast.Module)]
            others = [event.result for each in modules for event in run.writes(each, root)]
            require(all(value == (Library(package),) for value in others), claim)
        else:
            own = run.writes(owner_scope.holder, root)
            require(any(_precedes(event, visit) for event in own), claim)
            require(all(_follow(event.result, path) == wanted for event in own), claim)


def _follow(value: Value, members: list[str]) -> Value:
    """Return the canonical name that a chain of attributes leads to, from a library."""
    if len(value) != 1 or type(library := value[0]) is not Library:
        return () if members else value
    if members:
        return _follow(member(library.name, members[0]), members[1:])
    op = find_op(library.name)
    return (Library(f"tensorflow.{op.name}" if op else plain_name(library.name)),)


def _precedes(binding: Event, use: Visit) -> bool:
    """Whether a name is bound before a use.

    The fix has checked that the import stands above the function that is called back.
    """
    if is_within(use.path, Block.CALLBACK) and not binding.path:
        return True
    return surely_precedes(binding, use.path, use.times.start)


def require_set_before(run: Execution, code: Visit, loop: Visit, but: str | None = None) -> None:
    """Require that the variables that `code` reads are set before a loop, which may not iterate."""
    own = run.made_in(code.times)
    for read in run.events(code.times, Effect.READ):
        [scope], name = read.operands, read.name
        if scope.kind is Kind.SCOPE and scope not in own and name != but:
            _require_never_deleted(run, scope, name)
            earlier = reversed(during(run.writes(scope, name), range(loop.times.start)))
            is_set = any(surely_precedes(each, loop.path, loop.times.start) for each in earlier)
            require(is_set, f"`{name}` is set before the loop")


@memoized_proof
def _require_never_deleted(run: Execution, scope: Object, name: str) -> None:
    for event in run.writes(scope, name):
        require(UNBOUND not in event.result, f"`{name}` is set before the loop", event.node)


def require_bound_first(run: Execution, binding: ast.AST) -> None:
    """Require that only a hoisted statement binds its variable, and nothing reads that earlier."""
    for write in run.own_events(binding, run.visits(binding)[0], Effect.WRITE):
        claim = f"nothing reads `{write.name}` before it is set"
        require(not write.operands[0].escape, claim)
        latest = None
        for event in run.variables(write.name).get(write.operands[0], ()):
            if event.effect is Effect.WRITE:
                require(event.node is binding, claim, event.node)
                latest = event
            else:
                is_set = latest and surely_precedes(latest, event.path, event.time)
                require(is_set, claim, event.node)


def require_private(run: Execution, read: Event, loop: Visit, users: Collection[ast.AST]) -> None:
    """Require that only `users` read or bind a variable while a loop runs."""
    [scope], claim = read.operands, f"nothing needs `{read.name}` before the loop has ended"
    _require_no_callbacks(run, scope, read.name, claim)
    for event in during(run.variables(read.name)[scope], loop.times):
        require(event.node in users, claim, event.node)


@memoized_proof
def _require_no_callbacks(run: Execution, scope: Object, name: str, claim: str) -> None:
    require(not scope.escape, claim)
    for event in run.variables(name)[scope]:
        require(not event.is_within(Block.CALLBACK), claim, event.node)
