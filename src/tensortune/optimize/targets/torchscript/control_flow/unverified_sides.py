"""Make a converted model raise an error on a side of a branch that no sample has verified."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import torch

from tensortune.optimize.targets.pytorch.libraries import TRUSTED, package_of
from tensortune.optimize.targets.pytorch.syntax import Line
from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.detect.recorder import Recording, varying

_logs: list[set[Any]] = []


@contextmanager
def logging_sides(log: set[Any]) -> Iterator[None]:
    """Collect the sides that rewritten code takes while it is not traced."""
    _logs.append(log)
    try:
        yield
    finally:
        _logs.pop()


def guard_branch(test: Any, number: int, column: int) -> Any:
    """Call `refuse_unverified` for the caller. Rewritten code wraps each condition in it."""
    frame = sys._getframe(1)
    line = Line(frame.f_code.co_filename, number)
    return refuse_unverified(test, line, (column, _owner(frame)), package_of(frame) in TRUSTED)


def refuse_unverified(test: Any, line: Line, part: object, trusts_shapes: bool = False) -> Any:
    """Return the same condition, which fails instead of leading where no sample has."""
    if not torch.jit.is_tracing():
        for log in _logs:
            log.add((line, part, bool(test)))
        return test
    recording = Recording.current
    ways = [way for way in (True, False) if (line, part, way) in recording.retry.reached]
    cause = recording.dependences.of(test)
    if len(ways) != 1 or not cause or (trusts_shapes and cause.is_on_shapes):
        return test
    recording.refused[refusal(line, ways[0])] = None
    value = jit_ir.require_in_onnx(
        jit_ir.graph(), jit_ir.value_of(test, bool), ways[0], message(line)
    )
    return varying(bool(jit_ir.plain(test)), value, cause)


def refusal(line: Line, way: bool) -> str:
    """Return the report's sentence on a branch of which only the side `way` was reached."""
    other = str(not way).lower()
    return f"It raises an error if the condition at {line} is {other}, as no sample verified that."


def message(line: Line) -> str:
    return f"No sample verified this side of the branch at {line}. Give optimize one: --inputs."


def _owner(frame: FrameType | None) -> int:
    while frame and not isinstance(frame.f_locals.get("self"), torch.nn.Module):
        frame = frame.f_back
    return id(frame.f_locals["self"]) if frame else 0
