"""Replace spans of a text."""

from collections.abc import Iterable


def splice(text: str, changes: Iterable[tuple[int, int, str]], offset: int = 0) -> str:
    """Replace each span `(start, end, new text)`. The spans do not overlap.

    If `text` is an excerpt, `offset` says where it starts. Equal spans keep their order.
    """
    pieces, done = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        pieces += [text[done : start - offset], new]
        done = end - offset
    return "".join([*pieces, text[done:]])
