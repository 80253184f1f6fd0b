"""The limits on how far one query may search.

A search that meets a limit has no answer: it raises `CutShortError`, and so does every query that
rests on it. A limit does not show its number, so no caller can stop early by itself, and then
mistake a search that was cut short for an empty one.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


class SearchLimit:
    """The most that a search may meet of something. `counted` names that for the report."""

    __slots__ = ("_counted", "_most")

    def __init__(self, most: int, counted: str) -> None:
        self._most, self._counted = most, counted

    def check(self, count: int) -> None:
        """Raise `CutShortError` if a count is over the limit."""
        if count > self._most:
            raise CutShortError(self)

    def checked(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, counting them. A list may grow meanwhile."""
        for count, item in enumerate(items, 1):
            self.check(count)
            yield item

    @property
    def reason(self) -> str:
        return f"The search met more than {self._most:,} {self._counted}"


class CutShortError(Exception):
    """A search met a limit, and has no answer."""

    def __init__(self, limit: SearchLimit) -> None:
        self.limit = limit


MAX_POINTEES = SearchLimit(300, "things that one value may be")
MAX_ROUNDS = SearchLimit(30, "rounds of values that depend on each other")
MAX_TARGETS = SearchLimit(1000, "functions behind the wrappers of one call")
MAX_ALIASES = SearchLimit(500, "names for one object in one function")
MAX_DEFINITIONS = SearchLimit(1000, "assignments and arguments behind one value")
MAX_USES = SearchLimit(3000, "places that one value reaches")
MAX_NESTING = SearchLimit(6, "levels of containers around one value")
MAX_TENSORS = SearchLimit(2000, "tensors computed from one")
MAX_INTEGERS = SearchLimit(256, "values of one integer")
MAX_BLOCKS = SearchLimit(1000, "nested blocks and `elif` arms around one line")
MAX_FUNCTIONS = SearchLimit(1500, "functions below one loop or call")
MAX_FRAMES = SearchLimit(5000, "calls below one loop or traced function")
MAX_CHAINS = SearchLimit(500, "chains of calls that lead to one line")
MAX_LOOPS = SearchLimit(400, "loops that repeat one line")
MAX_PIPELINE_STEPS = SearchLimit(1000, "steps before or after one step of a dataset")
MAX_PIPELINE_PATHS = SearchLimit(5000, "ways through the branches of one dataset's steps")
MAX_RUNS = SearchLimit(100, "session runs in other branches than one op")
MAX_PROOF_STEPS = SearchLimit(2_000_000, "steps of the program behind the proof of one fix")
