"""Rewrite Python 2, and syntax newer than the interpreter, into text that it parses.

Every character keeps its place, so findings need no translation. The result only has to keep the
calls and the flow of values; it is never run or written.
"""

import re
from collections.abc import Iterator
from itertools import islice

from tensortune.checker.frontend.lower.lexer import Literal, literals, logical_lines, mask

Edit = tuple[int, str]
"""Text that overwrites as many characters at an offset."""

STATEMENT = r"(?:^|[:;])[ \t\f]*"
KEYWORD_STATEMENT = re.compile(STATEMENT + r"(print|exec)\b(?![ \t]*(?:[(=,;)\n]|\.\D|>>))", re.M)
RAISE_WITH_VALUE = re.compile(STATEMENT + r"(raise)[ \t]+[\w.\[\]]+(?:\([^()]*\))?[ \t]*,", re.M)
EXCEPT_WITH_COMMA = re.compile(r"^[ \t\f]*except[ \t]*[\w.]*(?:\([^()]*\))?[ \t]*(,[^:\n]*):", re.M)
LONG_SUFFIX = re.compile(r"(?<![\w.])(?:\d++|0[xX][\da-fA-F]++)([lL])\b")
OLD_OCTAL = re.compile(r"(?<![\w.])(?<![\d.][eE][-+])(0+)[1-9]\d*+(?![.eEjJ_])")
FORMER_NAME = re.compile(r"\b(async)\b(?!\s+(?:def|for|with)\b)")
PARAMETERS = re.compile(r"(?:\blambda\b|\bdef[ \t]+\w+[ \t]*\()([\w\s,()]*)")
"""Those before the first default or annotation, among which Python 2 allowed tuples."""
TYPE_PARAMETERS = re.compile(r"^[ \t\f]*(?:(?:async[ \t]+)?def|class|type)[ \t]+\w+[ \t]*\[", re.M)
SOFT_KEYWORD = re.compile(
    r"^[ \t\f]*(?:(type)[ \t]+\w+[ \t]*[=\[]|(lazy[ \t]+)(import|from)\b)", re.M
)
UNPACKING_COMPREHENSION = re.compile(r"[\[({][ \t]*(\*\*?)[\w.]+(?:\([^()]*\))?\s+for\b")
LINK = re.compile(r"""(?<=[\w)\]"])(?<![\d.][eE])\s*([-+*/%@|&^](?![*/=>])|(?<=[)\]])\.)""")
"""A binary operator or a step in a chain of calls: each nests the tree one level deeper."""
MAX_CHAIN = 500
BRACKET = re.compile(r"[(\[{)\]}]")


def rewrite(text: str) -> str:
    """Return text of equal length with all foreign syntax replaced."""
    masked = mask(text)
    characters = list(text)
    for found in re.finditer("\xa0", masked):  # No-break spaces, pasted from a web page.
        characters[found.start()] = " "
    string_edits = (edit for literal in literals(text) for edit in _string(text, literal))
    for offset, replacement in (*string_edits, *_python_2(masked), *_newer(masked)):
        characters[offset : offset + len(replacement)] = replacement
    return "".join(characters)


def shorten_chains(text: str) -> str:
    """Cut endless expressions into pieces joined by `<`, which does not nest."""
    masked = mask(text)
    characters = list(text)
    for start, end in logical_lines(masked):
        for link in islice(LINK.finditer(masked, start, end), MAX_CHAIN, None, MAX_CHAIN):
            characters[link.start(1)] = "<"
    return "".join(characters)


def blank(text: str) -> str:
    """Return spaces, but for the line ends."""
    return re.sub(r"[^\n]", " ", text)


def _string(text: str, literal: Literal) -> Iterator[Edit]:
    """Yield the edits for a string with Python 2's prefixes, or Python 3.12's nested quotes."""
    start, end, prefix, quote, nested = literal
    if not quote:
        return
    body = text[start:end]
    if len(quote) == 1 and {"f", "t"} & set(prefix) and re.search(r"(?<!\\)\n.*...\Z", body):
        yield start, f"'''{blank(body[3:-3])}'''"  # A field runs over several lines.
        return
    if prefix == "ur":
        yield start, " "
    elif "t" in prefix:
        yield start + prefix.index("t"), "f"
    if "b" in prefix and not body.isascii():
        yield start, " " * len(prefix) if prefix == "b" else " r"
    if "r" not in prefix or prefix == "ur":
        for escape in re.finditer(r"\\(?:\\|([uUN]))", body):
            if escape[1] and not body.startswith("N{", escape.start(1)):
                yield start + escape.start(), " "  # Python 2 takes these literally.
    for inner_start, inner_end in nested:
        inner = text[inner_start:inner_end]
        if quote in inner or "\\" in inner or "#" in inner:
            yield inner_start, "0" + blank(inner[1:])


def _python_2(masked: str) -> Iterator[Edit]:
    """Yield the edits for Python 2's syntax. `print x` becomes the assignment `____= x`."""
    for found in (*KEYWORD_STATEMENT.finditer(masked), *RAISE_WITH_VALUE.finditer(masked)):
        yield found.start(1), "=".rjust(len(found[1]), "_")
    for found in EXCEPT_WITH_COMMA.finditer(masked):
        yield found.start(1), blank(found[1])
    for found in LONG_SUFFIX.finditer(masked):
        yield found.start(1), " "
    for found in OLD_OCTAL.finditer(masked):
        yield found.start(1), blank(found[1])
    for found in FORMER_NAME.finditer(masked):
        yield found.start(1), "asyn_"
    for found in re.finditer("<>", masked):
        yield found.start(), "!="
    for found in re.finditer("`[^`]*`", masked):
        yield from ((found.start(), "("), (found.end() - 1, ")"))
    for found in PARAMETERS.finditer(masked):
        depth = 0
        for bracket in BRACKET.finditer(masked, *found.span(1)):
            depth += 1 if bracket[0] == "(" else -1
            if depth < 0:
                break
            yield bracket.start(), " "


def _newer(masked: str) -> Iterator[Edit]:
    """Yield the edits for type parameters, `type`, `lazy import` and `[*x for x in xs]`."""
    for found in TYPE_PARAMETERS.finditer(masked):
        start = found.end() - 1
        parameters = masked[start : _bracket_end(masked, start)]
        lines = [line[:-1] + "\\" if line else line for line in blank(parameters).split("\n")[:-1]]
        yield start, "\n".join([*lines, blank(parameters).rpartition("\n")[2]])
    for found in SOFT_KEYWORD.finditer(masked):
        if found[1]:
            yield found.start(1), "___="
        else:
            yield found.start(2), found[3] + blank(found[2])
    for found in UNPACKING_COMPREHENSION.finditer(masked):
        yield found.start(1), " " if found[1] == "*" else "0:"


def _bracket_end(masked: str, start: int) -> int:
    """Return the offset after the partner of the bracket at `start`, if one is near."""
    depth = 0
    for bracket in BRACKET.finditer(masked, start, start + 2000):
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            return bracket.end()
    return start
