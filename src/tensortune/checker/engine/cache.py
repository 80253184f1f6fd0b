"""Keep plain data between runs. Whatever goes wrong with an entry is only a miss.

The cache lies outside the checkout, so that no repository can bring one of its own.
"""

import contextlib
import hashlib
import marshal
import re
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from tensortune.core.cache_folder import cache_folder
from tensortune.core.debug import is_debugging
from tensortune.core.files import replace_file

OWN_FILE = re.compile(r"\.?[0-9a-f]{32}\.(?:results|summaries)(?:\.\w+\.tmp)?")
KEPT_SECONDS = 30 * 24 * 3600
SEAL_BYTES = hashlib.sha256().digest_size


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@cache
def _tool() -> bytes:
    """Identify this very code: two commits, or two Pythons, can share a version number."""
    package = Path(__file__).parents[2]
    files = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"\0".join([sys.version.encode(), *map(Path.read_bytes, files)])).digest()


class Cache:
    """One project's entries. Each is a file, replaced whole, that starts with its checksum."""

    def __init__(self, root: Path) -> None:
        self._folder = cache_folder()
        self._project = key_of(str(root))[:32]

    def _path(self, name: str) -> Path:
        return self._folder / f"{self._project}.{name}"

    def _seal(self, name: str, payload: bytes | memoryview) -> bytes:
        """Return an entry's checksum, which also covers its name and this tool's code."""
        checksum = hashlib.sha256(_tool() + self._path(name).name.encode())
        checksum.update(payload)
        return checksum.digest()

    def read(self, name: str) -> Any:
        if is_debugging():  # A failure must happen again to show its traceback.
            return None
        path = self._path(name)
        try:
            data = memoryview(path.read_bytes() if path.is_file() else b"")
        except OSError:
            return None
        payload = data[SEAL_BYTES:]
        return marshal.loads(payload) if data[:SEAL_BYTES] == self._seal(name, payload) else None

    def write(self, name: str, value: Any) -> None:
        payload = marshal.dumps(value)
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            is_new = not self._path(name).exists()
            replace_file(self._path(name), [self._seal(name, payload), payload], durable=False)
            if is_new:
                self._prune()

    def _prune(self) -> None:
        """Once a day, remove the entries that no run has written for a month."""
        stamp, now = self._folder / "pruned", time.time()
        if stamp.exists() and now - stamp.stat().st_mtime < KEPT_SECONDS / 30:
            return
        stamp.touch()
        for path in self._folder.iterdir():
            if OWN_FILE.fullmatch(path.name) and now - path.stat().st_mtime > KEPT_SECONDS:
                path.unlink(missing_ok=True)
