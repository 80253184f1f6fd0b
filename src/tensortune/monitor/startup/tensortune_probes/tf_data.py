"""Time the waits for `tf.data` iterators, and name the reads that a graph hides."""

from __future__ import annotations

import sys
from typing import Any

from .hooks import RAISED, Hook, Probe, argument, first_module
from .places import caller, user_place
from .waits import Facts, Reader, on_source, origins, readers, wait
from .writer import clock, recorder

READING_OPS = frozenset(
    "IteratorGetNext IteratorGetNextAsOptional IteratorGetNextSync ReduceDataset "
    "MultiDeviceIteratorGetNextFromShard QueueDequeueManyV2 QueueDequeueUpToV2".split()
)
HIDDEN = "Input is read inside a graph, where its waits cannot be seen"
MAX_STEPS = 100
PREFETCHES_BY_ITSELF = (2, 11)


def _on_iterator(probe: Probe, args: Any, kwargs: Any) -> Hook:
    dataset, start = argument(args, kwargs, 1, "dataset"), clock()
    if (yield) is not RAISED and dataset is not None and _is_eager():
        readers[args[0]] = Reader(_facts(dataset), clock() - start)


def _facts(dataset: Any) -> Facts:
    steps = [dataset]
    for step in steps:
        steps += step._inputs() if len(steps) < MAX_STEPS else []
    yield from origins(*steps)
    has_prefetch = any("Prefetch" in type(step).__name__ for step in steps)
    yield "overlaps", has_prefetch or _is_prefetch_added(dataset)


def _is_prefetch_added(dataset: Any) -> bool:
    release = tuple(map(int, sys.modules["tensorflow"].__version__.split(".")[:2]))
    if release < PREFETCHES_BY_ITSELF:
        return False
    options = dataset._options_attr  # Unlike `options()`, this runs no op.
    switches = (options.experimental_optimization.inject_prefetch, options.autotune.enabled)
    return False not in switches


def _is_eager() -> bool:
    return bool(sys.modules["tensorflow.python.eager.context"].executing_eagerly())


def _on_next(probe: Probe, args: Any, kwargs: Any) -> Hook:
    if _is_eager():
        yield from wait(probe, args[0])


def _on_optional(probe: Probe, args: Any, kwargs: Any) -> Hook:
    if _is_eager():
        yield from wait(probe, args[0], lambda optional: bool(optional.has_value()))


def _on_node(probe: Probe, args: Any, kwargs: Any) -> Hook:
    if args[1].type in READING_OPS:
        recorder.not_measured(probe.kind, HIDDEN, user_place(caller()))
        yield


def _on_reduce(probe: Probe, args: Any, kwargs: Any) -> Hook:
    """Mark `Dataset.reduce` as not measured. Run eagerly, it reads the whole dataset in one op."""
    recorder.not_measured(probe.kind, HIDDEN, user_place(caller()))
    yield


def attach(probe: Probe) -> None:
    iterators = first_module("tensorflow.python.data.ops.iterator_ops")
    iterator = getattr(iterators, "OwnedIterator", None) or iterators.IteratorV2
    dataset = first_module("tensorflow.python.data.ops.dataset_ops").DatasetV2
    graph = first_module("tensorflow.python.framework.ops").Graph
    probe.wrap(graph, "_create_op_helper", _on_node)
    probe.wrap(dataset, "__init__", on_source)
    probe.wrap(dataset, "reduce", _on_reduce)
    probe.wrap(iterator, "__init__", _on_iterator)
    probe.wrap(iterator, "_next_internal", _on_next)
    if hasattr(iterator, "get_next_as_optional"):
        probe.wrap(iterator, "get_next_as_optional", _on_optional)
