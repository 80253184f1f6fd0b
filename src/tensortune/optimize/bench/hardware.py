"""Describe the machine that timings come from."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path


def hardware() -> dict[str, str | int | None]:
    names = []
    with suppress(OSError):
        names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": names[0] if names else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "python": platform.python_version(),
    }
