"""A check's text reports. The command strips their colour codes unless it writes to a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from click import style

from tensortune.core.quantities import counted
from tensortune.core.results.check import Finding, Level, Related, Report, Skipped
from tensortune.report.check.messages import place, skip_label, skips_elsewhere, summary
from tensortune.report.check.survey import project_finder
from tensortune.report.check.text_tables import project_table, rule_table
from tensortune.report.printable import printable, shortened, width

COLOURS = {Level.WARNING: "yellow", Level.NOTE: "cyan", Level.DISMISSED: "bright_black"}
FIX_COLOURS = {"safe": "green", "unsafe": "magenta"}
WIDEST_SOURCE = 140
LONGEST_CHAIN = 8
NOTES_PER_LOOP = 6

Block = Iterable[str]
"""Lines that stand together. Blank lines separate the blocks."""


def render_concise(report: Report, lowest: Level) -> Iterator[str]:
    """Show one line for each finding."""
    lines = chain(
        map(_marked_headline, report.shown(lowest)),
        _skip_lines(report),
        [" ".join(summary(report, lowest))],
    )
    return _spaced([lines, *_tables(report)])


def render_text(report: Report, lowest: Level) -> Iterator[str]:
    """Show warnings in full, then a line for each other finding."""
    return _spaced(_blocks(report, lowest))


def _spaced(blocks: Iterable[Block]) -> Iterator[str]:
    gap = ""
    for block in blocks:
        for number, line in enumerate(block):
            yield f"{line}\n" if number else f"{gap}{line}\n"
            gap = "\n"


def _blocks(report: Report, lowest: Level) -> Iterator[Block]:
    warnings = chain([None], report.shown(Level.WARNING))
    yield from (_in_full(finding, before) for before, finding in pairwise(warnings) if finding)
    if lowest is not Level.WARNING:
        notes = report.shown_at(Level.NOTE)
        yield from (_notes(group) for _, group in groupby(notes, project_finder(report)))
    if lowest is Level.DISMISSED:
        yield map(_marked_headline, report.shown_at(Level.DISMISSED))
    yield _skip_lines(report)
    yield summary(report, lowest)
    yield from _tables(report)


def _tables(report: Report) -> list[Block]:
    return [] if report.projects is None else [project_table(report.projects), rule_table(report)]


def _headline(finding: Finding) -> str:
    label = style(f"{finding.level} {finding.code}", fg=COLOURS[finding.level], bold=True)
    return f"{style(place(finding), bold=True)}: {label} {printable(finding.message)}"


def _marked_headline(finding: Finding) -> str:
    if finding.fix is None:
        return _headline(finding)
    safety = finding.fix.safety
    return f"{_headline(finding)} {style(f'[{safety} fix]', fg=FIX_COLOURS[safety])}"


def _notes(notes: Iterable[Finding]) -> Iterator[str]:
    """Show a loop's first few notes, and count the rest: one loop can reach a whole model."""
    by_loop: Counter[Related] = Counter()
    for note in notes:
        loops = [link for link in note.related if link.role == "loop"]
        by_loop.update(loops)
        if not loops or by_loop[loops[0]] <= NOTES_PER_LOOP:
            yield _marked_headline(note)
            yield style(f"    {_code(''.join(note.source[:1]).strip())}", dim=True)
    for loop, count in by_loop.items():
        if count > NOTES_PER_LOOP:
            more = counted(count - NOTES_PER_LOOP, "more note")
            yield f"{place(loop)}: {more} about this loop; `--format concise` lists them"


def _in_full(finding: Finding, before: Finding | None) -> Iterator[str]:
    yield _headline(finding)
    yield from _excerpt(finding)
    links = list(map(_link, finding.related))
    if len(links) > 2 and before and before.related == finding.related:
        links = ["  reached by the same calls and loop as the warning above"]
    if len(links) > LONGEST_CHAIN:
        half = LONGEST_CHAIN // 2
        links[half:-half] = [f"  ... {len(links) - LONGEST_CHAIN} more"]
    yield from links
    yield f"  {style('instead:', fg='green', bold=True)} {printable(finding.advice)}"
    if fix := finding.fix:
        label = style(f"{fix.safety} fix:", fg=FIX_COLOURS[fix.safety], bold=True)
        yield f"  {label} {printable(fix.message)}"


def _link(link: Related) -> str:
    code = style(_code(link.source.strip(), 70), dim=True)
    return f"  {place(link)}: {printable(link.message)}: {code}"


def _code(source: str, longest: int = WIDEST_SOURCE) -> str:
    return printable(shortened(source, longest))


def _excerpt(finding: Finding) -> Iterator[str]:
    if not finding.source:
        return
    first = finding.source[0]
    start = finding.column - 1
    end = finding.end_column - 1 if finding.end_line == finding.line else len(first.rstrip())
    cut = min(
        len(line) - len(line.lstrip()) for line in finding.source if line.strip() or line is first
    )
    gutter = len(str(finding.end_line))
    for number, line in enumerate(finding.source, finding.line):
        offset = start - 20 if number == finding.line and start > WIDEST_SOURCE - 40 else cut
        yield f"  {number:>{gutter}} | {_code(line[offset:].rstrip())}"
        if number == finding.line:
            marked = first[start : min(end, offset + WIDEST_SOURCE)]
            marks = style("^" * max(width(printable(marked)), 1), fg=COLOURS[finding.level])
            yield f"  {'':>{gutter}} | {' ' * width(printable(first[offset:start]))}{marks}"


def _skip_lines(report: Report) -> Iterator[str]:
    yield from (_skip_line(skip) for skip in report.skipped if not skip.elsewhere)
    yield from skips_elsewhere(report)


def _skip_line(skip: Skipped) -> str:
    label = style(skip_label(skip), fg="red", bold=True)
    return f"{style(printable(skip.path), bold=True)}: {label}: {printable(skip.reason)}"
