"""Which engines can use an NVIDIA GPU here, and the ways to run a model on them."""

import ctypes
import importlib
import importlib.util
import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from tensortune.core.children import Child, ChildError, gpu_environment
from tensortune.core.errors import UsageError
from tensortune.optimize.models import TORCH_FORMATS, Artifact
from tensortune.optimize.runtimes.providers import PROVIDERS, provider_list
from tensortune.optimize.settings import Setting

DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
TORCH = "torch"
ENGINES = (*PROVIDERS, TORCH)
PACKAGES = {"cuda": "onnxruntime-gpu in place of onnxruntime", TORCH: "a CUDA build of torch"}
ON_TORCH = "model.cuda()  # And the inputs."


def usable_engines(needs: Collection[str]) -> list[str]:
    """Raise if none of these can use a GPU."""
    try:
        with Child(gpu_environment()) as child:
            engines: list[str] = child.call(__name__, "_probe", needs)
    except ChildError as error:
        raise UsageError(f"--device cuda: looking for a GPU failed: {error}") from error
    return engines


def _probe(needs: Collection[str]) -> list[str]:
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        raise UsageError(
            f"--device cuda needs an NVIDIA GPU, but its driver ({DRIVER}) is missing."
        ) from None
    count = ctypes.c_int()
    if (
        status := driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    ) or not count.value:
        told = f"its driver finds none (status {status}). See CUDA_VISIBLE_DEVICES"
        raise UsageError(f"--device cuda needs an NVIDIA GPU, but {told}.")
    engines = [engine for engine in needs if _is_built_with(engine)]
    if not engines:
        raise _lacking(needs)
    return engines


def _lacking(needs: Collection[str]) -> UsageError:
    wanted = (package for engine, package in PACKAGES.items() if engine in needs)
    return UsageError(f"--device cuda needs {', or '.join(wanted)}.")


def require_engine(original: Artifact, target: str, engines: Collection[str]) -> None:
    """Raise if none of these engines runs what this model may become."""
    if target == "tensorflow":
        raise UsageError("--device cuda runs no SavedModel, so leave out --target tensorflow.")
    needs = ["cuda"] * (target != "torchscript")
    needs += [TORCH] * (original.format in TORCH_FORMATS and target != "onnx")
    if needs and not set(needs) & set(engines):
        raise _lacking(needs)


def _is_built_with(engine: str) -> bool:
    package = "torch" if engine == TORCH else "onnxruntime"
    if not importlib.util.find_spec(package):
        return False
    module = importlib.import_module(package)
    if engine == TORCH:
        return bool(module.cuda.is_available())
    return PROVIDERS[engine] in module.get_available_providers()


def gpu_settings(
    format: str, engines: Collection[str], allows_fp16: bool, is_plain: bool
) -> Iterator[Setting]:
    """TensorRT takes minutes and lacks onnxruntime's own operators, so it gets one plain file."""
    if format == "onnx":
        kinds = [("CUDA", "cuda", False)]
        kinds += [("TensorRT", "tensorrt", False)] * is_plain
        kinds += [("TensorRT fp16", "tensorrt", True)] * (is_plain and allows_fp16)
        for name, engine, is_half in (kind for kind in kinds if kind[1] in engines):
            session = f"InferenceSession(path, providers={provider_list(engine, is_half)})"
            line = f"onnxruntime.preload_dlls(); onnxruntime.{session}"
            yield Setting(
                name, line, {"engine": engine, "fp16": is_half}, builds=engine == "tensorrt"
            )
    elif format in ("eager", "torchscript") and TORCH in engines:
        line = (
            ON_TORCH if format == "eager" else 'model = torch.jit.load(path, map_location="cuda")'
        )
        yield Setting("CUDA", line, {"engine": TORCH})
        if allows_fp16 and format == "eager":
            line = 'with torch.autocast("cuda"): model.cuda()(...)'
            yield Setting("CUDA fp16", line, {"engine": TORCH, "fp16": True})


def on_gpu(model: Artifact) -> Artifact:
    """For `compare`, which runs each model in the plain way."""
    engine = {"onnx": "cuda", "eager": TORCH, "torchscript": TORCH}.get(model.format)
    if not engine:
        raise UsageError(
            f"--device cuda runs ONNX, TorchScript and PyTorch code, not {model.path}."
        )
    usable_engines([engine])
    return replace(model, settings={**model.settings, "engine": engine})
