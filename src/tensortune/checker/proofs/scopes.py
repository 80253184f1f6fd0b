"""Which variables a scope has, by Python's rules."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from tensortune.checker.proofs.values import Object, Value

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Names:
    """The variables of one scope's code, by how they are bound and who can see them."""

    local: set[str] = field(default_factory=set)
    """Those that it binds, and does not declare `global` or `nonlocal`."""
    declared_global: set[str] = field(default_factory=set)
    captured: set[str] = field(default_factory=set)
    """Every name in the code within it that may run later."""
    shared: set[str] = field(default_factory=set)
    """Those that such code declares `global` or `nonlocal`."""
    is_generator: bool = False


@dataclass(eq=False)
class Scope:
    """The variables of a module, a class's body or a function, in one calling context."""

    holder: Object
    """Its fields hold every value of the variables that other code can read."""
    node: ast.AST
    names: Names
    parent: Scope | None
    final: dict[str, Value] | None = None
    """A module's variables once it has run."""

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    def binding_scope(self, name: str) -> Scope:
        """Return the scope whose variable a name is. A class's are hidden from scopes within it."""
        found = self
        while found.parent:
            if found is self or not isinstance(found.node, ast.ClassDef):
                if name in found.names.declared_global:
                    return found.module
                if name in found.names.local:
                    break
            found = found.parent
        return found


def names_of(scope: ast.AST) -> Names:
    found, outer = Names(is_generator=isinstance(scope, ast.AsyncFunctionDef)), set()
    pending = _own_code(scope)
    if isinstance(scope, FUNCTIONS):
        found.local.update(parameter.arg for parameter in parameters_of(scope.args))
    for node in pending:
        if isinstance(node, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)):
            _add_inner(found, node)
            pending += _header(node)
        else:
            pending += ast.iter_child_nodes(node)
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                found.local.add(name)
            case ast.alias(name=name, asname=asname):
                found.local.add(asname or name.partition(".")[0])
            case ast.Global(names=names):
                found.declared_global.update(names)
            case ast.Nonlocal(names=names):
                outer.update(names)
            case ast.Yield() | ast.YieldFrom():
                found.is_generator = True
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found.local.add(node.name)
            case ast.ExceptHandler(name=str(name)):
                found.local.add(name)
    if not isinstance(scope, ast.Module):
        found.local -= outer | found.declared_global
    return found


def parameters_of(signature: ast.arguments) -> Iterator[ast.arg]:
    yield from (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
    yield from filter(None, (signature.vararg, signature.kwarg))


def _own_code(scope: ast.AST) -> list[ast.AST]:
    if isinstance(scope, COMPREHENSIONS):
        return list(ast.iter_child_nodes(scope))
    body = scope.body  # type: ignore[attr-defined]
    return list(body) if isinstance(body, list) else [body]


def _header(scope: ast.AST) -> list[ast.AST]:
    """Return the parts of a definition that run in the scope around it."""
    if isinstance(scope, COMPREHENSIONS):
        return [scope.generators[0].iter]
    body = set(_own_code(scope))
    return [part for part in ast.iter_child_nodes(scope) if part not in body]


def _add_inner(found: Names, inner: ast.AST) -> None:
    """Add the names that a nested scope captures or rebinds.

    A comprehension runs at once, unless it is a generator's.
    """
    is_later = not isinstance(inner, ast.ListComp | ast.SetComp | ast.DictComp)
    for node in ast.walk(inner):
        if type(node) is ast.Name:
            if is_later:
                found.captured.add(node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            found.shared.update(node.names)
        elif not is_later and isinstance(node, ast.Lambda | ast.GeneratorExp):
            _add_inner(found, node)
