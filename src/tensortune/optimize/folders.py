"""Fill the output folder all at once, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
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
        if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
            raise UsageError(f"{folder} must be a new or an empty folder.")
        if original.is_dir() and target.is_relative_to(original.resolve()):
            raise UsageError(f"{folder} lies within the original, which is never changed.")
        nearest = next(each for each in (target, *target.parents) if each.exists())
        is_own_disk = os.path.ismount(target) or not os.access(target.parent, os.W_OK)
        home = target.parent if nearest == target and not is_own_disk else nearest
        place = tempfile.TemporaryDirectory(prefix=PREFIX, dir=home, ignore_cleanup_errors=True)
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    with place as path:
        yield Path(path)


def copy_model(original: Artifact, folder: Path) -> None:
    """The copy is the user's to change, even if the original is read-only."""
    folder.mkdir()
    for file in sorted(filter(Path.is_file, original.path.rglob("*"))):
        copy = folder / file.relative_to(original.path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def publish(finished: Path, folder: Path) -> None:
    """A folder that exists stays the same one, since a shell may stand in it."""
    if not folder.exists():
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        finished.rename(folder.resolve())
        return
    if any(not each.name.startswith(PREFIX) for each in folder.iterdir()):
        raise UsageError(f"{folder} is no longer empty, so nothing was written.")
    for entry in sorted(finished.iterdir()):
        entry.rename(folder / entry.name)
