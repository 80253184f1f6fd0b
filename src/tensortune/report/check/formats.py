"""The report formats, by name."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name

from tensortune.core.results.check import Level, Report

RENDERERS = {
    "text": "text:render_text",
    "concise": "text:render_concise",
    "json": "json:render_json",
    "sarif": "sarif:render_sarif",
    "github": "github:render_github",
    "html": "html.page:render_html",
}

Renderer = Callable[[Report, Level], Iterator[str]]


def render(form: str, report: Report, lowest: Level) -> Iterator[str]:
    """Yield the report in pieces, none of which splits a colour code."""
    renderer: Renderer = resolve_name(f"{__package__}.{RENDERERS[form]}")
    return renderer(report, lowest)
