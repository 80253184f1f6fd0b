"""Time an exported program as `torch.export.load(path).module()` runs it: one call at a time."""

import json
import operator
import re
import shutil
import sys
import tempfile
import time
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch.utils._pytree import tree_structure, treespec_dumps

from tensortune.core.errors import UsageError
from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs

OLD_GRAPH = "serialized_exported_program.json"
NEEDED = re.compile(
    r"[^/]+/(archive_\w+|byteorder|\.data/\w+|data/(weights|constants)/[^/]+)"
    r"|version|serialized_(state_dict|constants)\.pt"
)
SIZE = re.compile(
    r"(Symbol\('\w+'|Float\('[-+.e\d]+'|\b(?:[A-Z]\w*|floor|ceiling)\(|\b[a-z_]+=|"
    r"\b(?:True|False|true|false|oo|int_oo|[su]\d+|\d+(?:\.\d+)?)\b|[-+*/<>=(), ])*+"
)
"""What SymPy writes for a size. torch hands such a text to `eval`."""


def measure(job: Job) -> Timings:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model.pt2")
        specs = _write_plain_copy(job, copy)
        program = _load(copy, job.path)
    module = program.module(check_guards=False)
    placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
    feeds = iter(job.feeds.values())
    inputs = []
    for spec, node in zip(specs, placeholders, strict=True):
        example = node.meta["val"]
        if isinstance(example, torch.Tensor):
            inputs.append(torch.tensor(next(feeds)).to(example.dtype))
        elif "as_name" in str(spec.get("user_input")):
            inputs.append(next(feeds).item())
        else:
            inputs.append(example)

    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    with torch.no_grad():
        seconds, runs = time_runs(lambda: module(*inputs))
        for _ in range(runs):
            clock = _Clock()
            _Timer(module, "", clock).run(*inputs, enable_io_processing=False)
            for key, spent in clock.seconds.items():
                samples[key].append(spent)
    nodes = [
        Timing(*key, median(each + [0.0] * (runs - len(each)))) for key, each in samples.items()
    ]
    runtime = f"torch.export {torch.__version__}, {torch.get_num_threads()} threads"
    return Timings(runtime, seconds, runs, tuple(nodes))


def _write_plain_copy(job: Job, copy: Path) -> list[Any]:
    """Leave out all that torch would run or import: libraries, guards, examples and classes.

    The copy takes and returns flat tuples. Return the specifications of its inputs.
    """
    graph = re.compile(rf"([^/]+)/models/{re.escape(job.signature or 'model')}\.json|{OLD_GRAPH}")
    with zipfile.ZipFile(job.path) as source, zipfile.ZipFile(copy, "w") as target:
        found = next(filter(None, map(graph.fullmatch, source.namelist())))
        program = json.loads(source.read(found[0]), object_hook=lambda x: _checked(x, job.path))
        module = program["graph_module"]
        specs = module["signature"]["input_specs"]
        inputs = [spec for spec in specs if spec.keys() & {"user_input", "constant_input"}]
        outputs = sum("user_output" in spec for spec in module["signature"]["output_specs"])
        for entry in module["module_call_graph"]:
            entry["signature"] = None
        module["module_call_graph"][0]["signature"] = {
            "inputs": [],
            "outputs": [],
            "in_spec": treespec_dumps(tree_structure(((0,) * len(inputs), {}))),
            "out_spec": treespec_dumps(tree_structure((0,) * outputs)),
        }
        program["guards_code"] = []
        root = found[1]
        target.writestr(f"{root}/models/model.json" if root else OLD_GRAPH, json.dumps(program))
        examples = f"{root}/data/sample_inputs/model.pt" if root else "serialized_example_inputs.pt"
        target.writestr(examples, b"")
        own = re.compile(
            rf"(?<=/){re.escape(job.signature or 'model')}(?=\.pt$|_\w+_config\.json$)"
        )
        members = {
            own.sub("model", name): name
            for name in sorted(
                filter(NEEDED.fullmatch, source.namelist()), key=lambda name: bool(own.search(name))
            )
        }
        for name, original in members.items():
            with source.open(original) as old, target.open(name, "w", force_zip64=True) as new:
                shutil.copyfileobj(old, new)
    return inputs


def _checked(entry: dict[str, Any], path: Path) -> dict[str, Any]:
    if "expr_str" in entry and not SIZE.fullmatch(entry["expr_str"]):
        raise UsageError(f"{path} is not run, as its size {entry['expr_str'][:60]!r} may be code.")
    return entry


def _load(copy: Path, path: Path) -> Any:
    """torch falls back on plain `pickle`, which tells of each name before it looks it up."""
    is_loading = True

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if is_loading and event == "pickle.find_class":
            raise UsageError(
                f"{path} is not run, as loading it would unpickle {'.'.join(arguments)}, "
                "which could run any code."
            )

    sys.addaudithook(refuse)
    try:
        return torch.export.load(copy)
    finally:
        is_loading = False


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[tuple[str, str], float] = defaultdict(float)
        self.nested = 0.0


class _Timer(torch.fx.Interpreter):  # type: ignore[misc]
    def __init__(self, module: Any, prefix: str, clock: _Clock) -> None:
        super().__init__(module)
        self._prefix, self._clock = prefix, clock

    def run_node(self, node: Any) -> Any:
        clock = self._clock
        if node.op == "get_attr" and isinstance(
            part := self.fetch_attr(node.target), torch.fx.GraphModule
        ):
            timer = _Timer(part, f"{self._prefix}{node.target}/", clock)

            def run(*inputs: Any) -> Any:
                start = time.perf_counter()
                nested, results = clock.nested, timer.run(*inputs, enable_io_processing=False)
                clock.nested = nested + time.perf_counter() - start
                return results

            return run
        if node.op != "call_function":
            return super().run_node(node)
        arguments, named = self.fetch_args_kwargs_from_env(node)
        clock.nested, start = 0.0, time.perf_counter()
        result = node.target(*arguments, **named)
        spent = time.perf_counter() - start - clock.nested
        if node.target is not operator.getitem and not node.target.__name__.startswith("wrap"):
            clock.seconds[self._prefix + node.name, _operator(node.target)] += spent
        return result


def _operator(target: Any) -> str:
    namespace = getattr(target, "namespace", None) or target.__module__.lstrip("_")
    return f"{namespace}::{target.__name__.partition('.')[0]}"
