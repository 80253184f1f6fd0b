"""Set the estimate of peak memory beside what a run really takes. Needs Linux.

The models have random weights. Each run has a process of its own, which first runs two items, so
that weights and kernels are loaded, and then reports how far a batch raises its resident memory.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BATCH = 32
INPUTS = {"resnet": ((3, 224, 224), "f4"), "keras": ((224, 224, 3), "f4"), "minilm": ((256,), "i8")}
FILES = ["resnet.pt2", "resnet.onnx", "keras.saved_model", "minilm.pt2", "minilm.onnx"]
RETURNS_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "65536", "ORT_DISABLE_TELEMETRY": "1"}
"""Or glibc would keep what the first run freed."""


def sample(name: str, batch: int) -> Any:
    shape, dtype = INPUTS[name]
    return np.ones((batch, *shape), dtype)


def export_torch(folder: Path) -> None:
    import torch
    import transformers as hf

    class Hidden(torch.nn.Module):
        def __init__(self, network: Any) -> None:
            super().__init__()
            self.network = network

        def forward(self, x: Any) -> Any:
            return self.network(x).last_hidden_state

    minilm = hf.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)
    networks = {"resnet": hf.ResNetModel(hf.ResNetConfig()), "minilm": hf.BertModel(minilm)}
    for name, network in networks.items():
        example, free = torch.from_numpy(sample(name, 2)), {0: torch.export.Dim.DYNAMIC}
        program = torch.export.export(Hidden(network).eval(), (example,), dynamic_shapes=[free])
        torch.export.save(program, folder / f"{name}.pt2")
        torch.onnx.export(program, f=folder / f"{name}.onnx")


def export_keras(folder: Path) -> None:
    import keras

    keras.applications.ResNet50(weights=None).export(folder / "keras.saved_model")


def load(path: Path) -> Callable[[Any], object]:
    if path.suffix == ".pt2":
        import torch

        module = torch.no_grad()(torch.export.load(path).module())
        return lambda x: module(torch.from_numpy(x))
    if path.suffix == ".onnx":
        import onnxruntime

        session = onnxruntime.InferenceSession(path)
        return lambda x: session.run(None, {"x": x})
    import tensorflow as tf

    model = tf.saved_model.load(path)
    return lambda x: model.serve(x)


def status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def measure(path: Path) -> None:
    run = load(path)
    run(sample(path.stem, 2))
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status("VmRSS")
    run(sample(path.stem, BATCH))
    print(status("VmHWM") - before)


def output(*arguments: object) -> str:
    command, environment = [sys.executable, *map(str, arguments)], os.environ | RETURNS_MEMORY
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    return process.stdout if not process.returncode else sys.exit(process.stderr)


def main(folder: Path) -> None:
    output(__file__, "export_torch", folder)
    output(__file__, "export_keras", folder)
    print(f"{'MB':<18} {'with reuse':>10} {'without':>8} {'measured':>9} {'measured / reuse':>17}")
    for name in FILES:
        flags = ("--batch-size", BATCH, "--format", "json")
        [memory] = json.loads(output("-m", "tensortune", "graph", folder / name, *flags))["memory"]
        measured = int(output(__file__, "measure", folder / name))
        least, most = memory["with_reuse"], memory["without_reuse"]
        figures = f"{least / 1e6:10.0f} {most / 1e6:8.0f} {measured / 1e6:9.0f}"
        print(f"{name:<18} {figures} {measured / least:16.2f}x")


if __name__ == "__main__":
    if sys.argv[1:]:
        jobs = {job.__name__: job for job in (export_torch, export_keras, measure)}
        jobs[sys.argv[1]](Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary))
