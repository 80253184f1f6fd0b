"""The report as a SARIF 2.1.0 log."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from tensortune import __version__
from tensortune.core.notebook_layout import file_lines
from tensortune.core.results.check import (
    Edit,
    Finding,
    Fix,
    Level,
    Limit,
    Related,
    Report,
    RulePage,
)
from tensortune.report.check.messages import line_place, place, skip_label
from tensortune.report.json_stream import Object, stream
from tensortune.report.printable import printable

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
LEVELS = {
    Level.WARNING: {"level": "warning"},
    Level.NOTE: {"level": "note"},
    Level.DISMISSED: {"kind": "informational", "level": "none"},
}
MESSAGE_ESCAPES = str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]", "\\": r"\\"})
"""In a message, braces make a placeholder and brackets a link."""


def render_sarif(report: Report, lowest: Level) -> Iterator[str]:
    _notebook_lines.cache_clear()
    indices = {rule.code: index for index, rule in enumerate(report.rules)}
    driver = {"name": "tensortune", "version": __version__, "rules": map(_rule, report.rules)}
    invocation = {
        "executionSuccessful": not any(each["level"] == "error" for each in _notifications(report)),
        "toolExecutionNotifications": _notifications(report),
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": (_result(each, indices.get(each.code)) for each in report.shown(lowest)),
        "invocations": [invocation],
    }
    return stream({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: RulePage) -> Object:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": "warning"},
        "properties": {"tags": ["performance"]},
    }


def _result(finding: Finding, rule_index: int | None) -> Object:
    fingerprints = {"tensortune/v1": finding.fingerprint}
    if finding.cell is not None:  # GitHub would hash the JSON near it, which running changes.
        fingerprints["primaryLocationLineHash"] = f"{finding.fingerprint}:1"
    result: Object = {
        "ruleId": finding.code,
        **({} if rule_index is None else {"ruleIndex": rule_index}),
        **LEVELS[finding.level],
        "message": {"text": _message(finding)},
        "locations": [_location(finding, _region(finding))],
        "partialFingerprints": fingerprints,
    }
    if finding.related:
        result["relatedLocations"] = [_related(*each) for each in enumerate(finding.related, 1)]
    if fix := finding.fix:
        result["properties"] = {"fixSafety": fix.safety}
        if finding.cell is None and fix.edits:  # A cell's edit would corrupt the notebook's JSON.
            result["fixes"] = [_fix(finding.path, fix)]
    return result


def _escaped(text: str) -> str:
    return printable(text).translate(MESSAGE_ESCAPES)


def _text(text: str) -> Object:
    return {"text": _escaped(text)}


def _placed(where: Finding | Related) -> str:
    """Return its message, with the place where no region can give it."""
    return where.message if where.cell is None else f"{where.message} ({place(where)})"


def _message(finding: Finding) -> str:
    lines = [_escaped(f"{_placed(finding)}. {finding.advice}".strip())]
    if finding.related:  # GitHub shows only the related locations that the message links to.
        links = (f"[{_escaped(_placed(link))}]({n})" for n, link in enumerate(finding.related, 1))
        lines.append(f"Evidence: {'; '.join(links)}.")
    if finding.fix:
        lines.append(_escaped(_fix_text(finding.fix)))
    return "\n".join(lines)


def _artifact(path: str) -> Object:
    if os.path.isabs(path):
        return {"uri": Path(path).as_uri()}
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _region(span: Finding | Edit) -> Object:
    start = {"startLine": span.line, "startColumn": span.column}
    return {**start, "endLine": span.end_line, "endColumn": span.end_column}


def _location(where: Finding | Related | Limit, region: Object) -> Object:
    file = {"artifactLocation": _artifact(where.path)}
    if where.cell is None:
        return {"physicalLocation": {**file, "region": region}}
    lines = _notebook_lines(where.path).get(where.cell, [1])
    in_file = {"startLine": lines[min(where.line, len(lines)) - 1]}
    return {
        "physicalLocation": {**file, "region": in_file},
        "properties": {"cell": where.cell, "cellRegion": region},
    }


@lru_cache(maxsize=8)
def _notebook_lines(path: str) -> dict[int, list[int]]:
    try:
        return file_lines(Path(path).read_bytes().decode())
    except (OSError, ValueError, LookupError, TypeError):  # It was changed during the run.
        return {}


def _related(number: int, link: Related) -> Object:
    location = _location(link, {"startLine": link.line, "startColumn": link.column})
    return {"id": number, **location, "message": _text(_placed(link))}


def _fix_text(fix: Fix) -> str:
    label = "Safe fix" if fix.safety == "safe" else "Unsafe fix, review before applying"
    return f"{label}: {fix.message}"


def _fix(path: str, fix: Fix) -> Object:
    line_end = _line_end(path)
    replacements = [
        {
            "deletedRegion": _region(edit),
            "insertedContent": {"text": edit.text.replace("\n", line_end)},
        }
        for edit in fix.edits
    ]
    return {
        "description": _text(_fix_text(fix)),
        "artifactChanges": [{"artifactLocation": _artifact(path), "replacements": replacements}],
        "properties": {"safety": fix.safety},
    }


def _line_end(path: str) -> str:
    """Return the file's own line end, as a SARIF client inserts text unchanged."""
    try:
        with open(path, encoding="latin-1", newline="") as file:
            line = file.readline()
    except OSError:  # It was removed during the run.
        line = ""
    return line[len(line.rstrip("\r\n")) :] or "\n"


def _notifications(report: Report) -> Iterator[Object]:
    for skip in report.skipped:
        yield {
            "level": "error" if skip.is_error else "warning",
            "message": _text(f"{skip.path}: {skip_label(skip)}: {skip.reason}"),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(skip.path)}}],
            "properties": {"kind": skip.kind, "partial": skip.partial},
        }
    for limit in report.limits:
        yield {
            "level": "note",
            "message": _text(f"{line_place(limit)}: {limit.code} was cut short: {limit.reason}"),
            "locations": [_location(limit, {"startLine": limit.line})],
            "associatedRule": {"id": limit.code},
        }
    for project in report.projects or ():
        if project.error is not None:
            yield {"level": "error", "message": _text(f"{project.path}: failed: {project.error}")}
    for notice in report.notices:
        yield {"level": "warning", "message": _text(notice)}
