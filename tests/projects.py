"""Write miniature projects to disk and check them."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from textwrap import dedent

from tensortune.checker.engine.run import check
from tensortune.core.results.check import Finding


def write_project(root: Path, files: Mapping[str, str]) -> None:
    """Write each text dedented and without leading blank lines, so that its code is on line 1."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def check_project(root: Path, files: Mapping[str, str]) -> list[Finding]:
    """Return the findings of every level, with paths relative to the root."""
    write_project(root, files)
    # Keeps the search for a project root from reaching a folder above.
    (root / ".git").mkdir(exist_ok=True)
    with contextlib.chdir(root):
        report = check([root], jobs=1)
    # A file that failed would otherwise pass for one that is rightly silent.
    assert not report.skipped, report.skipped
    return list(report.findings)
