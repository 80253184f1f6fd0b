"""Find the project that a path lies in."""

import os
from collections.abc import Sequence
from pathlib import Path

from tensortune.core.errors import UsageError

ROOT_MARKERS = ("pyproject.toml", ".git")


def group_by_project(paths: Sequence[Path]) -> dict[Path, set[Path]]:
    """Return the paths, made absolute, under the root of each one's project."""
    roots = {target: find_root(target) for target in map(absolute, paths)}
    projects: dict[Path, set[Path]] = {}
    given = {root for root in set(roots.values()) if not is_too_wide(root)}
    for target, root in roots.items():
        if not is_marked(root):  # A folder that was given takes in those below it.
            root = next((outer for outer in reversed(root.parents) if outer in given), root)
        projects.setdefault(root, set()).add(target)
    return projects


def absolute(path: Path) -> Path:
    """Return an existing path from the file system's root. A link to a file keeps its name."""
    if not os.path.lexists(path):
        raise UsageError(f"{path} does not exist.")
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def is_marked(folder: Path) -> bool:
    """Whether a folder has a `pyproject.toml` or a `.git`."""
    return any(os.path.exists(folder / marker) for marker in ROOT_MARKERS)


def is_too_wide(folder: Path) -> bool:
    """Whether a folder is the home folder or the file system's root, which are no project."""
    return folder == folder.parent or folder == Path(os.path.expanduser("~")).resolve()


def outermost_root(root: Path) -> Path:
    """Return the repository that a project is a part of, or else the outermost project."""
    marked = [up for up in (root, *root.parents) if is_marked(up) and not is_too_wide(up)]
    repositories = [folder for folder in marked if os.path.exists(folder / ".git")]
    return [*repositories, *reversed(marked), root][0]


def find_root(target: Path) -> Path:
    """Return the nearest marked folder from a path upward, or else the path's own folder."""
    own = target if target.is_dir() else target.parent
    return next((f for f in (own, *own.parents) if is_marked(f) and not is_too_wide(f)), own)
