"""Tell the user's code from libraries, and find the user's line on the stack."""

from __future__ import annotations

import os
import re
import sys
from types import CodeType, FrameType
from typing import Iterator, Tuple

Place = Tuple[str, int]
"""An absolute path and a line."""

HERE = os.path.dirname(os.path.abspath(__file__))
STANDARD_LIBRARY = os.path.dirname(os.path.abspath(os.__file__))
INSTALLED = re.compile(r"[\\/](?:site|dist)-packages[\\/]([^\\/.]+)")
GENERATED = re.compile(r"^<|__autograph_generated_file|torchinductor_")
OLD_AUTOGRAPH = re.compile(r"[\\/]tmp\w{8}\.py$")
FRAMEWORKS = ("tensorflow", "tensorflow_core", "keras", "tf_keras", "torch")
MAX_FILES = 20_000
"""Frameworks generate a new file name for each compilation."""


class Places(dict):  # type: ignore[type-arg]
    """The absolute path of each of the user's files, by the name in its code; None for others."""

    folder = ""
    """Where the process started. Before Python 3.9, the script's name is relative to it."""

    def __missing__(self, name: str) -> str | None:
        path = os.path.normpath(os.path.join(self.folder, name))
        if len(self) >= MAX_FILES:
            self.clear()
        found = self[name] = None if GENERATED.search(name) or _is_library(path) else path
        return found


def _is_library(path: str) -> bool:
    """Whether a file is not the user's.

    An installed package is the user's if it is the one being run.
    """
    installed = INSTALLED.search(path)
    script = getattr(sys.modules.get("__main__"), "__file__", None) or ""
    if OLD_AUTOGRAPH.search(path):
        return os.path.basename(path) != os.path.basename(script)
    if installed and installed.group(1) not in FRAMEWORKS:
        main = INSTALLED.search(script)
        return not main or main.group(1) != installed.group(1)
    loaded = [vars(sys.modules[name]).get("__file__") for name in FRAMEWORKS if name in sys.modules]
    folders = [HERE, STANDARD_LIBRARY, *map(os.path.dirname, filter(None, loaded))]
    return bool(installed) or any(path.startswith(folder + os.sep) for folder in folders)


paths = Places()


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def caller() -> FrameType | None:
    """Return the frame that called the hooked function. Each frame that is looked at costs."""
    frame = sys._getframe(2).f_back  # Past this one, the hook's and the wrapper's.
    while frame is not None and frame.f_code.co_filename.startswith(HERE):
        frame = frame.f_back
    return frame


def user_place(frame: FrameType | None) -> Place | None:
    """Return the nearest of the user's lines, from a frame outward."""
    while frame is not None:
        path = paths[frame.f_code.co_filename]
        if path:
            return path, frame.f_lineno or frame.f_code.co_firstlineno
        frame = frame.f_back
    return None


def is_users(frame: FrameType | None) -> bool:
    return frame is not None and bool(paths[frame.f_code.co_filename])


def direct_place(frame: FrameType | None, through: tuple[str, ...]) -> Place | None:
    """Return the user's line if it made a call itself, by way of no modules but these."""
    while frame is not None and frame.f_globals.get("__name__") in through:
        frame = frame.f_back
    return user_place(frame) if is_users(frame) else None


def start_of(code: CodeType) -> Place | None:
    """Return the first line of a function, if it is the user's."""
    path = paths[code.co_filename]
    return (path, code.co_firstlineno) if path else None
