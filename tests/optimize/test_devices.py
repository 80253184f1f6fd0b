"""What can be shown of `--device cuda` without a GPU: the refusal, and the choice of engines."""

import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from frame_passes import unary
from harness import invoke

from tensortune.core.children import ChildError
from tensortune.core.comparison import Ratio, Speed, Status, Trial
from tensortune.core.errors import UsageError
from tensortune.optimize import devices, optimizing, running
from tensortune.optimize.choosing import best_trial
from tensortune.optimize.models import Artifact
from tensortune.optimize.runtimes.providers import FallbackError, checked_session, provider_list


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
    monkeypatch.setattr(devices.ctypes, "CDLL", lambda name: driver)
    monkeypatch.setattr(devices, "_is_built_with", lambda engine: False)
    with pytest.raises(UsageError, match=r"onnxruntime-gpu .* or a CUDA build of torch"):
        devices._probe(devices.ENGINES)


@pytest.mark.parametrize(
    ("format", "engines", "allows_fp16", "is_plain", "names"),
    [
        ("onnx", devices.ENGINES, False, True, ["CUDA", "TensorRT"]),
        ("onnx", devices.ENGINES, True, True, ["CUDA", "TensorRT", "TensorRT fp16"]),
        ("onnx", devices.ENGINES, True, False, ["CUDA"]),
        ("onnx", ["cuda"], True, True, ["CUDA"]),
        ("onnx", ["torch"], True, True, []),
        ("eager", ["torch"], False, True, ["CUDA"]),
        ("eager", ["torch"], True, True, ["CUDA", "CUDA fp16"]),
        ("torchscript", ["cuda"], False, True, []),
        ("saved_model", devices.ENGINES, True, True, []),
    ],
)
def test_engines(format, engines, allows_fp16, is_plain, names):
    settings = devices.gpu_settings(format, engines, allows_fp16, is_plain)
    assert [setting.name for setting in settings] == names


@pytest.mark.parametrize(
    ("format", "target", "engines", "told"),
    [
        ("onnx", "auto", ["torch"], "needs onnxruntime-gpu in place of onnxruntime.$"),
        ("eager", "onnx", ["torch"], "needs onnxruntime-gpu"),
        ("eager", "torchscript", ["cuda"], "needs a CUDA build of torch.$"),
        ("saved_model", "tensorflow", ["cuda"], "runs no SavedModel"),
    ],
)
def test_engine_must_fit_the_model(format, target, engines, told):
    model = Artifact(Path("m"), format, {}, (), {}, ())
    devices.require_engine(model, "auto", devices.ENGINES)
    with pytest.raises(UsageError, match=told):
        devices.require_engine(model, target, engines)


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
    monkeypatch.setattr(running, "Child", Child)
    runner = running.Runner(Artifact(Path("m"), "eager", {}, ("y",), {}, ()), None, None)
    with pytest.raises(ChildError):
        runner.run({})
    assert runner.run({}) == {"y": 7}


def test_precision_is_lowered_only_when_asked():
    cuda = ("CUDAExecutionProvider", {"use_tf32": "0"})
    assert provider_list("cuda", False) == [cuda]
    assert provider_list("tensorrt", False) == [("TensorrtExecutionProvider", {}), cuda]
    assert provider_list("tensorrt", True)[0][1] == {"trt_fp16_enable": "True"}


@pytest.mark.framework
def test_provider_that_falls_back_is_no_gpu_result(folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(optimizing, "usable_engines", lambda needs: ["cuda", "tensorrt"])
    result = invoke(
        "optimize", unary("a.onnx"), "-o", "out", "--device", "cuda", "--batch-size", "1"
    )
    assert result.exit_code == 0, result.output
    assert "Withheld: CUDA (onnx): FallbackError: CUDAExecutionProvider did not" in result.stdout
    assert "Withheld: TensorRT (onnx)" in result.stdout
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
