"""Open an ONNX model on a GPU, and make sure that it really runs there."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}
WITH_LIBRARIES = "onnxruntime-gpu[cuda,cudnn]"
MISSING_LIBRARY = re.compile(
    r'(lib[\w.+-]+): cannot open shared|depends on "([^"]+)" which is miss'
)
"""As onnxruntime logs it on Linux, and on Windows."""
Providers = list[tuple[str, dict[str, str]]]


class FallbackError(RuntimeError):
    """onnxruntime only warns when it falls back to the CPU."""


class MissingLibraryError(FallbackError):
    """The message names it, and how to install it."""


def provider_list(settings: Mapping[str, object]) -> Providers:
    """Return the execution providers, with TF32 off: it is lower precision, yet a default."""
    cuda = [(PROVIDERS["cuda"], {"use_tf32": "0"})]
    if settings["engine"] != "tensorrt":
        return cuda
    half = {"trt_fp16_enable": "True"} if settings.get("fp16") else {}
    return [(PROVIDERS["tensorrt"], half | tensorrt_options(settings)), *cuda]


def session_line(settings: Mapping[str, object]) -> str:
    """Return the Python that opens a model with these settings."""
    session = f"InferenceSession(path, providers={provider_list(settings)})"
    return f"onnxruntime.preload_dlls(); onnxruntime.{session}"


def tensorrt_options(settings: Mapping[str, object]) -> dict[str, str]:
    """Return TensorRT's shape profile and cache.

    Without a profile it builds an engine during requests, and without a cache at each start.
    """
    profile = cast(Mapping[str, str], settings["profile"])
    options = {f"trt_profile_{end}_shapes": shapes for end, shapes in profile.items()}
    cache = {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(settings["cache"])}
    return options | cache


def checked_session(
    open_session: Callable[..., Any], options: Any, providers: Providers
) -> tuple[Any, Callable[[], None]]:
    """Open a session that must use the first provider.

    Return also a function to call after each run. It raises unless the first run's profile shows a
    node on that provider.
    """
    wanted = providers[0][0]
    options.enable_profiling = True
    options.profile_file_prefix = str(Path(tempfile.gettempdir(), "placement"))
    with tempfile.TemporaryFile() as log:
        with _logged_to(log):
            session = open_session(options, providers)
        if (found := session.get_providers()[0]) != wanted:
            log.seek(0)
            raise _failure(wanted, found, log.read().replace(b"\0", b"").decode(errors="replace"))
    session.disable_fallback()

    @cache
    def is_placed() -> bool:
        events = json.loads(Path(session.end_profiling()).read_bytes())
        nodes = [event.get("args", {}) for event in events]
        own = [node["op_name"] for node in nodes if node.get("provider") == wanted]
        return not all(op.startswith("Memcpy") for op in own)

    def require_placement() -> None:
        if not is_placed():
            raise FallbackError(f"{wanted} took none of its nodes")

    return session, require_placement


@contextmanager
def _logged_to(file: IO[bytes]) -> Iterator[None]:
    """Send standard error and standard output to a file.

    The cause is only told on standard error, by native code, or printed.
    """
    usual = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        with open(2, "w", errors="replace", closefd=False) as text, redirect_stdout(text):
            yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)


def _failure(wanted: str, found: str, log: str) -> FallbackError:
    if missing := MISSING_LIBRARY.search(log):
        library = missing[1] or missing[2]
        is_tensorrt = "nvinfer" in library or "nvonnxparser" in library
        advice = "install TensorRT" if is_tensorrt else f"pip install '{WITH_LIBRARIES}'"
        return MissingLibraryError(f"{wanted} did not start, as {library} is missing: {advice}")
    cause = re.search(r"^EP Error (.+)", log, re.MULTILINE)
    told = f"{wanted} did not start, and it would run on {found}"
    return FallbackError(f"{told}: {cause[1]}" if cause else told)
