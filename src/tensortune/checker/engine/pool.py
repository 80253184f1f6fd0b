"""A parallel map over worker processes, which falls back to the calling process."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tensortune.checker.engine.deep_recursion import run_deep
from tensortune.core.process.orphans import end_with_parent

BYTES_PER_WORKER = 500_000
"""Less source than this is done before a worker has started."""
Task = TypeVar("Task")
Result = TypeVar("Result")
_inherited: Sequence[Any] | None = None
_between_tasks = threading.Lock()
"""A worker holds it while it may send a result, as the pool would wait for ever on half of one."""


def parallel_map(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, source_bytes: int
) -> Iterator[Result]:
    """Yield the result of each task, in order."""
    workers, done = min(jobs, len(tasks), source_bytes // BYTES_PER_WORKER), 0
    if workers > 1:
        # If processes are unavailable or one is killed, the loop below does what is left.
        with contextlib.suppress(BrokenExecutor, NotImplementedError, OSError):
            for result in _in_workers(work, tasks, workers):
                done += 1
                yield result
    for task in tasks[done:]:
        yield run_deep(work, task)


def _in_workers(
    work: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Iterator[Result]:
    # A forked worker already has the tasks, so only their numbers need to travel.
    inherited = tasks if _start_method() == "fork" else None
    sent = tasks if inherited is None else range(len(tasks))
    cancelled, cancel = multiprocessing.Pipe(duplex=False)
    with cancelled, cancel:
        pool = ProcessPoolExecutor(
            workers, initializer=_start_worker, initargs=(inherited, cancelled)
        )
        try:
            # Not `pool.map`: before Python 3.12, a pool that breaks trips over cancelled futures.
            futures = [pool.submit(_work_on, work, each) for each in sent]
            yield from (future.result() for future in futures)
        finally:
            cancel.send_bytes(b"!")  # After Ctrl-C, the pool would see every task through.
            pool.shutdown()


def _start_method() -> str:
    """Asking in the usual way would fix it for the program that has called us."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return chosen or multiprocessing.get_all_start_methods()[0]


def _start_worker(tasks: Sequence[Any] | None, cancelled: Connection) -> None:
    global _inherited
    _inherited = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Interrupts are left to the parent.
    end_with_parent()
    _between_tasks.acquire()
    threading.Thread(target=_end_once_cancelled, args=(cancelled,), daemon=True).start()


def _end_once_cancelled(cancelled: Connection) -> None:
    cancelled.poll(None)
    with _between_tasks:
        os._exit(1)


def _work_on(work: Callable[[Task], Result], sent: Any) -> Result:
    _between_tasks.release()
    try:
        return run_deep(work, sent if _inherited is None else _inherited[sent])
    finally:
        _between_tasks.acquire()
