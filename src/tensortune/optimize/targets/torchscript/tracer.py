"""Trace a model as a function from flat tensors to flat tensors, and leave it as it was."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from tensortune.optimize.pytorch.fast_path import padding_as_in_eager
from tensortune.optimize.pytorch.flat_module import FlatModule, untouched
from tensortune.optimize.pytorch.source import Source, named_outputs
from tensortune.optimize.targets.torchscript.control_flow import jit_ir
from tensortune.optimize.targets.torchscript.control_flow.sequences import TracedList
from tensortune.optimize.targets.torchscript.control_flow.states import mapped
from tensortune.optimize.targets.torchscript.detect.input_dependence import Dependence
from tensortune.optimize.targets.torchscript.detect.recorder import (
    Recording,
    RetryState,
    Unscriptable,
)
from tensortune.optimize.types import Arrays


class RecordedModule(FlatModule):
    """A flat module whose trace is watched by a `Recording`. No `outputs` stands for all."""

    def __init__(self, source: Source, outputs: Sequence[str], recording: Recording) -> None:
        super().__init__(source, outputs)
        self._recording = recording

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        # Each submodule would become a method, which cannot hold the blocks that we add.
        torch.jit._trace._trace_module_map = None
        result = run_traced(self._source, tensors, self._recording)
        mapped(result, partial(_require_fixed_length, self._recording))
        found = named_outputs(result)
        if self._recording.failures:
            raise self._recording.failures[0]
        results = attach_checks([found[name] for name in self._outputs or found], self._recording)
        try:
            jit_ir.tidy(self._recording.discarded, results)
        except RuntimeError as error:
            clause = "a tensor leaves a branch or a loop other than in a variable"
            raise Unscriptable(self._recording.scripted[-1].line, clause) from error
        return results


def run_traced(source: Source, tensors: Sequence[Any], recording: Recording) -> Any:
    """Call the model under a recording. `recorder` finds the model's frames by this name."""
    for tensor in tensors:
        recording.dependences.set(tensor, Dependence(values=True))
    with recording:
        return source.call(dict(zip(source.inputs, tensors, strict=True)))


def attach_checks(results: Sequence[Any], recording: Recording) -> tuple[Any, ...]:
    """Return the results, of which the smallest waits for a lookup that any fault fails.

    ONNX has no exception. A reshape would not do, as onnxruntime replaces a computed size by -1.
    """
    if not recording.faults:
        return tuple(results)
    index = torch.stack([each.long() for each in recording.faults]).sum().reshape(1)
    zero = index.index_select(0, index)[0]
    with jit_ir.paused():
        at = min(range(len(results)), key=lambda n: results[n].numel())
    guarded = results[at][zero:] if results[at].dim() else results[at].unsqueeze(0)[zero]
    return *results[:at], guarded, *results[at + 1 :]


def _require_fixed_length(recording: Recording, leaf: Any, _: Any) -> Any:
    if isinstance(leaf, TracedList):
        raise Unscriptable(recording.scripted[-1].line, "the number of its results varies")
    return leaf


def trace(source: Source, example: Arrays, recording: Recording, outputs: Sequence[str]) -> Any:
    """Return the trace of one example, which `recording` watches."""
    module = RecordedModule(source, outputs, recording)
    tensors = tuple(source.tensors(example).values())
    with untouched(source.module), padding_as_in_eager(source.module):
        return torch.jit.trace(module, tensors, check_trace=False)


def record(source: Source, example: Arrays) -> Recording:
    """Trace one example, and return what that took as fixed."""
    recording = Recording(source.module, RetryState())
    trace(source, example, recording, ())
    return recording


def result_of(source: Source, example: Arrays) -> Any:
    """Run the model, and undo what that stores in it."""
    with untouched(source.module):
        return source.call(source.tensors(example))
