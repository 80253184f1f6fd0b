"""Read the measurements that the probes of each process have written."""

import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tensortune.core.results.run import Line, NotMeasured, TimeBin
from tensortune.monitor.startup.tensortune_probes import layout
from tensortune.monitor.startup.tensortune_probes.layout import COUNTERS, FACTS

DAMAGED = "Some of the measurements could not be written, as when a disk is full"


@dataclass(frozen=True)
class Counter:
    """How often something happened at a site, for how long in all, and when."""

    count: int = 0
    seconds: float = 0.0
    first: float = 0.0
    last: float = 0.0
    bins: tuple[TimeBin, ...] = ()

    @property
    def mean(self) -> float:
        return self.seconds / self.count if self.count else 0.0


@dataclass
class Site:
    """What one probe measured of one subject, such as a function, at one line of one process."""

    kind: str
    probe: str
    place: Line
    process: str
    counters: dict[str, Counter] = field(default_factory=lambda: dict.fromkeys(COUNTERS, Counter()))
    facts: dict[str, list[Any]] = field(default_factory=lambda: {name: [] for name in FACTS})

    @property
    def origins(self) -> tuple[Line, ...]:
        return tuple(Line(*place) for place in self.facts["origins"])


@dataclass
class Records:
    """The measurements of all processes of a run."""

    has_started: bool
    sites: list[Site] = field(default_factory=list)
    not_measured: list[NotMeasured] = field(default_factory=list)
    frameworks: dict[str, str] = field(default_factory=dict)


def read_records(folder: Path, start: float) -> Records:
    """Read the files of all processes.

    `start` is the program's, on the clock of `time.perf_counter`, which all processes share.
    """
    records = Records((folder / layout.STARTED).exists())
    for journal in sorted(folder.glob("*" + layout.JOURNAL)):
        _read_process(journal, start, records)
    return records


def _read_process(journal: Path, start: float, records: Records) -> None:
    """Add one process's measurements.

    A process may have been killed within a line, or may still be running.
    """
    entries = list(map(_entry, journal.read_bytes().split(b"\n")[:-1]))
    path, numbers = journal.with_suffix(layout.NUMBERS), array("d")
    data = path.read_bytes() if path.exists() else b""
    numbers.frombytes(data[: len(data) - len(data) % numbers.itemsize])
    sites: dict[int, Site] = {}
    for entry in entries:
        match entry:
            case {"library": library, "version": version}:
                records.frameworks[library] = version
            case {"not_measured": kind, "reason": reason, "place": place}:
                records.not_measured.append(NotMeasured(kind, reason, place and Line(*place)))
            case {"site": site, "kind": kind, "probe": probe, "place": place}:
                sites[site] = Site(kind, probe, Line(*place), journal.stem)
            case {"site": site, "fact": fact, "value": value} if site in sites and fact in FACTS:
                sites[site].facts[fact].append(value)
            case {"site": site, "counter": index, "name": name} if (
                site in sites and name in COUNTERS
            ):
                at = index * layout.COUNTER_SIZE
                sites[site].counters[name] = _counter(numbers[at : at + layout.COUNTER_SIZE], start)
            case _:
                records.not_measured.append(NotMeasured(None, DAMAGED))
    records.sites += sites.values()


def _entry(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:  # A full disk cut it short, and the next entry followed on.
        return None


def _counter(numbers: Sequence[float], start: float) -> Counter:
    first, last = numbers[layout.FIRST] - start, numbers[layout.LAST] - start

    bins = []
    for index, at in enumerate(range(layout.HEAD, layout.COUNTER_SIZE, layout.BIN_SIZE)):
        if count := numbers[at + layout.BIN_COUNT]:
            end = min(first + (index + 1) * numbers[layout.WIDTH], last)
            bins.append(TimeBin(end, count, numbers[at + layout.BIN_GAPS]))
    return Counter(int(numbers[layout.COUNT]), numbers[layout.SECONDS], first, last, tuple(bins))
