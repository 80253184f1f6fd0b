"""Read a source file as Python would, or a notebook as one text."""

import hashlib
import io
import math
import stat
import tokenize
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.frontend import notebook
from tensortune.core.results.check import SkipKind

SUFFIXES = (".py", notebook.SUFFIX)
SIZE_LIMIT = 10_000_000
NOTEBOOK_LIMIT = 500_000_000
"""For the file, with its outputs. `SIZE_LIMIT` holds for its code."""


class UnreadableError(Exception):
    """A file cannot be analysed. The report lists it as skipped, with the reason."""

    def __init__(self, kind: SkipKind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reason = reason


class Cell(NamedTuple):
    """A notebook's code cell. Its lines count through all cells, as in `Source.text`."""

    first_line: int
    last_line: int
    number: int
    text: str


@dataclass
class Source:
    """The decoded text of a script or a notebook. Only a notebook has cells."""

    text: str
    """With line feeds. A notebook's code cells follow one another, each ended by one more."""
    cells: list[Cell] = field(default_factory=list)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def cell_at(self, line: int) -> Cell | None:
        index = bisect_right(self.cells, line, key=lambda cell: cell.first_line)
        return self.cells[index - 1] if index else None

    def locate(self, line: int) -> tuple[int | None, int]:
        """Return the number of the line's cell, and its own within that."""
        cell = self.cell_at(line)
        return (cell.number, line - cell.first_line + 1) if cell else (None, line)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_bytes(path: Path) -> bytes:
    """Read a regular file of bearable size, or raise `UnreadableError`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("unreadable", "not a regular file")
        _check_size(status.st_size, NOTEBOOK_LIMIT if notebook.is_notebook(path) else SIZE_LIMIT)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError("unreadable", error.strerror or str(error)) from error


def _check_size(size: int, limit: int, of: str = "") -> None:
    if size > limit:
        megabytes = math.ceil(size / 1e5) / 10
        reason = f"{megabytes:g} MB{of} is over the limit of {limit / 1e6:g} MB"
        raise UnreadableError("too-large", reason)


def source_of(path: Path, data: bytes) -> Source:
    """Decode a file's bytes, or raise `UnreadableError`."""
    return _of_notebook(data) if notebook.is_notebook(path, data) else Source(_decode(data))


def encoding_of(data: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(_with_line_feeds(data)).readline)[0]


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decode(data: bytes) -> str:
    data = _with_line_feeds(data)
    if b"\0" in data:
        raise UnreadableError("undecodable", "it holds null bytes: binary, or saved as UTF-16")
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        reason = f"line {line} is not valid {error.encoding}; declare the file's coding"
        raise UnreadableError("undecodable", reason) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise UnreadableError("undecodable", str(error)) from error


def _of_notebook(data: bytes) -> Source:
    try:
        texts = notebook.code_cells(data.decode())
    except notebook.OtherLanguageError as error:
        raise UnreadableError("other-language", str(error)) from error
    except ValueError as error:
        raise UnreadableError("undecodable", f"not a notebook in UTF-8 JSON: {error}") from error
    _check_size(sum(map(len, texts.values())), SIZE_LIMIT, " of code")
    cells, line = [], 1
    for number, text in texts.items():
        code = text.replace("\r\n", "\n").replace("\r", "\n")
        cells.append(Cell(line, line + code.count("\n"), number, code + "\n"))
        line = cells[-1].last_line + 1
    return Source("".join(cell.text for cell in cells), cells)
