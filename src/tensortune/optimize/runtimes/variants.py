"""Ways to run a model that its file cannot hold, each with the line that turns it on."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tensortune.core.quantities import counted
from tensortune.optimize.types import Artifact

THREADS = {
    "onnx": "options = onnxruntime.SessionOptions(); options.intra_op_num_threads = {}",
    "torchscript": "torch.set_num_threads({})",
}


@dataclass(frozen=True)
class Variant:
    name: str
    line: str
    values: Mapping[str, object] = field(default_factory=dict)
    """For `Artifact.settings`."""
    threads: int | None = None
    builds: bool = False
    """Whether its runs may take minutes to compile."""
    compiles_each_shape: bool = False


COMPILE = Variant(
    "torch.compile",
    "torch._inductor.config.freezing = True; model = torch.compile(model, dynamic=False)",
    {"compile": True},
    builds=True,
    compiles_each_shape=True,
)


def variants_for(model: Artifact, threads: int | None) -> Iterator[Variant]:
    if model.format == "torchscript":
        # A module that is saved after this step does not load again.
        line = "model = torch.jit.optimize_for_inference(model)"
        yield Variant("optimize_for_inference", line, {"optimize_for_inference": True})
    if model.format in THREADS:
        most = threads or os.cpu_count() or 1
        for count in sorted({1, most // 2} - {0, most}):
            yield Variant(counted(count, "thread"), THREADS[model.format].format(count), {}, count)
