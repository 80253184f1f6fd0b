"""Fill the output folder all at once, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import real_path
from tensortune.optimize.models import Artifact

PREFIX = ".tensortune-"


@contextmanager
def workshop(folder: Path, original: Path) -> Iterator[Path]:
    """Give a hidden folder on the same disk, which is gone afterwards."""
    target = real_path(folder)
    try:
        if os.path.lexists(target) and not _is_empty(target):
            raise UsageError(f"{folder} must be a new or an empty folder.")
        if original.is_dir() and target.is_relative_to(original.resolve()):
            raise UsageError(f"{folder} lies within the original, which is never changed.")
        home = next(each for each in (target, *target.parents) if each.exists())
        place = tempfile.TemporaryDirectory(prefix=PREFIX, dir=home, ignore_cleanup_errors=True)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    with place as path:
        yield Path(path)


def _is_empty(folder: Path) -> bool:
    """A run that was killed leaves its hidden folder."""
    return folder.is_dir() and all(each.name.startswith(PREFIX) for each in folder.iterdir())


def copy_model(original: Artifact, folder: Path) -> None:
    """The copy is the user's to change, even if the original is read-only or made of links."""
    if original.path.is_file():
        folder.mkdir()
        shutil.copyfile(original.path, folder / original.path.name)
    for parent, _, names in os.walk(original.path, followlinks=True):
        copy = folder / Path(parent).relative_to(original.path)
        copy.mkdir()
        for file in filter(Path.is_file, (Path(parent, name) for name in names)):
            shutil.copyfile(file, copy / file.name)


def publish(finished: Path, folder: Path) -> None:
    """A folder that exists stays the same one, since a shell may stand in it."""
    target = real_path(folder)
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        finished.rename(target)
        return
    if not _is_empty(target):
        raise UsageError(f"{folder} is no longer empty, so nothing was written.")
    with ExitStack() as undo:
        for entry in sorted(finished.iterdir()):
            undo.callback(_move_back, target / entry.name, entry)
            entry.rename(target / entry.name)
        undo.pop_all()


def _move_back(moved: Path, home: Path) -> None:
    with suppress(OSError):
        moved.rename(home)
