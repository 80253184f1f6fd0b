"""Find the file that an import means, and which files belong together."""

import sys
from collections import defaultdict

from tensortune.checker.knowledge.python import words
from tensortune.checker.knowledge.tensorflow import PACKAGES
from tensortune.checker.model.program import File, Group, Program

Stem = tuple[str, ...]
NEVER_LOCAL = PACKAGES | words("numpy torch tqdm six builtins functools itertools sys os")
"""Projects often name a file or folder after the library that it wraps."""


class Modules:
    """The project's files and folders. Each stem starts with the name of the root folder."""

    def __init__(self, program: Program, root_name: str) -> None:
        self.files: dict[Stem, File] = {}
        self.stems: dict[File, Stem] = {}
        self.packages: set[Stem] = set()
        self.known: set[Stem] = set()
        for file in program.files.values():
            stem = self.stems[file] = (root_name, *file.path.removesuffix(".py").split("/"))
            if stem[-1] == "__init__":
                stem = stem[:-1]
                self.packages.add(stem)
            if stem not in self.files or stem in self.packages:
                self.files[stem] = file
            self.known.update(stem[:length] for length in range(1, len(stem) + 1))
        self._by_name: dict[str, list[Stem]] = defaultdict(list)
        for stem in sorted(self.known):
            self._by_name[stem[-1]].append(stem[:-1])
        self._found: dict[tuple[Stem, str], Stem | None] = {}
        self.importers: dict[File, list[File]] = defaultdict(list)
        program.memo[Modules] = self

    @staticmethod
    def of(file: File) -> "Modules":
        return file.program.memo[Modules]  # type: ignore[no-any-return]

    def find(self, file: File, dots: int, module: str) -> Stem | None:
        folder = self.stems[file][:-1]
        if dots:
            stem = (*folder[: max(len(folder) - dots + 1, 0)], *filter(None, module.split(".")))
            return stem if stem in self.known else None
        key = (folder, module)
        if key not in self._found:
            self._found[key] = self._absolute(folder, tuple(module.split(".")))
        return self._found[key]

    def _absolute(self, folder: Stem, parts: Stem) -> Stem | None:
        """Try the script's own folder and those above, then any folder that could be on the path."""
        if parts[0] in NEVER_LOCAL or parts[0] not in self._by_name:
            return None
        standard = parts[0] in sys.stdlib_module_names
        above = [folder[:length] for length in range(len(folder), -1, -1)]
        if folder not in self.packages and folder + parts in self.files:
            return folder + parts
        for base in above:
            if base not in self.packages and base + parts in self.files:
                return base + parts
        if standard:
            return None
        # Python 2 and scripts inside packages import their siblings; namespaces have no file.
        for places in (self.files, self.known):
            for base in above:
                if base + parts in places:
                    return base + parts
        return self._nearest(folder, parts)

    def _nearest(self, folder: Stem, parts: Stem) -> Stem | None:
        by_distance = defaultdict(list)
        for base in self._by_name[parts[0]]:
            if base not in self.packages and base + parts in self.known:
                shared = next(n for n in range(len(base), -1, -1) if base[:n] == folder[:n])
                by_distance[shared].append(base + parts)
        nearest = by_distance[max(by_distance)] if by_distance else []
        return nearest[0] if len(nearest) == 1 else None

    def form_groups(self) -> list[Group]:
        leaders: dict[Stem, Stem] = {}

        def leader(folder: Stem) -> Stem:
            while (next_up := leaders.setdefault(folder, folder)) != folder:
                leaders[folder] = leaders[next_up]
                folder = next_up
            return folder

        packages: dict[Stem, set[str]] = defaultdict(set)
        for file, stem in self.stems.items():
            for dots, module, name in file.summary.imports:
                found = self.find(file, dots, module)
                if found is None:
                    packages[stem[:-1]].add(module.partition(".")[0])
                    continue
                for target in filter(None, map(self.files.get, (found, (*found, name)))):
                    self.importers[target].append(file)
                    leaders[leader(self.stems[target][:-1])] = leader(stem[:-1])
        members: dict[Stem, list[File]] = defaultdict(list)
        for file, stem in self.stems.items():
            members[leader(stem[:-1])].append(file)
        groups = []
        for files in members.values():
            folders = {self.stems[file][:-1] for file in files}
            groups.append(Group(files, {name for folder in folders for name in packages[folder]}))
            for file in files:
                file.group = groups[-1]
        return groups
