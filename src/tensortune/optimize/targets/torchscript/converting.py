"""Convert a model by tracing it, with the functions that hold dynamic places rewritten."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from types import CodeType
from typing import Any

import torch

from tensortune.core.quantities import listed
from tensortune.optimize.models import Arrays, Inapplicable
from tensortune.optimize.sources.exported import Exported
from tensortune.optimize.sources.source import Source, named_outputs
from tensortune.optimize.targets.torchscript.exported import traceable
from tensortune.optimize.targets.torchscript.interface import with_interface
from tensortune.optimize.targets.torchscript.patching import rewritten
from tensortune.optimize.targets.torchscript.reaching import branches
from tensortune.optimize.targets.torchscript.recording import (
    BRANCH,
    LOOP,
    Event,
    Lessons,
    Recording,
    Unscriptable,
)
from tensortune.optimize.targets.torchscript.states import Unreached, lost_variable
from tensortune.optimize.targets.torchscript.tracing import result_of, traced
from tensortune.optimize.targets.torchscript.watching import Place, once, survey, varied

SLACK = 1e-2
"""Of an output's largest magnitude. This only tells a wrong trace; the frame judges precision."""


@dataclass(frozen=True)
class Conversion:
    module: Any
    """Not frozen. It takes and returns what the original does, without the constant arguments."""
    flat: Any
    """Takes the tensors in the order of `Source.inputs`, and returns a tuple."""
    outputs: Sequence[str]
    """The names of that tuple's items."""
    notes: Sequence[str]


@once
def converted(source: Source, examples: Sequence[Arrays]) -> Conversion:
    """Raise `Inapplicable` if there is no correct conversion."""
    found, result = survey(source, examples), result_of(source, examples[0])
    try:
        return _Converter(source, examples, result, Lessons()).run(found.dynamic)
    except Inapplicable:
        if not any(event.line in found.fixed for event in found.dynamic):
            raise
    rest = [event for event in found.dynamic if event.line not in found.fixed]
    conversion = _Converter(source, examples, result, Lessons(found.fixed)).run(rest)
    lines = sorted({str(event.line) for event in found.dynamic if event.line in found.fixed})
    note = f"Took the sizes at {listed(lines)} as fixed, since they are the same in all samples."
    return replace(conversion, notes=[*conversion.notes, note])


@dataclass
class _Converter:
    source: Source
    examples: Sequence[Arrays]
    result: Any
    lessons: Lessons

    def run(self, events: Sequence[Event]) -> Conversion:
        """Each trace may show more, such as a place that only a side never taken leads to."""
        codes = {_key(event.code): event.code for event in events}
        outputs = list(named_outputs(self.result))
        while True:
            flat, recording = self._trace(list(codes.values()), outputs)
            left = [event for event in recording.events if not self._is_settled(event)]
            if new := {_key(e.code): e.code for e in left if _key(e.code) not in codes}:
                codes |= new
            elif left:
                place = Place.of(left[0])
                raise Inapplicable(f"{place.where} has {place.reason}, which cannot be scripted")
            else:
                break
        module = with_interface(flat, self.source, self.result, outputs)
        self._require_same(reloaded(flat) if recording.scripted else flat, outputs, recording)
        notes = list(_notes(recording.scripted))
        if isinstance(self.source.module, Exported):
            notes = ["Traced the exported program, keeping its free sizes, branches and loops."]
        return Conversion(module, flat, outputs, notes)

    def _is_settled(self, event: Event) -> bool:
        is_static = event.line in self.lessons.static and event.dependence.is_on_shapes
        is_fixed = event.line in survey(self.source, self.examples).harmless
        return event.is_trusted or is_static or (is_fixed and event.dependence.is_on_shapes)

    def _trace(self, codes: Sequence[CodeType], outputs: Sequence[str]) -> tuple[Any, Recording]:
        """A side that fails on one example may run on another, or on what that one gave it."""
        starts = self._starts()
        example = next(starts)
        while True:
            recording = Recording(self.source.module, self.lessons)
            try:
                with rewritten(codes, self.lessons.unfolded):
                    return traced(traceable(self.source), example, recording, outputs), recording
            except Exception as error:
                failure = _explained(error, recording)
                if isinstance(failure, Unreached) and (following := next(starts, None)):
                    example = following
                elif lost_variable(error) and failure.line not in self.lessons.unfolded:
                    self.lessons.unfolded.add(failure.line)
                else:
                    raise Inapplicable(f"at {failure.line}, {failure}") from error

    def _starts(self) -> Iterator[Arrays]:
        yield self.examples[0]
        reaching = branches(self.source, self.examples).witnesses
        yield from chain(reaching, varied(self.examples), self.examples[:1])

    def _require_same(self, flat: Any, outputs: Sequence[str], recording: Recording) -> None:
        examples = varied(self.examples)
        if recording.scripted:
            examples += branches(self.source, self.examples).witnesses
        for example in islice(examples, not recording.scripted, None):
            wanted = named_outputs(result_of(self.source, example))
            try:
                with torch.no_grad(), torch.jit.optimized_execution(False):
                    got = flat(*self.source.tensors(example).values())
                is_same = list(wanted) == outputs and all(map(_is_close, got, wanted.values()))
            except (RuntimeError, torch.jit.Error):
                is_same = False
            if not is_same:
                lines = [str(event.line) for event in (*recording.scripted, *recording.events)]
                suspects = f": see {listed(list(dict.fromkeys(lines)))}" * bool(lines)
                raise Inapplicable(f"its trace is wrong on other inputs{suspects}")


def reloaded(module: Any) -> Any:
    """This also drops the traced shapes, which an optimisation could take as fixed."""
    file = io.BytesIO()
    torch.jit.save(module, file)
    file.seek(0)
    return torch.jit.load(file)


def _key(code: CodeType) -> tuple[str, int]:
    return code.co_filename, code.co_firstlineno


def _explained(error: Exception, recording: Recording) -> Unscriptable:
    found = error if isinstance(error, Unscriptable) else lost_variable(error)
    if found or (recording.scripted and not isinstance(error, Inapplicable)):
        clause = f"scripting leads to {type(error).__name__}: {str(error).partition(chr(10))[0]}"
        return found or Unscriptable(recording.scripted[-1].line, clause)
    raise error


def _is_close(got: Any, wanted: Any) -> bool:
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return False
    sizes = wanted.double().nan_to_num(0, 0, 0).abs()
    slack = SLACK * float(sizes.max()) if wanted.numel() and wanted.is_floating_point() else 0
    return bool(torch.allclose(got.double(), wanted.double(), 0, slack, equal_nan=True))


def _notes(scripted: Sequence[Event]) -> Iterator[str]:
    places: dict[str, Place] = {}
    modules = defaultdict[str, dict[str, None]](dict)
    for place in map(Place.of, scripted):
        rivals = places.get(place.where, place), place
        places[place.where] = min(
            rivals, key=lambda each: not each.reason.startswith((LOOP, BRANCH))
        )
        modules[place.where][f"`{place.module}`" if place.module else "the root module"] = None
    for where, place in places.items():
        yield f"Scripted {place.reason}, in {listed(list(modules[where]))} ({where})."
    yield "Traced the rest." if places else "Traced the whole model."
