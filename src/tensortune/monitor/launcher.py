"""Run the user's program with the probes, as a child that gets each signal exactly once."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import NoReturn

from tensortune.core.errors import UsageError
from tensortune.core.process.orphans import dismiss_guard, start_guard
from tensortune.core.process.signals import handle_signals

STARTUP = Path(__file__).parent / "startup"
SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
SIGNAL_DELAY = 0.1


def interpreter(given: str | None) -> str:
    """Return the Python that `--python` names.

    A link is not resolved: where it lies decides the virtual environment.
    """
    if given is None:
        return sys.executable
    inside = (os.path.join(given, folder, "python") for folder in ("bin", "Scripts"))
    found = next(filter(None, map(shutil.which, (*inside, given))), None)
    if found is None:
        raise UsageError(f"--python: {given} is neither a program nor a virtual environment.")
    return found


def launch(command: Sequence[str], records: Path) -> int:
    """Run a command with the probes, which write into the folder `records`.

    Return the exit status, or the negative number of the signal that ended the program.
    """
    search = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search, "TENSORTUNE_RECORDS": str(records)}
    try:
        program = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise UsageError(f"Cannot start {command[0]}: {error.strerror}.") from error
    return _Relay(program).wait()


class _Relay:
    """Passes on the signals that reach only this process. Ctrl-C reaches the program by itself."""

    def __init__(self, program: "subprocess.Popen[bytes]") -> None:
        self._program = program
        self._witness: subprocess.Popen[bytes] | None = None

    def wait(self) -> int:
        """Relay signals until the program has ended, and return its status."""
        try:
            with handle_signals(SIGNALS, self._pass_on):
                self._start_witness()
                return self._program.wait()
        finally:
            if self._witness:
                dismiss_guard(self._witness)

    def _start_witness(self) -> None:
        """Start an idle process, whose death shows that a signal went to the whole group.

        If we are killed, it kills the program too.
        """
        if os.name == "posix":  # Elsewhere, a console's signals always reach all its processes.
            self._witness = start_guard(self._program.pid)

    def _pass_on(self, number: int, frame: FrameType | None) -> None:
        if self._witness is None:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._witness.wait(SIGNAL_DELAY)
        was_for_group = self._witness.returncode is not None
        with contextlib.suppress(ProcessLookupError):
            if not was_for_group or os.getpgid(self._program.pid) != os.getpgrp():
                self._program.send_signal(number)
        if was_for_group:
            self._start_witness()


def exit_like(status: int) -> NoReturn:
    """End as the program did. A shell stops its loop only if Ctrl-C has really killed a command."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The program's core is the one to keep.
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    raise SystemExit(status if status >= 0 else 128 - status)
