"""The yardstick: read and parse every Python file below the working folder, and nothing else."""

import ast
import contextlib
import warnings
from pathlib import Path

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for path in Path().rglob("*.py"):
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            ast.parse(path.read_bytes())
