"""Write a model's `config.pbtxt`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from google.protobuf.text_encoding import CEscape

from tensortune.core.errors import UsageError
from tensortune.core.serving import Point
from tensortune.optimize.models import Artifact, Slot
from tensortune.optimize.running import is_on_gpu

BACKENDS = {"onnx": "onnxruntime", "saved_model": "tensorflow", "torchscript": "pytorch"}
THREADS = {
    "onnx": ["intra_op_thread_count"],
    "saved_model": ["TF_NUM_INTRA_THREADS", "TF_NUM_INTER_THREADS"],
    "torchscript": ["INTRA_OP_THREAD_COUNT"],
}
TYPES = {
    f"{sign}int{bits}": f"{sign.upper()}INT{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
TYPES |= {f"float{bits}": f"FP{bits}" for bits in (16, 32, 64)}
TYPES |= {"bfloat16": "BF16", "bool": "BOOL", "string": "STRING"}
WAITING_SHARE = 0.05
"""Of a batch's own time, for which a request may wait for others."""


@dataclass(frozen=True)
class Configuration:
    name: str
    artifact: Artifact
    inputs: Mapping[str, Slot]
    outputs: Mapping[str, Slot]
    max_batch_size: int
    """0 if requests are not merged."""
    threads: int | None = None
    point: Point | None = None

    def text(self) -> str:
        lines = [f"name: {_quoted(self.name)}", f'backend: "{BACKENDS[self.artifact.format]}"']
        lines += ['platform: "tensorflow_savedmodel"'] * (self.artifact.format == "saved_model")
        lines.append(f"max_batch_size: {self.max_batch_size}")
        for kind, slots in (("input", self.inputs), ("output", self.outputs)):
            lines += [f"{kind} {{ {self._port(*each)} }}" for each in slots.items()]
        kind = "KIND_GPU" if is_on_gpu(self.artifact) else "KIND_CPU"
        copies = self.point.copies if self.point else 1
        lines.append(f"instance_group {{ count: {copies} kind: {kind} }}")
        lines += [*self._batching(), *self._parameters(), *self._accelerator()]
        return "".join(f"{line}\n" for line in lines)

    def _port(self, name: str, slot: Slot) -> str:
        """A port has at least one axis beside the batch, which `reshape` takes away again."""
        shape = (slot.shape or ())[bool(self.max_batch_size) :]
        dims = [n if isinstance(n, int) and n else -1 for n in shape]
        reshape = " reshape { shape: [] }" * (bool(self.max_batch_size) and not dims)
        form = f"data_type: TYPE_{served_type(name, slot)} dims: {dims or [1]}"
        return f"name: {_quoted(name)} {form}{reshape}"

    def _batching(self) -> Iterator[str]:
        if self.max_batch_size and not self.point:
            yield "dynamic_batching { }"
        elif self.max_batch_size and self.point:
            delay = round(WAITING_SHARE * self.point.p50 * 1e6) * (self.point.batch_size > 1)
            size = f"preferred_batch_size: [{self.point.batch_size}]"
            yield f"dynamic_batching {{ {size} max_queue_delay_microseconds: {delay} }}"

    def _parameters(self) -> Iterator[str]:
        threads = self.point.threads if self.point else self.threads
        values: dict[str, object] = dict.fromkeys(
            THREADS[self.artifact.format] if threads else (), threads
        )
        if self.artifact.format == "saved_model":
            values["TF_SIGNATURE_DEF"] = self.artifact.signature
        for key, value in values.items():
            yield f'parameters {{ key: "{key}" value {{ string_value: {_quoted(str(value))} }} }}'

    def _accelerator(self) -> Iterator[str]:
        if self.artifact.settings.get("engine") == "tensorrt":
            precision = "FP16" if self.artifact.settings.get("fp16") else "FP32"
            mode = f'parameters {{ key: "precision_mode" value: "{precision}" }}'
            accelerator = f'gpu_execution_accelerator {{ name: "tensorrt" {mode} }}'
            yield f"optimization {{ execution_accelerators {{ {accelerator} }} }}"


def served_type(name: str, slot: Slot) -> str:
    if slot.dtype not in TYPES:
        raise UsageError(f"--triton: {name} is of the type {slot.dtype}, which Triton lacks.")
    return TYPES[slot.dtype]


def _quoted(text: str) -> str:
    return f'"{CEscape(text.encode(), as_utf8=False)}"'
