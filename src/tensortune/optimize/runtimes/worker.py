"""Keep one model loaded in this child process, and run or time it for `client.Runner`."""

import gc
import importlib
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tensortune.graph.inputs import Array, widened
from tensortune.graph.ir import DeclaredShape
from tensortune.optimize.types import Artifact

SHORTEST = 1e-7
"""A coarse clock may not tick during a run."""
NAP_SECONDS, MAX_NAPS = 0.005, 100
Feeds = Mapping[str, Array]
Run = Callable[[], Sequence[Any]]
"""It waits for the outputs, and gives them in the artifact's order."""


class Loaded(NamedTuple):
    """A model that is ready to run, as a runtime's `load` returns it."""

    runtime: str
    """Its name and version, for the report."""
    bind: Callable[[Feeds], Run]
    """Converts the inputs beforehand, so that only the model is timed."""
    clock: Callable[[], float] = time.perf_counter
    """A model in yet another process has its own, which leaves out the way there."""
    start_anew: Callable[[Feeds, int, bool], dict[str, Any]] | None = None
    """For a browser's model: see `bench.cold_start`."""
    shapes: Mapping[str, DeclaredShape] = {}
    """Of inputs and outputs, where the runtime infers its own."""


_loaded: list[Loaded] = []
_held: list[Run] = []


def load(loader: str, artifact: Artifact, threads: int | None) -> tuple[str, float]:
    module = importlib.import_module(loader)
    start = time.perf_counter()
    _loaded[:] = [module.load(artifact, threads)]
    seconds = time.perf_counter() - start
    gc.freeze()  # Collecting a framework's objects would be most of the 99th percentile.
    return _loaded[0].runtime, seconds


def run(feeds: Feeds) -> tuple[list[Array], float]:
    call, clock = _loaded[0].bind(feeds), _loaded[0].clock
    start = clock()
    outputs, seconds = call(), clock() - start
    return list(map(widened, outputs)), seconds


def start_anew(feeds: Feeds, steady_runs: int, counts_reads: bool) -> dict[str, Any]:
    assert _loaded[0].start_anew
    return _loaded[0].start_anew(feeds, steady_runs, counts_reads)


def declared_shapes() -> dict[str, DeclaredShape]:
    return dict(_loaded[0].shapes)


def hold(feeds: Sequence[Feeds], warm_up_runs: int) -> None:
    _held[:] = map(_loaded[0].bind, feeds)
    for count in range(warm_up_runs):
        _held[count % len(_held)]()


def burst(seconds: float, by_cpu_time: bool) -> list[float]:
    """Time the held inputs in turn. A short first run only refills the caches."""
    times: list[float] = []
    clock = time.process_time if by_cpu_time else _loaded[0].clock
    spent = 0.0
    while spent < seconds or (len(times) < 2 and times[0] < 2 * seconds):
        _held.append(_held.pop(0))
        start = clock()
        _held[0]()
        times.append(max(clock() - start, SHORTEST))
        spent += times[-1]
    settle()
    return times[1:] or times


def settle() -> None:
    """Wait until this process is idle.

    A runtime's threads spin after a run, and would slow the model whose turn is next.
    """
    for _ in range(MAX_NAPS):
        before = time.process_time()
        time.sleep(NAP_SECONDS)
        if time.process_time() - before < NAP_SECONDS / 4:
            return
