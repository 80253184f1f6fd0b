"""Apply `.gitignore` files during a walk, which does not enter ignored folders."""

import re
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec


class Ignore(NamedTuple):
    """One line of a `.gitignore`."""

    base: str
    """The file's folder, with its final slash."""
    regex: re.Pattern[str]
    folders_only: bool
    negated: bool


def is_valid_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def ignores_in(folder: Path) -> list[Ignore]:
    try:
        text = (folder / ".gitignore").read_text("utf-8-sig", errors="surrogateescape")
    except OSError:
        return []
    base = folder.as_posix().rstrip("/") + "/"
    lines = [(line.rstrip().removesuffix("/"), line.rstrip()) for line in text.splitlines()]
    return [
        Ignore(base, pattern.regex, folders_only=name != line, negated=not pattern.include)
        for name, line in lines
        if is_valid_pattern(name)  # Git passes over a malformed line.
        for pattern in GitIgnoreSpec.from_lines([name]).patterns
        if pattern.regex
    ]


def is_ignored(path: str, ignores: list[Ignore]) -> bool:
    """The last line that matches the entry itself decides. A folder's path ends in a slash.

    `GitIgnoreSpec` also matches through parent folders, which misreads `*` followed by `!*/`.
    """
    is_folder, path = path.endswith("/"), path.removesuffix("/")
    for base, regex, folders_only, negated in reversed(ignores):
        if (is_folder or not folders_only) and path.startswith(base):
            found = regex.search(path[len(base) :])
            if found and not found.lastgroup:  # The one named group is the slash after a parent.
                return not negated
    return False
