"""Turn files into summaries, in worker processes where that pays."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.lower.bodies import summarise
from tensortune.checker.lower.parsing import parse
from tensortune.checker.source import SIZE_LIMIT, UnreadableError, read_source
from tensortune.checker.summary import Summary
from tensortune.checker.workers import share_out
from tensortune.core.findings import SkipKind

BATCH_BYTES = 250_000


class Loaded(NamedTuple):
    summary: Summary | None
    problem: tuple[SkipKind, str] | None = None


def load(files: Sequence[Path], jobs: int, progress: Callable[[int], None]) -> dict[Path, Loaded]:
    sizes = {path: _size(path) for path in files}
    loaded: dict[Path, Loaded] = {}
    for results in share_out(_load_batch, list(_batches(sizes)), jobs, sum(sizes.values())):
        loaded.update(results)
        progress(len(loaded))
    return loaded


def _size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError:
        return 0
    return size if size <= SIZE_LIMIT else 0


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


def _load_batch(batch: list[Path]) -> dict[Path, Loaded]:
    return {path: _load_file(path) for path in batch}


def _load_file(path: Path) -> Loaded:
    try:
        parsed = parse(read_source(path))
        summary = summarise(parsed)
    except UnreadableError as error:
        return Loaded(None, (error.kind, error.reason))
    except (RecursionError, MemoryError):
        return Loaded(None, ("too-large", "it is nested too deeply"))
    except Exception as error:  # One file must never end the run.
        return Loaded(None, ("internal-error", f"tensortune failed on it: {error!r}"))
    if not parsed.dropped:
        return Loaded(summary)
    lines = ", ".join(map(str, parsed.dropped[:5])) + (", ..." if parsed.dropped[5:] else "")
    subject = "statements at lines" if parsed.dropped[1:] else "statement at line"
    return Loaded(summary, ("syntax", f"the {subject} {lines} did not parse"))
