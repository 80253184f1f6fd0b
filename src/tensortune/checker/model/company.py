"""The names that are used in any program which a file can be part of."""

from collections.abc import Iterable

from tensortune.checker.model.memo import remembered
from tensortune.checker.model.program import File, Group
from tensortune.checker.model.walks import reachable


@remembered
def _imported(group: Group) -> dict[File, list[File]]:
    found: dict[File, list[File]] = {}
    for target, importers in group.importers.items():
        for importer in importers:
            found.setdefault(importer, []).append(target)
    return found


def _closure(start: Iterable[File], edges: dict[File, list[File]]) -> set[File]:
    return set(reachable(start, lambda file: edges.get(file, ())))


@remembered
def _company(file: File) -> set[File]:
    return _closure(_closure([file], file.group.importers), _imported(file.group))


def is_mentioned_with(file: File, names: Iterable[str]) -> bool:
    """Whether the file, one that imports it, or any that those import, mentions such a name."""
    groups = file.program.groups
    users = [other for name in names for each in groups for other in each.files_mentioning(name)]
    return bool(users) and not _company(file).isdisjoint(users)


def module_names(file: File) -> tuple[str, ...]:
    """Return the names of the file and of those that import it. Loading any of them runs it."""
    names = {each.stem[-1].partition(".")[0] for each in _closure([file], file.group.importers)}
    return tuple(sorted(names))
