"""Show fixes as a patch."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tensortune.checker.frontend.source import source_of
from tensortune.core.files import shown_path

WINDOW_LINES = 200


class _Matcher(difflib.SequenceMatcher[bytes]):
    """A matcher that tries nearby lines first. Searching all for each change is quadratic."""

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        assert ahi is not None and bhi is not None
        near = alo, min(alo + WINDOW_LINES, ahi), blo, min(blo + WINDOW_LINES, bhi)
        found = super().find_longest_match(*near)
        return found if found.size else super().find_longest_match(alo, ahi, blo, bhi)


def file_diffs(path: Path, original: bytes, fixed: bytes) -> Iterator[bytes]:
    """Yield what `git apply` takes; for a notebook, the changes of each cell."""
    name = shown_path(path)
    before, after = (source_of(path, data).cells for data in (original, fixed))
    if not before and original != fixed:
        yield _diff(name, original, fixed)
    for old, new in zip(before, after, strict=True):
        if old.text != new.text:
            texts = (cell.text.encode(errors="backslashreplace") for cell in (old, new))
            yield _diff(f"{name}:cell {old.number}", *texts)


def _diff(name: str, old: bytes, new: bytes) -> bytes:
    names = tuple(_quoted(os.fsencode(f"{side}/{name}")) for side in "ab")
    rows = _hunks(io.BytesIO(old).readlines(), io.BytesIO(new).readlines())
    ended = (r if r.endswith(b"\n") else r + b"\n\\ No newline at end of file\n" for r in rows)
    return b"--- %s\n+++ %s\n" % names + b"".join(ended)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    """Yield the rows of `difflib.unified_diff`, which takes no other matcher."""
    for group in _Matcher(None, old, new).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield b"@@ -%s +%s @@\n" % (_range(old_start, old_end), _range(new_start, new_end))
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from (b" " + line for line in old[old_start:old_end])
            else:
                yield from (b"-" + line for line in old[old_start:old_end])
                yield from (b"+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> bytes:
    first, count = min(start + 1, end), end - start
    return b"%d" % first if count == 1 else b"%d,%d" % (first, count)


def _quoted(name: bytes) -> bytes:
    """Quote as git does, so that no name can pass for a line of the diff."""
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name
