"""The options of a check: `[tool.tensortune]` in `pyproject.toml`, replaced by flags."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from tensortune.checker.engine.declared_versions import parse_release
from tensortune.checker.engine.files.gitignore import Patterns
from tensortune.checker.engine.files.roots import is_too_wide
from tensortune.checker.rules.api import Rule
from tensortune.checker.rules.registry import RULES, matching
from tensortune.core.errors import UsageError, did_you_mean
from tensortune.core.options import FAILING_LEVELS, FORMATS, LEVELS

FILE = "pyproject.toml"
MENTION = re.compile(rb"tensor[-_]?tun", re.IGNORECASE)
PATHS = ("output", "baseline", "write_baseline")
NO_FILE = (("output", "-"), ("baseline", ""))
"""The values by which these settings name no file."""
RUN_WIDE = ("format", "output", "jobs", "no_cache", "diff", "write_baseline", "each")
"""The settings that hold for a whole run. The others hold for the files below their table."""


@dataclass(frozen=True)
class Settings:
    """The options in force for some files. Each field is a key of the table, and most are flags."""

    level: str = "note"
    fail_on: str = "warning"
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Patterns = field(default_factory=Patterns)
    per_file_ignores: Sequence[tuple[Patterns, Sequence[str]]] = ()
    tensorflow_version: str | None = None
    format: str = "text"
    output: Path | None = None
    jobs: int | None = None
    no_cache: bool = False
    fix: bool = False
    unsafe_fixes: bool = False
    diff: bool = False
    baseline: Path | None = None
    write_baseline: Path | None = None
    each: bool = False

    @cached_property
    def rules(self) -> list[Rule]:
        ignored = matching(self.ignore)
        return [r for r in (matching(self.select) if self.select else RULES) if r not in ignored]

    @cached_property
    def codes(self) -> tuple[str, ...]:
        return tuple(rule.code for rule in self.rules)

    def ignored_in(self, path: Path) -> set[str]:
        """Return the codes that `per-file-ignores` leaves out for a file."""
        listed = [codes for patterns, codes in self.per_file_ignores if patterns.cover(path)]
        return {code for codes in listed for code in codes}


class SettingsTree:
    """Gives each file of a project the settings of the nearest table above it.

    `given` holds the flags, which replace the settings of every table. `run` supplies `RUN_WIDE`.
    """

    def __init__(self, root: Path, given: Mapping[str, Any], run: Settings) -> None:
        self._root, self._given, self._run = root, given, run
        self.at_root = self._complete(_nearest_table(root))
        self._settings = {root: self.at_root}
        self._owners = {root: root}

    def of_file(self, path: Path) -> Settings:
        return self.of_folder(path.parent)

    def of_folder(self, folder: Path) -> Settings:
        return self._settings[self._owner(folder)]

    def excluded_in(self, folder: Path) -> Patterns:
        return self.of_folder(folder).exclude

    def baseline_root(self, file: Path) -> Path:
        """Return the project that a file's baseline was written for: its table's, or the flag's."""
        return self._root if "baseline" in self._given else self._owner(file.parent)

    def _owner(self, folder: Path) -> Path:
        """Return the nearest folder that has a table, from this one upward; else the root."""
        unread = takewhile(lambda up: up not in self._owners, chain([folder], folder.parents))
        for each in reversed(list(unread)):
            if stored := _read_table(each):
                self._settings[each] = self._complete(stored)
            self._owners[each] = each if stored else self._owners[each.parent]
        return self._owners[folder]

    def _complete(self, stored: Settings) -> Settings:
        """Add the flags and the run-wide settings to those of a table."""
        own, run = _with_flags(stored, self._given, self._root), self._run
        # A survey checks other people's projects, so their tables alone never start a fix.
        fix = own.fix and not own.diff and (run.fix or not run.each)
        return replace(own, fix=fix, **{name: getattr(run, name) for name in RUN_WIDE})


def settings_for(root: Path, given: Mapping[str, Any]) -> Settings:
    """Return the settings at a project's root. `given` holds the flags, by their fields' names."""
    return _with_flags(_nearest_table(root), given, root)


def _nearest_table(root: Path) -> Settings:
    return next(filter(None, map(_read_table, _folders(root))), Settings())


def _with_flags(found: Settings, given: Mapping[str, Any], root: Path) -> Settings:
    if given.get("fix"):
        found = replace(found, diff=False)
    if given.get("diff", found.diff):  # The setting names the report's file, and a patch is none.
        found = replace(found, output=None)
    return replace(found, **{name: _flag_option(name, given[name], root) for name in given})


def _flag_option(name: str, value: Any, root: Path) -> Any:
    try:
        return None if value is None else _parse_option(name, value, [root, Path.cwd()])
    except UsageError as error:
        raise UsageError(f"--{name.replace('_', '-')}: {error}") from error


def _folders(root: Path) -> Iterator[Path]:
    """Yield the folders whose table may hold for a project, nearest first.

    A package without settings of its own has those of the repository around it.
    """
    for folder in (root, *root.parents):
        if folder != root and is_too_wide(folder):
            return
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _read_table(folder: Path) -> Settings | None:
    """Return the settings in a folder's `pyproject.toml`, if it has a table for us."""
    path = folder / FILE
    try:
        data = path.read_bytes() if os.path.isfile(path) else b""
        if not MENTION.search(data.replace(b"\0", b"")):  # Its faults are not ours to report.
            return None
        document = tomllib.loads(data.decode("utf-8-sig"))
        match document:
            case {"tool": {"tensortune": dict(table)}}:
                return Settings(**dict(_table_option(*item, folder) for item in table.items()))
        tables = [document, *(document.get(name) for name in ("tool", "tools"))]
        if any(MENTION.match(key.encode()) for t in tables if isinstance(t, dict) for key in t):
            raise UsageError("settings belong in a table `[tool.tensortune]`.")
        return None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"{os.path.relpath(path)}: {cause}") from error


def _table_option(key: str, value: Any, folder: Path) -> tuple[str, Any]:
    keys = [each.name.replace("_", "-") for each in fields(Settings)]
    if key not in keys:
        hint = did_you_mean(key.lower(), keys) or f" They are {', '.join(keys)}."
        raise UsageError(f"`{key}` is no setting of tensortune.{hint}")
    name = key.replace("-", "_")
    try:
        option = _parse_option(name, value, [folder])
    except UsageError as error:
        raise UsageError(f"`{key}`: {error}") from error
    if name in PATHS and option:
        option = folder / option
        # Checking somebody else's project must not overwrite your files.
        if name != "baseline" and not option.resolve().is_relative_to(folder.resolve()):
            reason = "must lie within the project; only the flag may go elsewhere"
            raise UsageError(f"`{key}` {reason}.")
    return name, option


def _parse_option(name: str, value: Any, bases: list[Path]) -> Any:
    """Check and convert the value of a flag or key. Patterns start from the `bases`."""
    if name == "exclude":
        return Patterns.of(_texts(value), bases)
    if name == "per_file_ignores":
        table = _expect(value, Mapping, 'a table such as { "tests/*" = ["TT101"] }')
        if negated := [key for key in _texts(list(table)) if key.startswith("!")]:
            reason = "a key cannot start with `!`; name the files instead"
            raise UsageError(f"{negated[0]!r}: {reason}.")
        return [(Patterns.of([key], bases), _codes(table[key])) for key in table]
    return None if (name, value) in NO_FILE else READERS[name](value)


def _expect(value: Any, kind: Any, description: str) -> Any:
    if not isinstance(value, kind):
        raise UsageError(f"{value!r} is not {description}.")
    return value


def _texts(value: Any) -> list[str]:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    items = _expect(value, list | tuple | set | frozenset, "a list of strings")
    return [_expect(item, str, "a string") for item in items]


def _selectors(value: Any) -> list[str]:
    matching(_texts(value))
    return _texts(value)


def _codes(value: Any) -> list[str]:
    return [rule.code for rule in matching(_texts(value))]


def _one_of(choices: Sequence[str]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if value not in choices:
            hint = did_you_mean(str(value), choices)
            raise UsageError(f"{value!r} is not one of {', '.join(choices)}.{hint}")
        return str(value)

    return read


def _version(value: Any) -> str:
    parse_release(_expect(value, str, "in quotes, without which 2.10 would be read as 2.1"))
    return str(value)


def _jobs(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise UsageError(f"{value!r} is not a whole number above 0.")
    return value


READERS: dict[str, Callable[[Any], Any]] = {
    "level": _one_of(list(LEVELS)),
    "fail_on": _one_of(FAILING_LEVELS),
    "format": _one_of(FORMATS),
    "select": _selectors,
    "ignore": _selectors,
    "tensorflow_version": _version,
    "jobs": _jobs,
    **dict.fromkeys(PATHS, lambda value: Path(_expect(value, str | os.PathLike, "a path"))),
    **dict.fromkeys(
        ("no_cache", "fix", "unsafe_fixes", "diff", "each"),
        lambda value: _expect(value, bool, "true or false"),
    ),
}
