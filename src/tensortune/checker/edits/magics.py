"""Find a notebook's magics and shell commands, which may read names that a fix would change."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from tensortune.checker.frontend.lower.magics import RUN

IPYTHON_METHODS = ("run_cell_magic", "run_line_magic", "run_cell", "magic", "ex", "ev")
SHELL_METHODS = ("system", "getoutput")


class Magic(NamedTuple):
    """A line that only IPython reads, and its offset in the file."""

    start: int
    text: str

    def may_read(self, name: str) -> bool:
        """Whether it may read a variable. A shell sees one only as `$name` or in braces."""
        if self.text.lstrip().startswith("!") and not re.search(r"[${]", self.text):
            return False
        return name in re.findall(r"\w+", self.text) or bool(RUN.search(self.text))


def masked_magics(text: str, parsed: str) -> Iterator[Magic]:
    """Yield what was taken out of each line of the text before it was parsed."""
    start = 0
    for line, kept in zip(text.split("\n"), parsed.split("\n"), strict=False):
        if line != kept:
            taken = (" " if a == b else a for a, b in zip(line, kept, strict=False))
            yield Magic(start, "".join(taken))
        start += len(line) + 1


def exported_magic(node: ast.AST) -> str | None:
    """Return the magic that nbconvert has written as a call on `get_ipython()`."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name)) if name in IPYTHON_METHODS + SHELL_METHODS:
            texts = [str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant)]
            return ("!" if name in SHELL_METHODS else "%") + " ".join(texts)
    return None
