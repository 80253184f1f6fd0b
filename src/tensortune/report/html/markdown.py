"""Render the little Markdown that rule pages use. A library would weigh on every install."""

import re
from collections.abc import Iterator

from tensortune.report.html.markup import Markup, joined, preformatted, tag

BLOCK = re.compile(r"^```\w*\n(?P<code>(?s:.*?))^```$|(?P<text>(?:^(?!```).+\n?)+)", re.MULTILINE)
SPAN = re.compile(
    r"`(?P<code>[^`]+)`|\*\*(?P<strong>.+?)\*\*|\*(?P<em>[^*\s][^*]*)\*"
    r"|\[(?P<span>[^]]+)\]\([^)]+\)"  # A link keeps its text only: its target is not in the page.
)


def markdown(page: str) -> Markup:
    return joined(map(_block, BLOCK.finditer(page)))


def _block(match: re.Match[str]) -> Markup:
    if match["code"] is not None:
        return tag("pre", tag("code", preformatted(match["code"])), tabindex=0)
    text = match["text"]
    if text.startswith("#"):
        return tag("h3", *_spans(text.lstrip("#")))
    if text.startswith("- "):
        items = re.split(r"^- ", text, flags=re.MULTILINE)[1:]
        return tag("ul", *(tag("li", *_spans(item)) for item in items))
    if text.startswith("|"):
        head, _, *rows = text.splitlines()
        body = tag("tbody", *(_row("td", row) for row in rows))
        return tag("table", tag("thead", _row("th", head)), body)
    return tag("p", *_spans(text))


def _row(cell: str, line: str) -> Markup:
    return tag("tr", *(tag(cell, *_spans(text)) for text in line.strip("|").split("|")))


def _spans(text: str) -> Iterator[str]:
    text, done = re.sub(r"\n *", " ", text.strip()), 0
    for match in SPAN.finditer(text):
        yield text[done : match.start()]
        name = str(match.lastgroup)
        yield tag(name, match[name]) if name == "code" else tag(name, *_spans(match[name]))
        done = match.end()
    yield text[done:]
