"""Resolve names through enclosing scopes, imports and re-exports."""

import builtins
from functools import cache

from tensortune.checker.frontend.ir import OTHER_STORE, STAR_IMPORT, Scope, Stem, Tag
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.points_to.objects import (
    ANYTHING,
    Allocation,
    External,
    Module,
    distinct,
    external_names,
    union,
)
from tensortune.checker.semantic.program import (
    Body,
    File,
    Frame,
    Pointee,
    PointsToSet,
    Program,
    Value,
)
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.checker.semantic.stdlib import FLOAT_CONSTANTS, SPELLINGS

BUILTINS = frozenset(dir(builtins)) | {"xrange", "unicode", "long", "raw_input"}
NAMED = (Tag.FREE, Tag.ATTR, Tag.IMPORT)


@cache
def external(name: str) -> PointsToSet:
    """Return the points-to set of a library's dotted name."""
    if name in FLOAT_CONSTANTS:
        return (Allocation(Kind.FLOAT),)
    if name.endswith("flags.FLAGS"):
        return (Allocation(Kind.PARSED_OPTIONS),)
    parts = name.split(".")
    if parts.count(parts[-1]) > 2:  # A loop such as `node = node.parent` would go on for ever.
        return ANYTHING
    return (External(SPELLINGS.get(name, name)),)


def binding_frame(frame: Frame, name: str) -> Frame:
    """Return the frame whose variable a free name is, or else the module's."""
    if name in frame.body.code.shared:
        return frame
    while outer := frame.closure:
        frame = outer
        if frame.body.scope != Scope.CLASS and name in frame.body.code.bindings:
            break
    return frame


def may_be_import(value: Value) -> bool:
    """Whether a chain of attributes starts at an import or a global, which are cheap to resolve."""
    root = value.root
    if root.tag == Tag.FREE:
        frame = binding_frame(root.frame, root.identifier)
        return frame.body.parent is None or _may_come_from_import(root.merged)
    if root.tag in (Tag.PHI, Tag.UNPACK) or (root.tag == Tag.CALL and len(root.inputs) == 1):
        return _may_come_from_import(root.merged)  # As in `tf, version = import_tensorflow()`.
    return root.tag == Tag.IMPORT


@fixpoint(False)
def _may_come_from_import(value: Value) -> bool:
    if value.tag == Tag.FREE:
        name = value.identifier
        return any(map(may_be_import, binding_frame(value.frame, name).bound_to(name)))
    return any(map(may_be_import, value.operands))


def library_names(value: Value) -> list[str]:
    """Return the library names that a value is spelt as, without tracing any parameter."""
    return external_names(value) if may_be_import(value) else []


def is_library(value: Value) -> bool:
    """Whether a value can only be a name from outside the project, such as `np.zeros`."""
    return may_be_import(value) and all(type(pointee) is External for pointee in value.points_to)


def rebindings(owner: Body, name: str) -> list[Value]:
    """Return the `global` and `nonlocal` assignments to a body's variable."""
    return [
        store
        for body in owner.file.mentioning(OTHER_STORE + name)
        for store in body.frame.named(name, Tag.STORE_NAME)
        if binding_frame(body.frame, name).body is owner
    ]


def assigned_values(frame: Frame, name: str) -> list[Value]:
    """Return all that a frame's variable is assigned, also by `global` and `nonlocal`."""
    return frame.bound_to(name) + [store.stored for store in rebindings(frame.body, name)]


def lookup(frame: Frame, name: str) -> PointsToSet:
    """Return the points-to set of a name that a frame reads from an outer scope."""
    frame = binding_frame(frame, name)
    if frame.body.parent:
        return union(assigned_values(frame, name))
    return _global(frame.body.file, name)


@fixpoint(())
def _global(file: File, name: str) -> PointsToSet:
    found = _exported(file, name, set())
    if found is not None:
        return found
    if name in BUILTINS:
        return external(f"builtins.{name}")
    outside = _outside_stars(file)
    return external(f"{outside[0]}.{name}") if len(outside) == 1 else ANYTHING


def _outside_stars(file: File) -> list[str]:
    """Return the libraries from which a file imports `*`."""
    return [
        module
        for dots, module, name in file.ir.imports
        if name == STAR_IMPORT and not dots and (dots, module) not in file.imports
    ]


@memoized
def _star_sources(file: File) -> list[File]:
    """Return the project's modules from which a file imports `*`."""
    stems = [file.imports.get((d, m), ()) for d, m, name in file.ir.imports if name == STAR_IMPORT]
    return list(filter(None, map(file.program.modules.get, stems)))


@memoized
def importers(file: File) -> list[File]:
    """Return the files that import a module, or a package or module that passes its names on."""
    known = file.group.importers
    found = dict.fromkeys(known.get(file, ()))
    for importer in known.get(file, ()):
        if importer.path.endswith("__init__.py") or file in _star_sources(importer):
            found.update(dict.fromkeys(known.get(importer, ())))
    return list(found)


def _exported(file: File, name: str, seen: set[File]) -> PointsToSet | None:
    """Return the points-to set of a global, also through `import *`; None if nothing binds it."""
    if values := assigned_values(file.body(0).frame, name):
        return union(values)
    seen.add(file)
    for source in reversed(_star_sources(file)):
        if source not in seen and (found := _exported(source, name, seen)) is not None:
            return found
    return None


def member(program: Program, stem: Stem, name: str) -> PointsToSet:
    """Return the points-to set of a project module's attribute."""
    found = _member(program.modules[stem], name) if stem in program.modules else None
    if found:
        return found
    if (*stem, name) in program.stems:
        return (Module((*stem, name)),)
    return ANYTHING if found is None else ()


@fixpoint(())
def _member(file: File, name: str) -> PointsToSet | None:
    return _exported(file, name, set())


def resolve_import(value: Value) -> PointsToSet:
    """Return the points-to set of an IMPORT."""
    dots, module, name = value.import_parts
    file = value.body.file
    stem = file.imports.get((dots, module))
    if stem is None:
        return ANYTHING if dots else external(f"{module}.{name}" if name else module)
    if not name:
        return (Module(stem),)
    if stem == file.stem and (*stem, name) in file.program.stems:
        return (Module((*stem, name)),)
    return member(file.program, stem, name)


@fixpoint(False)
def is_definition_name(file: File, name: str) -> bool:
    """Whether a global is only a function, a class or a library's. It evaluates nothing."""
    values = assigned_values(file.body(0).frame, name)
    return all(map(_is_definition, values)) if values else name in BUILTINS


def _is_definition(value: Value) -> bool:
    while value.is_decoration:
        value = value.decorated
    if value.tag == Tag.PHI:
        return all(map(_is_definition, value.operands))
    if value.tag != Tag.IMPORT:
        return value.tag in (Tag.FUNCTION, Tag.CLASS)
    dots, module, name = value.import_parts
    stem = value.body.file.imports.get((dots, module))
    source = value.program.modules.get(stem) if stem else None
    return is_definition_name(source, name) if source and name else not (stem or dots)


def resolve_dotted(frame: Frame, path: str) -> PointsToSet:
    """Return the points-to set of a dotted name, as an annotation spells it."""
    first, *rest = path.split(".")
    pointees = lookup(frame, first)
    for name in rest:
        found: list[Pointee] = []
        for pointee in pointees:
            if type(pointee) is External:
                found += external(f"{pointee.name}.{name}")
            elif type(pointee) is Module:
                found += member(frame.body.program, pointee.stem, name)
        pointees = distinct(found)
    return pointees


def reads_named(body: Body, *words: str) -> list[Value]:
    """Return the reads that are spelt with one of these last, or with the module's alias for it."""
    aliases, known, named = body.file.ir.aliases, body.by_name, body.frame.named
    reads = [read for word in words if word in known for read in named(word, *NAMED)]
    others = [a for word in words if word in aliases for a in aliases[word] if a not in words]
    return reads + [read for alias in others for read in named(alias, Tag.FREE)]


def calls_named(body: Body, *words: str) -> list[Value]:
    """Return the calls, also as a decorator, whose callee is one of `reads_named`."""
    return [call for read in reads_named(body, *words) for call in read.calls]


def library_calls(body: Body, *names: str) -> list[Value]:
    """Return the calls of the library functions with these full names."""
    calls = calls_named(body, *dict.fromkeys(name.rpartition(".")[2] for name in names))
    return [call for call in calls if not set(names).isdisjoint(library_names(call.callee))]
