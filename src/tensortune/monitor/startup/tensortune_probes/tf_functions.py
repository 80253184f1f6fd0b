"""Count the calls that trace a `tf.function`.

A site's counters:

- `calls`: all of them. `steady`: those that traced nothing.
- `first`: a trace that no repair could spare. `changed`: one for other arguments. `renewed`: one
  for a new function object. The seconds are those of tracing.
- `known objects`: the function objects whose first trace here was not their first anywhere.
- `changed rest`, `renewed rest`: the rest of such a call, which optimises the graph and runs it.
"""

from __future__ import annotations

import functools
import sys
import weakref
from typing import Any

from .hooks import RAISED, Hook, Probe, argument, first_module, is_loader_worker, thread
from .places import HERE, Place, caller, direct_place, start_of, user_place
from .signatures import Signature, differences, flags, signature
from .writer import Site, clock, recorder

MAX_WRAPPERS, MAX_MODES = 10, 4
DEPRECATION = "tensorflow.python.util.deprecation"


class Family:
    """The function objects that were made from one piece of Python code."""

    def __init__(self, code: Any, name: str) -> None:
        self.name = name
        self.start = start_of(code) if code else None
        self.traced = 0
        """How many of them have been traced."""
        self.variables: Any = weakref.WeakValueDictionary()


class Function:
    """What is known of one `tf.function` object."""

    def __init__(self, family: Family, made_at: Place | None) -> None:
        self.family = family
        self.made_at = made_at
        """None if a library made it."""
        self.number = 0
        """Its place among the traced objects of its family."""
        self.signature: Signature | None = None
        self.modes: set[object] = set()
        """The settings of its flags that have been traced."""
        self.sites: set[int] = set()


class Trace:
    """What one call of a `tf.function` has traced so far."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.seconds = 0.0
        self.variables: list[Any] = []
        self.is_open = False


_functions: Any = weakref.WeakKeyDictionary()


def _family_of(python: Any) -> Family:
    for _ in range(MAX_WRAPPERS):
        if isinstance(python, functools.partial):
            python = python.func
        elif hasattr(python, "__func__") or "__wrapped__" in getattr(python, "__dict__", ()):
            python = getattr(python, "__func__", None) or python.__wrapped__
    code = getattr(python, "__code__", None)
    name = code.co_name if code else type(python).__name__
    key = (Family, code, code.co_filename) if code else (Family, type(python))
    family: Family = recorder.tables.setdefault(key, Family(code, name))
    return family


def _known(function: Any, made_at: Place | None = None) -> Function:
    known: Function | None = _functions.get(function)
    if known is None:
        known = _functions[function] = Function(_family_of(function._python_function), made_at)
    return known


def _on_creation(probe: Probe, args: Any, kwargs: Any) -> Hook:
    place = direct_place(caller(), (type(args[0]).__module__, DEPRECATION))
    if (yield) is not RAISED and place:
        _known(args[0], place)


def _on_graph(probe: Probe, args: Any, kwargs: Any) -> Hook:
    """Time the building of the called function's graph.

    Branches, gradients and inner functions are built this way too.
    """
    trace, name = thread.trace, argument(args, kwargs, 0, "name")
    if type(trace) is Trace and not trace.is_open and name == trace.name:
        trace.is_open, start = True, clock()
        graph = yield
        trace.is_open = False
        if graph is not RAISED:
            trace.seconds += clock() - start
            trace.variables += graph.variables


def _on_call(probe: Probe, args: Any, kwargs: Any) -> Hook:
    if thread.trace is not None or is_loader_worker():
        return
    place, function = user_place(caller()), args[0]
    trace = thread.trace = Trace(function._name)
    start = clock()
    try:
        result = yield
    finally:
        thread.trace = None
    end = clock()
    if place is None or result is RAISED:
        return
    known = _known(function)
    site = recorder.site(probe.kind, probe.name, place, known.family)
    site["calls"].add(start, end)
    if 0 < known.number < known.family.traced:
        site.note("objects coexist", True)
    if not trace.seconds:
        site["steady"].add_untimed(end - start)
        return
    cause = _cause(site, known, trace, _signature(function, args[1:], kwargs))
    _describe(site, known, function)
    if cause == "changed" and id(site) not in known.sites:
        site["known objects"].add_untimed(0.0)
    known.sites.add(id(site))
    site[cause].add(start, end, trace.seconds)
    if cause != "first":
        site[cause + " rest"].add_untimed(end - start - trace.seconds)
    thread.claimed += end - start


def _signature(function: Any, args: Any, kwargs: Any) -> Signature:
    tf, numpy = sys.modules["tensorflow"], sys.modules["numpy"]
    tensors = (tf.Tensor, tf.TensorSpec, tf.RaggedTensor, tf.SparseTensor, tf.Variable)
    python = function._python_function
    return signature(python, args, kwargs, (*tensors, numpy.ndarray, numpy.generic))


def _cause(site: Site, known: Function, trace: Trace, now: Signature) -> str:
    """Name the counter of a trace: `first`, `changed` or `renewed`.

    New variables need a trace of their own. Keras makes some for each `compile`, though.
    """
    family, before = known.family, known.signature
    seen = [id(variable) in family.variables for variable in trace.variables]
    family.variables.update((id(variable), variable) for variable in trace.variables)
    known.signature, mode = now, flags(now)
    is_new_mode = mode not in known.modes and len(known.modes) < MAX_MODES
    if is_new_mode:
        known.modes.add(mode)
    if before is None:
        family.traced += 1
        known.number = family.traced
        is_same = all(seen) if family.start or known.made_at else any(seen)
        return "renewed" if known.number > 1 and is_same else "first"
    if is_new_mode:
        return "first"
    changes = differences(before, now)
    if not all(seen) and all(change.aspect == "object" for change in changes):
        return "first"
    for change in changes:
        site.note("changes", change, key=change[:2])
    return "changed"


def _describe(site: Site, known: Function, function: Any) -> None:
    site.note("name", known.family.name)
    for place in filter(None, (known.made_at, known.family.start)):
        site.note("origins", place)
    if getattr(function, "_jit_compile", None):
        site.note("xla", True)


def _hide_from_graph_errors() -> None:
    """Keep the probes' frames out of the errors of a running graph.

    Such an error lists the stack that made its node, but for TensorFlow's own frames.
    """
    module = sys.modules.get("tensorflow.python.eager.polymorphic_function.atomic_function")
    getattr(getattr(module, "InterpolateRuntimeError", None), "DENY_LIST_PHRASES", []).append(HERE)


def attach(probe: Probe) -> None:
    _hide_from_graph_errors()
    module = first_module(
        "tensorflow.python.eager.polymorphic_function.polymorphic_function",
        "tensorflow.python.eager.def_function",
    )
    graphs = first_module("tensorflow.python.framework.func_graph")
    probe.wrap(graphs, "func_graph_from_py_func", _on_graph)
    probe.wrap(module.Function, "__init__", _on_creation)
    for name in ("__call__", "get_concrete_function"):
        probe.wrap(module.Function, name, _on_call)
