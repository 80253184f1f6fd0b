"""Which engines can use an NVIDIA GPU here, and the ways to run a model on them."""

import ctypes
import importlib
import importlib.util
import os
import uuid
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import Child, ChildError, gpu_environment
from tensortune.optimize.runtimes.onnx.providers import (
    PROVIDERS,
    WITH_LIBRARIES,
    MissingLibraryError,
    checked_session,
    provider_list,
)
from tensortune.optimize.runtimes.variants import Variant
from tensortune.optimize.types import TORCH_FORMATS, Artifact

DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
TORCH = "torch"
ENGINES = (*PROVIDERS, TORCH)
PACKAGES = {"cuda": f"{WITH_LIBRARIES} in place of onnxruntime", TORCH: "a CUDA build of torch"}
ON_TORCH = "model.cuda()  # And the inputs."
SMALLEST_MODEL = '<ir_version: 8, opset_import: ["": 18]> g (float x) => (float y) { y = Neg(x) }'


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
    if TORCH not in engines:
        _require_libraries()
    return engines


def _require_libraries() -> None:
    """onnxruntime-gpu lists its providers even if CUDA's libraries are not installed."""
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model(SMALLEST_MODEL).SerializeToString()
    onnxruntime.preload_dlls()
    try:
        opener = partial(onnxruntime.InferenceSession, model)
        checked_session(opener, onnxruntime.SessionOptions(), provider_list({"engine": "cuda"}))
    except MissingLibraryError as error:
        raise UsageError(f"--device cuda: {error}") from error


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


def tensorrt_variants(profile: Mapping[str, str], allows_fp16: bool) -> Iterator[Variant]:
    """Each has a cache of its own, as an engine is looked up without regard to its weights."""
    for name, is_half in [("TensorRT", False), *[("TensorRT fp16", True)] * allows_fp16]:
        cache = f"tensorrt-{uuid.uuid4().hex[:12]}"
        values = {"engine": "tensorrt", "fp16": is_half, "profile": profile, "cache": cache}
        yield Variant(name, _onnx_line(values), values, builds=True)


def _onnx_line(values: Mapping[str, object]) -> str:
    session = f"InferenceSession(path, providers={provider_list(values)})"
    return f"onnxruntime.preload_dlls(); onnxruntime.{session}"


def gpu_variants(format: str, engines: Collection[str], allows_fp16: bool) -> Iterator[Variant]:
    if format == "onnx" and "cuda" in engines:
        yield Variant("CUDA", _onnx_line({"engine": "cuda"}), {"engine": "cuda"})
    elif format in ("eager", "torchscript") and TORCH in engines:
        line = (
            ON_TORCH if format == "eager" else 'model = torch.jit.load(path, map_location="cuda")'
        )
        yield Variant("CUDA", line, {"engine": TORCH})
        if allows_fp16 and format == "eager":
            line = 'with torch.autocast("cuda"): model.cuda()(...)'
            yield Variant("CUDA fp16", line, {"engine": TORCH, "fp16": True})


def on_gpu(model: Artifact) -> Artifact:
    """For `compare`, which runs each model in the plain way."""
    engine = {"onnx": "cuda", "eager": TORCH, "torchscript": TORCH}.get(model.format)
    if not engine:
        raise UsageError(
            f"--device cuda runs ONNX, TorchScript and PyTorch code, not {model.path}."
        )
    usable_engines([engine])
    return replace(model, settings={**model.settings, "engine": engine, "follows_device": True})
