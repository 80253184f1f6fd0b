"""Open an ONNX model on a GPU, and make sure that it really runs there."""

import json
import tempfile
from collections.abc import Callable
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
    """Return also what must be called after the first run."""
    wanted = providers[0][0]
    options.enable_profiling = True
    options.profile_file_prefix = str(Path(tempfile.gettempdir(), "placement"))
    session = open_session(options, providers)
    session.disable_fallback()
    if session.get_providers()[0] != wanted:
        raise FallbackError(
            f"{wanted} did not start, and it would run on {session.get_providers()[0]}"
        )

    def require_placement() -> None:
        nodes = [
            each.get("args", {}) for each in json.loads(Path(session.end_profiling()).read_bytes())
        ]
        own = [node["op_name"] for node in nodes if node.get("provider") == wanted]
        if all(op.startswith("Memcpy") for op in own):
            raise FallbackError(f"{wanted} took none of its nodes")

    return session, require_placement
