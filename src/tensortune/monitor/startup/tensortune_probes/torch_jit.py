"""Count what `torch.jit` traces and scripts.

A site's counters are `first`, and `renewed` for a module or function that was compiled before.
"""

from __future__ import annotations

import functools
import inspect
import sys
import weakref
from typing import Any

from .hooks import RAISED, Hook, Probe, first_module, is_loader_worker, thread
from .places import caller, user_place
from .tracebacks import hide_frame
from .writer import clock, recorder

SUBJECTS = ("func", "mod", "obj")


def _needs_work(subject: Any, verb: str) -> bool:
    """Whether a call will really compile its subject.

    PyTorch hands back what is compiled already, and keeps the script of a function object.
    """
    jit = sys.modules["torch.jit"]
    if isinstance(subject, (jit.ScriptModule, jit.ScriptFunction)) or inspect.isclass(subject):
        return False
    is_kept = verb == "scripted" and inspect.isfunction(subject)
    return callable(subject) and not (is_kept and subject in jit._state._jit_caching_layer)


def _is_repeat(subject: Any) -> bool:
    seen = recorder.tables.setdefault(__name__, weakref.WeakValueDictionary())
    owner = subject.__code__ if inspect.isfunction(subject) else subject
    owner = subject.__self__ if inspect.ismethod(subject) else owner
    key = (id(owner), getattr(subject, "__name__", None))
    is_repeat, seen[key] = key in seen, owner
    return is_repeat


def _on_compile(verb: str, probe: Probe, args: Any, kwargs: Any) -> Hook:
    subject = args[0] if args else next((kwargs[n] for n in SUBJECTS if n in kwargs), None)
    place = user_place(caller())
    if not place or thread.trace or is_loader_worker() or not _needs_work(subject, verb):
        return
    thread.trace, start = verb, clock()
    try:
        result = yield
    finally:
        thread.trace = None
    if result is not RAISED:
        end, name = clock(), getattr(subject, "__name__", type(subject).__name__)
        site = recorder.site(probe.kind, probe.name, place, name)
        site.note("name", name)
        site.note("verb", verb)
        site["calls"].add(start, end)
        site["renewed" if _is_repeat(subject) else "first"].add(start, end)
        thread.claimed += end - start


def _past_our_frames(script: Any) -> Any:
    """Wrap `torch.jit.script` so that it skips the probes' two frames.

    The names in a scripted class are looked up in a frame at a given depth.
    """

    @functools.wraps(script)
    def wrapper(*args: Any, _frames_up: int = 0, **kwargs: Any) -> Any:
        try:
            return script(*args, _frames_up=_frames_up + 2, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return wrapper


def attach(probe: Probe) -> None:
    tracing, scripting = first_module("torch.jit._trace"), first_module("torch.jit._script")
    jit = first_module("torch.jit")
    on_trace = functools.partial(_on_compile, "traced")
    probe.wrap(tracing, "_trace_impl", on_trace)
    probe.wrap(tracing, "trace_module", on_trace)
    jit.trace_module = tracing.trace_module
    probe.wrap(scripting, "_script_impl", functools.partial(_on_compile, "scripted"))
    scripting._script_impl = _past_our_frames(scripting._script_impl)
