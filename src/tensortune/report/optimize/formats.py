"""Pick a comparison's report by its name."""

from collections.abc import Iterator

from tensortune.core.results.optimize import Comparison
from tensortune.report.optimize.html import render_html
from tensortune.report.optimize.json import render_json
from tensortune.report.optimize.text import render_text


def render(format: str, comparison: Comparison) -> Iterator[str]:
    return {"text": render_text, "json": render_json, "html": render_html}[format](comparison)


def files_beside_model(comparison: Comparison) -> dict[str, Iterator[str]]:
    """Return the reports that `optimize` writes into its folder, by their file names."""
    return {f"report.{format}": render(format, comparison) for format in ("json", "html")}
