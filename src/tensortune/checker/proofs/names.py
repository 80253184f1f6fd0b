"""Proofs about the names that a fix writes, and the variables whose binding it moves."""

import ast
from collections.abc import Collection, Iterable

from tensortune.checker.knowledge.catalogue import find_op
from tensortune.checker.proofs.events import Block, Effect, Event, Visit
from tensortune.checker.proofs.execution import Execution, require, surely_precedes
from tensortune.checker.proofs.libraries import member
from tensortune.checker.proofs.libraries.registry import plain_name
from tensortune.checker.proofs.values import UNBOUND, Kind, Library, Value


def require_free_names(run: Execution, names: Iterable[str]) -> None:
    """No module has a global of these names, which `import *` could mix up with the new one."""
    for name in names:
        require(not run.on_variable(name), f"no other file uses the name `{name}`")


def require_meaning(
    run: Execution, at: ast.AST, text: str, meaning: str, is_imported: bool
) -> None:
    """A dotted name stands for a part of a library. If `is_imported`, the fix adds its import."""
    (root, *path), (package, *members) = text.split("."), meaning.split(".")
    wanted, claim = _follow((Library(package),), members), f"`{root}` is the library there"
    for visit in run.visits(at):
        home = visit.scope.home_of(root)
        require(not home.holder.escape and not isinstance(home.node, ast.ClassDef), claim)
        writes = [event for event in run.on_variable(root) if event.effect is Effect.WRITE]
        own = [event for event in writes if event.operands == (home.holder,)]
        if is_imported:
            is_read = any(event.operands == (home.holder,) for event in run.on_variable(root))
            require(home.parent is None and not is_read, claim)
            others = [e.result for e in writes if isinstance(e.operands[0].node, ast.Module)]
            require(all(value == (Library(package),) for value in others), claim)
        else:
            require(any(_precedes(event, visit) for event in own), claim)
            require(all(_follow(event.result, path) == wanted for event in own), claim)


def _follow(value: Value, members: list[str]) -> Value:
    if len(value) != 1 or type(library := value[0]) is not Library:
        return () if members else value
    if members:
        return _follow(member(library.name, members[0]), members[1:])
    op = find_op(library.name)
    return (Library(f"tensorflow.{op.name}" if op else plain_name(library.name)),)


def _precedes(binding: Event, use: Visit) -> bool:
    is_called_back = any(region.block is Block.CALLBACK for region in use.path)
    return surely_precedes(
        binding, use.path, binding.time + 1 if is_called_back else use.times.start
    )


def _same_variable(run: Execution, access: Event) -> list[Event]:
    return [event for event in run.on_variable(access.name) if event.operands == access.operands]


def require_set_before(run: Execution, code: Visit, loop: Visit, but: str | None = None) -> None:
    """The variables that some code reads have values before a loop, also if that makes no pass."""
    own = run.made_in(code.times)
    for read in run.events(code.times, Effect.READ):
        if read.operands[0].kind is Kind.SCOPE and read.operands[0] not in own and read.name != but:
            writes = [each for each in _same_variable(run, read) if each.effect is Effect.WRITE]
            is_set = any(surely_precedes(each, loop.path, loop.times.start) for each in writes)
            is_kept = all(UNBOUND not in each.result for each in writes)
            require(is_set and is_kept, f"`{read.name}` is set before the loop")


def require_bound_first(run: Execution, binding: ast.AST) -> None:
    """A statement that moves up is all that binds its variable, and nothing reads that earlier."""
    for write in run.own_events(binding, run.visits(binding)[0], Effect.WRITE):
        claim = f"nothing reads `{write.name}` before it is set"
        require(not write.operands[0].escape, claim)
        latest = None
        for event in _same_variable(run, write):
            if event.effect is Effect.WRITE:
                require(event.node is binding, claim, event.node)
                latest = event
            else:
                require(
                    latest and surely_precedes(latest, event.path, event.time), claim, event.node
                )


def require_private(run: Execution, read: Event, loop: Visit, users: Collection[ast.AST]) -> None:
    """While a loop runs, no other code than these nodes reads or binds a variable."""
    claim = f"nothing needs `{read.name}` before the loop has ended"
    require(not read.operands[0].escape, claim)
    for event in _same_variable(run, read):
        is_meanwhile = event.time in loop.times or event.is_within(Block.CALLBACK)
        require(event.node in users or not is_meanwhile, claim, event.node)
