"""Time the waits for an iterator's next batch.

A site's counters:

- `calls`: the waits that gave a batch. `blocked`: the seconds of all waits.
- `later`: the waits but each iterator's first, which also starts workers and fills buffers.
- `between`: the time from one wait to the next. `overlap`: the shorter of that and its wait.
"""

from __future__ import annotations

import sys
import threading
import weakref
from types import CodeType, FrameType
from typing import Any, Callable, Iterable, Tuple

from .hooks import RAISED, Hook, Probe, is_loader_worker, thread
from .places import Place, caller, direct_place, stack, user_place
from .writer import clock, recorder

Facts = Iterable[Tuple[str, Any]]
AS_NUMPY = "tensorflow.python.data.ops.dataset_ops"
MAX_HANDOVER = 0.02
"""Taking a finished batch from a worker process is no wait, though it costs milliseconds."""


class Reader:
    """What is known of one iterator."""

    def __init__(self, facts: Facts = (), starting: float = 0.0) -> None:
        self.facts = list(facts)
        self.starting = starting
        """The seconds that making it took, which belong to its first wait."""
        self.thread = threading.get_ident()
        self.last_ends: dict[int, float] = {}
        """By the sites that have read it."""


readers: Any = weakref.WeakKeyDictionary()
_made_at: dict[int, Place] = {}
"""By identity, as a subclass may be unhashable."""


def on_source(probe: Probe, args: Any, kwargs: Any) -> Hook:
    """Remember the line that makes a dataset or a loader."""
    place = user_place(caller())
    if (yield) is not RAISED and place:
        _made_at[id(args[0])] = place
        weakref.finalize(args[0], _made_at.pop, id(args[0]), None).atexit = False


def origins(*sources: Any) -> Facts:
    """Return as facts the lines that made these datasets or loaders."""
    return [("origins", _made_at[id(each)]) for each in sources if id(each) in _made_at]


def _is_native_thread(frame: FrameType | None) -> bool:
    """Whether Python did not start this thread.

    Such a thread runs a generator for `tf.data`, whose own iterator shows the wait.
    """
    return _codes(frame)[-1].co_filename != threading.__file__


def _loads_ahead(frame: FrameType | None, reader: Reader) -> bool:
    """Whether this thread works for another: it fills a queue, or a pool was lent the iterator."""
    queuing = [c for c in _codes(frame) if "put" in c.co_names or "put_nowait" in c.co_names]
    pool = getattr(sys.modules.get("concurrent.futures.thread"), "__file__", None)
    if all(code.co_filename == pool for code in queuing):
        return bool(queuing) and reader.thread != threading.get_ident()
    return True


def _codes(frame: FrameType | None) -> list[CodeType]:
    return [each.f_code for each in stack(frame)]


def wait(
    probe: Probe,
    iterator: Any,
    has_batch: Callable[[Any], bool] | None = None,
    is_ready: bool = False,
) -> Hook:
    """Time one request for a batch. `is_ready` says that a worker has already finished one."""
    frame = caller()
    place = user_place(frame)
    if not place or thread.is_waiting or is_loader_worker():
        return
    is_main = threading.get_ident() == threading.main_thread().ident
    if not is_main and _is_native_thread(frame):
        return
    thread.is_waiting, claimed, start = True, thread.claimed, clock()
    try:
        batch = yield
    finally:
        thread.is_waiting = False
    end, reader = clock(), readers.get(iterator) or readers.setdefault(iterator, Reader())
    is_ahead = not is_main and _loads_ahead(frame, reader)
    site = recorder.site(probe.kind, probe.name, place, is_ahead)
    if is_ready and end - start < MAX_HANDOVER:
        start = end
    start += thread.claimed - claimed - reader.starting
    reader.starting, before = 0.0, reader.last_ends.get(id(site))
    if before is not None and thread.last_wait[0] is site:  # A line may read two, as with `zip`.
        before = max(before, thread.last_wait[1])
    thread.last_wait = site, end
    site["blocked"].add(start, end)
    if before is None:
        for fact, value in reader.facts:
            site.note(fact, value)
        site.note("is direct", bool(direct_place(frame, (type(iterator).__module__, AS_NUMPY))))
        site.note("loads ahead", is_ahead)
    elif before < start:
        site["between"].add_untimed(start - before)
    reader.last_ends[id(site)] = end
    if batch is not RAISED and (has_batch is None or has_batch(batch)):
        site["calls"].add(start, end)
        if before is not None:
            site["later"].add_untimed(end - start)
            site["overlap"].add_untimed(max(min(end - start, start - before), 0.0))
