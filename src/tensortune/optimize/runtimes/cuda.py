"""Find out which engines can use an NVIDIA GPU here, for `--device cuda`."""

import ctypes
import importlib
import importlib.util
import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import Child, ChildError, gpu_environment
from tensortune.optimize.runtimes.client import runtime_of
from tensortune.optimize.runtimes.onnx.providers import (
    PROVIDERS,
    WITH_LIBRARIES,
    MissingLibraryError,
    checked_session,
    provider_list,
)
from tensortune.optimize.runtimes.spec import RuntimeSpec, Variant
from tensortune.optimize.types import Artifact

DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
TORCH = "torch"
ENGINES = (*PROVIDERS, TORCH)
PACKAGES = {"cuda": f"{WITH_LIBRARIES} in place of onnxruntime", TORCH: "a CUDA build of torch"}
SMALLEST_MODEL = '<ir_version: 8, opset_import: ["": 18]> g (float x) => (float y) { y = Neg(x) }'


def usable_engines(needs: Collection[str]) -> list[str]:
    """Return those of the engines that can use a GPU. Raise if there is none."""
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
    """Raise if a CUDA library is missing.

    onnxruntime-gpu lists its providers even if CUDA's libraries are not installed.
    """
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


def require_engine(runtimes: Iterable[RuntimeSpec], target: str, engines: Collection[str]) -> None:
    """Raise unless one of the usable engines serves one of the runtimes that are tried."""
    needs = [runtime.gpu.engine for runtime in runtimes if runtime.gpu]
    if not needs and target != "auto":
        raise UsageError(f"--device cuda runs nothing on {target}, so leave out --target {target}.")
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


def gpu_variants(
    runtime: RuntimeSpec, engines: Collection[str], allows_fp16: bool
) -> list[Variant]:
    variants = runtime.gpu.variants if runtime.gpu and runtime.gpu.engine in engines else ()
    return [variant for variant in variants if allows_fp16 or not variant.values.get("fp16")]


def on_gpu(model: Artifact) -> Artifact:
    """Return the model with the settings for a plain run on the GPU, as `compare` makes it."""
    if not (gpu := runtime_of(model).gpu):
        raise UsageError(
            f"--device cuda runs ONNX, TorchScript and PyTorch code, not {model.path}."
        )
    usable_engines([gpu.engine])
    return replace(model, settings={**model.settings, "engine": gpu.engine, "follows_device": True})
