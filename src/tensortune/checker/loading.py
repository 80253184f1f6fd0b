"""Turn files into summaries, in worker processes where that pays."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tensortune.checker.lower.bodies import summarise
from tensortune.checker.lower.parsing import parse
from tensortune.checker.source import SIZE_LIMIT, UnreadableError, read_source
from tensortune.checker.stack import run_deep
from tensortune.checker.summary import Summary
from tensortune.core.findings import SkipKind

BATCH_BYTES = 250_000
BYTES_PER_WORKER = 500_000
"""Less than this is done before a worker has started."""


class Loaded(NamedTuple):
    summary: Summary | None
    problem: tuple[SkipKind, str] | None = None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load(files: Sequence[Path], jobs: int, progress: Callable[[int], None]) -> dict[Path, Loaded]:
    sizes = {path: _size(path) for path in files}
    batches = list(_batches(sizes))
    workers = min(jobs, sum(sizes.values()) // BYTES_PER_WORKER)
    loaded: dict[Path, Loaded] = {}

    def keep(results: dict[Path, Loaded]) -> None:
        loaded.update(results)
        progress(len(loaded))

    if workers > 1:
        # If processes are unavailable or one is killed, the loop below does what is left.
        with contextlib.suppress(BrokenExecutor, NotImplementedError, OSError):
            pool = ProcessPoolExecutor(workers, initializer=_leave_interrupts_to_parent)
            try:
                for results in pool.map(_load_batch, batches):
                    keep(results)
            finally:
                pool.shutdown(cancel_futures=True)
    for batch in batches:
        if batch[0] not in loaded:
            keep(_load_batch(batch))
    return loaded


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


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
    return run_deep(lambda: {path: _load_file(path) for path in batch})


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
