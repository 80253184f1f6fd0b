"""Pick a run's report by its name."""

from collections.abc import Iterator

from tensortune.core.results.run import RunReport
from tensortune.report.run.html import render_html
from tensortune.report.run.json import render_json
from tensortune.report.run.text import render_text


def render(format: str, report: RunReport) -> Iterator[str]:
    return {"text": render_text, "json": render_json, "html": render_html}[format](report)
