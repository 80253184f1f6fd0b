"""End the processes that we start when we end, even by SIGKILL, which runs none of our code.

Both ways wait on a pipe, which the system closes however its holder ends.
"""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

GUARD = "import os, sys; os.read(0, 1) or os.kill(int(sys.argv[1]), 9)"


def end_with_parent() -> None:
    """Exit as soon as the parent process has ended.

    Call this first in a `multiprocessing` worker.
    """
    parent = multiprocessing.parent_process()
    assert parent, "Only a worker has a parent to follow."

    def follow() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def start_guard(pid: int) -> "subprocess.Popen[bytes]":
    """Start an idle process that kills another program if we end. POSIX only."""
    command = [sys.executable, "-I", "-S", "-c", GUARD, str(pid)]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def dismiss_guard(guard: "subprocess.Popen[bytes]") -> None:
    guard.kill()
    guard.communicate()


@contextlib.contextmanager
def guarded(pid: int) -> Iterator[None]:
    """Kill another program if we end within this block."""
    with contextlib.ExitStack() as stack:
        if os.name == "posix":
            stack.callback(dismiss_guard, start_guard(pid))
        yield
