"""Open an ONNX model on a GPU, and make sure that it really runs there."""

import json
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


class FallbackError(RuntimeError):
    """onnxruntime only warns when it falls back to the CPU."""


def provider_list(engine: str, is_half: bool) -> list[tuple[str, dict[str, str]]]:
    """TF32 is lower precision, and on by default."""
    cuda = [(PROVIDERS["cuda"], {"use_tf32": "0"})]
    options = {"trt_fp16_enable": "True"} if is_half else {}
    return [(PROVIDERS["tensorrt"], options), *cuda] if engine == "tensorrt" else cuda


def checked_session(
    open_session: Callable[..., Any], options: Any, providers: list[tuple[str, dict[str, str]]]
) -> tuple[Any, Callable[[], None]]:
    """Return also what must be called after each run. It reads the first one's profile."""
    wanted = providers[0][0]
    options.enable_profiling = True
    options.profile_file_prefix = str(Path(tempfile.gettempdir(), "placement"))
    session = open_session(options, providers)
    session.disable_fallback()
    if session.get_providers()[0] != wanted:
        raise FallbackError(
            f"{wanted} did not start, and it would run on {session.get_providers()[0]}"
        )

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
