"""Time an exported program as `torch.export.load(path).module()` runs it: one call at a time."""

import operator
import time
from collections import defaultdict
from statistics import median
from typing import Any

import torch

from tensortune.graph.loaders.torch_export import Program
from tensortune.graph.profiling.timings import Job, Timing, Timings, time_runs


def measure(job: Job) -> Timings:
    program = Program(job.path, job.signature)
    module, inputs = program.module, program.arguments(job.feeds.values())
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


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[tuple[str, str], float] = defaultdict(float)
        self.nested = 0.0


class _Timer(torch.fx.Interpreter):  # type: ignore[misc]
    """Runs a graph node by node, and adds each call's own time to the clock."""

    def __init__(self, module: Any, prefix: str, clock: _Clock) -> None:
        super().__init__(module)
        self._prefix, self._clock = prefix, clock

    def run_node(self, node: Any) -> Any:
        clock = self._clock
        attribute = self.fetch_attr(node.target) if node.op == "get_attr" else None
        if isinstance(attribute, torch.fx.GraphModule):
            timer = _Timer(attribute, f"{self._prefix}{node.target}/", clock)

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
