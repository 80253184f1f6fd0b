"""Record where a search was cut short, for the report. It is the one way to go on after that."""

from collections.abc import Iterator
from contextlib import contextmanager

from tensortune.checker.semantic.program import Body
from tensortune.checker.semantic.query.limits import CutShortError


@contextmanager
def recording_limits(body: Body, line: int) -> Iterator[None]:
    """Leave a block whose search is cut short. Nothing after it may rest on what it would find."""
    try:
        yield
    except CutShortError as cut:
        body.program.gaps.setdefault((body.file.path, max(line, 1)), cut.limit)
