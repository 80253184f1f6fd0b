"""What can be shown of `--device cuda` without a GPU: the refusal, and the choice of engines."""

import json
import os
import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from driver_passes import unary
from harness import invoke, write

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Ratio, Speed, Status, Trial
from tensortune.graph.inputs import InputOptions
from tensortune.optimize import optimize
from tensortune.optimize.candidates.recipes import recipes_for
from tensortune.optimize.formats import FORMATS
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes import client, cuda
from tensortune.optimize.runtimes.onnx.providers import (
    FallbackError,
    checked_session,
    provider_list,
)
from tensortune.optimize.runtimes.onnx.tensorrt import shape_profile, tensorrt_variants
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, Options, TensorSpec


@pytest.mark.parametrize(
    "command", [["optimize", "a.onnx", "-o", "out"], ["compare", "a.onnx", "a.onnx"]]
)
def test_without_a_gpu_nothing_is_done(folder, monkeypatch, command):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    unary("a.onnx")
    result = invoke(*command, "--device", "cuda")
    assert (result.exit_code, result.stdout, os.listdir()) == (2, "", ["a.onnx"])
    assert "needs an NVIDIA GPU, but its driver" in result.stderr


def test_gpu_without_a_runtime_for_it_names_the_packages(monkeypatch):
    def count(reference):
        reference._obj.value = 1

    driver = SimpleNamespace(cuInit=lambda flags: 0, cuDeviceGetCount=count)
    monkeypatch.setattr(cuda.ctypes, "CDLL", lambda name: driver)
    monkeypatch.setattr(cuda, "_is_built_with", lambda engine: False)
    with pytest.raises(UsageError, match=r"onnxruntime-gpu.* or a CUDA build of torch"):
        cuda._probe(cuda.ENGINES)


@pytest.mark.parametrize(
    ("format", "engines", "allows_fp16", "names"),
    [
        ("onnx", cuda.ENGINES, True, ["CUDA"]),
        ("onnx", ["torch"], True, []),
        ("eager", ["torch"], False, ["CUDA"]),
        ("eager", ["torch"], True, ["CUDA", "CUDA fp16"]),
        ("torchscript", ["cuda"], False, []),
        ("saved_model", cuda.ENGINES, True, []),
    ],
)
def test_engines(format, engines, allows_fp16, names):
    settings = cuda.gpu_variants(RUNTIMES[FORMATS[format].runtime], engines, allows_fp16)
    assert [setting.name for setting in settings] == names


def test_no_two_tensorrt_engines_share_a_cache():
    settings = [*tensorrt_variants({}, False), *tensorrt_variants({}, True)]
    assert [each.name for each in settings] == ["TensorRT", "TensorRT", "TensorRT fp16"]
    assert len({each.values["cache"] for each in settings}) == 3
    assert all(f"'trt_engine_cache_path': '{s.values['cache']}'" in s.line for s in settings)


def test_profile_covers_the_free_inputs_of_every_sample():
    slots = {"ids": ("n", "s"), "any": None, "user": (1, 4), "k": ()}
    model = Artifact(
        Path("m"), "onnx", {n: TensorSpec("int64", s) for n, s in slots.items()}, (), {}, ()
    )

    def feeds(rows, length):
        shapes = {"ids": (rows, length), "any": (rows,), "user": (1, 4), "k": ()}
        return {name: np.zeros(shape) for name, shape in shapes.items()}

    assert shape_profile(model, feeds(16, 64), [feeds(1, 100), feeds(64, 7)]) == {
        "min": "ids:1x7,any:1",
        "opt": "ids:16x64,any:16",
        "max": "ids:64x100,any:64",
    }
    with pytest.raises(Inapplicable, match="named x:0"):
        shape_profile(
            replace(model, inputs={"x:0": TensorSpec("int64", None)}), {"x:0": np.ones(1)}, []
        )


LOGS = {
    "Failed to load library /x/libonnxruntime_providers_cuda.so with error: libcublasLt.so.13: "
    "cannot open shared object file": r"libcublasLt.so.13 is missing: .*gpu\[cuda,cudnn\]",
    'Error loading "providers_cuda.dll" which depends on "cudnn64_9.dll" which is missing.': (
        "cudnn64_9.dll is missing: pip install"
    ),
    "libnvinfer.so.10: cannot open shared object file": "libnvinfer.so.10 .*: install TensorRT",
    "EP Error no shape profile for t0": "would run on CPUExecutionProvider: no shape profile",
}


@pytest.mark.parametrize(("log", "told"), LOGS.items())
def test_provider_that_does_not_start_tells_why(log, told):
    def open_session(options, providers):
        os.write(2, log.encode("utf-16-le" if ".dll" in log else "ascii"))
        return SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])

    with pytest.raises(FallbackError, match=told):
        checked_session(open_session, SimpleNamespace(), provider_list({"engine": "cuda"}))


TRACED = """
import torch

class Positions(torch.nn.Module):
    def forward(self, x):
        return x + torch.arange(x.shape[1], device=x.device) * torch.ones(1, device=x.device)

def build():
    return Positions(), (torch.ones(2, 3),)
"""


@pytest.mark.framework
@pytest.mark.filterwarnings("ignore")
def test_traced_result_follows_map_location(folder):
    """The device `meta` stands in for a GPU: it too refuses a tensor on the CPU."""
    import torch

    from tensortune.optimize.pytorch.device_placement import follow_device
    from tensortune.optimize.pytorch.signature import describe
    from tensortune.optimize.targets.torchscript.pipeline import build

    write({"m.py": TRACED})
    original = describe(folder / "m.py:build", InputOptions(), {}, None)
    build(folder, BuildContext([*original.examples, {"x": np.ones((4, 3), "float32")}]), original)
    x = torch.ones(2, 3, device="meta")
    moved = torch.jit.load("model.pt", map_location="meta")
    for _ in range(4):  # The executor optimises it after some runs.
        assert moved(x).device == x.device
    assert torch.jit.load("model.pt")(torch.ones(1, 3)).tolist() == [[1, 2, 3]]

    torch.jit.trace(*runpy.run_path("m.py", run_name="m")["build"]()).save("plain.pt")
    with pytest.raises(RuntimeError, match="device"):
        torch.jit.load("plain.pt", map_location="meta")(x)
    plain = torch.jit.load("plain.pt", map_location="meta")
    assert follow_device(plain.graph, "meta") and plain(x).device == x.device


@pytest.mark.parametrize(
    ("format", "target", "engines", "told"),
    [
        ("onnx", "auto", ["torch"], "needs onnxruntime-gpu.cuda,cudnn. in place of onnxruntime.$"),
        ("eager", "onnx", ["torch"], "needs onnxruntime-gpu"),
        ("eager", "torchscript", ["cuda"], "needs a CUDA build of torch.$"),
        ("saved_model", "tensorflow", ["cuda"], "runs nothing on tensorflow"),
    ],
)
def test_engine_must_fit_the_model(format, target, engines, told):
    model = Artifact(Path("m"), format, {}, (), {}, ())
    every = [RUNTIMES[recipe.target] for recipe in recipes_for(model, Options())]
    cuda.require_engine(every, "auto", cuda.ENGINES)
    with pytest.raises(UsageError, match=told):
        cuda.require_engine(
            [each for each in every if target in ("auto", each.name)], target, engines
        )


def test_process_is_replaced_after_an_error_on_the_device(monkeypatch):
    """PyTorch's assertion about one id fails every later call in that process."""

    class Child:
        def __init__(self, environment):
            self.is_spoilt, self.close = False, lambda: None

        def call(self, module, function, *arguments, seconds):
            self.is_spoilt |= function == "run" and next(is_bad)
            if self.is_spoilt:
                raise ChildError("AcceleratorError: CUDA error: device-side assert triggered")
            return [7], 1

    is_bad = iter([True, False])
    monkeypatch.setattr(client, "Child", Child)
    runner = client.Runner(Artifact(Path("m"), "eager", {}, ("y",), {}, ()), None, None)
    with pytest.raises(ChildError):
        runner.run({})
    assert runner.run({}) == {"y": 7}


def test_precision_is_lowered_only_when_asked():
    plain = ("CUDAExecutionProvider", {"use_tf32": "0"})
    assert provider_list({"engine": "cuda"}) == [plain]
    exact, half = (provider_list(each.values) for each in tensorrt_variants({}, True))
    assert (exact[0][0], exact[1:]) == ("TensorrtExecutionProvider", [plain])
    assert [each[0][1].get("trt_fp16_enable") for each in (exact, half)] == [None, "True"]


@pytest.mark.framework
def test_provider_that_falls_back_is_no_gpu_result(folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(optimize, "usable_engines", lambda needs: ["cuda", "tensorrt"])
    flags = "-o out --device cuda --batch-size 2".split()
    result = invoke("optimize", unary("a.onnx", repeats=2), *flags)
    assert result.exit_code == 0, result.output
    assert "Withheld: CUDA (onnx): FallbackError: CUDAExecutionProvider did not" in result.stdout
    assert "Withheld: inferred shapes, TensorRT (onnx)" in result.stdout
    candidates = json.loads(Path("out/report.json").read_text())["candidates"]
    (line,) = (each["advice"] for each in candidates if "TensorRT" in each["name"])
    for end, shape in (("min", "1x8"), ("opt", "2x8"), ("max", "64x8")):
        assert f"'trt_profile_{end}_shapes': 'x:{shape}'" in line
    assert "all timings are the CPU's" in result.stdout


@pytest.mark.framework
@pytest.mark.parametrize("provider", ["CPUExecutionProvider", "AzureExecutionProvider"])
def test_provider_must_take_a_node(folder, monkeypatch, provider):
    """The CPU build has a second provider, which starts and takes no standard operator."""
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    import onnxruntime

    opener = partial(onnxruntime.InferenceSession, unary("a.onnx"))
    session, require_placement = checked_session(
        opener, onnxruntime.SessionOptions(), [(provider, {})]
    )
    assert session.run(None, {"x": np.ones((1, 8), "float32")})[0].sum() == 8
    if provider == "CPUExecutionProvider":
        require_placement()
    else:
        for _ in range(2):  # An original that raises only once would just lose a sample.
            with pytest.raises(FallbackError, match="took none of its nodes"):
                require_placement()


@pytest.mark.parametrize(("may_keep", "chosen"), [(True, 2), (False, 3)])
def test_only_a_gpu_lets_a_way_to_run_win(may_keep, chosen):
    def trial(factor, **fields):
        speed = Speed(1, 1, 1, 1, 11, Ratio(factor, factor, factor), (1 / factor,) * 11)
        return Trial("c", "onnx", Status.VERIFIED, speeds=(speed,), **fields)

    trials = [Trial("original", "pytorch", Status.ORIGINAL), trial(2)]
    trials += [
        trial(factor, advice="x", file=file, device="cuda") for factor, file in ((9, 0), (5, 1))
    ]
    assert best_trial([*trials, trial(20, advice="x", file=0)], may_keep) == chosen
