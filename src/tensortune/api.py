"""`tensortune.check`, for programs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from tensortune.core.errors import UsageError
from tensortune.core.results.check import Report

Path = str | os.PathLike[str]


def check(
    paths: Path | Iterable[Path] = ".",
    *,
    level: Literal["warning", "note", "all"] | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    per_file_ignores: Mapping[str, Sequence[str]] | None = None,
    tensorflow_version: str | None = None,
    baseline: Path | None = None,
    no_cache: bool | None = None,
    fix: bool = False,
    unsafe_fixes: bool | None = None,
    jobs: int = 1,
) -> Report:
    """Find performance problems in source code, as `tensortune check` does.

    An argument replaces every file's setting of that name. Files are changed only with `fix`,
    whatever the settings say. Wrong input raises a `ValueError` that names the cause. A file
    that could not be fixed is named in the report's `failures`.
    """
    options = dict(locals())
    from tensortune.checker.engine.run import CheckRun

    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not all(isinstance(path, str | os.PathLike) for path in listed):
        raise UsageError(f"paths: {paths!r} is neither a path nor a list of paths.")
    given = {
        name: value for name, value in options.items() if value is not None and name != "paths"
    }
    run = CheckRun(listed, given | {"diff": False, "each": False, "write_baseline": None})
    report = run.report(lambda message: None)
    return replace(report, findings=tuple(report.shown()))
