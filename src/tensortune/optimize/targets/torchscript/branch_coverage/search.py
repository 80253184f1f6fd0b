"""Search for valid inputs that take each branch of a model either way."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.targets.torchscript.branch_coverage.loop_timeout import TimeLimit
from tensortune.optimize.targets.torchscript.branch_coverage.outcomes import Condition, watch_for
from tensortune.optimize.targets.torchscript.branch_coverage.variations import (
    free_axes,
    resized,
    revalued,
)
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import memoized
from tensortune.optimize.targets.torchscript.tracer import result_of
from tensortune.optimize.types import Arrays, ModelInfo

Side = tuple[Condition, bool]
SECONDS, MAX_TRIES = 20, 1000
GRACE, SLOWER = 2, 10
"""A try may take these seconds more than this many times the slowest example."""


@dataclass
class Coverage:
    """The sides of branches that inputs have reached."""

    reached: dict[Side, Arrays] = field(default_factory=dict)
    """Each with the first input that reached it."""
    found: dict[Side, Arrays] = field(default_factory=dict)
    """The made-up ones among them."""
    branch_inputs: list[Arrays] = field(default_factory=list)
    """All of those inputs."""

    @property
    def missing(self) -> list[Side]:
        return [
            (test, not way) for test, way in self.reached if (test, not way) not in self.reached
        ]

    def add(self, sides: Sequence[Side], arrays: Arrays) -> None:
        if sides:
            self.branch_inputs.append(arrays)
        self.reached |= dict.fromkeys(sides, arrays)


def coverage_info(source: Source, examples: Sequence[Arrays]) -> ModelInfo:
    """Return the samples that the search has found, and remarks on the sides that it has not."""
    seen = cover_branches(source, examples)
    samples = {
        f"an input that makes {_condition(test, [test.module])} {str(way).lower()}": arrays
        for (test, way), arrays in seen.found.items()
    }
    remarks = {}
    for test, way in seen.missing:
        modules = [t.module for t, w in seen.missing if (t.line, w) == (test.line, way)]
        subject = _condition(test, modules)
        never = f"was never {str(way).lower()} in any sample, so that side is not verified"
        remarks[test.line, way] = f"{subject[0].upper()}{subject[1:]} {never}."
    return ModelInfo(remarks=list(remarks.values()), samples=samples)


@memoized
def cover_branches(source: Source, examples: Sequence[Arrays]) -> Coverage:
    """Run the examples, and then variations of them until each side is reached or time is up."""
    seen = Coverage()
    if not (watch := watch_for(source, examples)):
        return seen
    slowest = 0.0
    for arrays in examples:
        start = time.monotonic()
        seen.add([side for side in watch(arrays) if side not in seen.reached], arrays)
        slowest = max(slowest, time.monotonic() - start)
    deadline, largest = time.monotonic() + SECONDS, max(map(_size, examples))
    for arrays in islice(_candidates(seen, examples), MAX_TRIES):
        if time.monotonic() > deadline:
            break
        with suppress(Exception):  # The model does not take it.
            with TimeLimit(GRACE + SLOWER * slowest * max(1, _size(arrays) / largest)):
                news = [side for side in watch(arrays) if side not in seen.reached]
            if news and _is_valid(source, arrays):
                seen.add(news, arrays)
                seen.found[news[0]] = arrays
    return seen


def _size(arrays: Arrays) -> int:
    return 1 + sum(array.size for array in arrays.values())


def _condition(test: Condition, modules: Sequence[str]) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(modules) if name]
    subject = "the condition" if test.is_whole else "a part of the condition"
    return f"{subject} at {test.line}" + (f" in {listed(names)}" if names else "")


def _is_valid(source: Source, arrays: Arrays) -> bool:
    return not any(each.isnan().any() for each in named_outputs(result_of(source, arrays)).values())


def _candidates(seen: Coverage, examples: Sequence[Arrays]) -> Iterator[Arrays]:
    """Yield inputs to try. Each side is sought from one that has come as far as its branch."""
    axes, tried = free_axes(examples), set[Side]()
    while untried := [side for side in seen.missing if side not in tried]:
        test, way = side = min(untried, key=lambda each: not each[0].is_on_shapes)
        tried.add(side)
        start, limits = seen.reached[test, not way], [n for n in test.limits if math.isfinite(n)]
        changed = () if test.is_on_shapes else revalued(start, examples, limits)
        for arrays in chain(changed, resized(start, axes, limits)):
            if side not in seen.reached:
                yield arrays
