"""Read the TensorFlow release that a project declares. The installed one never counts."""

import re
from functools import cache
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from tensortune.checker.frameworks.tensorflow.versions import Release
from tensortune.checker.frontend import notebook
from tensortune.checker.frontend.source import UnreadableError, read_bytes, source_of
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
INSTALLATION = re.compile(r"^[ \t]*[!%]?[ \t]*(?:pip3?|conda)[ \t]+install\b.*", re.MULTILINE)
COLAB_CHOICE = re.compile(r"^[ \t]*%tensorflow_version[ \t]+([12])", re.MULTILINE)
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
    """Rewrite a clause of Poetry's, conda's or pip's as a specifier for whole minor releases."""
    found = re.fullmatch(r"(\^|~(?!=)|={0,3})(\d+)(?:\.(\d+))?(?:\.?[\w.*+]*)", text)
    if not found:
        return text
    operator, major, minor = found.groups()
    if operator == "^":
        return f">={major}.{minor or 0},=={major}.*"
    return f"=={major}.{minor}.*" if minor else f"=={major}.*"


def _release(allowed: set[tuple[int, int]]) -> Release:
    return Release(min(allowed), max(allowed))


class DeclaredReleases:
    """Gives the release that a notebook installs, or the nearest manifests above a file declare."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._in_folder = cache(self._read)
        self.answers: dict[str, Release] = {}
        """For each path that was asked about: findings hold only while these do."""

    def __call__(self, path: str) -> Release:
        if path not in self.answers:
            nearest = (found for up in Path(path).parents if (found := self._in_folder(up)))
            allowed = _in_notebook(self._root / path) or next(nearest, set())
            self.answers[path] = _release(allowed) if allowed else Release()
        return self.answers[path]

    def _read(self, folder: Path) -> set[tuple[int, int]]:
        allowed: set[tuple[int, int]] = set()
        for manifest in {m for name in MANIFESTS for m in (self._root / folder).glob(name)}:
            try:
                data = manifest.read_bytes() if manifest.is_file() else b""
            except OSError:
                continue
            # Names and versions are ASCII, also in the UTF-16 of PowerShell's `pip freeze >`.
            allowed |= _declared(data.replace(b"\0", b"").decode("ascii", "ignore"))
        return allowed


def _declared(text: str) -> set[tuple[int, int]]:
    return set().union(*map(_allowed, DECLARATION.findall(re.sub(r"#[^\r\n]*", "", text))))


def _in_notebook(path: Path) -> set[tuple[int, int]]:
    try:
        text = source_of(path, read_bytes(path)).text if notebook.is_notebook(path) else ""
    except UnreadableError:
        return set()
    chosen = [_allowed(major) for major in COLAB_CHOICE.findall(text)]
    return _declared("\n".join(INSTALLATION.findall(text))) or set().union(*chosen)
