"""Notice when other work takes the cores that a timing needs."""

import time
from contextlib import suppress

import psutil

from tensortune.core.process.cores import own_cores

MAX_TAKEN = 0.15
"""Of the cores that the models use. The system's own work stays below it."""
LOOK_SECONDS, MAX_LOOKS = 0.3, 5
IDLE = ("idle", "iowait", "guest", "guest_nice")
"""Linux counts a guest's time as the user's too."""


class Watch:
    """Counts the CPU time of all processes but this one and its children, from when it is made."""

    def __init__(self, threads: int | None) -> None:
        self._cores = own_cores()
        self._needed = min(threads or len(self._cores), len(self._cores))
        self._start, self._others = time.monotonic(), self._others_seconds()

    def is_disturbed(self) -> bool:
        taken = (self._others_seconds() - self._others) / (time.monotonic() - self._start)
        return taken > len(self._cores) - (1 - MAX_TAKEN) * self._needed

    def _others_seconds(self) -> float:
        cores = [
            t._asdict() for n, t in enumerate(psutil.cpu_times(percpu=True)) if n in self._cores
        ]
        seconds: float = sum(core[kind] for core in cores for kind in core if kind not in IDLE)
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.Error):
                own = process.cpu_times()
                seconds -= own.user + own.system + own.children_user + own.children_system
        return seconds


def becomes_quiet(threads: int | None) -> bool:
    """Wait a moment for other work to end."""
    for _ in range(MAX_LOOKS):
        watch = Watch(threads)
        time.sleep(LOOK_SECONDS)
        if not watch.is_disturbed():
            return True
    return False


def has_fine_cpu_clock() -> bool:
    """That of Windows ticks 64 times a second, which cannot time one run."""
    return len({time.process_time() for _ in range(1000)}) > 100
