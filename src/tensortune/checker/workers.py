"""Share tasks out among worker processes."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import Any, TypeVar

from tensortune.checker.stack import run_deep

BYTES_PER_WORKER = 500_000
"""Less source than this is done before a worker has started."""
Task = TypeVar("Task")
Result = TypeVar("Result")
_inherited: Sequence[Any] | None = None


def share_out(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, source_bytes: int
) -> Iterator[Result]:
    """Yield the result of each task, in order."""
    workers, done = min(jobs, len(tasks), source_bytes // BYTES_PER_WORKER), 0
    if workers > 1:
        # If processes are unavailable or one is killed, the loop below does what is left.
        with contextlib.suppress(BrokenExecutor, NotImplementedError, OSError):
            # A forked worker already has the tasks, so only their numbers need to travel.
            inherited = tasks if _start_method() == "fork" else None
            pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(inherited,))
            try:
                sent = tasks if inherited is None else range(len(tasks))
                for result in pool.map(partial(_work_on, work), sent):
                    done += 1
                    yield result
            finally:
                pool.shutdown(cancel_futures=True)
    for task in tasks[done:]:
        yield run_deep(work, task)


def _start_method() -> str:
    """Asking in the usual way would fix it for the program that has called us."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return chosen or multiprocessing.get_all_start_methods()[0]


def _start_worker(tasks: Sequence[Any] | None) -> None:
    global _inherited
    _inherited = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Interrupts are left to the parent.


def _work_on(work: Callable[[Task], Result], sent: Any) -> Result:
    return run_deep(work, sent if _inherited is None else _inherited[sent])
