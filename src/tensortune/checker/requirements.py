"""Read the TensorFlow release that a project declares. The installed one never counts."""

import re
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from tensortune.checker.model.versions import Release
from tensortune.core.errors import UsageError

MANIFESTS = (
    "requirements*.txt",
    "*requirements.txt",
    "requirements/*.txt",
    "requirements*.in",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "environment*.y*ml",
)
BOUND = r"(?:[<>=!~^]=?=?|(?<==)|(?<=[\"']))[ \t]*\d[\d.]*(?:\*|[a-z]+\d*)?"
DECLARATION = re.compile(
    r"(?<![\w-])(?:tensorflow(?:[-_](?:gpu|cpu|macos|rocm|intel|aarch64))?|tf[-_]nightly)"
    r"(?:\[[\w, -]*\])?[ \t]*\(?"
    r"(?:[\"']?[ \t]*=[ \t]*(?:\{[^{}]*?\bversion[ \t]*=[ \t]*)?[\"'])?"  # Poetry and Pipenv
    rf"({BOUND}(?:[ \t]*,[ \t]*{BOUND})*)",
    re.IGNORECASE,
)
"""Requirements look alike in every manifest, and `setup.py` cannot be run to ask it."""
RELEASES = [
    (major, minor)
    for major, last in ((0, 12), (1, 15), (2, 40), (3, 9))
    for minor in range(last + 1)
]


def parse_release(text: str) -> Release:
    """Read a version such as `2.4`, or a range such as `>=2.16,<3`."""
    allowed = _allowed(text)
    if not allowed or not text.strip():
        raise UsageError(f"{text!r} is no TensorFlow version. Write one such as 1.15 or 2.16.")
    return _release(allowed)


def _allowed(text: str) -> set[tuple[int, int]]:
    """Return the releases in a range."""
    clauses = [_clause(clause.replace(" ", "")) for clause in text.split(",")]
    try:
        specifiers = SpecifierSet(",".join(clauses))
    except InvalidSpecifier:
        return set()
    return {
        (major, minor)
        for major, minor in RELEASES
        if any(specifiers.contains(f"{major}.{minor}.{patch}") for patch in range(6))
    }


def _clause(text: str) -> str:
    found = re.fullmatch(r"(\^|~(?!=)|={0,3})(\d+)(?:\.(\d+))?(?:\.?[\w.*+]*)", text)
    if not found:
        return text
    operator, major, minor = found.groups()
    if operator == "^":
        return f">={major}.{minor or 0},=={major}.*"
    return f"=={major}.{minor}.*" if minor else f"=={major}.*"


def _release(allowed: set[tuple[int, int]]) -> Release:
    if min(allowed) >= (2, 5):
        return Release.FROM_2_5
    if max(allowed) < (2, 5):
        return Release.BEFORE_2_5
    return Release.ANY_2 if min(allowed) >= (2, 0) else Release.UNKNOWN


class DeclaredReleases:
    """Gives the release that the nearest manifests above a file declare."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._in_folder = cache(self._read)

    def __call__(self, path: str) -> Release:
        for folder in Path(path).parents:
            if allowed := self._in_folder(folder):
                return _release(allowed)
        return Release.UNKNOWN

    def _read(self, folder: Path) -> set[tuple[int, int]]:
        allowed: set[tuple[int, int]] = set()
        for manifest in {m for name in MANIFESTS for m in (self._root / folder).glob(name)}:
            try:
                data = manifest.read_bytes() if manifest.is_file() else b""
            except OSError:
                continue
            # Names and versions are ASCII, also in the UTF-16 of PowerShell's `pip freeze >`.
            text = re.sub(r"#[^\r\n]*", "", data.replace(b"\0", b"").decode("ascii", "ignore"))
            for declared in DECLARATION.findall(text):
                allowed |= _allowed(declared)
        return allowed
