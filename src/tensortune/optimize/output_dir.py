"""Fill the output folder all at once, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import onnx
from google.protobuf.message import Message

from tensortune.core.errors import UsageError
from tensortune.core.files import real_path
from tensortune.core.process.browser.graph_models import model_files
from tensortune.optimize.types import Artifact

PREFIX = ".tensortune-"
NAMES = {"onnx": "model.onnx", "torchscript": "model.pt", "pt2": "model.pt2"}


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
    """A run that was killed leaves its hidden folder."""
    return folder.is_dir() and all(each.name.startswith(PREFIX) for each in folder.iterdir())


def copy_model(original: Artifact, folder: Path) -> None:
    """The copy is the user's to change, even if the original is read-only or made of links."""
    folder.mkdir()
    for name, file in _files_of(original).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)


def _files_of(model: Artifact) -> dict[Path, Path]:
    path = model.path
    if model.format == "eager":
        return {}
    if model.format == "tfjs":
        shards = (file for file in model_files(path).values() if file != path)
        return {
            Path("model.json"): path,
            **{file.relative_to(path.parent): file for file in shards},
        }
    if path.is_dir():
        walked = os.walk(path, followlinks=True)
        files = (Path(parent, name) for parent, _, names in walked for name in names)
        return {file.relative_to(path): file for file in files if file.is_file()}
    parts = (
        _weight_files(onnx.load(path, load_external_data=False)) if model.format == "onnx" else ()
    )
    own = Path(NAMES.get(model.format, path.name))
    return {own: path, **{Path(part): path.parent / part for part in parts}}


def _weight_files(message: Message) -> Iterator[str]:
    if isinstance(message, onnx.TensorProto):
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _weight_files(part)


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
