"""Name files as reports do, and write them so that nobody ever sees a part of one."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path


def replace_file(
    path: Path, *pieces: bytes, durable: bool = True, last_check: Callable[[], None] = lambda: None
) -> None:
    """Keep links, mode and owner. If `last_check` raises, the file stays as it is."""
    target = real_path(path)
    temporary = target.with_name(f".{target.name[:50]}.{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                _copy_attributes(target, temporary)
            file.writelines(pieces)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        last_check()
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _copy_attributes(source: Path, copy: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # Only root may give a file away.
            os.chown(copy, status.st_uid, status.st_gid)
    shutil.copystat(source, copy)  # Writing then sets the time anew.


def shown_path(path: Path) -> str:
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # Another drive.
        return path.as_posix()


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(path))
