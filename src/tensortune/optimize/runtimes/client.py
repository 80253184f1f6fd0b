"""Run a model that a child process keeps loaded."""

import math
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tensortune.core.process.worker import (
    Child,
    ChildError,
    ChildLostError,
    gpu_environment,
    require,
)
from tensortune.graph.inputs import Array, numpy_type
from tensortune.graph.ir import DeclaredShape
from tensortune.graph.profiling.timings import WARM_UP_RUNS
from tensortune.graph.tf_example import PADDING, pack
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.runtimes.spec import RuntimeSpec
from tensortune.optimize.types import Arrays, Artifact, TensorSpec

DEVICE_ERROR = re.compile("CUDA (error|failure)")
"""After one, such as an id beyond its table, every later call of that process may fail."""


def runtime_of(artifact: Artifact) -> RuntimeSpec:
    return RUNTIMES[artifact.runtime or FORMATS[artifact.format].runtime]


def is_on_gpu(artifact: Artifact) -> bool:
    return "engine" in artifact.settings


def require_runtime(artifact: Artifact) -> None:
    require(f"Running {artifact.path}", *runtime_of(artifact).packages)


class Runner:
    """A model that is loaded in a child process of its own.

    Each call raises `ChildError` if the model fails, or takes longer than `timeout` seconds.
    """

    def __init__(self, artifact: Artifact, threads: int | None, timeout: float | None) -> None:
        self.artifact, self.timeout = artifact, timeout
        self.first_run_seconds: float | None = None
        self.quickest, self.slowest = math.inf, 0.0
        self._threads, self._by_cpu_time = threads, False
        self.runtime, self.load_seconds = self._start()

    def _start(self) -> Any:
        environment = gpu_environment() if is_on_gpu(self.artifact) else {}
        threads = {"OMP_NUM_THREADS": str(self._threads)} if self._threads else {}
        self._child = Child(environment | threads)
        try:
            return self._call(
                "load", runtime_of(self.artifact).loader, self.artifact, self._threads
            )
        except BaseException:
            self.close()
            raise

    def _call(self, function: str, *arguments: object) -> Any:
        return self._child.call(f"{__package__}.worker", function, *arguments, seconds=self.timeout)

    def run(self, sample: Arrays) -> dict[str, Array]:
        return self.timed(sample)[0]

    def timed(self, sample: Arrays) -> tuple[dict[str, Array], float]:
        """Return the outputs for a sample, and the seconds that they took."""
        try:
            outputs, seconds = self._call("run", self.feeds(sample))
        except ChildError as error:
            if DEVICE_ERROR.search(str(error)) and not isinstance(error, ChildLostError):
                self.close()
                self._start()
            raise
        self.first_run_seconds = self.first_run_seconds or seconds
        self.quickest, self.slowest = min(self.quickest, seconds), max(self.slowest, seconds)
        return dict(zip(self.artifact.outputs, outputs, strict=True)), seconds

    @property
    def runs_in_its_process(self) -> bool:
        return not (runtime_of(self.artifact).in_browser or is_on_gpu(self.artifact))

    def time_by_cpu(self) -> None:
        """Time by CPU time from now on, on one thread, as that of several counts their spinning."""
        self._by_cpu_time = True
        if self._threads != 1:
            self._threads = 1
            self.close()
            self._start()

    def hold(self, samples: Sequence[Arrays]) -> None:
        """Convert and keep the samples that `burst` runs, and warm up on them."""
        self._call("hold", list(map(self.feeds, samples)), WARM_UP_RUNS)

    def burst(self, seconds: float) -> list[float]:
        """Run the held samples in turn for some seconds, and return each run's time."""
        times: list[float] = self._call("burst", seconds, self._by_cpu_time)
        return times

    def start_anew(self, sample: Arrays, steady_runs: int, counts_reads: bool) -> dict[str, Any]:
        """Load and run the model in a new browser, and return what was counted."""
        run: dict[str, Any] = self._call(
            "start_anew", self.feeds(sample), steady_runs, counts_reads
        )
        return run

    def declared_shapes(self) -> dict[str, DeclaredShape]:
        shapes: dict[str, DeclaredShape] = self._call("declared_shapes")
        return shapes

    def feeds(self, sample: Arrays) -> dict[str, Array]:
        """Return a sample under the model's own names, types and rows."""
        artifact = self.artifact
        return {
            name: pack({key: sample[key] for key in artifact.features}, artifact.features)
            if name == artifact.serialised and name not in sample
            else _fitted(sample[artifact.aliases.get(name, name)], spec)
            for name, spec in artifact.inputs.items()
        }

    def close(self) -> None:
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _fitted(array: Array, spec: TensorSpec) -> Array:
    """Cast an array to what an input takes.

    A sample has a row for each item, also where a model takes one for the whole request.
    """
    plain = np.ma.filled(array, PADDING.get(spec.dtype or ""))
    rows = plain[:1] if spec.shape and spec.shape[0] == 1 and plain.ndim else plain
    return np.asarray(rows, numpy_type(spec.dtype), order="C")
