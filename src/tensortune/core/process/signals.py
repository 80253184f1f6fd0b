"""Handle signals for a while, and stop a process by signals."""

import contextlib
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator


@contextlib.contextmanager
def handle_signals(names: Iterable[str], handler: Callable[..., object]) -> Iterator[None]:
    """Install a handler for those of the signals that this system has, and that are not ignored."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    with contextlib.ExitStack() as stack:
        for number in heeded:
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def stop_process(process: subprocess.Popen[bytes], timeout: float) -> None:
    """Ask a process to end, and kill it if it has not done so in time."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(timeout)
    process.kill()
    process.wait()
