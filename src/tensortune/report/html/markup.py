"""Build HTML in which every plain string stays text."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from itertools import chain

from tensortune.report.printable import printable


class Markup(str):
    """HTML. Any other string is escaped when it is put into an element."""


def escaped(text: str) -> Markup:
    """Escape text into ASCII, so that the page survives a stream of any encoding."""
    if isinstance(text, Markup):
        return text
    return Markup(escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode())


def joined(children: Iterable[str]) -> Markup:
    return Markup("".join(map(escaped, children)))


def start_tag(selector: str, /, **attributes: str | int | bool | None) -> Markup:
    """Open an element given as `name.class.class`. False and None leave an attribute out."""
    name, *classes = selector.split(".")
    parts = [name]
    for key, value in {"class": " ".join(classes) or None, **attributes}.items():
        if value is not None and value is not False:
            text = "" if value is True else f'="{escaped(str(value))}"'
            parts.append(key.replace("_", "-") + text)
    return Markup(f"<{' '.join(parts)}>")


_bare_start_tag = cache(start_tag)


def tag(selector: str, /, *children: str, **attributes: str | int | bool | None) -> Markup:
    """Return an element, given as for `start_tag`. Children that are not `Markup` are escaped."""
    start = start_tag(selector, **attributes) if attributes else _bare_start_tag(selector)
    return Markup(start + "".join(map(escaped, children)) + _end_tag(selector))


def streamed(
    selector: str, children: Iterable[str], /, **attributes: str | int | bool | None
) -> Iterator[Markup]:
    """Yield an element that may be too long to hold, a child to a line."""
    yield start_tag(selector, **attributes)
    yield from (Markup(escaped(child) + "\n") for child in children)
    yield _end_tag(selector)


def prose(text: str) -> Markup:
    """Set what a message has in backticks as code."""
    parts = re.split(r"`([^`]+)`", text)
    return joined(tag("code", part) if index % 2 else part for index, part in enumerate(parts))


@cache
def _end_tag(selector: str) -> Markup:
    return Markup(f"</{selector.partition('.')[0]}>")


def table(selector: str, label: str, heads: list[str], rows: Iterable[Markup]) -> Iterator[Markup]:
    """Yield a table that scrolls sideways if it is too wide."""
    head = tag("thead", tag("tr", *(tag("th", text, scope="col") for text in heads)))
    table = streamed(selector, chain([head], streamed("tbody", rows)), aria_label=label)
    return streamed("div.scroller", table, tabindex=0)


def table_row(name: str, *cells: str) -> Markup:
    return tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))


def preformatted(text: str) -> Markup:
    """Escape a text for a `pre` element, and keep its line breaks."""
    return Markup("\n".join(map(escaped, text.splitlines())))
