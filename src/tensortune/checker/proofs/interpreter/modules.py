"""Run whole programs: modules, their imports, and the functions that other code calls back."""

import ast
import builtins
import sys
from collections.abc import Callable, Collection
from typing import NamedTuple

from tensortune.checker.frontend.ir import Stem
from tensortune.checker.proofs.events import Block, Call, Effect, is_within
from tensortune.checker.proofs.interpreter.statements import Statements
from tensortune.checker.proofs.interpreter.variables import Frame
from tensortune.checker.proofs.libraries import namespaces
from tensortune.checker.proofs.machine import NotUnderstoodError, UnprovableError
from tensortune.checker.proofs.scopes import Scope
from tensortune.checker.proofs.values import (
    ANYTHING,
    UNBOUND,
    Kind,
    Library,
    Object,
    Value,
    join,
    objects,
)
from tensortune.checker.semantic.program import File


class Command(NamedTuple):
    """One of IPython's magics."""

    words: frozenset[str]
    runs_file: bool


class Code(NamedTuple):
    """One file's syntax tree, with what a notebook adds to it."""

    tree: ast.Module
    magics: dict[ast.stmt | None, list[Command]]
    """Those before each top-level statement; under None, those after the last."""
    displayed: Collection[ast.stmt]
    """The statements whose value a notebook may show."""


class Interpreter(Statements):
    """Runs a script and the project's modules that it imports, to a fixpoint of the heap."""

    def __init__(self, file: File, code_of: Callable[[File], Code | None]) -> None:
        super().__init__(ast.Pass())
        self._program, self._code_of = file.program, code_of
        self._modules: dict[Stem, Scope] = {}
        self._stems: dict[Object, Stem] = {}
        self._loaded: set[Stem] = set()
        self._called: set[Object] = set()
        self._script: Stem | None = None
        self._is_open = False
        self._packages: set[str] = set()
        """The libraries that the program imports."""

    def run(self, script: File, is_open: bool) -> None:
        """Run a script until its heap settles. If `is_open`, unknown code then gets all globals."""
        self.has_grown, self._is_open = True, is_open
        while self.has_grown:
            self.events, self.has_grown, self.unset_read = [], False, None
            for kept in (self.visits, self._loaded, self._called):
                kept.clear()
            self._script = None
            self._import(script.stem)
            for scope in self._modules.values() if is_open else ():
                self.node = scope.node
                held = objects(*(self._variable(scope, name) for name in sorted(_variables(scope))))
                self.escape(tuple(each for each in held if each.kind is not Kind.SCOPE))
            self._run_callbacks()
        if self.unset_read:
            raise UnprovableError(self.unset_read)
        if self.exposed and self._packages & namespaces.IGNORE_READ_ONLY:
            raise UnprovableError(self.exposed)

    def _run_callbacks(self) -> None:
        """Run each function that has escaped, with unknown arguments."""
        outer, self.path, self.context = (self.node, self.path, self.context), (), ()
        while waiting := [each for each in self.callbacks if each not in self._called]:
            self._called.update(waiting)
            for function in waiting:
                self.node, self.frame = function.node, Frame(self.closures[function], None)
                with self.inside(Block.CALLBACK):
                    result = self.run_function(function, Call("callback", spread=ANYTHING))
                self.node = function.escape or function.node
                self.escape(result)
        self.node, self.path, self.context = outer

    def _import(self, stem: Stem) -> Value:
        """Return one of the project's modules or folders, which has now been run."""
        file = self._program.modules.get(stem)
        if stem == self._script and not self._is_open:  # Python would run it a second time.
            raise UnprovableError(self.node)
        self._script = self._script or stem
        if stem not in self._loaded:
            self._loaded.add(stem)
            code = self._code_of(file) if file else Code(ast.Module([], []), {}, ())
            if code is None or (file and (self.path or self.context)):  # When would it run?
                raise UnprovableError(self.node)
            outer = getattr(self, "frame", None), self.node, self.path, self.context
            self.node, self.context = code.tree, ()
            if stem not in self._modules:
                self._modules[stem] = self.open_scope(code.tree, None)
                self._stems[self._modules[stem].holder] = stem
            self._run_module(self._modules[stem], code)
            if outer[0]:
                self.frame = outer[0]
            self.node, self.path, self.context = outer[1:]
            if stem[:-1] in self._loaded:
                package = (self._modules[stem[:-1]].holder,)
                self.set_attribute(package, stem[-1], (self._modules[stem].holder,))
        return (self._modules[stem].holder,)

    def _run_module(self, scope: Scope, code: Code) -> None:
        frame = self.frame = Frame(scope, {})
        scope.final = None

        def before(statement: ast.stmt | None) -> None:
            for magic in code.magics.get(statement, ()):
                self._run_magic(scope, magic)

        self.block(scope.node.body, before)  # type: ignore[attr-defined]
        before(None)
        for statement in code.displayed:
            for visit in self.visits.get(statement, ()):
                self.call((Library("builtins.print"),), Call("", (visit.value,)))
        scope.final = frame.bindings or {}
        if scope.holder.escape:
            self.escape(*scope.final.values())
        self._run_callbacks()

    def _run_magic(self, scope: Scope, magic: Command) -> None:
        """Let a magic use and bind the variables it names. A file that it runs sees them all."""
        bound = self.frame.bindings or {}
        seen = [name for name, value in bound.items() if magic.runs_file and objects(value)]
        for name in (*seen, *sorted(magic.words & _variables(scope))):
            self.unknown(self.load(name))
            self.bind(name, join(self.load(name), ANYTHING))
        self.emit(Effect.WRITE_FILE)

    def _variable(self, scope: Scope, name: str) -> Value:
        """Return a module's variable as other modules see it."""
        is_running = scope.final is None or is_within(self.path, Block.CALLBACK)
        if is_running:  # It may still be in the midst of its code, so every value has to be kept.
            self.has_grown |= name not in scope.names.captured
            scope.names.captured.add(name)
        if scope.final is None or is_running or name in scope.names.shared:
            value = scope.holder.field(name)
        else:
            value = scope.final.get(name, ())
        return tuple(atom for atom in value if atom is not UNBOUND)

    def member(self, module: Object, name: str) -> Value:
        stem = self._stems.get(module)
        if stem is None:
            raise NotUnderstoodError
        self.emit(Effect.READ, (module,), name=name)
        value = self._variable(self.scopes[module], name)
        if (*stem, name) in self._program.stems and isinstance(self.node, ast.ImportFrom):
            return join(value, self._import((*stem, name)))
        return value or self.note_unset()

    def _resolve(self, dots: int, module: str) -> list[Value]:
        """Return the modules that a dotted name passes through."""
        file = self._program.modules[self._stems[self.frame.scope.module.holder]]
        stem, parts = file.imports.get((dots, module)), module.split(".")
        if not dots and not self._is_what_python_finds(parts, stem):
            raise UnprovableError(self.node)
        if stem is not None:
            return [self._import(stem[: len(stem) - n]) for n in reversed(range(len(parts)))]
        found = [namespaces.module(".".join(parts[: n + 1])) for n in range(len(parts))]
        if dots or () in found:
            raise UnprovableError(self.node)
        self._packages.add(parts[0])
        return found

    def _is_what_python_finds(self, parts: list[str], stem: Stem | None) -> bool:
        """Whether the checker's guess at an imported module is the one that Python would load.

        Python looks beside the script, or with `-m` in a folder above it.
        """
        folder, modules = (self._script or ())[:-1], self._program.modules
        base = None if stem is None else stem[: -len(parts)]
        if (*folder, parts[0]) in modules and folder not in modules:
            return base == folder
        is_library = namespaces.module(parts[0]) or parts[0] in sys.stdlib_module_names
        return base is None or (base == folder[: len(base)] and not is_library)

    def _Import(self, node: ast.Import) -> None:
        for alias in node.names:
            value, *_ = self._resolve(0, alias.name)
            package, *members = alias.name.split(".")
            for name in members if alias.asname and value != ANYTHING else ():
                value = self.attribute(value, name)
            self.bind(alias.asname or package, value)

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self._resolve(node.level, node.module or "")[-1]
        for alias in node.names:
            if alias.name == "*":
                self._import_all(module)
            else:
                self.bind(alias.asname or alias.name, self.attribute(module, alias.name))

    def _import_all(self, module: Value) -> None:
        """Run `from module import *`.

        It must replace no variable: a fix may have to write the name of one.
        """
        [source], own = module, self.frame.scope
        scope = self.scopes.get(source) if type(source) is Object else None
        if scope is None or scope.final is None or "__all__" in scope.final:
            raise UnprovableError(self.node)
        for name in sorted(name for name in _variables(scope) if not name.startswith("_")):
            value, old = self._variable(scope, name), (self.frame.bindings or {}).get(name)
            self.emit(Effect.READ, (scope.holder,), name=name)
            if old not in (None, value) or hasattr(builtins, name) or scope.holder.escape:
                raise UnprovableError(self.node)
            own.names.local.add(name)
            self.bind(name, value)


def _variables(module: Scope) -> set[str]:
    return module.names.local | module.names.shared
