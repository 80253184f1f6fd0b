"""The controls that narrow the findings. `report.js` shows them and does the work."""

from collections import Counter
from collections.abc import Iterable

from tensortune.core.results.check import Level, Report
from tensortune.report.html.markup import Markup, start_tag, tag

FIXES = {"safe unsafe": "Any fix", "safe": "Safe fix", "unsafe": "Unsafe fix", "none": "No fix"}
"""An option's value lists the values that a finding's attribute may have."""


def filters(report: Report, lowest: Level) -> Markup:
    """Return the form that filters by text, level, rule, fix and project."""
    rules = Counter((finding.code, finding.name) for finding in report.shown(lowest))
    levels = [_checkbox(level) for level in Level if level.rank >= lowest.rank]
    controls = [
        start_tag(
            "input",
            type="search",
            name="text",
            placeholder="Search paths, messages and code",
            aria_label="Search",
            aria_keyshortcuts="/",
        ),
        tag("fieldset", *levels, aria_label="Level"),
        _select(
            "rule",
            "All rules",
            [(code, f"{code} {name} ({n})") for (code, name), n in sorted(rules.items())],
        ),
        _select("fix", "With or without a fix", FIXES.items()),
    ]
    if report.projects is not None:
        projects = [(str(n), each.path) for n, each in enumerate(report.projects) if each.counts]
        controls.append(_select("project", "All projects", projects))
    return tag("form", *controls, id="filters", role="search", autocomplete="off")


def _checkbox(level: Level) -> Markup:
    box = start_tag("input", type="checkbox", name="level", value=level, checked=True)
    return tag(f"label.{level}", box, level.capitalize())


def _select(name: str, anything: str, options: Iterable[tuple[str, str]]) -> Markup:
    choices = (tag("option", text, value=value) for value, text in [("", anything), *options])
    return tag("select", *choices, name=name, aria_label=name.capitalize())
