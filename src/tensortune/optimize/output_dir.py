"""Fill the output folder all at once, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.core.files import real_path
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.types import Artifact

PREFIX = ".tensortune-"


@contextmanager
def staging_dir(folder: Path, original: Path) -> Iterator[Path]:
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
    """Whether a folder holds nothing, or only what a run that was killed has left."""
    return folder.is_dir() and all(each.name.startswith(PREFIX) for each in folder.iterdir())


def copy_model(original: Artifact, folder: Path) -> None:
    """Copy a model's files into a folder.

    The copy is the user's to change, even if the original is read-only or made of links.
    """
    folder.mkdir(exist_ok=True)
    for name, file in _files_of(original).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)


def _files_of(model: Artifact) -> dict[Path, Path]:
    """Map each file's path in a copy to where it is now."""
    path, format = model.path, FORMATS[model.format]
    if format.is_code:
        return {}
    if path.is_dir():
        walked = os.walk(path, followlinks=True)
        files = (Path(parent, name) for parent, _, names in walked for name in names)
        return {file.relative_to(path): file for file in files if file.is_file()}
    weights = {part: path.parent / part for part in format.weight_files(path)}
    return {Path(format.file_name or path.name): path, **weights}


def publish(finished: Path, folder: Path) -> None:
    """Move the finished result to its place.

    A folder that exists stays the same one, since a shell may stand in it.
    """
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
