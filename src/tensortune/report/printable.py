"""Escape and measure text, so that source code and file names cannot control a terminal."""

import unicodedata


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or cannot encode."""
    if text.isprintable():
        return text
    text = text.replace("\t", "    ").replace("\f", " ")
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."


def width(text: str) -> int:
    """Return the number of cells that a terminal gives to printable text."""
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)
