"""Parse source text, repairing what this interpreter rejects."""

import ast
import contextlib
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import cast

from tensortune.checker.frontend.lower.dialects import blank, rewrite, shorten_chains
from tensortune.checker.frontend.lower.lexer import logical_lines, mask
from tensortune.checker.frontend.lower.magics import mask_cell, mask_lines
from tensortune.checker.frontend.source import Cell, Source, UnreadableError

TOKEN_LIMIT = 1_000_000
"""Each may take 900 bytes to parse. Ordinary code has this many in 130,000 lines."""
TOKEN = re.compile(r'\w+|"+|\S')
REPAIR_BUDGET = 3_000_000
"""Characters to parse again, at most, while dropping the statements that do not parse."""
PARSE_ERRORS = (SyntaxError, RecursionError, MemoryError)
UNPARSABLE = re.compile("[\0\ud800-\udfff]")
"""What JSON can hold, and source text cannot."""
INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]+\S")
DEFINITION = re.compile(r"\n\n(?=def |class |@)")
PIECE_CHARACTERS, MAX_PIECES = 3000, 30
CLAUSES = {"elif": "elif 1:", "except": "except:", "else": "else:", "finally": "finally:"}
"""What stands in for a clause that does not parse."""


@dataclass
class Parsed:
    """A syntax tree, with what had to be repaired to get it."""

    tree: ast.Module
    text: str
    """What was parsed."""
    widened: dict[int, int] = field(default_factory=dict)
    """For each line whose tabs were expanded, the columns that it gained."""
    dropped: list[int] = field(default_factory=list)
    """The lines of the statements that did not parse."""
    rewritten: bool = False
    """Whether it is Python 2, or otherwise not what this interpreter reads."""
    is_notebook: bool = False

    def __post_init__(self) -> None:
        is_plain = self.text.isascii() and ":=" not in self.text
        lines = [] if is_plain else self.text.split("\n")
        self._walrus_lines = [number for number, line in enumerate(lines, 1) if ":=" in line]
        self._non_ascii = {n: line for n, line in enumerate(lines, 1) if not line.isascii()}
        self._shifted_lines = sorted({*self._non_ascii, *self.widened})
        self._extra_bytes: dict[int, list[int]] = {}

    def may_have_walrus(self, node: ast.stmt) -> bool:
        return _any_within(self._walrus_lines, node)

    def columns_differ(self, node: ast.stmt | ast.expr | None) -> bool:
        """Whether `column` changes any offset within a node, or else within the whole file."""
        return _any_within(self._shifted_lines, node) if node else bool(self._shifted_lines)

    def column(self, line: int, offset: int) -> int:
        """Turn the tree's offset in bytes into a column of the file, in code points."""
        if not self._shifted_lines:
            return offset
        if text := self._non_ascii.get(line):
            if line not in self._extra_bytes:  # Once a line: one of data may hold many calls.
                found = re.finditer(rb"[\x80-\xbf]", text.encode())
                self._extra_bytes[line] = [continuation.start() for continuation in found]
            offset -= bisect_left(self._extra_bytes[line], offset)
        return max(offset - self.widened.get(line, 0), 0)


def _any_within(lines: list[int], node: ast.stmt | ast.expr) -> bool:
    """Whether one of some sorted line numbers lies within a node."""
    index = bisect_left(lines, node.lineno)
    return index < len(lines) and lines[index] <= (node.end_lineno or node.lineno)


def parse_source(source: Source) -> Parsed:
    """Parse a script or a notebook, or raise `UnreadableError`."""
    text = source.text
    if len(text) > TOKEN_LIMIT and any(islice(TOKEN.finditer(mask(text)), TOKEN_LIMIT, None)):
        raise UnreadableError("too-large", f"it has more than the limit of {TOKEN_LIMIT:,} tokens")
    return _parse_cells(source.cells) if source.cells else parse(text)


def parse_in_pieces(source: Source) -> Parsed:
    """Parse a few definitions at a time, as the statements are taken, which may raise.

    A whole file's tree outgrows the CPU's cache before it is lowered.
    """
    text = source.text
    is_worthwhile = 2 * PIECE_CHARACTERS < len(text) <= TOKEN_LIMIT and not source.cells
    if not is_worthwhile:
        return parse_source(source)
    return Parsed(ast.Module(cast("list[ast.stmt]", _statements(text)), []), text)


def _statements(text: str) -> Iterator[ast.stmt]:
    """Yield the statements. A cut within a string or a statement raises a `SyntaxError`."""
    start, lines, size = 0, 0, max(PIECE_CHARACTERS, len(text) // MAX_PIECES)
    while start < len(text):
        cut = DEFINITION.search(text, start + size)
        end = cut.end() if cut else len(text)
        with warnings.catch_warnings(action="ignore"):
            piece = ast.parse("\n" * lines + text[start:end])
        yield from piece.body
        start, lines = end, lines + text.count("\n", start, end)


def parse(text: str) -> Parsed:
    """Parse a text as it is; failing that, without its magics; failing that, with repairs."""
    with warnings.catch_warnings(action="ignore"):  # Invalid escapes are not ours to report.
        with contextlib.suppress(*PARSE_ERRORS):
            return Parsed(ast.parse(text), text)
        masked = mask_lines(text)  # Notebooks that are exported as scripts keep their magics.
        if masked != text:
            with contextlib.suppress(*PARSE_ERRORS):
                return Parsed(ast.parse(masked), masked)
        return _repair(rewrite(masked))


def _parse_cells(cells: list[Cell]) -> Parsed:
    """Parse each cell alone, so that a bracket or string left open spoils no other."""
    body, texts, widened, dropped, rewritten = [], [], {}, [], False
    for cell in cells:
        parsed, offset = _parse_cell(cell.text), cell.first_line - 1
        body += ast.increment_lineno(parsed.tree, offset).body
        texts.append(parsed.text)
        widened.update({line + offset: gain for line, gain in parsed.widened.items()})
        dropped += [line + offset for line in parsed.dropped]
        rewritten |= parsed.rewritten
    return Parsed(ast.Module(body, []), "".join(texts), widened, dropped, rewritten, True)


def _parse_cell(text: str) -> Parsed:
    text = mask_cell(UNPARSABLE.sub("\ufffd", text))
    try:
        if not INDENTED.match(text):
            return parse(text)
        # IPython runs a cell that is indented as a whole.
        block = parse("if 1:\n" + text)
    except UnreadableError:
        return Parsed(ast.Module([], []), blank(text), dropped=[1])
    first, *rest = ast.increment_lineno(block.tree, -1).body
    return Parsed(
        ast.Module([*getattr(first, "body", ()), *rest], []),
        block.text.partition("\n")[2],
        {line - 1: gain for line, gain in block.widened.items()},
        [max(line - 1, 1) for line in block.dropped],
        block.rewritten,
    )


def _repair(text: str) -> Parsed:
    """Expand tabs, shorten chains and drop statements until the text parses."""
    widened: dict[int, int] = {}
    dropped: list[int] = []
    reason = ""
    for _ in range(min(max(REPAIR_BUDGET // (len(text) + 1), 3), 100)):
        try:
            return Parsed(ast.parse(text), text, widened, sorted(set(dropped)), rewritten=True)
        except SyntaxError as error:
            if isinstance(error, IndentationError) and "\t" in text:
                text, widened = _expand_tabs(text)
                continue
            line = error.lineno
            reason = reason or f"line {line}: {error.msg}"
        except (RecursionError, MemoryError):
            if (shortened := shorten_chains(text)) != text:
                text = shortened
                continue
            line = None
            reason = reason or "it is nested too deeply"
        repaired, line = _drop_statement(text, line)
        if repaired == text:
            break
        text = repaired
        dropped.append(line)
    raise UnreadableError("syntax", reason or "its indentation mixes tabs and spaces")


def _expand_tabs(text: str) -> tuple[str, dict[int, int]]:
    """Indent as Python 2 did, with tab stops every eight columns."""
    lines, widened = text.split("\n"), {}
    for index, line in enumerate(lines):
        if "\t" in line:
            code = line.lstrip(" \t")
            lines[index] = line[: len(line) - len(code)].expandtabs() + code.replace("\t", " ")
            widened[index + 1] = len(lines[index]) - len(line)
    return "\n".join(lines), widened


def _drop_statement(text: str, line: int | None) -> tuple[str, int]:
    """Blank the logical line that holds `line`, or else the longest; keep the block structure."""
    masked = mask(text)
    spans = logical_lines(masked)
    if line is None:
        start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    else:
        offset = sum(len(row) + 1 for row in text.split("\n", line)[: line - 1])
        index = max(bisect_right(spans, (offset, len(text))) - 1, 0)
        start, end = spans[index] if spans else (0, 0)
        if (end < offset or not spans) and masked[offset:].strip():  # A bracket is never closed.
            start, end = offset, (text + "\n").find("\n", offset)
    statement = masked[start:end]
    code = statement.lstrip(" \t\f")
    indentation = statement[: len(statement) - len(code)]
    stub = "0"
    if code.rstrip().endswith(":"):
        stub = CLAUSES.get(re.split(r"\W", code)[0], "if 1:")
    if code.strip() == stub:  # The stub did not help: the indentation is at fault.
        stub = ""
    replacement = indentation + stub + blank(text[start:end]).replace(" ", "")
    return text[:start] + replacement + text[end:], text.count("\n", 0, start) + 1
