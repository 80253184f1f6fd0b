"""Annotations for GitHub Actions, as workflow commands."""

from collections.abc import Iterator

from tensortune.core.results.check import Finding, Level, Report, Skipped
from tensortune.report.check.messages import place, skip_label, summary
from tensortune.report.printable import printable

DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
PROPERTY_ESCAPES = DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_github(report: Report, lowest: Level) -> Iterator[str]:
    yield from map(_finding, report.shown(lowest))
    yield from map(_skipped, report.skipped)
    for project in report.projects or ():
        if project.error is not None:
            lines = [f"{project.path}: failed: {project.error}"]
            yield _command("error", lines, title="tensortune: project failed")
    yield " ".join(summary(report, lowest)) + "\n"


def _finding(finding: Finding) -> str:
    # The log shows the message alone, so it repeats the place.
    lines = [f"{place(finding)}: {finding.level} {finding.code} {finding.message}"]
    lines += [f"  {place(link)}: {link.message}" for link in finding.related]
    if finding.advice:
        lines.append(f"  instead: {finding.advice}")
    if finding.fix:
        lines.append(f"  {finding.fix.safety} fix: {finding.fix.message}")
    command = "warning" if finding.level is Level.WARNING else "notice"
    title = f"{finding.code} {finding.name}"
    return _command(command, lines, file=_file(finding.path), **_span(finding), title=title)


def _span(finding: Finding) -> dict[str, int]:
    if finding.cell is not None:  # Its lines are not those of the file.
        return {}
    lines = {"line": finding.line, "endLine": finding.end_line}
    if finding.end_line != finding.line:  # The runner takes columns within one line only.
        return lines
    return {**lines, "col": finding.column, "endColumn": finding.end_column}


def _skipped(skip: Skipped) -> str:
    command = "error" if skip.is_error else "warning"
    lines = [f"{skip.path}: {skip_label(skip)}: {skip.reason}"]
    return _command(command, lines, file=_file(skip.path), title=f"tensortune: {skip_label(skip)}")


def _file(path: str) -> str:
    """Escape only what the runner cannot take of a path, so that the annotation finds its file."""
    return "".join(c if c in "\t\r\n" else printable(c) for c in path)


def _command(name: str, lines: list[str], **properties: object) -> str:
    pairs = (f"{key}={str(value).translate(PROPERTY_ESCAPES)}" for key, value in properties.items())
    data = "\n".join(map(printable, lines)).translate(DATA_ESCAPES)
    # The older form of command has no escape, and counts anywhere in a line of the log.
    return f"::{name} {','.join(pairs)}::{data}\n".replace("##[", r"##\x5b")
