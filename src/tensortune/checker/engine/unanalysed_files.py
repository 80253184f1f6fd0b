"""Search the code that was not analysed for what may load a file, and so make its fix unsafe.

It is done anew on each run, and only for a fix that depends on it, so the cache need not know.
"""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tensortune.checker.engine.files.discovery import Sources, discover
from tensortune.checker.engine.files.gitignore import Patterns
from tensortune.checker.frontend.lower.magics import RUN
from tensortune.checker.frontend.source import UnreadableError, read_bytes, source_of
from tensortune.core.files import shown_path
from tensortune.core.results.check import Finding

LOADERS = """import_module __import__ runpy from_file_location SourceFileLoader load_source pydoc
    pkgutil testfile zipimport exec_module load_module unsafe_load UnsafeLoader""".split()
"""These load a module by a name that may be computed."""
HIDDEN_IMPORTS = [
    *LOADERS,
    *"exec( execfile import_ipynb importnb nbimporter timeit Profile profile.run >>>".split(),
    *"mock loadTests discover( EntryPoint hub.load sys.executable".split(),
    *("python -c", '"-c"', "'-c'"),
]
"""Beside one of these, any word of a file may name a module that it loads."""
MARKS = [mark.encode() for mark in ("%run", "magic(", '"run ', "nrun ", "\nrun ", *HIDDEN_IMPORTS)]
"""Without one of these, a file that was analysed is not decoded again."""
IMPORT = re.compile(r"(?:\bfrom[ \t]*[\w.]++[\s\\]*)?\bimport\b(?:\([^)]*|\\\n|.)*+")
COMPUTED_PATH = re.compile(r"""[\s'",]*(?:-\S+\s+)*\S*[${]""")
SHEBANG = re.compile(rb"#!.*python")
ANY_NAME = "*"


class UnanalysedFiles:
    """The files in `top` that were not read whole, or that load code other than by `import`."""

    def __init__(self, sources: Sources, top: Path, unread: Collection[Path]) -> None:
        self._sources, self._top, self._unread = sources, top, unread

    def demote_fix(self, finding: Finding) -> Finding:
        """Return a finding, with its fix made unsafe if unanalysed code may load its file."""
        fix = finding.fix
        if fix and fix.unsafe_if_shared and (path := self._first_loader(fix.modules)):
            why = f"{shown_path(path)} may run it with code that was not analysed"
            message = f"{fix.message} Check that {fix.unsafe_if_shared}: {why}."
            return replace(finding, fix=replace(fix, safety="unsafe", message=message))
        return finding

    def _first_loader(self, modules: Iterable[str]) -> Path | None:
        names = [{ANY_NAME}, *map(_words, modules)]
        return next((p for p, words in self._loaders if any(n <= words for n in names)), None)

    @cached_property
    def _loaders(self) -> list[tuple[Path, set[str]]]:
        """Each such file, with the words by which it may load a module."""
        analysed = set(self._sources.files).difference(self._unread)
        targets = self._sources.targets
        files = discover(self._top, targets, lambda folder: Patterns(), obeys_git=False).files
        files = [*files, *_scripts({self._top / "bin", *(path.parent for path in files)})]
        return [
            (path, words) for path in files if (words := _loadable_names(path, path in analysed))
        ]


def _scripts(folders: Iterable[Path]) -> Iterator[Path]:
    """Yield the scripts without a suffix."""
    for path in (each for folder in sorted(folders) for each in sorted(folder.glob("*"))):
        with contextlib.suppress(OSError):
            if not path.suffix and path.is_file():
                with path.open("rb") as file:
                    if SHEBANG.match(file.readline(200)):
                        yield path


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _loadable_names(path: Path, is_analysed: bool) -> set[str]:
    """Return the words by which a file may load a module that the linker did not see."""
    data = b""
    try:
        data = read_bytes(path)
        if is_analysed and not any(mark in data for mark in MARKS):
            return set()
        text = source_of(path, data).text
    except UnreadableError:
        text = data.replace(b"\0", b"").replace(b"\\n", b"\n").decode(errors="replace")
    runs = [found["given"] for found in RUN.finditer(text)]
    if any(map(COMPUTED_PATH.match, runs)) or any(loader in text for loader in LOADERS):
        return {ANY_NAME}
    is_hiding = any(mark in text for mark in HIDDEN_IMPORTS)
    if is_analysed and not runs and not is_hiding:
        return set()
    imports = [text] if is_hiding else IMPORT.findall(text)
    # What a file runs also shares that file's own names and seeds.
    words = _words(" ".join([*imports, *runs, path.stem if runs else ""]))
    return words - {path.stem} if is_analysed and not runs else words
