"""A graph's summary for people, on one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from click import style

from tensortune.core.durations import short_time
from tensortune.core.quantities import counted, listed, percent, scaled, shown_shape
from tensortune.core.results.check import Level
from tensortune.core.results.graph import (
    Dependencies,
    Endpoint,
    Explanation,
    GraphFinding,
    Profile,
    Timed,
    Total,
)
from tensortune.report.graph.messages import headline, memory_line, schedule_line
from tensortune.report.printable import printable, shortened
from tensortune.report.text_tables import aligned

MAX_ROWS, MAX_FINDINGS, LONGEST_NAME = 5, 8, 56
Row = TypeVar("Row", Total, Timed)


def render_text(explanation: Explanation) -> Iterator[str]:
    return (f"{line}\n" for line in _lines(explanation))


def _lines(explanation: Explanation) -> Iterator[str]:
    yield f"{style(printable(explanation.path), bold=True)}: {printable(headline(explanation))}"
    yield f"  in:  {_endpoints(explanation.inputs)}"
    yield f"  out: {_endpoints(explanation.outputs)}"
    yield from map(printable, explanation.remarks)
    yield ""
    if explanation.profile:
        yield from _measured(explanation.profile)
    else:
        yield from _estimated(explanation)
    yield ""
    if kinds := Counter(flow.kind for flow in explanation.control_flow):
        branches = f"{kinds['branch']:,} branch{'' if kinds['branch'] == 1 else 'es'}"
        yield f"Control flow: {branches} and {counted(kinds['loop'], 'loop')}."
    yield schedule_line(explanation)
    yield from map(memory_line, explanation.memory)
    for each in explanation.dependencies:
        yield ""
        yield from _dependencies(each, explanation)
    yield ""
    for finding in explanation.findings[:MAX_FINDINGS]:
        yield from _finding(finding, explanation)
    levels = Counter(finding.level for finding in explanation.findings)
    totals = f"{counted(levels[Level.WARNING], 'warning')}, {counted(levels[Level.NOTE], 'note')}."
    yield f"{totals} `--format html` shows all their nodes." if levels else totals


def _name(name: str) -> str:
    """Shorten a name from its start, as its end tells more."""
    return shortened(printable(name)[::-1], LONGEST_NAME)[::-1]


def _endpoints(endpoints: Sequence[Endpoint]) -> str:
    values = (endpoint.value for endpoint in endpoints)
    texts = [f"{_name(v.name)} {printable(v.dtype or '?')}{shown_shape(v.shape)}" for v in values]
    return listed(texts) or "none"


def _tables(columns: list[str], tables: dict[str, list[list[str]]]) -> Iterator[str]:
    """Align tables with shared columns. A later one of only one row is left out."""
    rows: list[list[str]] = []
    heads = []
    for title, body in tables.items():
        if len(body) > 1 or not rows:
            heads.append(len(rows))
            rows += [[title, *columns], *body]
    for number, line in enumerate(aligned(rows)):
        yield style(line, bold=True) if number in heads else line


def _estimated(explanation: Explanation) -> Iterator[str]:
    def row(name: str, totals: Sequence[Total]) -> list[str]:
        arithmetic = sum(total.arithmetic for total in totals)
        operations = scaled(arithmetic)
        if any(total.unknown for total in totals):
            operations = f"{operations}+" if arithmetic else "?"
        nodes, parameters = sum(t.nodes for t in totals), sum(t.parameters for t in totals)
        share = percent(sum(total.share for total in totals))
        return [name, f"{nodes:,}", scaled(parameters), operations, share]

    groups = {"Operator": explanation.operators, "Block": explanation.blocks}
    tables = {title: [row(*each) for each in _top(totals)] for title, totals in groups.items()}
    return _tables(["Nodes", "Parameters", "Operations", "Est. time"], tables)


def _measured(profile: Profile) -> Iterator[str]:
    whole = sum(timed.seconds for timed in profile.operators) or 1.0

    def row(name: str, times: Sequence[Timed]) -> list[str]:
        seconds, nodes = sum(t.seconds for t in times), sum(t.nodes for t in times)
        return [name, f"{nodes:,}", short_time(seconds), percent(seconds / whole)]

    run = f"A run takes {short_time(profile.seconds)} (median of {profile.runs})"
    yield printable(f"{run} on {profile.runtime}. Under its profiler:")
    groups = {"Operator": profile.operators, "Block": profile.blocks}
    tables = {title: [row(*each) for each in _top(times)] for title, times in groups.items()}
    yield from _tables(["Nodes", "Time", "Share"], tables)


def _top(rows: Sequence[Row]) -> Iterator[tuple[str, Sequence[Row]]]:
    shown = len(rows) if len(rows) <= MAX_ROWS + 1 else MAX_ROWS
    yield from ((_name(row.name), [row]) for row in rows[:shown])
    if rest := rows[shown:]:
        yield f"{len(rest):,} others", rest


def _nodes(nodes: Sequence[int], explanation: Explanation, most: int) -> str:
    return listed([_name(explanation.steps[node].name) for node in nodes], most)


def _dependencies(each: Dependencies, explanation: Explanation) -> Iterator[str]:
    yield style(printable(explanation.steps[each.node].name), bold=True)
    relations = {
        "needs directly": each.direct,
        "needs indirectly": each.indirect,
        "is needed by": each.dependents,
        "is independent of": each.independent,
    }
    for relation, nodes in relations.items():
        names = f": {_nodes(nodes, explanation, 4)}" if nodes else ""
        yield f"  {relation} {counted(len(nodes), 'node')}{names}"


def _finding(finding: GraphFinding, explanation: Explanation) -> Iterator[str]:
    colour = "yellow" if finding.level is Level.WARNING else "cyan"
    label = style(f"{finding.level} {finding.code}", fg=colour, bold=True)
    yield f"{label} {printable(finding.message)}"
    if not finding.is_removed_by_runtime:
        yield f"  at {_nodes(finding.nodes, explanation, 1)}"
