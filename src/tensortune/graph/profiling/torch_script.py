"""Time TorchScript with torch's profiler, which tells each operator's module but not its node."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any

import torch

from tensortune.core.names import Names
from tensortune.graph.loaders.torch_script import arguments, load_method
from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs

Scope = tuple[str, ...]
Key = tuple[str, Scope]
MAX_PROFILED_RUNS = 10
"""The trace of one run of a large model takes megabytes."""
RUN = "tensortune"
CONTAINERS = ("ModuleList", "ModuleDict", "Sequential")
MODULE = re.compile(r"(\w+)\((\w+)\)")


def measure(job: Job) -> Timings:
    module, method = load_method(job.path, job.signature)
    inputs = arguments(method, job.feeds, job.dtypes)
    with torch.no_grad():
        seconds, runs = time_runs(lambda: method(**inputs))
        runs = min(runs, MAX_PROFILED_RUNS)
        with torch.profiler.profile(with_modules=True, with_stack=True) as profiler:
            for _ in range(runs):
                with torch.profiler.record_function(RUN):
                    method(**inputs)
    with tempfile.TemporaryDirectory() as folder:
        profiler.export_chrome_trace(trace := str(Path(folder, "trace.json")))
        events = json.loads(Path(trace).read_bytes())["traceEvents"]

    place = cache(lambda hierarchy: _place(module, hierarchy))
    samples: dict[Key, list[list[float]]] = defaultdict(lambda: [[] for _ in range(runs)])
    for run, event in _outermost(events):
        scope, _ = place(event["args"].get("Module Hierarchy", ""))
        samples[event["name"], scope][run].append(event["dur"] / 1e6)
    names, nodes = _names(method.inlined_graph, place), []
    for (op, scope), times in samples.items():
        own = names.get((op, scope), [])
        if all(len(each) == len(own) for each in times):
            calls = zip(own, zip(*times, strict=True), strict=True)
            nodes += [Timing(name, op, median(each), scope) for name, each in calls]
        else:
            nodes.append(Timing(op, op, median(map(sum, times)), scope))
    runtime = f"TorchScript {torch.__version__}, {torch.get_num_threads()} threads"
    return Timings(runtime, seconds, runs, tuple(nodes))


def _outermost(events: list[Any]) -> Iterator[tuple[int, Any]]:
    """Yield the operators that the graph calls, and not those that these call, with their runs."""
    marks = [event for event in events if event.get("name") == RUN and "dur" in event]
    calls = [e for e in events if e.get("cat") == "cpu_op" and "::" in e["name"]]
    run = -1
    ends: dict[object, float] = defaultdict(float)
    for event in sorted(marks + calls, key=lambda event: (event["ts"], -event["dur"])):
        if event["name"] == RUN:
            run += 1
        elif run >= 0 and event["ts"] + event["dur"] / 2 >= ends[event["tid"]]:
            ends[event["tid"]] = event["ts"] + event["dur"]
            yield run, event


def _names(graph: Any, place: Callable[[str], tuple[Scope, bool]]) -> dict[Key, list[str]]:
    """Return the IR's names for each operator's nodes in a scope, if they run in that order."""
    names: dict[Key, list[str]] = defaultdict(list)
    unique, unsure = Names().unique, set()

    def add(nodes: Any, is_nested: bool) -> None:
        for node in nodes:
            scope, is_exact = place(node.getModuleHierarchy())
            name = unique("/".join([*scope, node.kind().partition("::")[2]]))
            if any("Tensor" in str(each.type()) for each in node.outputs()):
                names[node.kind(), scope].append(name)
                if is_nested or not is_exact:
                    unsure.add((node.kind(), scope))
            for inner in node.blocks():
                add(inner.nodes(), True)

    add(graph.nodes(), False)
    return {key: each for key, each in names.items() if key not in unsure}


def _place(module: Any, hierarchy: str) -> tuple[Scope, bool]:
    """Return the scope of a module hierarchy, and whether it is exact.

    torch names the modules that were called, but not the lists that they are in. Where several
    modules fit, the scope is the one that holds them all.
    """
    fitting = {"": module}
    for name, kind in MODULE.findall(hierarchy):
        if name not in ("TOP", "SELF", "UNKNOWN_INSTANCE"):
            found = {
                path: inner
                for outer, each in fitting.items()
                for path, inner in _callable_within(each, outer)
                if path.rpartition(".")[2] == name and inner.original_name == kind
            }
            fitting = found or fitting
    scopes = [re.findall(r"\d+(?=\.|$)|[^.]+(?:\.\d+(?=\.|$))?", path) for path in fitting]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*scopes, strict=False))
    return tuple(parts[0] for parts in shared), len(scopes) == 1


def _callable_within(module: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name, child in module.named_children():
        yield f"{path}.{name}", child
        if child.original_name in CONTAINERS or not child._c._has_method("forward"):
            yield from _callable_within(child, f"{path}.{name}")
