"""Name files as reports do, and write them so that nobody ever sees a part of one."""

import contextlib
import errno
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from tensortune.core.errors import UsageError

DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/.*/fd")
MAX_LINKS = 40
"""As many as Linux follows."""


def write_output(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a report or a baseline, so that a failure leaves the old one whole.

    What cannot be replaced, such as a pipe, a device or a mounted file, is written in place.
    """
    try:
        if _is_replaceable(path):
            replace_file(path, pieces, move=_move_or_copy)
        else:
            with open(path, "wb") as file:
                file.writelines(pieces)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def _is_replaceable(path: Path) -> bool:
    for _ in range(MAX_LINKS):
        # /dev/stdout may lead to a regular file, whose holders would be left with the old one.
        if DESCRIPTOR_FOLDER.fullmatch(real_path(path.parent).as_posix()):
            return False
        if not path.is_symlink():
            is_writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
            return (path.is_file() and is_writable) or not path.exists()
        path = path.parent / path.readlink()
    return False


def _move_or_copy(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        # A file that is mounted by itself, or another user's in a folder such as /tmp.
        if error.errno not in (errno.EBUSY, errno.EPERM, errno.EACCES):
            raise
        shutil.copyfile(source, target)


def replace_file(
    path: Path,
    pieces: Iterable[bytes],
    *,
    durable: bool = True,
    last_check: Callable[[], None] = lambda: None,
    move: Callable[[Path, Path], None] | None = None,
) -> None:
    """Replace a file atomically, and keep its links, mode and owner.

    If `last_check` raises, the file stays as it is.
    """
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
        (move or os.replace)(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _copy_attributes(source: Path, copy: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # Only root may give a file away.
            os.chown(copy, status.st_uid, status.st_gid)
    shutil.copystat(source, copy)
    os.utime(copy)


def shown_path(path: Path) -> str:
    """Return a path as reports give it: relative to the working folder, with forward slashes."""
    try:
        return Path(os.path.relpath(path)).as_posix()
    except ValueError:  # Another drive.
        return path.as_posix()


def real_path(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, this raises nothing for a loop of links."""
    return Path(os.path.realpath(path))
