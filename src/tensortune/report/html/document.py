"""A self-contained HTML document, whose policy lets it load nothing."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import chain

from tensortune.report.html.markup import Markup, start_tag, streamed, tag


def document(
    title: str, body: Iterable[Markup], styles: Sequence[str], *scripts: str
) -> Iterator[str]:
    """Yield a whole page. The styles and the scripts are names of files in this package."""
    yield '<!doctype html>\n<html lang="en">\n'
    yield from streamed("head", _head(title, _assets(*styles), _assets(*scripts)))
    yield from streamed("body", body)
    yield "</html>\n"


def _head(title: str, style: str, script: str) -> Iterator[Markup]:
    scripts = f"script-src {_hash(script)}; " if script else ""
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; {scripts}"
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    yield start_tag("meta", charset="utf-8")
    yield start_tag("meta", http_equiv="Content-Security-Policy", content=policy)
    yield start_tag("meta", name="viewport", content="width=device-width, initial-scale=1")
    yield start_tag("link", rel="icon", href="data:,")  # Or a browser asks the server for one.
    yield tag("title", title)
    yield tag("style", style)
    if script:
        yield tag("script", script)


def _assets(*names: str) -> Markup:
    folder = files("tensortune.report.html")
    return Markup("".join(folder.joinpath(name).read_text("ascii") for name in names))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def section(title: str, content: Iterable[Markup]) -> Iterator[Markup]:
    name = title.lower().replace(" ", "-")
    return streamed("section", chain([tag("h2", title)], content), id=name)
