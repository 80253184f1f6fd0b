"""Time TorchScript with torch's profiler, which tells each operator's module but not its node."""

import json
import re
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any

import torch

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import Array
from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs

Block = tuple[str, ...]
Key = tuple[str, Block]
MOST_PROFILED_RUNS = 10
"""The trace of one run of a large model takes megabytes."""
RUN = "tensortune"
CONTAINERS = ("ModuleList", "ModuleDict", "Sequential")
MODULE = re.compile(r"(\w+)\((\w+)\)")
NUMBERS = {"IntType": int, "FloatType": float, "BoolType": bool}


def measure(job: Job) -> Timings:
    warnings.simplefilter("ignore")
    module = torch.jit.load(str(job.path), map_location="cpu")
    method = module._c._get_method(job.signature or "forward")
    inputs = {
        argument.name: _argument(argument.name, argument.type, job.feeds)
        for argument in method.schema.arguments[1:]
        if _keys(argument.name, job.feeds) or argument.name in job.feeds
    }
    with torch.no_grad():
        seconds, runs = time_runs(lambda: method(**inputs))
        runs = min(runs, MOST_PROFILED_RUNS)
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
        block, _ = place(event["args"].get("Module Hierarchy", ""))
        samples[event["name"], block][run].append(event["dur"] / 1e6)
    names, nodes = _names(method.inlined_graph, place), []
    for (op, block), times in samples.items():
        own = names.get((op, block), [])
        if all(len(each) == len(own) for each in times):
            calls = zip(own, zip(*times, strict=True), strict=True)
            nodes += [Timing(name, op, median(each), block) for name, each in calls]
        else:
            nodes.append(Timing(op, op, median(map(sum, times)), block))
    runtime = f"TorchScript {torch.__version__}, {torch.get_num_threads()} threads"
    return Timings(runtime, seconds, runs, tuple(nodes))


def _keys(name: str, feeds: Mapping[str, Array]) -> list[str]:
    return [each.removeprefix(f"{name}.") for each in feeds if each.startswith(f"{name}.")]


def _argument(name: str, declared: Any, feeds: Mapping[str, Array]) -> Any:
    """The items of a container are fed as `pair.0` and `batch.ids`."""
    kind, types, keys = declared.kind(), declared.containedTypes(), _keys(name, feeds)
    if kind == "OptionalType":
        return _argument(name, types[0], feeds)
    if kind == "TensorType":
        return torch.tensor(feeds[name])
    if kind in NUMBERS:
        return NUMBERS[kind](feeds[name].item())
    if kind == "DictType" and keys:
        if types[1].containedTypes():
            keys = [key.partition(".")[0] for key in keys]
        return {key: _argument(f"{name}.{key}", types[1], feeds) for key in keys}
    if kind == "TupleType" or (kind == "ListType" and keys):
        types = types if kind == "TupleType" else types * len({k.partition(".")[0] for k in keys})
        items = [_argument(f"{name}.{i}", each, feeds) for i, each in enumerate(types)]
        return tuple(items) if kind == "TupleType" else items
    raise UsageError(f"No value can be made up for the input {name}, of type {declared}.")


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


def _names(graph: Any, place: Callable[[str], tuple[Block, bool]]) -> dict[Key, list[str]]:
    """Return the view's names for each operator's nodes in a block, if they run in that order."""
    names: dict[Key, list[str]] = defaultdict(list)
    counts: Counter[str] = Counter()
    unsure = set()

    def add(nodes: Any, is_nested: bool) -> None:
        for node in nodes:
            block, is_exact = place(node.getModuleHierarchy())
            name = "/".join([*block, node.kind().partition("::")[2]])
            counts[name] += 1
            if any("Tensor" in str(each.type()) for each in node.outputs()):
                names[node.kind(), block].append(name + f"#{counts[name]}" * (counts[name] > 1))
                if is_nested or not is_exact:
                    unsure.add((node.kind(), block))
            for inner in node.blocks():
                add(inner.nodes(), True)

    add(graph.nodes(), False)
    return {key: each for key, each in names.items() if key not in unsure}


def _place(module: Any, hierarchy: str) -> tuple[Block, bool]:
    """torch names the modules that were called, but not the lists that they are in.

    Where several modules fit, return the block that holds them all, and False.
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
    blocks = [re.findall(r"\d+(?=\.|$)|[^.]+(?:\.\d+(?=\.|$))?", path) for path in fitting]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*blocks, strict=False))
    return tuple(parts[0] for parts in shared), len(blocks) == 1


def _callable_within(module: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name, child in module.named_children():
        yield f"{path}.{name}", child
        if child.original_name in CONTAINERS or not child._c._has_method("forward"):
            yield from _callable_within(child, f"{path}.{name}")
