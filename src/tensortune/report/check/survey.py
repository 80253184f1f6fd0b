"""The totals of a survey (`check --each`), by project and by rule."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tensortune.core.results.check import Finding, Level, Report, Surveyed

PROJECT_HEADS = ["Project", "Files", "Warnings", "Notes", "Skipped", "Seconds"]
RULE_HEADS = ["Rule", "Warnings", "Notes", "Projects"]


@dataclass(frozen=True, slots=True)
class RuleTotal:
    """One rule's findings over all projects."""

    code: str
    name: str
    counts: dict[Level, int]
    projects: int
    """How many have a warning or a note of this rule."""

    @property
    def columns(self) -> tuple[int, ...]:
        """The numbers under `RULE_HEADS`."""
        return self.counts[Level.WARNING], self.counts[Level.NOTE], self.projects


def project_counts(project: Surveyed) -> tuple[int, ...]:
    """Return the whole numbers under `PROJECT_HEADS`."""
    return project.files, project.count(Level.WARNING), project.count(Level.NOTE), project.skipped


def rule_totals(report: Report) -> list[RuleTotal]:
    counts: Counter[tuple[str, Level]] = Counter()
    affected: Counter[str] = Counter()
    for project in report.projects or ():
        counts.update(project.counts)
        affected.update(
            {code for (code, level), n in project.counts.items() if n and level != Level.DISMISSED}
        )
    names = {code: "" for code, _ in counts} | {rule.code: rule.name for rule in report.rules}
    return [
        RuleTotal(code, name, {level: counts[code, level] for level in Level}, affected[code])
        for code, name in sorted(names.items())
    ]


def project_finder(report: Report) -> Callable[[Finding], int | None]:
    """Give a function that says which of `report.projects` a finding lies in."""
    indices = {project.path: index for index, project in enumerate(report.projects or ())}

    def find(finding: Finding) -> int | None:
        folder = finding.path
        while folder := folder.rpartition("/")[0]:
            if folder in indices:
                return indices[folder]
        return indices.get(".")

    return find
