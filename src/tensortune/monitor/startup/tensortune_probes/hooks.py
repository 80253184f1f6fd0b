"""Put probes around a framework's functions, so that they cannot break the program."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import threading
import traceback
from typing import Any, Callable, Generator

from .places import paths
from .tracebacks import hide_frame
from .writer import recorder

Hook = Generator[None, Any, None]
"""A generator around one call. Its function gets the probe and the call's arguments.

At its `yield` the call runs, and gives its result or `RAISED`. Returning earlier ignores the call.
"""
RAISED, _NO_INTEREST = object(), object()


class Probe:
    """One module's hooks. If one of them fails, they all stop, and the report says so."""

    def __init__(self, name: str, kind: str, package: str, version: str) -> None:
        self.name, self.kind, self.package = name, kind, package
        self._library = f"{package} {version}".strip()
        self.is_on = True

    def wrap(self, owner: Any, name: str, hook: Callable[..., Hook]) -> None:
        """Replace a function by one that runs a hook around each call.

        A training step leaves the processor's caches cold, so each further call costs here.
        """
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            running, result = None, RAISED
            try:
                if self.is_on:
                    running = hook(self, args, kwargs)
                    if next(running, _NO_INTEREST) is _NO_INTEREST:
                        running = None
            except Exception as error:
                running = None
                self.stop("stopped early", error)
            try:
                result = original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                try:
                    if running:
                        running.send(result)
                except StopIteration:
                    pass
                except Exception as error:
                    self.stop("stopped early", error)
            return result

        setattr(owner, name, wrapper)

    def stop(self, what: str, error: Exception) -> None:
        """Turn all its hooks off, and record why."""
        self.is_on = False
        if os.environ.get("TENSORTUNE_DEBUG"):
            traceback.print_exc()
        cause = f"{type(error).__name__}: {error}"[:200]
        with contextlib.suppress(OSError):
            recorder.not_measured(self.kind, f"The probe for {self._library} {what} ({cause})")


class ThreadState(threading.local):
    """What the hooks of one thread are in the midst of."""

    claimed = 0.0
    """Seconds that were put down to some event, which one around it must not count again."""
    trace: Any = None
    run: Any = None
    compilation: Any = None
    recompiled: Any = None
    is_waiting = False
    last_wait: tuple[Any, float] = (None, 0.0)
    """Its site, and when it ended."""


thread = ThreadState()


def is_loader_worker() -> bool:
    """Whether this is a `DataLoader`'s worker, whose losses show as its parent's wait."""
    worker = sys.modules.get("torch.utils.data._utils.worker")
    return getattr(worker, "_worker_info", None) is not None


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], position: int, name: str) -> Any:
    return args[position] if position < len(args) else kwargs.get(name)


def first_module(*names: str) -> Any:
    """Return the first of these that is loaded. Releases keep one thing in different places."""
    for name in names:
        if name in sys.modules:
            return sys.modules[name]
    raise ImportError(f"no module {names[0]}")


def attach(library: str, probes: dict[str, str], records: str, folder: str) -> None:
    """Attach the probes of a library that has just been imported."""
    recorder.folder, paths.folder = records, folder
    paths.clear()
    package = library.partition(".")[0]
    version = str(getattr(sys.modules[package], "__version__", ""))
    recorder.write(library=package, version=version)
    for name, kind in probes.items():
        probe = Probe(name, kind, package, version)
        try:
            importlib.import_module(f"{__package__}.{name}").attach(probe)
        except Exception as error:
            probe.stop("could not attach", error)
