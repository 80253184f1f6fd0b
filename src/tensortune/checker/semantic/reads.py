"""Find the reads of an attribute or a global, indexed by the objects that each read may give.

A common name is read all over a large library, nearly always from something else. So only those
reads are evaluated that lie in a file which the value can reach, or go through `self` in a related
class.
"""

from collections.abc import Hashable, Iterable, Iterator

from tensortune.checker.frontend.ir import STAR_IMPORT, Tag, Term
from tensortune.checker.semantic.classes import only_class_with, related_classes
from tensortune.checker.semantic.import_closure import files_sharing_objects
from tensortune.checker.semantic.names import lookup, may_be_import
from tensortune.checker.semantic.points_to.objects import External, identity
from tensortune.checker.semantic.program import Body, File, Group, Value
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.core.graphs import breadth_first

Reads = dict[Hashable, list[Value]]


def attribute_reads(group: Group, name: str, classes: list[Body]) -> Iterator[Reads]:
    """Yield the reads of an attribute that objects of these classes have."""
    files = group.files_mentioning(name)
    if classes and not only_class_with(group, name):  # That one is found on unknown objects too.
        own_files = dict.fromkeys(cls.file for cls in classes)
        files = list(
            dict.fromkeys(f for own in own_files for f in files_sharing_objects(own, files))
        )
    yield from (_from_other_objects(file, name) for file in files)
    for cls in dict.fromkeys(each for own in classes for each in related_classes(own)):
        if cls in _methods_mentioning(cls.file, name):
            yield _from_self(cls, name)


def global_reads(file: File, name: str) -> Iterator[Reads]:
    """Yield the reads of a module's variable: there, where it is imported, and as an attribute."""
    yield _of_global(file, name)


@fixpoint({})
def _of_global(file: File, name: str) -> Reads:
    importers = _importers_by_name(file.group)
    sources = list(breadth_first([file], lambda source: importers.get((source, STAR_IMPORT), ())))
    users = [*sources, *(user for source in sources for user in importers.get((source, name), ()))]
    reads = [
        read
        for user in dict.fromkeys(users)
        for body in user.mentioning(name)
        for read in body.frame.named(name, Tag.FREE, Tag.IMPORT)
    ]
    others = [user for source in sources for user in importers.get((source, ""), ())]
    if file in file.group.importers:  # After `import package`, a file may go on to the module.
        others += file.group.files_mentioning(file.stem[-1])
    for other in dict.fromkeys([file, *others]):
        if name in other.ir.mentions:
            reads += _not_from_self(other, name)
    return _by_identity(filter(may_be_import, reads))


@memoized
def _importers_by_name(group: Group) -> dict[tuple[File, str], list[File]]:
    """Return the files that import each name of a module. No name stands for the module itself."""
    found: dict[tuple[File, str], list[File]] = {}
    modules = group.program.modules
    for file in group.files:
        for dots, module, name in file.ir.imports:
            stem = file.imports.get((dots, module), ())
            for source, taken in ((modules.get(stem), name), (modules.get((*stem, name)), "")):
                if source:
                    found.setdefault((source, taken), []).append(file)
    return found


def _by_identity(reads: Iterable[Value]) -> Reads:
    found: Reads = {}
    for read in reads:
        for key in dict.fromkeys(map(identity, read.points_to)):
            found.setdefault(key, []).append(read)
    return found


@fixpoint({})
def _from_self(cls: Body, name: str) -> Reads:
    methods = _methods_mentioning(cls.file, name)[cls]
    reads = (read for method in methods for read in method.frame.named(name, Tag.ATTR))
    return _by_identity(r for r in reads if _is_self(r.body, r.frame.terms, r.inputs[0]))


@fixpoint({})
def _from_other_objects(file: File, name: str) -> Reads:
    return _by_identity(_not_from_self(file, name))


@memoized
def _not_from_self(file: File, name: str) -> list[Value]:
    """Return a file's reads of an attribute, but for those from `self` or from a library."""
    return [
        body.frame.value(index)
        for body in file.mentioning(name)
        for index in _foreign_reads(body, body.peek().terms, name)
    ]


def _foreign_reads(body: Body, terms: list[Term], name: str) -> Iterator[int]:
    for index, (tag, operands, label, _) in enumerate(terms):
        if label == name and tag == Tag.ATTR and not _is_self(body, terms, operands[0]):
            base, _, root, _ = terms[operands[0]]
            if base != Tag.FREE or body.is_nested or not _is_library_module(body.file, root):
                yield index


@memoized
def _is_library_module(file: File, name: str) -> bool:
    return set(map(type, lookup(file.body(0).frame, name))) == {External}


def _is_self(body: Body, terms: list[Term], index: int) -> bool:
    """Whether a term is `self` or `super()`."""
    tag, operands, label, _ = terms[index]
    if tag == Tag.CALL:
        tag, _, label, _ = terms[operands[0]]
        return body.owner is not None and (tag, label) == (Tag.FREE, "super")
    return body.owner is not None and (index, tag, label) == (0, Tag.PARAM, "self")


@memoized
def _methods_mentioning(file: File, name: str) -> dict[Body, list[Body]]:
    found: dict[Body, list[Body]] = {}
    for body in file.mentioning(name):
        if body.owner:
            found.setdefault(body.owner, []).append(body)
    return found
