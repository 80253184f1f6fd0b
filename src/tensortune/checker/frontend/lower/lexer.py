"""Find the strings, comments and logical lines of text that may not parse.

`tokenize` cannot serve here: it stops at the first token that its own Python version lacks.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frontend.splice import splice

OPENING = re.compile(r"""#[^\n]*|(?:(?<!\w)([a-zA-Z]{1,2}))?('''|\"\"\"|'|")""")
PLAIN_REST = {
    quote: re.compile(
        rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+(?:{quote})?"
        if len(quote) == 3
        else rf"(?:[^\\{quote}\n]++|\\.)*+{quote}?",
        re.DOTALL,
    )
    for quote in ("'", '"', "'''", '"""')
}
IN_TEMPLATE = re.compile(r"""\\[^{}]|\{\{|[{}\n]|'''|\"\"\"|['"]""", re.DOTALL)
PREFIXES = frozenset(["r", "u", "b", "f", "t", "br", "rb", "fr", "rf", "ur", "tr", "rt"])
LINE_STRUCTURE = re.compile(r"\\\n|[(\[{)\]}\n]")
STRUCTURE_OR_OPENING = re.compile(f"{OPENING.pattern}|{LINE_STRUCTURE.pattern}")


class Literal(NamedTuple):
    """A comment, which has no quote, or a string."""

    start: int
    end: int
    prefix: str
    quote: str
    nested: list[tuple[int, int]]
    """The strings inside a formatted string's fields."""


def literals(text: str) -> Iterator[Literal]:
    """Yield the strings and comments in order."""
    position = 0
    while opening := OPENING.search(text, position):
        literal = _literal(text, opening)
        position = literal.end
        yield literal


def _literal(text: str, opening: re.Match[str]) -> Literal:
    prefix, quote = (opening[1] or "").lower(), opening[2]
    if not quote:
        return Literal(opening.start(), opening.end(), "", "", [])
    if prefix not in PREFIXES:
        prefix = ""
    start = opening.start(2) - len(prefix)
    if ("f" in prefix or "t" in prefix) and (template := _template(text, opening.end(), quote)):
        return Literal(start, template[0], prefix, quote, template[1])
    rest = PLAIN_REST[quote].match(text, opening.end())
    return Literal(start, rest.end() if rest else opening.end(), prefix, quote, [])


def _template(text: str, position: int, quote: str) -> tuple[int, list[tuple[int, int]]] | None:
    """Return the end of a formatted string and the strings in its fields, if it is well formed."""
    depth, limit = 0, position + 10_000
    nested: list[tuple[int, int]] = []
    while mark := IN_TEMPLATE.search(text, position, limit):
        position, symbol = mark.end(), mark[0]
        if symbol == "{" or (symbol == "{{" and depth):
            depth += len(symbol)
        elif symbol == "}":
            depth = max(depth - 1, 0)
        elif not depth and symbol.startswith(quote):
            return mark.start() + len(quote), nested
        elif not depth and symbol == "\n" and len(quote) == 1:
            break
        elif depth and symbol in PLAIN_REST:
            opening = OPENING.search(text, max(mark.start() - 2, nested[-1][1] if nested else 0))
            if opening is None or opening.start(2) != mark.start():
                opening = OPENING.match(text, mark.start())
            assert opening is not None
            inner = _literal(text, opening)
            nested.append((inner.start, inner.end))
            position = inner.end
    return None


def mask(text: str) -> str:
    """Return text of equal length in which comments are spaces and strings are runs of quotes."""
    spans = ((start, end, '"' if quote else " ") for start, end, _, quote, _ in literals(text))
    return splice(text, ((start, end, filler * (end - start)) for start, end, filler in spans))


def without_comments(text: str) -> str:
    found = literals(text) if "#" in text else ()
    return splice(text, ((each.start, each.end, "") for each in found if not each.quote))


def end_of_logical_line(text: str, position: int) -> int:
    """Return the offset after the line end that closes the statement, reading no further."""
    depth = 0
    while mark := STRUCTURE_OR_OPENING.search(text, position):
        position, symbol = mark.end(), mark[0]
        if mark[2] or symbol[0] == "#":
            position = _literal(text, mark).end
        elif symbol in "([{":
            depth += 1
        elif symbol in ")]}":
            depth = max(depth - 1, 0)
        elif symbol == "\n" and not depth:
            return position
    return len(text)


def logical_lines(masked: str) -> list[tuple[int, int]]:
    """Return the start and end of each logical line that holds code."""
    spans, start, depth = [], 0, 0
    for mark in LINE_STRUCTURE.finditer(masked + "\n"):
        symbol = mark[0]
        if symbol in "([{":
            depth += 1
        elif symbol in ")]}":
            depth = max(depth - 1, 0)
        elif symbol == "\n" and not depth:
            if masked[start : mark.start()].strip():
                spans.append((start, mark.start()))
            start = mark.end()
    return spans
