"""Time an ONNX model's nodes with onnxruntime's own profiler."""

import json
import re
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import onnx
import onnxruntime

from tensortune.core.errors import UsageError
from tensortune.core.names import Names
from tensortune.graph.loaders.onnx_runtime import bound_run
from tensortune.graph.profiling.timings import WARM_UP_RUNS, Job, Timing, Timings, time_runs

PRODUCT = re.compile("Conv|Gemm|MatMul")
BLOCKED_LAYOUT = re.compile(r"(.+?)(?:_bn|_mul)?_nchwc(?:_token_\d+)?")
"""A node that works on blocks of channels is named after the tensor that it replaces."""
LARGEST_FUSION = 16
Kernel = tuple[str, str]
"""Its name and its operator."""


def measure(job: Job) -> Timings:
    onnxruntime.disable_telemetry_events()
    model = onnx.ModelProto.FromString(job.path.read_bytes())
    source = model.SerializeToString() if _name_nodes(model.graph) else job.path
    with tempfile.TemporaryDirectory() as folder:
        options = _options(job.path, Path(folder))
        session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        run = bound_run(session, [port.name for port in session.get_outputs()], job.feeds)
        time_runs(run)
        runs = list(_runs(json.loads(Path(session.end_profiling()).read_bytes())))
        optimised = onnx.load(options.optimized_model_filepath, load_external_data=False)
    if not runs:
        raise UsageError(f"One run of {job.path} has more steps than onnxruntime can record.")
    runs = runs[min(WARM_UP_RUNS, len(runs) - 1) :]
    seconds, _ = time_runs(run)
    origins = Origins(model.graph, optimised.graph)
    nodes = tuple(
        Timing(origins.of(*kernel), kernel[1], median(each[kernel] for each in runs) / 1e6)
        for kernel in dict.fromkeys(kernel for each in runs for kernel in each)
    )
    return Timings(f"onnxruntime {onnxruntime.__version__} on the CPU", seconds, len(runs), nodes)


def _options(model: Path, folder: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.enable_profiling = True
    options.profile_file_prefix = str(folder / "profile")
    options.optimized_model_filepath = str(folder / "optimised.onnx")
    configure = options.add_session_config_entry
    configure("session.optimized_model_external_initializers_file_name", "weights")
    configure("session.model_external_initializers_file_folder_path", str(model.absolute().parent))
    return options


def _nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


def _name_nodes(graph: onnx.GraphProto) -> bool:
    """Give nodes the reader's unique names, and return whether any had another."""
    names, has_changed = Names(), False
    for node in _nodes(graph):
        name = names.unique(node.name or next(filter(None, node.output), node.op_type))
        has_changed |= name != node.name
        node.name = name
    return has_changed


def _runs(events: list[dict[str, Any]]) -> Iterator[Counter[Kernel]]:
    """Yield each whole run's microseconds. An event is written when it ends, after those in it."""
    own: Counter[Kernel] = Counter()
    outermost: list[dict[str, Any]] = []
    for event in events:
        if event["cat"] == "Session" and event["name"] == "model_run":
            yield own
            own, outermost = Counter(), []
        elif event["cat"] == "Node" and event["name"].endswith("_kernel_time"):
            within = 0
            while outermost and outermost[-1]["ts"] >= event["ts"]:
                within += outermost.pop()["dur"]
            kernel = event["name"].removesuffix("_kernel_time"), event["args"]["op_name"]
            own[kernel] += max(0, event["dur"] - within)
            outermost.append(event)


class Origins:
    """Find the node of the file that a node of the optimised graph stands for."""

    def __init__(self, original: onnx.GraphProto, optimised: onnx.GraphProto) -> None:
        nodes = list(_nodes(original))
        self._names = {node.name for node in nodes}
        uses = Counter(name for node in nodes for name in node.output if name)
        self._producers = {name: node for node in nodes for name in node.output if uses[name] == 1}
        self._results = {}
        for node in _nodes(optimised):
            blocked = BLOCKED_LAYOUT.fullmatch(node.name)
            self._results[node.name] = [blocked[1]] if blocked else node.output
        self._kept = {name for names in self._results.values() for name in names}

    def of(self, name: str, op: str) -> str:
        if name in self._names:
            return name
        results = [each for each in self._results.get(name, ()) if each in self._producers]
        if results:
            last = self._producers[results[0]]
            return (self._product(last) or last).name if PRODUCT.search(op) else last.name
        # Some fusions extend the name of one of their nodes: `dense/MatMul/MatMulAddFusion`.
        stem = re.sub(r"/\w*Fusion/?(?:_token_\d+)?$", "", name)
        return stem if stem in self._names else name

    def _product(self, last: onnx.NodeProto) -> onnx.NodeProto | None:
        """Find the product that was fused into `last`.

        The time is its layer's, not an activation's.
        """
        waiting = deque([last])
        for _ in range(LARGEST_FUSION):
            if not waiting:
                break
            node = waiting.popleft()
            if PRODUCT.search(node.op_type):
                return node
            gone = [each for each in node.input if each not in self._kept]
            waiting += [self._producers[each] for each in gone if each in self._producers]
        return None
