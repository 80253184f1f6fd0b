"""Resolve a project's imports to its files, and group the files into connected components."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from tensortune.checker.frameworks.registry import FRAMEWORKS
from tensortune.checker.frontend.ir import Component, LinkedFile, PackedIR, Stem
from tensortune.checker.rules.registry import RULES

CHECKED_PACKAGES = frozenset[str]().union(*(rule.packages for rule in RULES))


def link(root_name: str, irs: dict[str, PackedIR]) -> list[Component]:
    """Resolve the imports of each file, and split the project into connected components."""
    modules = _Modules(root_name, irs)
    leaders: dict[Stem, Stem] = {}  # A union-find structure over the folders.

    def leader(folder: Stem) -> Stem:
        while (next_up := leaders.setdefault(folder, folder)) != folder:
            leaders[folder] = leaders[next_up]
            folder = next_up
        return folder

    linked: Component = {}
    for path in sorted(irs):
        folder, found = modules.folders[path], {}
        for dots, module, name in irs[path].imports:
            if stem := modules.find(folder, dots, module):
                found[dots, module] = stem
                for target in filter(None, map(modules.files.get, (stem, (*stem, name)))):
                    leaders[leader(modules.folders[target])] = leader(folder)
        linked[path] = LinkedFile(irs[path], modules.stems[path], found)
    components: dict[Stem, Component] = defaultdict(dict)
    for path, file in linked.items():
        components[leader(modules.folders[path])][path] = file
    return list(components.values())


def ambiguous_importers(root_name: str, irs: dict[str, PackedIR]) -> list[str]:
    """Return the files with an import that fits several files, of which the link is a guess."""
    modules = _Modules(root_name, irs)
    return [
        path
        for path, ir in irs.items()
        if any(not dots and modules.is_ambiguous(name) for dots, name, _ in ir.imports)
    ]


def is_checked(component: Component) -> bool:
    """Whether a component imports a package that some rule is about."""
    modules = (module for file in component.values() for _, module, _ in file.ir.imports)
    return any(module.partition(".")[0] in CHECKED_PACKAGES for module in modules)


class _Modules:
    """An index of a project's modules, to resolve imports without knowing `sys.path`."""

    def __init__(self, root_name: str, paths: Iterable[str]) -> None:
        self.files: dict[Stem, str] = {}
        self.stems: dict[str, Stem] = {}
        self.folders: dict[str, Stem] = {}
        self.packages: set[Stem] = set()
        self.known: set[Stem] = set()
        for path in sorted(paths):
            stem = (root_name, *path.removesuffix(".py").split("/"))
            self.folders[path] = stem[:-1]
            if stem[-1] == "__init__":
                stem = stem[:-1]
                self.packages.add(stem)
            self.stems[path], self.files[stem] = stem, path
            self.known.update(stem[:length] for length in range(1, len(stem) + 1))
        self._by_name: dict[str, list[Stem]] = defaultdict(list)
        for stem in sorted(self.known):
            self._by_name[stem[-1]].append(stem[:-1])
        self._found: dict[tuple[Stem, str], Stem | None] = {}

    def find(self, folder: Stem, dots: int, module: str) -> Stem | None:
        """Return the module that an import in a folder means, if it is the project's."""
        if dots:
            stem = (*folder[: max(len(folder) - dots + 1, 0)], *filter(None, module.split(".")))
            return stem if stem in self.known else None
        key = (folder, module)
        if key not in self._found:
            self._found[key] = self._absolute(folder, tuple(module.split(".")))
        return self._found[key]

    def is_ambiguous(self, module: str) -> bool:
        parts = tuple(module.split("."))
        bases = (base for base in self._by_name.get(parts[0], ()) if base not in self.packages)
        return (
            parts[0] not in FRAMEWORKS.reserved_packages
            and sum(base + parts in self.known for base in bases) > 1
        )

    def _absolute(self, folder: Stem, parts: Stem) -> Stem | None:
        """Try the script's own folder and those above, then any that could be on the path."""
        if parts[0] in FRAMEWORKS.reserved_packages or parts[0] not in self._by_name:
            return None
        above = [folder[:length] for length in range(len(folder), -1, -1)]
        for base in above:
            if base not in self.packages and base + parts in self.files:
                return base + parts
        if parts[0] in sys.stdlib_module_names:
            return None
        # Python 2 and scripts inside packages import their siblings; namespaces have no file.
        for places in (self.files, self.known):
            for base in above:
                if base + parts in places:
                    return base + parts
        return self._nearest(folder, parts)

    def _nearest(self, folder: Stem, parts: Stem) -> Stem | None:
        """Return the one match that shares the longest path with the importing folder."""
        by_distance = defaultdict(list)
        for base in self._by_name[parts[0]]:
            if base not in self.packages and base + parts in self.known:
                shared = next(n for n in range(len(base), -1, -1) if base[:n] == folder[:n])
                by_distance[shared].append(base + parts)
        nearest = by_distance[max(by_distance)] if by_distance else []
        return nearest[0] if len(nearest) == 1 else None
