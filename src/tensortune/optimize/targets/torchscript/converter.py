"""Convert a model by tracing it, with the functions that hold dynamic sites rewritten."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from types import CodeType
from typing import Any

import torch

from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.exported_program import Exported
from tensortune.optimize.pytorch.flat_module import untouched
from tensortune.optimize.pytorch.source import Source, is_close, named_outputs
from tensortune.optimize.pytorch.torchscript_file import Method
from tensortune.optimize.targets.torchscript.branch_coverage.search import cover_branches
from tensortune.optimize.targets.torchscript.control_flow.jit_ir import with_plain_chunks
from tensortune.optimize.targets.torchscript.control_flow.patches import patch_functions
from tensortune.optimize.targets.torchscript.control_flow.states import Unreached, lost_variable
from tensortune.optimize.targets.torchscript.control_flow.unverified_sides import logging_sides
from tensortune.optimize.targets.torchscript.detect.dynamic_sites import (
    DynamicSite,
    find_sites,
    memoized,
    survey,
    varied,
)
from tensortune.optimize.targets.torchscript.detect.fixed_sizes import assumed_lines
from tensortune.optimize.targets.torchscript.detect.recorder import (
    BRANCH,
    LOOP,
    Event,
    Recording,
    RetryState,
    Unscriptable,
)
from tensortune.optimize.targets.torchscript.exported_program import traceable
from tensortune.optimize.targets.torchscript.interface import Sizes, with_interface
from tensortune.optimize.targets.torchscript.script_fallback import scripted_variants
from tensortune.optimize.targets.torchscript.tracer import result_of, trace
from tensortune.optimize.types import Arrays, Inapplicable

MAX_ERROR = 1e-2
"""Of an output's largest magnitude. This only tells a wrong trace; the driver judges precision."""


@dataclass(frozen=True)
class Conversion:
    """A model as TorchScript, and what the report must say of it."""

    module: Any
    """Not frozen. It takes and returns what the original does, without the constant arguments."""
    flat: Any
    """From tensors in the order of `Source.inputs` to a tuple. It needs `no_grad`."""
    outputs: Sequence[str]
    """The names of that tuple's items."""
    sizes: Sizes
    scripted: Sequence[DynamicSite]
    refused: Sequence[str]
    """Sentences on the inputs for which it raises an error, unlike the original."""
    fixed: Sequence[DynamicSite] = ()
    """They could not be scripted, but depend only on sizes that are the same in all examples."""

    @property
    def notes(self) -> list[str]:
        lines = listed(list(dict.fromkeys(site.where for site in self.fixed)))
        fixed = [f"Took the sizes at {lines} as fixed, as all samples have the same. Others raise."]
        return [*_notes(self.scripted), *self.refused, *(fixed if lines else ())]


@memoized
def convert(source: Source, examples: Sequence[Arrays]) -> Conversion:
    """Convert by rewriting, or else with submodules scripted. Raise `Inapplicable` if both fail."""
    try:
        return _by_rewriting(source, source, examples)
    except Inapplicable:
        sites = find_sites(source, examples)
        for variant, paths in scripted_variants(source, {site.module for site in sites}):
            with suppress(Exception):
                conversion = _by_rewriting(source, variant, examples)
                prefixes = tuple(f"{path}." if path else "" for path in paths)
                inner = [p for p in sites if f"{p.module}.".startswith(prefixes)]
                return replace(conversion, scripted=[*inner, *conversion.scripted])
        raise


def _by_rewriting(original: Source, source: Source, examples: Sequence[Arrays]) -> Conversion:
    """Script all dynamic sites, or else only those at which the examples differ."""
    found = survey(source, examples)
    fixed = [event for event in found.dynamic if event.line in found.fixed]
    try:
        return _Converter(original, source, examples, RetryState()).run(found.dynamic)
    except Inapplicable:
        if not fixed:
            raise
    rest = [event for event in found.dynamic if event.line not in found.fixed]
    conversion = _Converter(original, source, examples, RetryState(found.fixed)).run(rest)
    return replace(conversion, fixed=list(map(DynamicSite.of, fixed)))


@dataclass
class _Converter:
    """Traces a model until each dynamic site is scripted, and checks the result."""

    original: Source
    source: Source
    """The same, or a copy with scripted submodules."""
    examples: Sequence[Arrays]
    retry: RetryState

    def run(self, events: Sequence[Event]) -> Conversion:
        """Rewrite and trace until no dynamic site is left.

        Each trace may show more, such as a site that only a side never taken leads to.
        """
        codes = {_key(event.code): event.code for event in events}
        result = result_of(self.original, self.examples[0])
        outputs = list(named_outputs(result))
        while True:
            flat, recording = self._trace(list(codes.values()), outputs)
            left = [event for event in recording.events if not self._is_settled(event)]
            if new := {_key(e.code): e.code for e in left if _key(e.code) not in codes}:
                codes |= new
            elif left:
                site = DynamicSite.of(left[0])
                raise Inapplicable(f"{site.where} has {site.reason}, which cannot be scripted")
            else:
                break
        sizes = self._sizes()
        module = with_interface(flat, self.source, result, outputs, sizes)
        flat = with_plain_chunks(reload(flat)) if recording.scripted else flat
        self._require_same(flat, outputs, recording)
        is_exported = isinstance(self.source.module, Exported)  # Its source is not at hand.
        scripted = [] if is_exported else list(map(DynamicSite.of, recording.scripted))
        return Conversion(module, flat, outputs, sizes, scripted, list(recording.refused))

    def _sizes(self) -> Sizes:
        """Return the sizes that no example varies, which only a trace may take as fixed."""
        if isinstance(self.original.module, torch.jit.ScriptModule | Method):
            return {}
        return {
            name: [
                axis[0] if len(set(axis)) == 1 else None
                for axis in zip(*(each[name].shape for each in self.examples), strict=True)
            ]
            for name in self.source.inputs
        }

    def _is_settled(self, event: Event) -> bool:
        """Whether the trace may keep what it has taken as fixed here."""
        is_static = event.line in self.retry.static and event.dependence.is_on_shapes
        is_fixed = event.line in survey(self.source, self.examples).harmless
        return event.is_trusted or is_static or (is_fixed and event.dependence.is_on_shapes)

    def _trace(self, codes: Sequence[CodeType], outputs: Sequence[str]) -> tuple[Any, Recording]:
        """Trace with these functions rewritten, and retry until each side of each branch has run.

        A side that fails on one example may run on another, or on what that one gave it.
        """
        self.retry.has_numbers = bool(codes) or isinstance(self.source.module, Exported)
        self.retry.assumed = assumed_lines(self.source, self.examples)
        reaching = cover_branches(self.original, self.examples).branch_inputs
        starts = chain(self.examples[:1], reaching, varied(self.examples), self.examples[:1])
        example = next(starts)
        while True:
            recording = Recording(self.source.module, self.retry)
            try:
                with patch_functions(codes, self.retry.unfolded):
                    self._learn_sides(reaching)
                    return trace(traceable(self.source), example, recording, outputs), recording
            except Exception as error:
                failure = _explain(error, recording)
                if isinstance(failure, Unreached) and (following := next(starts, None)):
                    example = following
                elif lost_variable(error) and failure.line not in self.retry.unfolded:
                    self.retry.unfolded.add(failure.line)
                else:
                    raise Inapplicable(f"at {failure.line}, {failure}") from error

    def _learn_sides(self, reaching: Sequence[Arrays]) -> None:
        if self.retry.has_numbers:
            with logging_sides(self.retry.reached):
                for example in (*reaching, *varied(self.examples)):
                    result_of(traceable(self.source), example)

    def _require_same(self, flat: Any, outputs: Sequence[str], recording: Recording) -> None:
        examples = varied(self.examples)
        for example in examples + cover_branches(self.original, self.examples).branch_inputs:
            wanted = named_outputs(result_of(self.original, example))
            try:
                with untouched(self.source.module), torch.jit.optimized_execution(False):
                    got = flat(*self.source.tensors(example).values())
                pairs = zip(got, wanted.values(), strict=False)
                is_same = list(wanted) == outputs and all(is_close(*p, MAX_ERROR) for p in pairs)
            except (RuntimeError, torch.jit.Error):
                is_same = False
            if not is_same:
                lines = [str(event.line) for event in (*recording.scripted, *recording.events)]
                suspects = f": see {listed(list(dict.fromkeys(lines)))}" if lines else ""
                raise Inapplicable(f"its trace is wrong on other inputs{suspects}")


def reload(module: Any) -> Any:
    """Save and load a script. That drops the traced shapes, which an optimisation could rely on."""
    file = io.BytesIO()
    torch.jit.save(module, file)
    file.seek(0)
    return torch.jit.load(file)


def _key(code: CodeType) -> tuple[str, int]:
    return code.co_filename, code.co_firstlineno


def _explain(error: Exception, recording: Recording) -> Unscriptable:
    found = error if isinstance(error, Unscriptable) else lost_variable(error)
    if found or (recording.scripted and not isinstance(error, Inapplicable)):
        clause = f"scripting leads to {type(error).__name__}: {str(error).partition(chr(10))[0]}"
        return found or Unscriptable(recording.scripted[-1].line, clause)
    raise error


def _notes(scripted: Sequence[DynamicSite]) -> Iterator[str]:
    by_line = defaultdict[str, list[DynamicSite]](list)
    for site in scripted:
        by_line[site.where].append(site)
    for where, sites in by_line.items():
        reason = min((p.reason for p in sites), key=lambda r: not r.startswith((LOOP, BRANCH)))
        modules = dict.fromkeys(f"`{p.module}`" if p.module else "the root module" for p in sites)
        yield f"Scripted {reason}, in {listed(list(modules))} ({where})."
    yield "Traced the rest." if scripted else "Traced the model."
