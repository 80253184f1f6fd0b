"""Share tasks out among worker processes."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from tensortune.checker.stack import run_deep

BYTES_PER_WORKER = 500_000
"""Less source than this is done before a worker has started."""
Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, source_bytes: int
) -> Iterator[Result]:
    """Yield the result of each task, in order."""
    workers, done = min(jobs, len(tasks), source_bytes // BYTES_PER_WORKER), 0
    if workers > 1:
        # If processes are unavailable or one is killed, the loop below does what is left.
        with contextlib.suppress(BrokenExecutor, NotImplementedError, OSError):
            pool = ProcessPoolExecutor(workers, initializer=_leave_interrupts_to_parent)
            try:
                for result in pool.map(partial(run_deep, work), tasks):
                    done += 1
                    yield result
            finally:
                pool.shutdown(cancel_futures=True)
    for task in tasks[done:]:
        yield run_deep(work, task)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
