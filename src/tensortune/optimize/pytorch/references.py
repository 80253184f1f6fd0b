"""Tell a model that is given as code from a file."""

import os
import re
from pathlib import Path

HUB = "hf:"
FUNCTION = re.compile(r"(?P<file>.+\.py)(?::(?P<function>[^:/\\]*))?")


def is_code(path: Path) -> bool:
    """Whether the path is `file.py:function` or `hf:NAME`."""
    text = str(path)
    is_hub = text.startswith(HUB) and not os.path.lexists(path)
    return is_hub or FUNCTION.fullmatch(text) is not None


def plain_name(output: str) -> str:
    """Turn TorchScript's `output.logits` into `logits`, and `output.0` into `output_0`."""
    return re.sub(r"^output\.(?=\d)", "output_", output).removeprefix("output.")
