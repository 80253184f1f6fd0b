"""A model's explanation as one page, with a graph to explore."""

from collections.abc import Iterable, Iterator, Sequence

from tensortune import __version__
from tensortune.core.durations import short_time
from tensortune.core.quantities import counted, percent, scaled, shown_shape
from tensortune.core.results.check import Level
from tensortune.core.results.graph import Endpoint, Explanation, GraphFinding, Profile, Total
from tensortune.report.graph.box_style import HEAT_NAMES, clipped, share_name, shown_value
from tensortune.report.graph.memory_chart import curve
from tensortune.report.graph.messages import headline, memory_line, schedule_line
from tensortune.report.graph.scene import full_name, scene
from tensortune.report.html.document import document, section
from tensortune.report.html.markup import (
    Markup,
    joined,
    prose,
    start_tag,
    streamed,
    table,
    table_row,
    tag,
)

MAX_ROWS = 500
_SCRIPTS = [
    f"graph-{part}.js" for part in ("model", "picture", "camera", "panel", "explorer", "controls")
]
_KEYS = (
    "Click a box to see what it needs and what needs it; click its sign, or twice, to unfold it. "
    "Drag to pan, and scroll to zoom. Keys: `/` searches, arrows select, `Enter` folds and "
    "unfolds, `Shift` with arrows pans, `+` and `-` zoom, `0` fits, `Esc` clears."
)


def render_html(explanation: Explanation) -> Iterator[str]:
    title = f"tensortune: {explanation.path}"
    return document(title, _body(explanation), ["report.css", "graph.css"], *_SCRIPTS)


def _body(explanation: Explanation) -> Iterator[Markup]:
    path = clipped(explanation.path, 60)
    yield tag(
        "header.title",
        tag(
            "div",
            tag("h1", "tensortune ", tag("span", "graph ", tag("bdi", path))),
            _line(headline(explanation)),
        ),
        tag("ul.totals", *_totals(explanation)),
    )
    yield from streamed("main", _sections(explanation))
    yield tag("footer", f"tensortune {__version__}")
    yield tag("script", scene(explanation), type="application/json", id="scene")


def _totals(explanation: Explanation) -> Iterator[Markup]:
    yield tag("li", tag("b", f"{explanation.nodes:,}"), " Nodes")
    yield tag("li", tag("b", scaled(explanation.parameters)), " Parameters")
    for memory in explanation.memory[:1]:
        bound = "\N{GREATER-THAN OR EQUAL TO} " if memory.unknown_tensors else ""
        yield tag("li", tag("b", bound, scaled(memory.with_reuse, "B")), " Estimated peak")
    if explanation.profile:
        yield tag("li", tag("b", short_time(explanation.profile.seconds)), " Measured run")
    warnings = sum(finding.level is Level.WARNING for finding in explanation.findings)
    yield tag("li.warning" if warnings else "li", tag("b", f"{warnings:,}"), " Warnings")


def _sections(explanation: Explanation) -> Iterator[Markup]:
    yield tag("section.explorer", _stage(explanation), _panel(explanation), aria_label="Graph")
    lines = [schedule_line(explanation), *map(memory_line, explanation.memory)]
    yield from section("Summary", map(_line, [*filter(None, lines), *explanation.remarks]))
    yield from streamed("div.tables", _tables(explanation))


def _line(sentence: str) -> Markup:
    return tag("p.summary", prose(sentence))


def _stage(explanation: Explanation) -> Markup:
    steps, schedule, memory = explanation.steps, explanation.schedule, explanation.memory
    tools = tag(
        "div.tools",
        start_tag(
            "input", type="search", id="search", aria_label="Search", placeholder="Name or operator"
        ),
        tag("button", "Critical path", id="critical") if schedule and schedule.order else "",
        tag("button", "Unfold", id="unfold", title="Unfold one more level"),
        tag("button", "Fold", id="fold", title="Fold the innermost level"),
        tag("button", "\N{MINUS SIGN}", id="out", aria_label="Zoom out"),
        tag("button", "+", id="in", aria_label="Zoom in"),
        tag("button", "Fit", id="fit"),
    )
    canvas = tag("svg", id="canvas", tabindex=0, role="application", aria_label="Nodes and blocks")
    legend = tag(
        "div.legend",
        tag(
            "span",
            f"{share_name(explanation)} ",
            *(tag(f"span.heat.heat-{level}", name) for level, name in enumerate(HEAT_NAMES)),
        ),
        tag("span.key.critical", "critical path") if schedule else "",
        tag("span.key.control", "control edge"),
        tag("span.key.back", "next pass") if any(s.carried for s in steps) else "",
    )
    return tag(
        "div.stage",
        tag("noscript", tag("p.notice", "The picture needs JavaScript.")),
        tools,
        canvas if steps else tag("p.empty", "The model has no nodes."),
        legend,
        curve(memory[0], schedule.order, steps) if schedule and memory and memory[0].curve else "",
    )


def _panel(explanation: Explanation) -> Markup:
    findings = joined(_finding(*each) for each in enumerate(explanation.findings))
    return tag(
        "aside",
        tag("div", id="details", aria_live="polite"),
        tag("div", id="marked", aria_live="polite"),
        tag("div", tag("h2", "Findings"), findings or _line("None."), id="findings"),
        tag("p.help", prose(_KEYS)),
    )


def _finding(index: int, finding: GraphFinding) -> Markup:
    return tag(
        f"article.finding.{finding.level.value}",
        tag(
            "button",
            tag("span.badge", finding.level.value),
            tag("b", f" {finding.code} {finding.name} "),
            tag("span", counted(len(finding.nodes), "node")),
            aria_pressed="false",
        ),
        tag("p", prose(finding.message)),
        data_finding=index,
    )


def _tables(explanation: Explanation) -> Iterator[Markup]:
    for title, ends in ("Inputs", explanation.inputs), ("Outputs", explanation.outputs):
        yield from _table("table", title, ["Name", "Declared", "As analysed"], [*map(_end, ends)])
    if explanation.profile:
        yield from _measured(explanation.profile)
    heads = ["Nodes", "Parameters", "Operations", "Est. time"]
    for kind, totals in ("operator", explanation.operators), ("block", explanation.blocks):
        rows = [_total(kind, total) for total in totals]
        yield from _table("table.numbers", f"{kind.title()}s", [kind.title(), *heads], rows)
    rows = [
        (
            _link(explanation.steps[each.node].name, data_step=each.node),
            each.kind,
            ", ".join(f"{name}: {counted(nodes, 'node')}" for name, nodes in each.parts),
        )
        for each in explanation.control_flow
    ]
    yield from _table("table", "Branches and loops", ["Node", "Kind", "Parts"], rows)


def _measured(profile: Profile) -> Iterator[Markup]:
    for kind, timed in ("operator", profile.operators), ("block", profile.blocks):
        rows = [(_member(kind, t.name), f"{t.nodes:,}", short_time(t.seconds)) for t in timed]
        heads = [kind.title(), "Nodes", f"On {profile.runtime}"]
        yield from _table("table.numbers", f"Measured {kind}s", heads, rows)


def _end(end: Endpoint) -> Sequence[str]:
    name = end.value.name
    shown = _link(name, data_step=end.nodes[0]) if end.nodes else full_name(name)
    return shown, shown_shape(end.declared), shown_value(end.value)


def _total(kind: str, total: Total) -> Sequence[str]:
    arithmetic = scaled(total.arithmetic)
    if total.unknown:
        bound = f"\N{GREATER-THAN OR EQUAL TO} {arithmetic}" if total.arithmetic else "unknown"
        arithmetic = tag("span", bound, title=f"Unknown for {counted(total.unknown, 'node')}")
    counts = f"{total.nodes:,}", scaled(total.parameters), arithmetic, percent(total.share)
    return _member(kind, total.name), *counts


def _member(kind: str, name: str) -> Markup:
    return _link(name, data_kind=kind)


def _link(name: str, **target: str | int) -> Markup:
    return tag("button", full_name(name), **target)


def _table(
    selector: str, title: str, heads: list[str], rows: Sequence[Sequence[str]]
) -> Iterable[Markup]:
    lines = [table_row(*row) for row in rows[:MAX_ROWS]]
    if len(rows) > MAX_ROWS:
        lines.append(tag("tr", tag("th", f"and {len(rows) - MAX_ROWS:,} more", colspan=len(heads))))
    return section(title, table(selector, title, heads, lines)) if rows else ()
