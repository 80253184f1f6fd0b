"""The results of a check, as plain data."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Level(StrEnum):
    WARNING = "warning"
    NOTE = "note"
    DISMISSED = "dismissed"

    @property
    def rank(self) -> int:
        """Higher is more serious."""
        return ("dismissed", "note", "warning").index(self)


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
class Finding:
    """Lines and columns count from 1, columns in code points; `end_column` is exclusive."""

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


SkipKind = Literal["too-large", "undecodable", "unreadable", "syntax", "internal-error"]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was not checked or, if `partial`, not all of it."""

    path: str
    kind: SkipKind
    partial: bool
    reason: str
    requested: bool = False
    """Whether the file was asked for by name."""


@dataclass(frozen=True, slots=True)
class Report:
    """Findings of every level, ordered by place."""

    findings: tuple[Finding, ...]
    skipped: tuple[Skipped, ...]
    files: int

    def at_least(self, level: Level) -> list[Finding]:
        return [finding for finding in self.findings if finding.level.rank >= level.rank]

    def count(self, level: Level) -> int:
        return sum(finding.level is level for finding in self.findings)
