"""Find a project's root and its source files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from tensortune.checker.gitignore import Ignore, ignores_in, is_ignored, is_valid_pattern
from tensortune.core.errors import UsageError

ROOT_MARKERS = ("pyproject.toml", ".git")
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
NEVER_SOURCE = frozenset(
    ".git .hg .svn .tox .nox .venv .eggs .ipynb_checkpoints .mypy_cache .pytest_cache .ruff_cache "
    "__pycache__ __MACOSX node_modules site-packages dist-packages".split()
)


@dataclass
class Sources:
    """One project's files."""

    root: Path
    targets: set[Path] = field(default_factory=set)
    """The files and folders whose findings were asked for."""
    files: list[Path] = field(default_factory=list)
    unlistable: dict[Path, str] = field(default_factory=dict)

    def is_shown(self, path: Path) -> bool:
        return path in self.targets or not self.targets.isdisjoint(path.parents)


def discover(paths: Sequence[Path], exclude: Sequence[str]) -> list[Sources]:
    """Return each project that the paths lie in, whole."""
    targets = list(dict.fromkeys(map(_absolute, paths)))
    roots = {target: find_root(target) for target in targets}
    projects: dict[Path, Sources] = {}
    given = {root for root in set(roots.values()) if not _is_too_wide(root)}
    for target, root in roots.items():
        if not _is_marked(root):  # A folder that was given takes in those below it.
            root = next((outer for outer in reversed(root.parents) if outer in given), root)
        projects.setdefault(root, Sources(root)).targets.add(target)
    for sources in projects.values():
        _Walker(sources, _exclusions(exclude, sources.root)).collect()
    return list(projects.values())


def _absolute(path: Path) -> Path:
    if not os.path.lexists(path):
        raise UsageError(f"{path} does not exist.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _is_marked(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in ROOT_MARKERS)


def _is_too_wide(folder: Path) -> bool:
    return folder == folder.parent or folder == Path(os.path.expanduser("~")).resolve()


def find_root(target: Path) -> Path:
    own = target if target.is_dir() else target.parent
    return next((f for f in (own, *own.parents) if _is_marked(f) and not _is_too_wide(f)), own)


def _exclusions(patterns: Sequence[str], root: Path) -> GitIgnoreSpec:
    """Read `.gitignore` patterns, and also paths as a shell completes them."""
    lines = []
    for pattern in patterns:
        if not is_valid_pattern(pattern):
            raise UsageError(f"--exclude: {pattern!r} is not a valid pattern.")
        lines.append(pattern)
        if pattern.startswith(("./", "../")) or os.path.isabs(pattern):
            path = Path(pattern).resolve()
            lines += [f"/{path.relative_to(root).as_posix()}"] if root in path.parents else []
    return GitIgnoreSpec.from_lines(lines)


class _Walker:
    def __init__(self, sources: Sources, excluded: GitIgnoreSpec) -> None:
        self.sources = sources
        self.excluded = excluded
        bases = dict.fromkeys([sources.root, Path.cwd()])
        self.exclusion_bases = [base.as_posix().rstrip("/") + "/" for base in bases]
        self.visited: set[Path] = set()

    def collect(self) -> None:
        root, targets = self.sources.root, self.sources.targets
        is_whole = root in targets or not _is_too_wide(root)
        found = list(self._walk(root, self._inherited_ignores(), recursive=is_whole))
        for target in sorted(targets):  # What is asked for is checked even if it is ignored.
            if not target.is_dir():
                found += [] if self._is_excluded(target.as_posix()) else [target]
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

    def _is_excluded(self, path: str) -> bool:
        return bool(self.excluded.patterns) and any(
            path.startswith(base) and self.excluded.match_file(path.removeprefix(base))
            for base in self.exclusion_bases
        )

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
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and (not recursive or name in NEVER_SOURCE):
                    continue
                if not is_folder and (not name.endswith(".py") or name.startswith("._")):
                    continue
                path = prefix + name + "/" * is_folder
                if is_ignored(path, ignores) or self._is_excluded(path):
                    continue
                if is_folder:
                    pending.append((folder / name, ignores))
                else:
                    yield folder / name
