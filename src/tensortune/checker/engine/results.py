"""What the rules found in one component of a project, and its form in the cache."""

from collections.abc import Container
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.core.results.check import Edit, Finding, Fix, Level, Limit, Related


@dataclass
class RuleResults:
    """The outcome of one job. Paths are relative to the project's root."""

    findings: list[Finding] = field(default_factory=list)
    suppressed: list[str] = field(default_factory=list)
    """The path of each warning or note that a comment left out."""
    notices: list[tuple[str, str]] = field(default_factory=list)
    releases: dict[str, Release] = field(default_factory=dict)
    """What the manifests declared for the files that a rule asked about."""
    failures: dict[str, str] = field(default_factory=dict)
    """For each file on which a rule failed, how."""
    limits: list[Limit] = field(default_factory=list)
    """Where a search was cut short, in any order. Repeats are dropped later."""
    is_repeatable: bool = True

    def within(self, paths: Container[str]) -> "RuleResults":
        """Return what concerns these files. A failure in any other may have cost them a finding."""
        return replace(
            self,
            findings=[finding for finding in self.findings if finding.path in paths],
            suppressed=[path for path in self.suppressed if path in paths],
            notices=[(path, notice) for path, notice in self.notices if path in paths],
            limits=[limit for limit in self.limits if limit.path in paths],
        )

    def to_plain(self) -> tuple[Any, ...]:
        """Return it in the built-in types that the cache takes."""
        releases = {path: tuple(release) for path, release in self.releases.items()}
        findings, limits = list(map(_plain_finding, self.findings)), list(map(_fields, self.limits))
        return findings, self.suppressed, self.notices, releases, limits

    @staticmethod
    def of_plain(plain: tuple[Any, ...]) -> "RuleResults":
        findings, suppressed, notices, releases, limits = plain
        declared = {path: Release(*release) for path, release in releases.items()}
        return RuleResults(
            findings=list(map(_finding, findings)),
            suppressed=suppressed,
            notices=notices,
            releases=declared,
            limits=[Limit(**limit) for limit in limits],
        )


def _fields(record: Any) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(record)}


def _plain_finding(finding: Finding) -> dict[str, Any]:
    fix = finding.fix
    return _fields(finding) | {
        "level": finding.level.value,
        "related": list(map(_fields, finding.related)),
        "fix": fix and _fields(fix) | {"edits": list(map(_fields, fix.edits))},
    }


def _finding(plain: dict[str, Any]) -> Finding:
    fix = plain["fix"]
    rebuilt: dict[str, Any] = {
        "level": Level(plain["level"]),
        "related": tuple(Related(**link) for link in plain["related"]),
        "fix": fix and Fix(**fix | {"edits": tuple(Edit(**edit) for edit in fix["edits"])}),
    }
    return Finding(**plain | rebuilt)
