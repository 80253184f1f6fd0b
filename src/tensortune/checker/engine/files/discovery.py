"""Find a project's source files."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tensortune.checker.engine.files.gitignore import Ignore, Patterns, ignores_in, is_ignored
from tensortune.checker.engine.files.roots import is_too_wide
from tensortune.checker.frontend.source import SUFFIXES

ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
NEVER_SOURCE = frozenset(
    ".git .hg .svn .tox .nox .venv .eggs .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache "
    "__pycache__ __MACOSX node_modules site-packages dist-packages".split()
)
Excludes = Callable[[Path], Patterns]
"""Gives the patterns that hold for a folder's own entries."""


@dataclass
class Sources:
    """One project's files."""

    root: Path
    targets: set[Path] = field(default_factory=set)
    """The files and folders whose findings were asked for."""
    files: list[Path] = field(default_factory=list)
    unlistable: dict[Path, str] = field(default_factory=dict)
    """The folders that could not be read, each with why."""

    def is_shown(self, path: Path) -> bool:
        if self.root in self.targets:
            return True
        return path in self.targets or not self.targets.isdisjoint(path.parents)


def discover(root: Path, targets: set[Path], excludes: Excludes, obeys_git: bool = True) -> Sources:
    """Return the whole project that the targets lie in."""
    sources = Sources(root, targets)
    _Walker(sources, excludes, obeys_git).collect()
    return sources


class _Walker:
    """Fills `Sources.files`. Of several links to one file, it keeps one."""

    def __init__(self, sources: Sources, excludes: Excludes, obeys_git: bool) -> None:
        self.sources = sources
        self.excludes = excludes
        self.obeys_git = obeys_git
        self.visited: set[Path] = set()

    def collect(self) -> None:
        root, targets = self.sources.root, self.sources.targets
        is_whole = root in targets or not is_too_wide(root)
        found = list(self._walk(root, self._inherited_ignores(), recursive=is_whole))
        for target in sorted(targets):  # What is asked for is checked even if it is ignored.
            if not target.is_dir():
                if not self.excludes(target.parent).cover(target):
                    found.append(target)
            elif target not in self.visited:
                found += self._walk(target, [], recursive=True)
        real: dict[str, Path] = {}
        for path in sorted(set(found), key=lambda p: (p not in targets, p.is_symlink(), p)):
            real.setdefault(os.path.realpath(path) if path.is_symlink() else str(path), path)
        self.sources.files = sorted(real.values())

    def _inherited_ignores(self) -> list[Ignore]:
        """Return the patterns of the repository above a project that is only a part of it."""
        root = self.sources.root
        if os.path.exists(root / ".git"):
            return []
        top = next((n for n, up in enumerate(root.parents) if os.path.exists(up / ".git")), -1)
        ignores = [i for up in reversed(root.parents[: top + 1]) for i in ignores_in(up)]
        is_left_out = any(is_ignored(up.as_posix() + "/", ignores) for up in (root, *root.parents))
        return [] if is_left_out else ignores

    def _walk(self, top: Path, inherited: list[Ignore], recursive: bool) -> Iterator[Path]:
        pending = [(top, inherited)]
        while pending:
            folder, ignores = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self.sources.unlistable[folder] = error.strerror or str(error)
                continue
            if folder != top and not ENVIRONMENT_MARKERS.isdisjoint(entries):
                continue
            self.visited.add(folder)
            ignores = ignores + ignores_in(folder) if ".gitignore" in entries else ignores
            prefix = folder.as_posix().rstrip("/") + "/"
            excluded = self.excludes(folder)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and (not recursive or name in NEVER_SOURCE):
                    continue
                if not is_folder and (not name.lower().endswith(SUFFIXES) or name.startswith("._")):
                    continue
                path = prefix + name + ("/" if is_folder else "")
                if (self.obeys_git and is_ignored(path, ignores)) or excluded.match(path):
                    continue
                if is_folder:
                    pending.append((folder / name, ignores))
                else:
                    yield folder / name
