"""Call a function in a child process, so that a framework cannot crash or slow this one."""

import importlib
import importlib.util
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tensortune.core.errors import UsageError

QUIET = {"ORT_DISABLE_TELEMETRY": "1", "TF_CPP_MIN_LOG_LEVEL": "2", "CUDA_VISIBLE_DEVICES": ""}
LONGEST_CAUSE = 600


def require(purpose: str, *packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise UsageError(f"{purpose} needs {package}. Install it: pip install {package}")


def call_in_child(failure: str, module: str, function: str, *arguments: object) -> Any:
    """If it fails, the error starts with `failure`, unless the function raised a `UsageError`."""
    with tempfile.TemporaryDirectory(prefix="tensortune-") as folder:
        result = Path(folder, "result")
        process = subprocess.run(
            [sys.executable, "-P", "-m", __name__, module, function, result],
            input=pickle.dumps(arguments),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **QUIET, "TMPDIR": folder},
        )
        if not result.exists():
            last = process.stdout.decode(errors="replace").strip().rpartition("\n")[2]
            ended = f"its process ended with status {process.returncode}"
            raise UsageError(f"{failure}: {ended}. {last[:LONGEST_CAUSE]}".strip())
        value, error, is_worded = pickle.loads(result.read_bytes())
    if error is not None:
        raise UsageError(error if is_worded else f"{failure}: {error}")
    return value


def _serve(module: str, function: str, result: str) -> None:
    arguments = pickle.load(sys.stdin.buffer)
    outcome: tuple[object, str | None, bool]
    try:
        outcome = getattr(importlib.import_module(module), function)(*arguments), None, False
    except UsageError as error:
        outcome = None, str(error), True
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        if len(cause) > LONGEST_CAUSE:  # Frameworks put the cause before a stack, or after it.
            cause = f"{cause[: LONGEST_CAUSE // 2]} ... {cause[-LONGEST_CAUSE // 2 :]}"
        outcome = None, cause, False
    Path(result).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve(*sys.argv[1:])
