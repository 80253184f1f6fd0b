"""A check's JSON report. Its keys are stable."""

from collections.abc import Iterator

from tensortune.core.results.check import Finding, Fix, Level, Report, Surveyed
from tensortune.report.check.survey import RuleTotal, rule_totals
from tensortune.report.json_stream import Object, fields, stream

VERSION = 1
START = ("cell", "line", "column")
SPAN = (*START, "end_line", "end_column")


def render_json(report: Report, lowest: Level) -> Iterator[str]:
    document = {
        "version": VERSION,
        "findings": map(_finding, report.shown(lowest)),
        "skipped": (fields(skip, "path", "kind", "partial", "reason") for skip in report.skipped),
        "limits": (fields(x, "path", "cell", "line", "code", "reason") for x in report.limits),
        "summary": {
            "files": report.files,
            **{level.value: report.count(level) for level in Level},
            **fields(report, "suppressed", "baselined", "fixed"),
        },
    }
    if report.projects is not None:
        document["projects"] = map(_project, report.projects)
        document["rules"] = map(_rule, rule_totals(report))
    return stream(document)


def _finding(finding: Finding) -> Object:
    return {
        **fields(finding, "code", "name", "level", "fingerprint", "path", *SPAN, "message"),
        "advice": finding.advice or None,
        "related": [fields(link, "role", "path", *START, "message") for link in finding.related],
        "fix": _fix(finding.fix) if finding.fix else None,
    }


def _fix(fix: Fix) -> Object:
    edits = [fields(edit, *SPAN, "text") for edit in fix.edits]
    return {**fields(fix, "safety", "message"), "edits": edits}


def _project(project: Surveyed) -> Object:
    return {
        **fields(project, "path", "files"),
        **{level.value: project.count(level) for level in Level},
        "skipped": project.skipped,
        "seconds": round(project.seconds, 3),
        "error": project.error,
    }


def _rule(rule: RuleTotal) -> Object:
    counts = {level.value: count for level, count in rule.counts.items()}
    return {**fields(rule, "code", "name"), **counts, "projects": rule.projects}
