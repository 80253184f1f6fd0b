"""Run deeply recursive code on a thread with a large stack."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

STACK_BYTES = 250 * 2**20
"""Reserved, not used; Windows refuses 256 MB."""
RECURSION_LIMIT = 60_000
Task = TypeVar("Task")
Result = TypeVar("Result")


def run_deep(work: Callable[[Task], Result], task: Task) -> Result:
    """Call `work` on a large stack, with the collector paused: it would only walk live data."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(task))
        except BaseException as error:
            outcome.set_exception(error)

    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    stack_size = threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    gc.disable()
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join()
        return outcome.result()
    finally:
        threading.stack_size(stack_size)
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
