"""Find where a notebook's cells lie in its JSON text."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

Span = tuple[int, int]
SEPARATORS = re.compile(r"[\s,:\ufeff]*")
LINE_END = re.compile(r"\r\n|\n|\r")
DECODER = json.JSONDecoder(strict=False)


def source_spans(text: str) -> Iterator[Span | None]:
    """Yield the span of each cell's source, which is a string or an array of them."""
    top = _members(text, 0)
    if "cells" not in top:  # Format 3.
        top = _members(text, next(value_spans(text, top["worksheets"][0]))[0])
    for cell, _ in value_spans(text, top["cells"][0]):
        members = _members(text, cell)
        yield members.get("source") or members.get("input")


def file_lines(text: str) -> dict[int, list[int]]:
    """Map each cell's number to the line of the file on which each of its own lines starts."""
    line_starts = [0, *(end.end() for end in LINE_END.finditer(text))]
    cells = {}
    for number, span in enumerate(source_spans(text), 1):
        if span is None:
            continue
        pieces = list(value_spans(text, span[0])) if text[span[0]] == "[" else [span]
        texts = [DECODER.decode(text[slice(*piece)]) for piece in pieces]
        offsets = [0, *accumulate(map(len, texts[:-1]))]
        starts = [0, *(end.end() for end in LINE_END.finditer("".join(texts)))]
        holders = ((pieces or [span])[bisect_right(offsets, start) - 1] for start in starts)
        cells[number] = [bisect_right(line_starts, holder[0]) for holder in holders]
    return cells


def value_spans(text: str, start: int) -> Iterator[Span]:
    """Yield the spans of an array's items, or of an object's keys and values in turn."""
    position = _after_separators(text, start) + 1
    while text[position := _after_separators(text, position)] not in "]}":
        first, position = position, DECODER.raw_decode(text, position)[1]
        yield first, position


def _after_separators(text: str, position: int) -> int:
    found = SEPARATORS.match(text, position)
    return found.end() if found else position


def _members(text: str, start: int) -> dict[str, Span]:
    spans = value_spans(text, start)
    return {DECODER.decode(text[slice(*key)]): next(spans) for key in spans}
