"""Turn IPython's own syntax into Python. Every character keeps its place."""

import re

from tensortune.checker.frontend.lower.dialects import blank
from tensortune.checker.frontend.lower.lexer import end_of_logical_line
from tensortune.checker.frontend.splice import splice

CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*(%%(\w*).*)")
PYTHON_BODIES = frozenset("time timeit capture prun debug memit".split())
"""The cell magics that run their body as Python, with the notebook's names."""
BARE_COMMANDS = "pip|pip3|conda|cd|ls|mkdir|rm|cp|mv|cat|env|run|load_ext|matplotlib|tensorboard"
TIMED = r"%(?:time|timeit)[ \t]+(?!(?:for|while|with|if)\b|-)(?=\S)"
HELP = r"[\w.*\[\]()]++\?\??[ \t]*(?:#.*)?$"
REST = r"(?:.*\\\n)*.*"
TARGETS = r"[\w.*(\[][\w.,* \t()\[\]\"']*+=[ \t]*"
LINE_MAGIC = re.compile(
    rf"[ \t\f]*(?:(?P<timed>{TIMED})"
    rf"|(?P<command>[!%?]{REST}|{HELP}|(?:{BARE_COMMANDS})[ \t]+[\w/~.$-].*)"
    rf"|{TARGETS}(?:(?P<timed_value>{TIMED})|(?P<value>[!%]{REST})))",
    re.MULTILINE,
)
ONLY_A_NAME = re.compile(rf"(?:{BARE_COMMANDS})[ \t]+(?:(?:if|in|is|not|and|or)\b|[-/]=|[-/] )")
"""A variable that is called like a command."""
RUN = re.compile(
    r"""^(?:[^#\n]*%run(?= )|[ \t]*run(?= +[\w/~.$-])|[^#\n]*magic\(u?['"]run\b)(?P<given>.*)""",
    re.MULTILINE,
)
"""`%run`, also without its sign and as nbconvert writes it."""
STUBS = {"timed": "0;", "command": "0", "timed_value": "", "value": "_"}


def mask_cell(text: str) -> str:
    """Blank a cell magic such as `%%bash`, and its body too unless that is Python."""
    found = CELL_MAGIC.match(text)
    if found is None:
        return text
    if found[2] not in PYTHON_BODIES:
        return blank(text)
    return text[: found.start(1)] + blank(found[1]) + text[found.end() :]


def mask_lines(text: str) -> str:
    """Replace line magics and shell commands, such as `!pip install x`, by harmless stubs.

    Only the start of a statement can be a magic: elsewhere `%` and `!=` are operators.
    """
    changes, position = [], 0
    while position < len(text):
        found = LINE_MAGIC.match(text, position)
        if found and found.lastgroup and not ONLY_A_NAME.match(text, found.start(found.lastgroup)):
            start, position = found.span(found.lastgroup)
            stub = STUBS[found.lastgroup]
            changes.append((start, position, stub + blank(text[start + len(stub) : position])))
        position = end_of_logical_line(text, position)
    return splice(text, changes)
