"""Read a notebook's Python cells, and replace their text without touching any other byte."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tensortune.checker.frontend.splice import splice
from tensortune.core.notebook_layout import DECODER, source_spans, value_spans

SUFFIX = ".ipynb"
OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat\w*|worksheets)"')
SPELT_LINE = re.compile(r"(?:[^\\]++|\\[^n])*+\\n|.+")
ESCAPE = re.compile(r"(?:\\u[dD][89abAB]..)?\\u....|\\.")
LINE = re.compile(r"[^\n]*\n|[^\n]+")


class OtherLanguageError(Exception):
    """The kernel is not Python's."""


def is_notebook(path: Path, data: bytes = b"") -> bool:
    """Whether a file is a notebook, by its suffix or else by how its bytes start.

    A file that is named on the command line may have any suffix.
    """
    suffix = path.suffix.lower()
    return suffix == SUFFIX or (suffix != ".py" and bool(OPENING.match(data)))


def code_cells(text: str) -> dict[int, str]:
    """Return the text of each code cell by its number."""
    document = DECODER.decode(text.removeprefix("\ufeff"))
    match document:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}]}:  # Formats 4 and 3.
            pass
        case _:
            raise ValueError("it has no list of cells")
    if language := _other_language(document.get("metadata")):
        raise OtherLanguageError(f"its kernel's language is {language}, not Python")
    return {
        number: _text(cell, number)
        for number, cell in enumerate(cells, 1)
        if not isinstance(cell, dict) or cell.get("cell_type") == "code"
    }


def _other_language(metadata: Any) -> str | None:
    match metadata:
        case {"kernelspec": {"language": str(name)}} | {"language_info": {"name": str(name)}}:
            return None if re.search("python|^py", name.lower()) else name  # As in PySpark.
    return None


def _text(cell: Any, number: int) -> str:
    match cell:
        case {"source": str(text)} | {"input": str(text)}:
            return text
        case {"source": list(lines)} | {"input": list(lines)} if all(type(x) is str for x in lines):
            return "".join(lines)
    raise ValueError(f"cell {number} has no source text")


def with_cells(text: str, changes: Mapping[int, Callable[[str], str]]) -> str:
    """Return the notebook with the text of some cells passed through a function."""
    replaced = []
    for number, span in enumerate(source_spans(text), 1):
        if span and number in changes:
            start, end = span
            replaced.append(
                (*span, _change_source(text[start:end], changes[number], text.isascii()))
            )
    return splice(text, replaced)


def _change_source(spelt: str, change: Callable[[str], str], is_ascii: bool) -> str:
    """Pass a cell's source, given as JSON text, through a function.

    Lines that stay keep their spelling: editors differ in what they escape.
    """
    is_list = spelt[0] == "["
    spans = list(value_spans(spelt, 0)) if is_list else []
    old = [spelt[a + 1 : b - 1] for a, b in spans or [(0, len(spelt))]]
    lines = [line for item in old for line in SPELT_LINE.findall(item)]
    known = {DECODER.decode(f'"{each}"'): each for each in (*ESCAPE.findall(spelt), *lines)}
    new = [
        known.get(line)
        or "".join(known.get(c) or json.dumps(c, ensure_ascii=is_ascii)[1:-1] for c in line)
        for line in LINE.findall(change("".join(DECODER.decode(spelt))))
    ]
    if len(old) == 1 < len(lines):  # A list of one text, not of lines.
        new = ["".join(new)]
    if not is_list:
        return f'"{"".join(new)}"'
    opening, closing = spelt[: spans[0][0]], spelt[spans[-1][1] :]
    separator = spelt[spans[0][1] : spans[1][0]] if spans[1:] else "," + opening[1:]
    return opening + separator.join(f'"{line}"' for line in new) + closing if new else "[]"
