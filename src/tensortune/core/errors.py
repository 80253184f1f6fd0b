"""Errors that are the user's to fix."""

import difflib
from collections.abc import Iterable


class UsageError(ValueError):
    """Wrong input. The message names the cause and is shown without a traceback."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest choice, or nothing if none is close."""
    close = difflib.get_close_matches(word, sorted(choices), n=1)
    return f" Did you mean {close[0]}?" if close else ""
