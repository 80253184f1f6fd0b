"""Find where a trace takes what sizes give as fixed, so that it can refuse other sizes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch

from tensortune.optimize.pytorch.source import Source, is_close, named_outputs
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.branch_coverage.variations import free_axes, with_size
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import memoized, survey, varied
from tensortune.optimize.targets.torchscript.detect.recorder import Event, Recording, RetryState
from tensortune.optimize.targets.torchscript.tracer import record, result_of, trace
from tensortune.optimize.types import Arrays

ROUNDING = 1e-4


@memoized
def assumed_lines(source: Source, examples: Sequence[Arrays]) -> frozenset[Line]:
    """Return the lines at which sizes give the same in all examples.

    For example:

        padded = functional.pad(x, (0, 0, 0, -x.size(1) % 16))
        return padded / math.sqrt(padded.size(1))  # 4, unless x is longer than any example.
    """
    events = survey(source, examples).events
    if not any(event.value is not None for event in events):
        return frozenset()
    first, *others = (record(source, example).events for example in varied(examples))
    lines = {event.line for event in first if event.value is not None}
    for run in (*others, *_at_length_one(source, examples, first)):
        lines -= {line for line in lines if _values(run, line) != _values(first, line)}
    return frozenset(lines)


def _values(run: Sequence[Event], line: Line) -> set[Any]:
    return {(event.module, event.offset, event.value) for event in run if event.line == line}


def _at_length_one(
    source: Source, examples: Sequence[Arrays], first: Sequence[Event]
) -> Iterator[Sequence[Event]]:
    """Yield the runs with one free axis at size 1, if the usual trace is right on them.

    Libraries take short cuts for a single token.
    """
    if not any(event.is_trusted and event.outcome is not None for event in first):
        return
    flat = trace(source, examples[0], Recording(source.module, RetryState()), ())
    for axis in free_axes(examples):
        with suppress(Exception), torch.no_grad(), torch.jit.optimized_execution(False):
            short = with_size(examples[0], axis, 1)
            wanted = named_outputs(result_of(source, short)).values()
            pairs = zip(flat(*source.tensors(short).values()), wanted, strict=True)
            if all(is_close(*pair, ROUNDING) for pair in pairs):
                yield record(source, short).events
