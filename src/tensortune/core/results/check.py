"""The results of a check, as plain data."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal


class Level(StrEnum):
    """How serious a finding is, from the most. A dismissed one was matched, and found harmless."""

    WARNING = "warning"
    NOTE = "note"
    DISMISSED = "dismissed"

    @property
    def rank(self) -> int:
        """Higher is more serious."""
        return ("dismissed", "note", "warning").index(self)


def lowest_level(levels: Iterable[Level]) -> Level:
    return min(levels, key=lambda level: level.rank, default=Level.WARNING)


Role = Literal["definition", "call", "loop", "batch"]


@dataclass(frozen=True, slots=True)
class Related:
    """One link of the evidence, from a finding's site out to its loop."""

    role: Role
    path: str
    cell: int | None
    line: int
    column: int
    message: str
    source: str


@dataclass(frozen=True, slots=True)
class Edit:
    """Text, with line feeds, for a span of the finding's own file. The span may be empty."""

    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """The edits that repair one finding. A safe fix keeps the program's results."""

    safety: Literal["safe", "unsafe"]
    message: str
    """What it does and, if it is unsafe, what to check."""
    edits: tuple[Edit, ...]
    """In order, and without overlap."""
    diff: str
    """The hunks of a unified diff."""
    unsafe_if_shared: str | None = field(default=None, repr=False)
    """What makes it unsafe, if code that was not analysed loads one of `modules`."""
    modules: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem in the source, with its evidence and advice.

    Lines and columns count from 1, columns in code points; `end_column` is exclusive. In a
    notebook, `cell` counts cells of every type from 1, and lines count within the cell.
    """

    code: str
    name: str
    level: Level
    fingerprint: str
    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    advice: str
    related: tuple[Related, ...]
    source: tuple[str, ...]
    """The first lines that the span touches."""
    fix: Fix | None = None
    function: str = ""
    """The dotted name of the enclosing function or class."""
    normalised: str = ""
    """The span's code, without what a formatter may change."""
    hidden: bool = field(default=False, repr=False)
    """Whether it lies below the `level` of its file's settings, and so is only counted."""


SkipKind = Literal[
    "too-large", "undecodable", "unreadable", "syntax", "other-language", "internal-error"
]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was not checked or, if `partial`, not all of it."""

    path: str
    kind: SkipKind
    partial: bool
    reason: str
    requested: bool = False
    """Whether the file was asked for by name."""
    elsewhere: bool = False
    """Whether it lies outside the paths that were asked for."""

    @property
    def is_error(self) -> bool:
        """Whether a file that the user named was not checked at all, which fails the command."""
        return self.requested and not self.partial


@dataclass(frozen=True, slots=True)
class Limit:
    """A place where a rule's search was cut short, so that a finding or a fix may be missing.

    `cell` and `line` count as in a `Finding`.
    """

    path: str
    cell: int | None
    line: int
    code: str
    reason: str


def sorted_limits(limits: Iterable[Limit]) -> tuple[Limit, ...]:
    """Return each limit once, ordered by place."""
    return tuple(sorted(set(limits), key=lambda x: (x.path, x.cell or 0, x.line, x.code, x.reason)))


@dataclass(frozen=True, slots=True)
class RulePage:
    """A rule's documentation."""

    code: str
    name: str
    summary: str
    page: str
    """Markdown."""


@dataclass(frozen=True, slots=True)
class Surveyed:
    """One project of a survey, which is a check with `--each`."""

    path: str
    files: int
    skipped: int
    counts: Mapping[tuple[str, Level], int]
    """Its findings, by code and level."""
    seconds: float
    error: str | None = None
    """Why it has no results."""

    def count(self, level: Level) -> int:
        return sum(count for (_, each), count in self.counts.items() if each is level)


@dataclass(frozen=True, slots=True)
class Report:
    """The result of a check: findings of every level, ordered by place.

    A survey keeps them on disk: iterate, and do not copy.
    """

    findings: Collection[Finding]
    skipped: Collection[Skipped]
    files: int
    rules: tuple[RulePage, ...] = field(default=(), repr=False)
    """The rules that ran."""
    suppressed: int = 0
    """Warnings and notes that a comment or `per-file-ignores` left out."""
    baselined: int = 0
    fixed: int = 0
    notices: tuple[str, ...] = ()
    """What the user may want to correct, such as a misspelt comment."""
    failures: tuple[str, ...] = ()
    """Why fixes could not be written."""
    diffs: Collection[bytes] = field(default=(), repr=False)
    """What the fixes would change, if only that was asked for."""
    projects: tuple[Surveyed, ...] | None = None
    """Given by a survey only."""
    limits: Collection[Limit] = ()
    """Where a search was cut short, ordered by place."""
    lowest: Level = field(default=Level.WARNING, repr=False)
    """The lowest level that the settings of any checked file show."""
    fails: bool = field(default=False, repr=False)
    """Whether a finding that is shown reaches the `fail-on` level of its file's settings."""

    @staticmethod
    def sum_of(reports: Sequence["Report"]) -> "Report":
        """Add up the counts and messages. What may be large is left to the caller."""
        rules = {rule.code: rule for report in reports for rule in report.rules}
        return Report(
            findings=(),
            skipped=(),
            files=sum(report.files for report in reports),
            rules=tuple(rules[code] for code in sorted(rules)),
            suppressed=sum(report.suppressed for report in reports),
            baselined=sum(report.baselined for report in reports),
            fixed=sum(report.fixed for report in reports),
            notices=tuple(notice for report in reports for notice in report.notices),
            failures=tuple(failure for report in reports for failure in report.failures),
            lowest=lowest_level(report.lowest for report in reports),
            fails=any(report.fails for report in reports),
        )

    def shown(self, lowest: Level = Level.DISMISSED) -> Iterator[Finding]:
        """Yield the findings of this level or above that their settings do not hide."""
        return (f for f in self.findings if f.level.rank >= lowest.rank and not f.hidden)

    def shown_at(self, level: Level) -> Iterator[Finding]:
        return (finding for finding in self.shown(level) if finding.level is level)

    def count(self, level: Level) -> int:
        if self.projects is not None:
            return sum(project.count(level) for project in self.projects)
        return sum(finding.level is level for finding in self.findings)
