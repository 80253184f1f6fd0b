"""Read, parse and lower files to their IR, in worker processes where that pays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.engine.pool import parallel_map
from tensortune.checker.frontend.ir import PackedIR
from tensortune.checker.frontend.lower.bodies import lower_module
from tensortune.checker.frontend.lower.parser import PARSE_ERRORS, parse_in_pieces, parse_source
from tensortune.checker.frontend.source import (
    SIZE_LIMIT,
    Source,
    UnreadableError,
    digest,
    read_bytes,
    source_of,
)
from tensortune.core.debug import print_traceback
from tensortune.core.results.check import SkipKind

BATCH_BYTES = 250_000
Overlay = Mapping[Path, bytes]
"""Fixed contents that are not written yet. They stand in for the files."""


class Loaded(NamedTuple):
    """The outcome for one file. One that was partly read has both an IR and a problem."""

    state: str
    """What `state_of` gave for the bytes that were read; empty if the outcome may not recur."""
    ir: PackedIR | None
    problem: tuple[SkipKind, str] | None = None


def state_of(path: Path, drafts: Overlay) -> str:
    """Return the file's digest, or why it cannot be read. Its times prove nothing."""
    try:
        return digest(drafts.get(path) or read_bytes(path))
    except UnreadableError as error:
        return error.reason


def load(
    files: Sequence[Path], drafts: Overlay, jobs: int, progress: Callable[[int], None]
) -> dict[Path, Loaded]:
    """Lower the files. `progress` gets the number that are done."""
    sizes = {path: _size(path) for path in files}
    batches = [{path: drafts.get(path) for path in batch} for batch in _batches(sizes)]
    loaded: dict[Path, Loaded] = {}
    for results in parallel_map(_load_batch, batches, jobs, sum(sizes.values())):
        loaded.update(results)
        progress(len(loaded))
    return loaded


def _size(path: Path) -> int:
    try:
        return min(path.stat().st_size, SIZE_LIMIT)
    except OSError:
        return 0


def _batches(sizes: dict[Path, int]) -> Iterator[list[Path]]:
    """Group the files, largest first, so that no worker is left with a long one at the end."""
    batch, total = [], 0
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        batch.append(path)
        total += sizes[path]
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _load_batch(batch: dict[Path, bytes | None]) -> dict[Path, Loaded]:
    return {path: _load_file(path, draft) for path, draft in batch.items()}


def _load_file(path: Path, draft: bytes | None) -> Loaded:
    state = ""
    try:
        data = draft or read_bytes(path)
        state = digest(data)
        source = source_of(path, data)
        try:
            ir = lower_module(parsed := parse_in_pieces(source))
        except PARSE_ERRORS:
            ir = lower_module(parsed := parse_source(source))
    except UnreadableError as error:
        return Loaded(state or error.reason, None, (error.kind, error.reason))
    except RecursionError:
        return Loaded(state, None, ("too-large", "it is nested too deeply"))
    except MemoryError:
        return Loaded("", None, ("too-large", "it does not fit in memory"))
    except Exception as error:  # One file must never end the run.
        print_traceback()
        return Loaded("", None, ("internal-error", f"tensortune failed on it: {error!r}"))
    return Loaded(state, ir.packed(), _syntax_problem(source, parsed.dropped))


def _syntax_problem(source: Source, dropped: list[int]) -> tuple[SkipKind, str] | None:
    if not dropped:
        return None
    located = map(source.locate, dropped[:5])
    places = [f"{line} of cell {cell}" if cell else str(line) for cell, line in located]
    lines = ", ".join(places) + (", ..." if dropped[5:] else "")
    subject = "statements at lines" if dropped[1:] else "statement at line"
    return "syntax", f"the {subject} {lines} did not parse"
