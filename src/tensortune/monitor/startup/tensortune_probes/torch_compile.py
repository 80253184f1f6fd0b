"""Count the compilations of `torch.compile`.

A site's counters are `first`, and `changed` for a compilation that follows a failed guard.
`changed rest` is the backward pass after it, in which Inductor compiles the gradients.
"""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from .hooks import RAISED, Hook, Probe, argument, first_module, is_loader_worker, thread
from .places import Place, caller, stack, start_of, user_place
from .writer import clock, recorder

ENTRY = os.path.join("_dynamo", "eval_frame.py")
RESUMED = re.compile(r"^(?:torch_dynamo_resume_in_)+(.*?)(?:_at_\d+)+$")
NUMBERS_AND_TEXT = re.compile(r"\d+|(?<!\[)'[^']*'(?!\])")
MAX_GUARD_LENGTH = 160


class Compilation:
    """One compilation in progress. `guards` are those that failed; None for a first one."""

    def __init__(self) -> None:
        self.guards: list[str] | None = None
        self.hit_limit = False


def _calling_place() -> Place | None:
    """Return the line that called the compiled function.

    After a graph break, the nearest of the user's frames is the compiled function's own.
    """
    frames = list(stack(caller()))
    entries = [frame for frame in frames if frame.f_code.co_filename.endswith(ENTRY)]
    return user_place(entries[-1] if entries else frames[0])


def _on_compile(probe: Probe, args: Any, kwargs: Any) -> Hook:
    code, place = argument(args, kwargs, 0, "code"), _calling_place()
    if not place or thread.compilation or is_loader_worker():
        return
    compilation = thread.compilation = Compilation()
    has_gradients = sys.modules["torch"].is_grad_enabled()
    start = clock()
    try:
        result = yield
    finally:
        thread.compilation = None
    end = clock()
    is_compiled = result is not RAISED and getattr(result, "guarded_code", result) is not None
    if not is_compiled and not compilation.hit_limit:
        return
    subject = (code.co_filename, code.co_firstlineno, code.co_name)
    site = recorder.site(probe.kind, probe.name, place, subject)
    site.note("name", RESUMED.sub(r"\1", code.co_name))
    origin = start_of(code)
    if origin:
        site.note("origins", origin)
    if compilation.guards:
        guard = _plain(compilation.guards[0])
        site.note("guards", guard, key=NUMBERS_AND_TEXT.sub("", guard))
    if compilation.hit_limit:
        site.note("hit limit", True)
    else:
        site.note("modes", has_gradients)
        site["first" if compilation.guards is None else "changed"].add(start, end)
        thread.claimed += end - start
        thread.recompiled = None if compilation.guards is None else site


def _plain(reason: str) -> str:
    """Drop the compilation's number, the source comment, and PyTorch's name for the locals."""
    guard = re.sub(r"^\d+/\d+: ", "", reason.partition("\n")[0]).partition("  #")[0]
    return re.sub(r"\b[LG]\['(\w+)'\]", r"\1", guard).strip()[:MAX_GUARD_LENGTH]


def _on_reasons(probe: Probe, args: Any, kwargs: Any) -> Hook:
    reasons = yield
    if thread.compilation and reasons is not RAISED:
        thread.compilation.guards = list(reasons)


def _on_limit(probe: Probe, args: Any, kwargs: Any) -> Hook:
    answer = yield
    if thread.compilation and answer is not RAISED:
        thread.compilation.hit_limit = answer[0] if isinstance(answer, tuple) else answer


def _on_backward(probe: Probe, args: Any, kwargs: Any) -> Hook:
    site, start = thread.recompiled, clock()
    if site is not None and "torch._inductor.compile_fx" in sys.modules:
        thread.recompiled = None
        yield
        site["changed rest"].add(start, clock())


def attach(probe: Probe) -> None:
    """Hook into Dynamo. Unlike PyTorch's callbacks, these hooks outlast `torch._dynamo.reset()`."""
    first_module("torch._dynamo.trace_rules").add(__package__)  # Or it would compile the probes.
    frames = first_module("torch._dynamo.convert_frame")
    is_recent = hasattr(frames, "exceeds_recompile_limit")
    limit = "exceeds_recompile_limit" if is_recent else "exceeds_cache_size_limit"
    reasons = "get_and_maybe_log_recompilation_reason"
    probe.wrap(frames, limit, _on_limit)
    probe.wrap(frames, reasons if hasattr(frames, reasons) else reasons + "s", _on_reasons)
    probe.wrap(frames, "_compile", _on_compile)
    probe.wrap(first_module("torch.autograd"), "_engine_run_backward", _on_backward)
