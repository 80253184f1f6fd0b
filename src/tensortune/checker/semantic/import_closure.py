"""Import closures: the files that can be loaded with a file, and the names that they use."""

from collections.abc import Iterable, Iterator

from tensortune.checker.frontend.ir import GLOBAL, STAR_IMPORT
from tensortune.checker.semantic.program import File, Group
from tensortune.checker.semantic.query.memo import memoized
from tensortune.core.graphs import breadth_first

Edges = dict[File, list[File]]
FileSets = dict[File, int]
"""For each file, a set of files with one bit for each. A large library has thousands of both."""


@memoized
def _bits(group: Group) -> FileSets:
    files = (file for each in group.program.groups for file in each.files)
    return {file: 1 << position for position, file in enumerate(files)}


def _spread(sets: FileSets, edges: Edges) -> FileSets:
    """Add each file's set to those of all the files that the edges lead to."""
    found, changed = dict(sets), list(sets)
    while changed:
        grown: FileSets = {}
        for file in changed:
            for other in edges.get(file, ()):
                if (joined := found[other] | found[file]) != found[other]:
                    found[other] = grown[other] = joined
        changed = list(grown)
    return found


def _together(group: Group, users: Edges) -> FileSets:
    """Return for each file its direct and indirect users, and all that those use."""
    used: Edges = {}
    for target, files in users.items():
        for file in files:
            used.setdefault(file, []).append(target)
    return _spread(_spread(_bits(group), users), used)


@memoized
def _loaded_together(group: Group) -> FileSets:
    return _together(group, group.importers)


@memoized
def _sharing_objects(group: Group) -> FileSets:
    users: Edges = {}
    for file in group.files:
        for source in dict.fromkeys(_sources(file)):
            users.setdefault(source, []).append(file)
    return _together(group, users)


def _sources(file: File) -> Iterator[File]:
    """Yield the modules that a file takes names from. A package only stands for those names."""
    modules, group = file.program.modules, file.group
    for dots, module, name in file.ir.imports:
        if (stem := file.imports.get((dots, module))) is None:
            continue
        if (*stem, name) in file.program.stems:
            stem, name = (*stem, name), ""
        source = modules.get(stem)
        if source and not source.path.endswith("__init__.py"):
            yield source
            continue
        names = file.ir.mentions if name in ("", STAR_IMPORT) else [name]
        definers = [other for each in names for other in group.files_mentioning(GLOBAL + each)]
        inside = [other for other in definers if other.stem[: len(stem)] == stem]
        yield from inside
        if source and not inside:
            yield source


def files_sharing_objects(file: File, others: list[File]) -> list[File]:
    """Return those of some files to which imports and calls may bring an object from this one."""
    if len(others) < 2 and all(other is file for other in others):
        return others
    bits, together = _bits(file.group), _sharing_objects(file.group)[file]
    return [other for other in others if bits[other] & together]


def is_mentioned_with(file: File, names: Iterable[str]) -> bool:
    """Whether the file, one that imports it, or any that those import, mentions such a name."""
    group = file.group
    if mentioning := _mentioning(group, *names):
        return bool(_loaded_together(group)[file] & mentioning)
    return False


@memoized
def _mentioning(group: Group, *names: str) -> int:
    groups, bits = group.program.groups, _bits(group)
    return sum({bits[f] for each in groups for name in names for f in each.files_mentioning(name)})


@memoized
def importers_of(file: File) -> list[File]:
    """Return the file, and all that import it in one or more steps, unit tests too."""
    groups = file.program.groups
    users = breadth_first(
        [file], lambda each: [f for g in groups for f in g.importers.get(each, ())]
    )
    return sorted(users, key=lambda each: (each is not file, each.path))


def module_names(file: File) -> tuple[str, ...]:
    """Return the names of the file and of those that import it. Loading any of them runs it."""
    return tuple(sorted({each.stem[-1].partition(".")[0] for each in importers_of(file)}))
