"""Read and bind variables.

A scope's own code sees the values that reach each line. A function defined in it may run at any
time, so it sees every value that a variable ever has.
"""

from __future__ import annotations

import ast
import builtins
from abc import ABC
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from operator import is_not

from tensortune.checker.proofs.events import Effect
from tensortune.checker.proofs.machine import Machine, UnprovableError
from tensortune.checker.proofs.scopes import Names, Scope, names_of
from tensortune.checker.proofs.values import (
    ANYTHING,
    STR,
    UNBOUND,
    Kind,
    Library,
    Object,
    Value,
    join,
)

Bindings = dict[str, Value]
MODULE_STRINGS = ("__name__", "__file__", "__doc__")


@dataclass(eq=False)
class Frame:
    """The state of one running scope: its variables at the current line, and its open blocks."""

    scope: Scope
    bindings: Bindings | None
    """None where the code cannot be reached."""
    outer: Frame | None = None
    """The frame in whose midst a comprehension or a class's body runs."""
    returned: Value = ()
    attempts: list[Bindings] = field(default_factory=list)
    """For each open `try`, the values at any point within it."""
    exits: list[list[tuple[ast.stmt, Bindings]]] = field(default_factory=list)
    """For each open loop, the values at its `break`s and `continue`s."""
    jumps: list[ast.stmt] = field(default_factory=list)
    """The statements so far that may have skipped the rest of the block."""


def merge_bindings(alternatives: Iterable[Bindings | None]) -> Bindings | None:
    """Return the variables where several paths meet."""
    found: Bindings | None = None
    for other in alternatives:
        if found is None:
            found = None if other is None else dict(other)
        elif other is not None:
            for name in filterfalse(other.__contains__, list(found)):
                found[name] = join(found[name], (UNBOUND,))
            for name in list(compress(other, map(is_not, map(found.get, other), other.values()))):
                found[name] = join(found.get(name, (UNBOUND,)), other[name])
    return found


class Variables(Machine, ABC):
    """The interpreter's layer for scopes and their variables."""

    frame: Frame

    def __init__(self, start: ast.AST) -> None:
        super().__init__(start)
        self.scopes: dict[Object, Scope] = {}
        self._names: dict[ast.AST, Names] = {}

    def names(self, node: ast.AST) -> Names:
        if node not in self._names:
            self._names[node] = names_of(node)
        return self._names[node]

    def open_scope(self, node: ast.AST, parent: Scope | None) -> Scope:
        holder = self.new(Kind.SCOPE, role=(node, parent))
        if holder not in self.scopes:
            self.scopes[holder] = Scope(holder, node, self.names(node), parent)
        return self.scopes[holder]

    def load(self, name: str) -> Value:
        return self._load(name, self.frame.scope.binding_scope(name))

    def _load(self, name: str, owner_scope: Scope) -> Value:
        frame: Frame | None = self.frame
        while frame and frame.scope is not owner_scope:
            frame = frame.outer
        self.emit(Effect.READ, (owner_scope.holder,), name=name)
        is_exact = frame and frame.bindings is not None and name not in owner_scope.names.shared
        seen = frame.bindings if is_exact and frame else owner_scope.holder.fields
        value = seen.get(name, (UNBOUND,)) if seen is not None else ()
        may_be_unset, is_unset = UNBOUND in value, value == (UNBOUND,)
        value = tuple(atom for atom in value if atom is not UNBOUND)
        if owner_scope.holder.escape:
            value = join(value, ANYTHING)
        if may_be_unset or not is_exact:
            if isinstance(owner_scope.node, ast.ClassDef):
                return join(value, self._load(name, owner_scope.module))
            if owner_scope.parent is None and name in MODULE_STRINGS:
                return join(value, STR)
            if owner_scope.parent is None and hasattr(builtins, name):
                return join(value, (Library(f"builtins.{name}"),))
        if (
            is_unset
            and owner_scope.parent is None
            and name not in owner_scope.names.local | owner_scope.names.shared
        ):
            return ANYTHING  # IPython, for one, provides names.
        if may_be_unset and is_exact:
            self.emit(Effect.MAY_RAISE)
        return self.note_unset() if is_unset else value

    def bind(self, name: str, value: Value) -> None:
        """Assign to a variable. `UNBOUND` deletes the variable."""
        if is_mangled(name):
            raise UnprovableError(self.node)
        frame, owner_scope = self.frame, self.frame.scope.binding_scope(name)
        self.emit(Effect.WRITE, (owner_scope.holder,), value, name=name)
        if (
            name in owner_scope.names.captured
            or name in owner_scope.names.shared
            or owner_scope.holder.escape
        ):
            self.store(owner_scope.holder, name, value)
        if owner_scope is frame.scope and frame.bindings is not None:
            frame.bindings[name] = value
            for seen in frame.attempts:
                seen[name] = join(seen.get(name, (UNBOUND,)), value)


def is_mangled(name: str) -> bool:
    """Whether a name stands for another one within a class, as `__x` does."""
    return name.startswith("__") and not name.endswith("__")
