"""Call functions in a child process, so that a framework cannot crash or slow this one."""

import contextlib
import importlib
import importlib.util
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from tensortune.core.debug import is_debugging, print_traceback
from tensortune.core.errors import UsageError
from tensortune.core.process.signals import stop_process

QUIET = {"ORT_DISABLE_TELEMETRY": "1", "TF_CPP_MIN_LOG_LEVEL": "2", "CUDA_VISIBLE_DEVICES": ""}
MAX_CAUSE_LENGTH = 600
GRACE_SECONDS = 3
"""For a child to close what it has started, such as a browser."""
WATCH_SECONDS = 0.5
until_exit = contextlib.ExitStack()
"""In a child, for what must outlast a call."""


class ChildError(Exception):
    """The function raised something other than a `UsageError`."""


class ChildLostError(ChildError):
    """The process crashed or hung, and is gone."""


def require(purpose: str, *packages: str) -> None:
    """Refuse to go on unless these packages are installed. The error names `purpose`."""
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise UsageError(f"{purpose} needs {package}. Install it: pip install {package}")


def gpu_environment() -> dict[str, str | None]:
    """Return the variables that let a child use the GPU, without TF32.

    A child sees no GPU otherwise. TF32 is lower precision, which nobody asked for.
    """
    return {
        "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES"),
        "NVIDIA_TF32_OVERRIDE": "0",
    }


class Child:
    """A process that keeps its state from call to call. Its temporary files go with it."""

    def __init__(self, environment: Mapping[str, str | None] | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="tensortune-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "log")
        start = f"import {__name__}; {__name__}.main({os.getpid()}, {self._folder.name!a})"
        variables = {**os.environ, **QUIET, "TMPDIR": self._folder.name, **(environment or {})}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", start],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if is_debugging() else log,
                env={name: value for name, value in variables.items() if value is not None},
            )

    def call(
        self, module: str, function: str, *arguments: object, seconds: float | None = None
    ) -> Any:
        """Call a module's function in the child. After `seconds` without an answer, it is ended."""
        answers: SimpleQueue[Any] = SimpleQueue()
        request = pickle.dumps((module, function, arguments))
        threading.Thread(target=self._ask, args=(request, answers), daemon=True).start()
        try:
            answer = answers.get(timeout=seconds)
        except Empty:
            self.close()
            raise ChildLostError(f"it gave no answer within {seconds:.0f} s") from None
        if answer is None:
            status = self._process.wait()
            log = self._log.read_text(errors="replace") if self._log.exists() else ""
            last = log.strip().rpartition("\n")[2]
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            self.close()
            raise ChildLostError(
                f"its process crashed ({cause}). {last[:MAX_CAUSE_LENGTH]}".strip()
            )
        value, error, is_usage_error = answer
        if error is not None:
            raise UsageError(error) if is_usage_error else ChildError(error)
        return value

    def _ask(self, request: bytes, answers: SimpleQueue[Any]) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            answers.put(pickle.load(self._process.stdout))
        except Exception:  # Whatever broke the exchange, the child cannot go on.
            self._process.kill()
            answers.put(None)

    def close(self) -> None:
        stop_process(self._process, GRACE_SECONDS)
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def call_in_child(failure: str, module: str, function: str, *arguments: object) -> Any:
    """Call one function in a new child process.

    If it fails, the error starts with `failure`, unless the function raised a `UsageError`.
    """
    try:
        with Child() as child:
            return child.call(module, function, *arguments)
    except ChildError as error:
        raise UsageError(f"{failure}: {error}") from error


def _serve() -> None:
    """Answer calls until the parent closes the pipe.

    The pipes are moved aside, as frameworks and users' code print.
    """
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while requests.peek(1):
        answers.write(_answer(*pickle.load(requests)))
        answers.flush()


def _answer(module: str, function: str, arguments: tuple[object, ...]) -> bytes:
    try:
        value = getattr(importlib.import_module(module), function)(*arguments)
        return pickle.dumps((value, None, False))
    except UsageError as error:
        print_traceback()
        return pickle.dumps((None, str(error), True))
    except Exception as error:
        print_traceback()
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        if len(cause) > MAX_CAUSE_LENGTH:  # Frameworks put the cause before a stack, or after it.
            cause = f"{cause[: MAX_CAUSE_LENGTH // 2]} ... {cause[-MAX_CAUSE_LENGTH // 2 :]}"
        return pickle.dumps((None, cause, False))


def _watch(parent: int, folder: str) -> None:
    """End this child once its parent has gone: one that is killed cannot end a busy child."""
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    _leave(folder)


def _leave(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # Frameworks take seconds to tear themselves down.


def main(parent: int, folder: str) -> None:
    """Run as the child process, whose temporary files go into `folder`."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if os.name == "posix":
        threading.Thread(target=_watch, args=(parent, folder), daemon=True).start()
    with until_exit, contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
    _leave(folder)
