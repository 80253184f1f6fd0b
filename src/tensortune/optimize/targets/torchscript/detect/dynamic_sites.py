"""List the dynamic sites of a model: the lines at which inputs decide a Python value.

For example:

    if x.mean() > 3:  # or: for step in range(x.size(1))
        x = self.first(x)
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import torch

from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.source import Source
from tensortune.optimize.pytorch.torchscript_file import Method
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.detect.recorder import BRANCH, COUNT, LOOP, Event
from tensortune.optimize.targets.torchscript.tracer import record
from tensortune.optimize.types import Arrays

T = TypeVar("T")
Analysis = Callable[[Source, Sequence[Arrays]], T]


@dataclass(frozen=True)
class DynamicSite:
    """A line at which a plain trace would be wrong, as the report names it."""

    module: str
    """The submodule's path, which is empty for the root."""
    file: str
    line: int
    reason: str
    """As in "a branch that depends on tensor values"."""

    @classmethod
    def of(cls, event: Event) -> "DynamicSite":
        cause = "a shape" if event.dependence.is_on_shapes else "tensor values"
        return cls(event.module, *event.line, f"{event.kind} that depends on {cause}")

    @property
    def where(self) -> str:
        return str(Line(self.file, self.line))


@dataclass(frozen=True)
class Survey:
    """What traces of several examples have taken as fixed."""

    events: Sequence[Event]
    fixed: frozenset[Line]
    """Where only sizes matter that are the same in all examples, though others differ."""

    @property
    def harmless(self) -> frozenset[Line]:
        """The fixed lines that steer no control flow, such as one with `math.sqrt(x.size(-1))`."""
        return self.fixed - {
            each.line for each in self.events if each.kind in (BRANCH, LOOP, COUNT)
        }

    @property
    def dynamic(self) -> list[Event]:
        """The events that must be scripted."""
        harmless = self.harmless
        return [each for each in self.events if not each.is_trusted and each.line not in harmless]


def memoized(analysis: Analysis[T]) -> Analysis[T]:
    """Cache an analysis by the examples' shapes, for as long as the module lives."""
    answers: WeakKeyDictionary[object, dict[object, T]] = WeakKeyDictionary()

    @wraps(analysis)
    def cached(source: Source, examples: Sequence[Arrays]) -> T:
        known = answers.setdefault(source.module, {})
        key = (repr(source.arguments), *map(shapes_of, examples))
        if key not in known:
            known[key] = analysis(source, examples)
        return known[key]

    return cached


def find_sites(source: Source, examples: Sequence[Arrays]) -> list[DynamicSite]:
    return list(dict.fromkeys(map(DynamicSite.of, survey(source, examples).dynamic)))


@memoized
def survey(source: Source, examples: Sequence[Arrays]) -> Survey:
    """Trace the first example, and further ones if the model's own code has a dynamic site."""
    if isinstance(source.module, torch.jit.ScriptModule | Method | Exported):
        return Survey((), frozenset())
    few = varied(examples)
    runs = [record(source, few[0]).events]
    if not all(event.is_trusted for event in runs[0]):
        runs += [record(source, example).events for example in few[1:]]
    return Survey([event for run in runs for event in run], frozenset(_fixed(runs)))


def shapes_of(example: Arrays) -> tuple[tuple[int, ...], ...]:
    return tuple(example[name].shape for name in sorted(example))


def varied(examples: Sequence[Arrays]) -> list[Arrays]:
    """Return the first example, and the smallest that give each axis a second and a third size."""
    chosen: list[Arrays] = []
    seen = defaultdict[int, set[int]](set)
    by_size = sorted(examples[1:], key=lambda each: sum(array.size for array in each.values()))
    for example in (examples[0], *by_size):
        sizes = list(enumerate(size for shape in shapes_of(example) for size in shape))
        if not chosen or any(size not in seen[n] and len(seen[n]) < 3 for n, size in sizes):
            chosen.append(example)
            for axis, size in sizes:
                seen[axis].add(size)
    return chosen


def _fixed(runs: Sequence[Sequence[Event]]) -> Iterable[Line]:
    for line in {event.line for event in runs[0]} if len(runs) > 1 else ():
        seen = [frozenset(each.dependence for each in run if each.line == line) for run in runs]
        if len(set(seen)) == 1 and all(each.is_on_shapes for each in seen[0]):
            yield line
