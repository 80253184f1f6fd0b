"""Write a model's `config.pbtxt`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from google.protobuf.text_encoding import CEscape

from tensortune.core.results.serving import Point
from tensortune.optimize.runtimes.client import is_on_gpu, runtime_of
from tensortune.optimize.runtimes.onnx.providers import tensorrt_options
from tensortune.optimize.serving.triton.release import ONNXRUNTIME, PYTORCH, served_type
from tensortune.optimize.types import Artifact, TensorSpec

THREADS = {ONNXRUNTIME: "intra_op_thread_count", PYTORCH: "INTRA_OP_THREAD_COUNT"}
WAITING_SHARE = 0.05
"""Of a batch's own time, for which a request may wait for others."""


@dataclass(frozen=True)
class Configuration:
    """What Triton must know to serve one model."""

    name: str
    artifact: Artifact
    inputs: Mapping[str, TensorSpec]
    outputs: Mapping[str, TensorSpec]
    max_batch_size: int
    """0 if requests are not merged."""
    threads: int | None = None
    point: Point | None = None

    @property
    def backend(self) -> str:
        return str(runtime_of(self.artifact).triton_backend)

    def text(self) -> str:
        lines = [f"name: {_quoted(self.name)}", f'backend: "{self.backend}"']
        lines.append(f"max_batch_size: {self.max_batch_size}")
        for kind, specs in (("input", self.inputs), ("output", self.outputs)):
            lines += [f"{kind} {{ {self._port(*each)} }}" for each in specs.items()]
        kind = "KIND_GPU" if is_on_gpu(self.artifact) else "KIND_CPU"
        copies = self.point.copies if self.point else 1
        lines.append(f"instance_group {{ count: {copies} kind: {kind} }}")
        lines += [*self._batching(), *self._parameters(), *self._accelerator()]
        return "".join(f"{line}\n" for line in lines)

    def _port(self, name: str, spec: TensorSpec) -> str:
        """Return the fields of one input or output.

        A port has at least one axis beside the batch, which `reshape` takes away again.
        """
        shape = (spec.shape or ())[1 if self.max_batch_size else 0 :]
        dims = [n if isinstance(n, int) and n else -1 for n in shape]
        reshape = " reshape { shape: [] }" if self.max_batch_size and not dims else ""
        form = f"data_type: TYPE_{served_type(name, spec)} dims: {dims or [1]}"
        return f"name: {_quoted(name)} {form}{reshape}"

    def _batching(self) -> Iterator[str]:
        if self.max_batch_size and not self.point:
            yield "dynamic_batching { }"
        elif self.max_batch_size and self.point:
            delay = round(WAITING_SHARE * self.point.p50 * 1e6) if self.point.batch_size > 1 else 0
            size = f"preferred_batch_size: [{self.point.batch_size}]"
            yield f"dynamic_batching {{ {size} max_queue_delay_microseconds: {delay} }}"

    def _parameters(self) -> Iterator[str]:
        if threads := self.point.threads if self.point else self.threads:
            key = THREADS[self.backend]
            yield f'parameters {{ key: "{key}" value {{ string_value: "{threads}" }} }}'

    def _accelerator(self) -> Iterator[str]:
        settings = self.artifact.settings
        if settings.get("engine") == "tensorrt":
            options = {"precision_mode": "FP16" if settings.get("fp16") else "FP32"}
            yield "optimization { execution_accelerators { gpu_execution_accelerator {"
            yield '  name: "tensorrt"'
            for key, value in (options | tensorrt_options(settings)).items():
                yield f'  parameters {{ key: "{key}" value: {_quoted(value)} }}'
            yield "} } }"


def _quoted(text: str) -> str:
    return f'"{CEscape(text.encode(), as_utf8=False)}"'
