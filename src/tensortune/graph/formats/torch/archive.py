"""Read the zip archive of a TorchScript or .pt2 file, within limits on how far it may inflate."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tensortune.core.errors import UsageError
from tensortune.graph.formats.files import LARGEST_GRAPH, head

MAX_INFLATION, ALWAYS_ALLOWED = 200, 2**26
"""A member may inflate by this factor, or to this many bytes."""
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError


class Archive:
    """An open archive whose members are known to lie whole within the file."""

    def __init__(self, path: Path, file: zipfile.ZipFile) -> None:
        self.path, self._file = path, file
        entries = [each for each in file.infolist() if not each.filename.endswith("/")]
        has_root = all("/" in each.filename for each in entries)
        self.members = {
            each.filename.partition("/")[2] if has_root else each.filename: each for each in entries
        }
        """By their names within the archive's one folder."""
        size = path.stat().st_size
        for name, member in self.members.items():
            is_stored = member.compress_type == zipfile.ZIP_STORED
            held = member.file_size if is_stored else member.compress_size
            if not 0 <= member.header_offset <= size - held or held > member.compress_size:
                raise UsageError(f"{path} is damaged: its member {name} is not whole.")
            if not is_stored and member.compress_type != zipfile.ZIP_DEFLATED:
                raise UsageError(f"{path}: torch cannot read how {name} is compressed.")

    def size(self, name: str) -> int:
        if name not in self.members:
            raise UsageError(f"{self.path} is damaged: its member {name} is missing.")
        return self.members[name].file_size

    def require_size(self, name: str, least: int) -> None:
        if (size := self.size(name)) < least:
            raise UsageError(
                f"{self.path} is damaged: its member {name} has {size:,} of {least:,} bytes."
            )

    def require_bounded(self, *names: str) -> None:
        """Refuse members that would inflate out of proportion to the file."""
        size = sum(map(self.size, names))
        if size > max(ALWAYS_ALLOWED, MAX_INFLATION * self.path.stat().st_size):
            largest = max(names, key=self.size)
            raise UsageError(f"{self.path} would inflate to {size:,} bytes, mostly in {largest}.")

    def read(self, name: str, most: int | None = None) -> bytes:
        if most is None:
            self.require_bounded(name)
            if (most := self.size(name)) > LARGEST_GRAPH:
                raise UsageError(f"{self.path}: its member {name} is larger than 2 GiB.")
        with self._file.open(self.members[name]) as member:
            return member.read(most)


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Open an archive, and turn any sign of damage within the block into a `UsageError`."""
    head(path)
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(path, file)
    except (*ZIP_ERRORS, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is truncated or damaged: {error}.") from error
