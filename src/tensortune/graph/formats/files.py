"""Open a model's files safely, and say what is wrong with one that is missing or damaged."""

from pathlib import Path

from tensortune.core.errors import UsageError

LFS_POINTER = b"version https://git-lfs"
LARGEST_GRAPH = 2**31 - 1
"""In bytes. Protobuf cannot hold more."""


def head(path: Path, size: int = 64) -> bytes:
    """Return a file's first bytes, and refuse one that is missing, empty or only a pointer."""
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a file.")
        with path.open("rb") as file:
            start = file.read(max(size, len(LFS_POINTER)))
    except FileNotFoundError as error:
        raise UsageError(f"{path} is missing.") from error
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if not start:
        raise UsageError(f"{path} is empty.")
    if start.startswith(LFS_POINTER):
        raise UsageError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return start[:size]


def contents(path: Path) -> bytes:
    """Read a whole file, unless `head` refuses it or it is too large for a graph."""
    head(path)
    if path.stat().st_size > LARGEST_GRAPH:
        raise UsageError(f"{path} is larger than 2 GiB, the most that a graph's file can hold.")
    return path.read_bytes()


def require_size(path: Path, least: int) -> None:
    """Check a file of weights without reading it."""
    if least or not path.is_file():
        head(path)
    if (size := path.stat().st_size) < least:
        raise UsageError(f"{path} is truncated: it has {size:,} of {least:,} bytes.")


def beside(model: Path, name: str) -> Path:
    """Return the file that a model names, if it lies in the model's folder.

    A link may lead to where the model's own file really is, as in Hugging Face's cache.
    """
    path = model.parent / name
    folders = model.parent.resolve(), model.resolve().parent
    is_plain = "\0" not in name and not Path(name).anchor and ".." not in Path(name).parts
    if not is_plain or not any(map(path.resolve().is_relative_to, folders)):
        raise UsageError(f"{model} names the file {name}, which lies outside its folder.")
    return path
