"""Run a JavaScript module in a headless Chromium with a fresh profile."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from queue import Empty
from typing import Any

from tensortune.core.errors import UsageError
from tensortune.core.process.browser.server import Arguments, Files, Outcomes, serving
from tensortune.core.process.orphans import guarded
from tensortune.core.process.signals import stop_process

VARIABLE = "CHROMIUM"
PROGRAMS = [
    *"chromium chromium-browser google-chrome chrome".split(),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]
FLAGS = [
    *"""--headless --no-first-run --disable-quic --disable-sync --disable-background-networking
    --disable-component-update --disable-extensions --disable-breakpad --no-proxy-server
    --password-store=basic --use-mock-keychain --disable-dev-shm-usage""".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *["--enable-gpu", "--enable-unsafe-swiftshader"],  # A real GPU if there is one.
]
PAGE = b'<!doctype html><meta charset="utf-8"><script type="module" src="page.js"></script>'
TIMEOUT_SECONDS = 900
MAX_CAUSE_LENGTH = 600


class PageError(Exception):
    """The task threw an error, or the browser did not see it through."""


def find_chromium(purpose: str) -> str:
    """Return the browser's path. If there is none, the error says that `purpose` needs it."""
    named = os.environ.get(VARIABLE)
    if found := next(filter(None, map(shutil.which, [named] if named else PROGRAMS)), None):
        return found
    if named:
        raise UsageError(f"{VARIABLE} is set to {named}, which is not a program.")
    advice = f"Install it (on Debian, the package chromium), or set {VARIABLE} to its path."
    raise UsageError(f"{purpose} needs Chromium or Chrome. {advice}")


def run_task(
    chromium: str, task: Path, argument: object, scripts: Sequence[Path], files: Files
) -> Any:
    """Open a page, call the task's default export once, and return its value."""
    with opened_page(chromium, task, scripts, files) as ask:
        return ask(argument)


@contextlib.contextmanager
def opened_page(
    chromium: str, task: Path, scripts: Sequence[Path], files: Files, switches: Sequence[str] = ()
) -> Iterator[Callable[[object], Any]]:
    """Load the scripts, and give a function that calls the task's default export.

    The files may change from call to call.
    """
    libraries = {f"scripts/{at}.js": path for at, path in enumerate(scripts)}
    own: dict[str, Path | bytes] = {
        **{path.name: path for path in Path(__file__).parent.glob("*.js")},
        **libraries,
        "index.html": PAGE,
        "task.js": task,
        "scripts.json": json.dumps(list(libraries)).encode(),
    }
    outcomes, arguments = Outcomes(), Arguments()

    def ask(argument: object) -> Any:
        arguments.put(json.dumps(argument).encode())
        outcome = _wait(browser, outcomes)
        if outcome is None:
            log.seek(0)
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            outcome = {"error": f"{chromium} ended with status {browser.returncode}. {last}"}
        if "error" in outcome:
            raise PageError(" ".join(outcome["error"].split())[:MAX_CAUSE_LENGTH])
        return outcome.get("value")

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        tempfile.TemporaryFile() as log,
        serving(ChainMap(own, files), outcomes, arguments) as address,  # type: ignore[arg-type]
    ):
        flags = [*FLAGS, *switches, f"--user-data-dir={profile}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # It will not start as root otherwise.
            flags.append("--no-sandbox")
        command = [chromium, *flags, f"{address}index.html"]
        browser = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            with guarded(browser.pid):
                yield ask
        finally:
            stop_process(browser, timeout=10)
            arguments.put(b"")  # Frees the thread that waits with the page.


def _wait(browser: subprocess.Popen[bytes], outcomes: Outcomes) -> dict[str, Any] | None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while browser.poll() is None:
        with contextlib.suppress(Empty):
            return outcomes.get(timeout=0.2)
        if time.monotonic() > deadline:
            return {"error": f"the page gave no answer within {TIMEOUT_SECONDS} seconds"}
    return None
