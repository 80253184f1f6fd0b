"""Record today's findings, so that later checks show only new ones."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tensortune.checker.engine.files.roots import find_root, is_marked
from tensortune.core.errors import UsageError
from tensortune.core.files import write_output
from tensortune.core.results.check import Finding, Level

VERSION = 1
FORMAT = "tensortune-baseline"
DECLARATION = re.compile(rb'"format":\s*"%s"' % FORMAT.encode())
AMBIGUOUS = (
    " (the baseline accepts fewer of these equal findings; an earlier one may be the new one)"
)


class Entry(NamedTuple):
    """What identifies a finding in a baseline. It has no line, so that code may move."""

    path: str
    code: str
    function: str
    source: str

    @staticmethod
    def of(finding: Finding, start: Path) -> "Entry":
        path = Path(os.path.relpath(finding.path, start)).as_posix()
        return Entry(path, finding.code, finding.function, finding.normalised)


@dataclass
class Baseline:
    """A file of accepted findings, with how often each occurs."""

    path: Path
    relative_to: str = "baseline"
    """Where its paths start: at the project or folder that holds it, or at the checked project."""
    counts: Counter[Entry] = field(default_factory=Counter)

    @cached_property
    def home(self) -> Path:
        return find_root(self.path.absolute().parent.resolve())

    def start_for(self, root: Path) -> Path:
        """Return the folder that the entries' paths start from, for one checked project."""
        is_held = self.relative_to == "baseline" and root.is_relative_to(self.home)
        return self.home if is_held else root

    def new_findings(self, findings: Iterable[Finding], root: Path) -> Iterator[Finding]:
        """Yield the findings that it does not accept.

        Of equal findings, those past the recorded count are shown. Any may be the new one.
        """
        seen: Counter[Entry] = Counter()
        start = self.start_for(root)
        for finding in findings:
            if finding.level is not Level.DISMISSED:
                seen[entry := Entry.of(finding, start)] += 1
                if seen[entry] <= self.counts[entry]:
                    continue
                if self.counts[entry]:
                    finding = replace(finding, message=finding.message + AMBIGUOUS, fix=None)
            yield finding

    def write(self) -> None:
        entries = [entry._asdict() | {"count": n} for entry, n in sorted(self.counts.items())]
        document = {"format": FORMAT, "version": VERSION, "relative_to": self.relative_to}
        text = json.dumps(document | {"findings": entries}, indent=2)
        write_output(self.path, [f"{text}\n".encode()])


def read_baseline(path: Path) -> Baseline:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        hint = " `--write-baseline` makes one." if isinstance(error, FileNotFoundError) else ""
        raise UsageError(f"Cannot read the baseline {path}: {error.strerror}.{hint}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The baseline {path} is not valid JSON: {error}.") from error
    match document if isinstance(document, dict) and document.get("format") == FORMAT else None:
        case {"version": int(version)} if version > VERSION:
            raise UsageError(f"The baseline {path} has version {version}; upgrade tensortune.")
        case {"version": 1, "relative_to": "baseline" | "project" as start, "findings": list(rows)}:
            baseline = Baseline(path, start)
            for number, row in enumerate(rows, 1):
                baseline.counts.update(_counted(row, f"Entry {number} of the baseline {path}"))
            return baseline
    raise UsageError(f"{path} is no baseline of tensortune, or has an unknown version.")


def is_baseline(path: Path) -> bool:
    """Whether a file starts like a baseline. Any large report may lie there, so read no more."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(DECLARATION.search(file.read(400).replace(b"\0", b"")))


def _counted(row: Any, subject: str) -> dict[Entry, int]:
    texts = [row.get(key) for key in Entry._fields] if isinstance(row, dict) else [None]
    if not all(isinstance(text, str) for text in texts) or type(row.get("count")) is not int:
        raise UsageError(f"{subject} needs the keys {', '.join(Entry._fields)} and count.")
    return {Entry._make(texts): row["count"]}


def baseline_to_write(path: Path, roots: Collection[Path], is_survey: bool) -> Baseline:
    """Return what the file holds so far. Any other kind of file is refused."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"--write-baseline: {path} is not a regular file.")
    if os.path.exists(path) and os.path.getsize(path):
        try:
            return read_baseline(path)
        except UsageError as error:
            raise UsageError(f"{error} Remove it, if a new baseline is to replace it.") from error
    baseline = Baseline(path)
    # One that is kept beside a project should hold for every copy of that project.
    if not is_survey and len(roots) == 1 and all(map(is_marked, roots)):
        baseline.relative_to = "baseline" if is_marked(baseline.home) else "project"
    return baseline
