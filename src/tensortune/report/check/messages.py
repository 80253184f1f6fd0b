"""The sentences and labels that several formats of a check's report share."""

from collections import Counter

from tensortune.core.quantities import counted, elided
from tensortune.core.results.check import Finding, Level, Limit, Related, Report, Skipped
from tensortune.report.printable import printable

NAMED_SKIPS = 3


def place(where: Finding | Related) -> str:
    """Return `path:line:column`, with the cell in a notebook."""
    return f"{line_place(where)}:{where.column}"


def line_place(where: Finding | Related | Limit) -> str:
    cell = "" if where.cell is None else f":cell {where.cell}"
    return f"{printable(where.path)}{cell}:{where.line}"


def skip_label(skip: Skipped) -> str:
    return "partly checked" if skip.partial else "skipped"


def skips_elsewhere(report: Report) -> list[str]:
    """Return one line for all skipped files outside the given paths.

    A pre-commit hook would otherwise list them on each commit.
    """
    paths = [printable(skip.path) for skip in report.skipped if skip.elsewhere]
    names = elided(paths, NAMED_SKIPS)
    subject = f"{counted(len(paths), 'file')} outside the given paths"
    return [f"Not read whole: {subject} ({names}); `--format json` says why."] if paths else []


def summary(report: Report, lowest: Level) -> list[str]:
    """Return what was found and, if any of the findings shown has a fix, how to apply it."""
    counts = {level: report.count(level) for level in Level}
    warnings, notes, dismissed = counts.values()
    found = f"{counted(warnings, 'warning')}, {counted(notes, 'note')}, {dismissed} dismissed"
    text = "; ".join(filter(None, [f"Checked {scope(report)}: {found}", _set_aside(report)])) + "."
    if any(finding.hidden or finding.level.rank < lowest.rank for finding in report.findings):
        text += " `--level all` lists them all."
    return [text, *limits_hint(report), *fix_hints(report, lowest)]


def limits_hint(report: Report) -> list[str]:
    count = len(report.limits)
    hint = f"The analysis was cut short in {counted(count, 'place')}; `--format json` says where."
    return [hint] if count else []


def fix_hints(report: Report, lowest: Level) -> list[str]:
    fixes = Counter(finding.fix.safety for finding in report.shown(lowest) if finding.fix)
    return [fix_hint(fixes["safe"], fixes["unsafe"])] if fixes else []


def scope(report: Report) -> str:
    """Say how much was checked, as in `12 files in 3 projects`."""
    files = counted(report.files, "file")
    if report.projects is None:
        return files
    return f"{files} in {counted(len(report.projects), 'project')}"


def fix_hint(safe: int, unsafe: int) -> str:
    if not safe:
        return f"`--fix --unsafe-fixes` would fix {counted(unsafe, 'finding')}."
    more = f", and {unsafe} more with `--unsafe-fixes`" if unsafe else ""
    return f"`--fix` would fix {counted(safe, 'finding')}{more}."


def _set_aside(report: Report) -> str:
    counts = {
        "suppressed": report.suppressed,
        "baselined": report.baselined,
        "fixed": report.fixed,
        "skipped": sum(not skip.partial for skip in report.skipped),
    }
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    if failed := sum(project.error is not None for project in report.projects or ()):
        parts.append(f"{counted(failed, 'project')} failed")
    return ", ".join(parts)
