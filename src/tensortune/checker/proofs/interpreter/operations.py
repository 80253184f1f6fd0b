"""Calls, attributes, items, operators and iteration, on any kind of value."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import product

from tensortune.checker.proofs.events import Block, Call, Effect
from tensortune.checker.proofs.interpreter.variables import Variables
from tensortune.checker.proofs.libraries import namespaces, registry, torch_modules
from tensortune.checker.proofs.libraries.python import make_partial
from tensortune.checker.proofs.machine import NotUnderstoodError, UnprovableError
from tensortune.checker.proofs.values import (
    ANYTHING,
    BOOL,
    CONTAINERS,
    HAS_NAMES,
    NONE,
    Atom,
    Kind,
    Library,
    Object,
    Scalar,
    Value,
    closure,
    is_kind,
    join,
    objects,
)

CLASS, BASE, INSTANCE = "its class", "its base", "the instance"
"""Fields that no attribute can be called."""
STAYS_UNDERSTOOD = (
    *(Kind.FUNCTION, Kind.PARTIAL, Kind.TUPLE, Kind.ARRAY, Kind.TENSOR, Kind.COMPOSITE),
    *(Kind.VARIABLE, Kind.SPEC, Kind.TABLE, Kind.DATASET, Kind.TORCH),
)
"""After these have escaped, their methods still do the same."""
PRECEDENCE = (Kind.TORCH, Kind.COMPOSITE, Kind.TENSOR, Kind.VARIABLE, Kind.ARRAY, *CONTAINERS)
"""Of an operator's operands, the first of these decides what it does."""

TORCH_MODULE = Library("torch.nn.Module")


class Operations(Variables, ABC):
    """The interpreter's layer that dispatches an operation on each atom of a value."""

    @abstractmethod
    def run_function(self, function: Object, call: Call) -> Value: ...

    @abstractmethod
    def member(self, module: Object, name: str) -> Value:
        """Return a variable or submodule of one of the project's modules."""

    def is_inert(self, name: str) -> bool:
        return namespaces.is_inert(name)

    def _each(self, value: Value, operation: Callable[[Atom], Value], *others: Value) -> Value:
        """Apply an operation to all that a value may be. Where it has no model, all escapes."""
        results = []
        for atom in value:
            try:
                if type(atom) is Object and atom.escape and atom.kind not in STAYS_UNDERSTOOD:
                    raise NotUnderstoodError
                results.append(operation(atom))
            except NotUnderstoodError:
                results.append(self.unknown((atom,), *others))
        return results[0] if len(results) == 1 else join(*results)

    def method(self, receiver: Value, name: str, *args: Value) -> Value:
        return self._each(receiver, lambda a: self._special(a, Call(name, ((a,), *args))), *args)

    def _special(self, owner: Atom, call: Call) -> Value:
        return registry.apply(self, call._replace(name=f"{_prefix(owner)}.{call.name}"))

    def call(self, callee: Value, call: Call) -> Value:
        with self.inside(Block.BRANCH) if len(callee) > 1 else nullcontext():
            return self._each(callee, lambda atom: self._call(atom, call), *call.values())

    def _call(self, callee: Atom, call: Call) -> Value:
        if type(callee) is Library:
            return registry.apply(self, call._replace(name=callee.name))
        if type(callee) is not Object:
            raise NotUnderstoodError
        match callee.kind:
            case Kind.FUNCTION:
                return self.run_function(callee, call)
            case Kind.CLASS:
                instance = self.new(Kind.INSTANCE, role=callee)
                self.store(instance, CLASS, (callee,))
                self.call(self._inherited(callee, instance, "__init__"), call)
                return (instance,)
            case Kind.INSTANCE:
                methods = (self._inherited(c, callee, "__call__") for c in _classes(callee))
                return self.call(join(*methods) or self.note_unset(), call)
        return self._special(callee, call._replace(name="__call__", args=((callee,), *call.args)))

    def attribute(self, owner: Value, name: str) -> Value:
        is_gateway = name in namespaces.GATEWAYS and not is_kind(owner, *HAS_NAMES)
        if is_gateway or namespaces.is_reflection(name):
            raise UnprovableError(self.node)
        return self._each(owner, lambda atom: self._attribute(atom, name))

    def _attribute(self, owner: Atom, name: str) -> Value:
        if type(owner) is Library:
            return namespaces.member(owner.name, name)
        if type(owner) is Object and owner.kind is Kind.SCOPE:
            return self.member(owner, name)
        if type(owner) is Object and owner.kind is Kind.INSTANCE:
            own = owner.field(name)
            inherited = [self._inherited(c, owner, name, bool(own)) for c in _classes(owner)]
            found = join(own, *inherited) or self.note_unset()
            return self.emit(Effect.READ, (owner,), found, name=name)
        if type(owner) is Object and owner.kind is Kind.SUPER:
            pairs = product(owner.field(BASE), objects(owner.field(INSTANCE)))
            found = join(*(self._inherited(base, instance, name) for base, instance in pairs))
            return found or self.note_unset()
        if type(owner) is Object and owner.kind is Kind.CLASS and name in owner.fields:
            return owner.field(name)
        return self._library_attribute(_prefix(owner), owner, name)

    def _library_attribute(self, prefix: str, owner: Atom, name: str) -> Value:
        full = f"{prefix}.{name}"
        if full in registry.PROPERTIES:
            return registry.PROPERTIES[full](self, Call(full, ((owner,),)))
        if full not in registry.FUNCTIONS:
            if name.startswith("_"):  # It shows which class a library's object has.
                self.emit(Effect.INSPECT, objects((owner,)))
            raise NotUnderstoodError
        return make_partial(self, (Library(full),), Call("", ((owner,),)))

    def _inherited(self, cls: Atom, instance: Object, name: str, has_own: bool = False) -> Value:
        """Return what a class or its bases define, with functions bound to the instance."""
        if type(cls) is Library:
            if has_own or (cls != TORCH_MODULE and name != "__init__"):
                return ()
            return self._library_attribute(cls.name, instance, name)
        if type(cls) is not Object or cls.escape:
            raise NotUnderstoodError
        if name not in cls.fields:
            return join(*(self._inherited(b, instance, name, has_own) for b in cls.field(BASE)))
        return join(*(self._bound(atom, instance) for atom in cls.field(name)))

    def _bound(self, found: Atom, instance: Object) -> Value:
        if type(found) is Object and found.kind in (Kind.FUNCTION, Kind.COMPILED):
            return make_partial(self, (found,), Call("", ((instance,),)))
        if type(found) is Scalar or (type(found) is Object and found.kind is not Kind.PARTIAL):
            return (found,)
        raise NotUnderstoodError  # It may be a property.

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if namespaces.is_reflection(name):
            raise UnprovableError(self.node)
        self._each(owner, lambda atom: self._set_attribute(atom, name, value), value)

    def _set_attribute(self, owner: Atom, name: str, value: Value) -> Value:
        if type(owner) is Library and f"{owner.name}.{name}" not in namespaces.HARMLESS_SETTINGS:
            raise UnprovableError(self.node)
        if type(owner) is Library:
            return NONE
        if type(owner) is Object and f"{_prefix(owner)}.{name}" in registry.FUNCTIONS:
            raise UnprovableError(self.node)  # It replaces a method.
        if type(owner) is not Object or owner.kind not in HAS_NAMES:
            raise NotUnderstoodError
        if owner.kind is Kind.SCOPE:
            names = self.scopes[owner].names
            self.has_grown |= name not in names.shared
            names.shared.add(name)
        else:
            for cls in _classes(owner):
                self._inherited(cls, owner, name, has_own=True)  # Rules out a property.
                if is_torch_module(cls) and torch_modules.overrides_module(name):
                    raise NotUnderstoodError
        self.store(owner, name, value)
        return self.emit(Effect.WRITE, (owner,), value, name=name)

    def iterate(self, iterable: Value) -> Value:
        return self.method(iterable, "__iter__")

    def test(self, value: Value) -> None:
        """Take a value as a condition."""
        self.method(tuple(atom for atom in value if type(atom) is not Scalar), "__bool__")

    def operator(self, symbol: str, *operands: Value) -> Value:
        if symbol in ("is", "is not"):
            if NONE not in operands:
                self.emit(Effect.INSPECT, objects(*operands))
            return BOOL
        return join(*(self._operator(symbol, atoms) for atoms in product(*operands)))

    def _operator(self, symbol: str, atoms: tuple[Atom, ...]) -> Value:
        kinds = [atom.kind for atom in objects(atoms)]
        deciding = next((f"<{kind.value}>" for kind in PRECEDENCE if kind in kinds), "<scalar>")
        if symbol == "%" and type(atoms[0]) is Scalar and atoms[0].type in (str, bytes):
            deciding, symbol = "<scalar>", "%s"
        try:
            operands = tuple((atom,) for atom in atoms)
            return registry.apply(self, Call(f"{deciding}.{symbol}", operands))
        except NotUnderstoodError:
            return self.unknown(atoms)

    def augment(self, symbol: str, target: Value, operand: Value) -> Value:
        """Return the result of `target += operand`, which some kinds compute in place."""
        results = []
        for atom in target:
            if type(atom) is Object and atom.kind in (Kind.LIST, Kind.DICT, Kind.ARRAY, Kind.TORCH):
                results.append(self.method((atom,), f"{symbol}=", operand))
            else:
                results.append(self.operator(symbol, (atom,), operand))
        return join(*results)

    def unpack(self, value: Value, count: int) -> list[Value]:
        """Return the values of as many targets."""
        rows = []
        for atom in value:
            row = self.positions((atom,))
            rows.append(row if row and len(row) == count else [self.iterate((atom,))] * count)
        return [join(*(row[index] for row in rows)) for index in range(count)]

    def make_class(self, node: ast.ClassDef, bases: list[Value], body: dict[str, Value]) -> Value:
        """Create a class. One that customises more than `__init__` and `__call__` escapes."""
        made = self.new(Kind.CLASS)
        if any(map(namespaces.is_override_protocol, body)):
            raise UnprovableError(node)
        for name, value in body.items():
            self.store(made, name, value)
        self.store(made, BASE, join(*bases) or (Library("builtins.object"),))
        is_plain = len(bases) <= 1 and not node.keywords and all(map(_is_plain_base, join(*bases)))
        special = {name for name in body if name.startswith("__")} - {"__init__", "__call__"}
        overrides = is_torch_module(made) and any(map(torch_modules.overrides_module, body))
        if is_plain and not special and not overrides:
            return (made,)
        self.unknown((made,))
        return ANYTHING


def _prefix(owner: Atom) -> str:
    """Return the name under which the models of an object's methods are registered."""
    if type(owner) is Object:
        return f"<{owner.kind.value}>"
    if type(owner) is Scalar:
        return "<scalar>"
    raise NotUnderstoodError


def _classes(instance: Object) -> Iterator[Object]:
    for cls in objects(instance.field(CLASS)):
        if cls.escape:
            raise NotUnderstoodError
        yield cls


def _is_plain_base(base: Atom) -> bool:
    is_own = type(base) is Object and base.kind is Kind.CLASS and not base.escape
    return is_own or base in (TORCH_MODULE, Library("builtins.object"))


def is_torch_module(cls: Object) -> bool:
    classes = closure([cls], lambda each: objects(each.field(BASE)))
    return any(TORCH_MODULE in each.field(BASE) for each in classes)
