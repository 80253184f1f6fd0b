"""Pick a graph's report by its name."""

import importlib
from collections.abc import Iterator

from tensortune.core.results.graph import Explanation


def render(format: str, explanation: Explanation) -> Iterator[str]:
    """Yield the report in pieces. Only the drawings load the layout engine."""
    module = importlib.import_module(f"{__package__}.{format}")
    pieces: Iterator[str] = getattr(module, f"render_{format}")(explanation)
    return pieces
