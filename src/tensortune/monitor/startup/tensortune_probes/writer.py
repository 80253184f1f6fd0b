"""Write this process's measurements, in the form that `layout` gives."""

from __future__ import annotations

import json
import mmap
import os
import threading
import time
from typing import Any

from . import layout
from .layout import BIN_COUNT, BIN_GAPS, BIN_SIZE, BINS, COUNT, FIRST, HEAD, LAST, SECONDS, WIDTH

clock, _open = time.perf_counter, open
"""Taken now, as a program may put mocks in their place."""
COUNTERS_PER_MAP, MAX_COUNTERS = 64, 4096
MAX_VALUES = 24
"""Of one fact about one site."""
FIRST_WIDTH = 0.001


class Counter:
    """How often something happened, for how long, and when. Its size is fixed."""

    def __init__(self, numbers: Any, lock: Any) -> None:
        self.numbers = numbers
        self._lock = lock

    def add(self, start: float, end: float, seconds: float | None = None, count: int = 1) -> None:
        """Count something that ran from `start` to `end`.

        Without `seconds`, the span counts, but not where another thread's has covered it.
        """
        numbers = self.numbers
        with self._lock:
            if not numbers[WIDTH]:
                numbers[FIRST], numbers[LAST], numbers[WIDTH] = start, start, FIRST_WIDTH
            last = numbers[LAST]
            if start < last:
                start, end = last, max(end, last)
            numbers[COUNT] += count
            numbers[SECONDS] += end - start if seconds is None else seconds
            numbers[LAST] = end
            age = end - numbers[FIRST]
            while age >= numbers[WIDTH] * BINS:
                self._halve()
            at = HEAD + BIN_SIZE * int(age / numbers[WIDTH])
            numbers[at + BIN_COUNT] += count
            numbers[at + BIN_GAPS] += end - last

    def add_untimed(self, seconds: float) -> None:
        """Count something whose moment does not matter, which is cheaper."""
        with self._lock:
            self.numbers[COUNT] += 1
            self.numbers[SECONDS] += seconds

    def _halve(self) -> None:
        """Merge the bins in pairs, so that they cover twice the time."""
        numbers = self.numbers
        for field in range(HEAD, HEAD + BIN_SIZE):
            old = numbers[field::BIN_SIZE].tolist() + [0.0] * BINS
            for index in range(BINS):
                numbers[field + BIN_SIZE * index] = old[2 * index] + old[2 * index + 1]
        numbers[WIDTH] *= 2


class Site(dict):  # type: ignore[type-arg]
    """One subject, such as a function, at one of the user's lines. It holds counters by name."""

    def __init__(self, recorder: Recorder, number: int) -> None:
        self._recorder = recorder
        self._number = number
        self._facts: dict[str, set[object]] = {}

    def __missing__(self, name: str) -> Counter:
        with self._recorder.lock:
            if name not in self:
                self[name] = self._recorder.new_counter(site=self._number, name=name)
        return self[name]  # type: ignore[no-any-return]

    def note(self, fact: str, value: object, key: object = None) -> None:
        """Record a value, unless the fact already has one with that key."""
        known, key = self._facts.setdefault(fact, set()), value if key is None else key
        if key not in known and len(known) < MAX_VALUES:
            known.add(key)
            self._recorder.write(site=self._number, fact=fact, value=value)


class Recorder:
    """Writes the journal of this process, and hands out its sites and their counters."""

    def __init__(self) -> None:
        self.folder = ""
        self._begin()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        """Start from nothing, in new files. A forked child does so too."""
        self.lock = threading.RLock()
        self.tables: dict[object, Any] = {}
        """For whatever else the probes remember."""
        self._name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._sites: dict[tuple[str, str, int, object], Site] = {}
        self._said: set[object] = set()
        self._free: list[Any] = []
        self._counters = 0

    def _path(self, suffix: str) -> str:
        return os.path.join(self.folder, self._name + suffix)

    def write(self, **entry: object) -> None:
        """Append an entry to the journal.

        The file is not kept open, as a program may close descriptors that it does not know.
        """
        with _open(self._path(layout.JOURNAL), "ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def not_measured(self, kind: str, reason: str, place: tuple[str, int] | None = None) -> None:
        if (kind, reason, place) not in self._said and len(self._said) < 2 * MAX_VALUES:
            self._said.add((kind, reason, place))
            self.write(not_measured=kind, reason=reason, place=place)

    def site(self, kind: str, probe: str, place: tuple[str, int], subject: object = None) -> Site:
        """Return the site of a subject at a line, which is made on first use."""
        key = (probe, *place, subject)
        site = self._sites.get(key)
        if site is None:
            with self.lock:
                number = len(self._sites)
                if number >= MAX_COUNTERS:
                    raise OverflowError(f"over {MAX_COUNTERS:,} places were to be counted")
                if key not in self._sites:
                    self.write(site=number, kind=kind, probe=probe, place=place)
                    self._sites[key] = Site(self, number)
                site = self._sites[key]
        return site

    def new_counter(self, **entry: object) -> Counter:
        if self._counters >= MAX_COUNTERS:
            raise OverflowError(f"over {MAX_COUNTERS:,} places were to be counted")
        self._free = self._free or self._map_more()
        self.write(counter=self._counters, **entry)
        self._counters += 1
        return Counter(self._free.pop(0), self.lock)

    def _map_more(self) -> list[Any]:
        size = layout.COUNTER_SIZE
        zeros = bytes(8 * size * COUNTERS_PER_MAP)
        with _open(self._path(layout.NUMBERS), "a+b") as file:
            start = file.tell()
            file.write(zeros)  # In a sparse file, a full disk would kill the program later.
            file.flush()
            doubles = memoryview(mmap.mmap(file.fileno(), len(zeros), offset=start)).cast("d")
        return [doubles[at : at + size] for at in range(0, len(doubles), size)]


recorder = Recorder()
