"""Find the fixture programs, and fix copies of them. Nothing here needs TensorFlow.

A fixture is `tests/fixes/RULE/GROUP/NAME.py`, or a folder `NAME` with a `main.py`. The groups:

- `safe`: it gets a safe fix.
- `unsafe`: it gets only an unsafe fix, which does no harm here.
- `traps`: the rule's usual edit would change what it prints, or break it. A fix that is offered
  all the same has to run.
- `unforeseen`: the unsafe fix raises, for a reason that lies in the data or in reflection. Code
  that is written like this mostly runs after the fix, so the fix stays.
- `latent`: traps too, but the harm takes a race between threads, or TensorFlow 1.
- `adversarial`: written against the proofs, each at a corner of Python or a framework. The usual
  edit changes what it prints, or breaks it.
"""

import io
import tokenize
from collections import Counter
from pathlib import Path

import pytest
from harness import write

import tensortune

FIXTURES = Path(__file__).parents[2] / "fixes"
MAIN = "main.py"


def fixtures(group):
    """Return the parameters `code` and `files` for each fixture of a group."""
    paths = sorted(FIXTURES.glob(f"TT*/{group}/[a-z]*"))
    assert paths
    return [pytest.param(p.parts[-3], read(p), id=f"{p.parts[-3]}-{p.stem}") for p in paths]


def read(path):
    if path.is_file():
        return {MAIN: path.read_text(encoding="utf-8")}
    files = (each for each in sorted(path.rglob("*.*")) if "__pycache__" not in each.parts)
    return {each.relative_to(path).as_posix(): each.read_text(encoding="utf-8") for each in files}


def comments(files):
    readers = (io.StringIO(text).readline for name, text in files.items() if name.endswith(".py"))
    tokens = (token for reader in readers for token in tokenize.generate_tokens(reader))
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


class Copy:
    """A project on disk, checked by one rule or by all."""

    def __init__(self, folder, files, code=None):
        self.folder, self.code = Path(folder), code
        write({"pyproject.toml": "", **files}, folder)
        self._names = list(files)

    @property
    def files(self):
        return {name: (self.folder / name).read_text(encoding="utf-8") for name in self._names}

    def check(self, level="note", **options):
        select = self.code and [self.code]
        report = tensortune.check(self.folder, select=select, level=level, no_cache=True, **options)
        # A file that failed would otherwise pass for one that is rightly left alone.
        assert (report.skipped, report.failures, report.notices) == ((), (), ())
        return report

    def safeties(self, level="note"):
        """Return, for each finding, "safe", "unsafe" or None."""
        return [finding.fix and finding.fix.safety for finding in self.check(level).findings]

    def fix(self, *, unsafe=False):
        """Return how many fixes were applied. They have to settle, and keep every comment."""
        before = self.files
        count = self.check(fix=True, unsafe_fixes=unsafe).fixed
        after = self.files
        assert (after != before) == bool(count)
        assert comments(after) == comments(before)
        if count:
            assert self.check(fix=True, unsafe_fixes=unsafe).fixed == 0
            assert self.files == after
        return count
