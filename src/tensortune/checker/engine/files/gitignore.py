"""Match paths against `.gitignore` files, and against patterns that are written like them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from tensortune.core.errors import UsageError


class Patterns(NamedTuple):
    """What a user excludes or ignores."""

    spec: GitIgnoreSpec | None = None
    bases: Sequence[str] = ()
    """The folders that the patterns start from, with their final slash."""

    @staticmethod
    def of(patterns: Sequence[str], bases: Sequence[Path]) -> "Patterns":
        """Compile a user's patterns. A path as a shell completes it starts from the last base."""
        lines = []
        for pattern in patterns:
            if not _is_valid_pattern(pattern):
                raise UsageError(f"{pattern!r} is not a valid pattern.")
            if re.search(r"\{[^}]*,", pattern):
                raise UsageError(f"{pattern!r}: patterns have no `{{a,b}}`; write one for each.")
            lines.append(pattern)
            if pattern.startswith(("./", "../")) or os.path.isabs(pattern):
                path, root = (bases[-1] / pattern).resolve(), bases[0]
                if root in path.parents:
                    lines.append(f"/{path.relative_to(root).as_posix()}")
        starts = [base.as_posix().rstrip("/") + "/" for base in dict.fromkeys(bases)]
        return Patterns(GitIgnoreSpec.from_lines(lines), starts) if lines else Patterns()

    def match(self, path: str) -> bool:
        """Whether they match an absolute path. A folder's path ends in a slash."""
        return self.spec is not None and any(
            path.startswith(base) and path != base and self.spec.match_file(path.removeprefix(base))
            for base in self.bases
        )

    def cover(self, file: Path) -> bool:
        """Whether they match a file, or a folder above it."""
        folders = [f"{up.as_posix()}/" for up in file.parents]
        return any(map(self.match, [file.as_posix(), *folders]))


class Ignore(NamedTuple):
    """One line of a `.gitignore`."""

    base: str
    """The file's folder, with its final slash."""
    regex: re.Pattern[str]
    folders_only: bool
    negated: bool


def _is_valid_pattern(line: str) -> bool:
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
        if _is_valid_pattern(name)  # Git passes over a malformed line.
        for pattern in GitIgnoreSpec.from_lines([name]).patterns
        if pattern.regex
    ]


def is_ignored(path: str, ignores: list[Ignore]) -> bool:
    """Whether Git ignores an entry. A folder's path ends in a slash.

    The last line that matches the entry itself decides. `GitIgnoreSpec` also matches through parent
    folders, which misreads `*` followed by `!*/`.
    """
    is_folder, path = path.endswith("/"), path.removesuffix("/")
    for base, regex, folders_only, negated in reversed(ignores):
        if (is_folder or not folders_only) and path.startswith(base):
            found = regex.search(path[len(base) :])
            if found and not found.lastgroup:  # The one named group is the slash after a parent.
                return not negated
    return False
