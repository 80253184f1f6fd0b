"""Read a source file as Python would."""

import io
import math
import stat
import tokenize
from pathlib import Path

from tensortune.core.findings import SkipKind

SIZE_LIMIT = 10_000_000


class UnreadableError(Exception):
    def __init__(self, kind: SkipKind, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reason = reason


def read_source(path: Path) -> str:
    """Return the file's text, with every line ended by a line feed."""
    if path.suffix == ".ipynb":  # Its JSON would parse, and pass for a file without findings.
        raise UnreadableError("unreadable", "notebooks are not supported; export it as a script")
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("unreadable", "not a regular file")
        if status.st_size > SIZE_LIMIT:
            size, limit = math.ceil(status.st_size / 1e5) / 10, SIZE_LIMIT / 1e6
            raise UnreadableError("too-large", f"{size:g} MB is over the limit of {limit:g} MB")
        data = path.read_bytes()
    except OSError as error:
        raise UnreadableError("unreadable", error.strerror or str(error)) from error
    return decode(data)


def decode(data: bytes) -> str:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        raise UnreadableError("undecodable", "it holds null bytes: binary, or saved as UTF-16")
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        reason = f"line {line} is not valid {error.encoding}; declare the file's coding"
        raise UnreadableError("undecodable", reason) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise UnreadableError("undecodable", str(error)) from error
