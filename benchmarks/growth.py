"""Time `tensortune check` on one generated file of growing length.

Exits with 1 if the CPU time grows much faster than the file.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from speed_usage import measure

CHECK = [sys.executable, "-m", "tensortune", "check", ".", "--no-cache", "--jobs", "1"]
START = """import numpy as np
import tensorflow as tf
import torch
rows = tf.data.Dataset.range(100)
@tf.function
def step(n):
    return n
"""
FINDING = "for i in range(100):\n    step(i)\n"
FIXABLE = "data{n} = rows.map(lambda x: x * {n}).batch(8)\n"
CELLS = {
    "plain": "x{n} = np.zeros({n})\nprint(x{n}.sum())\n",
    "rebound": "x = np.zeros({n})\ndef show():\n    print(x)\nshow()\n",
    "loops": "for i in range(9):\n    x{n} = i\n    if i:\n        total = x{n}\n",
    "magics": "%matplotlib inline\n!ls {n}\nfiles = !ls\n%time x{n} = np.zeros(3)\n",
    "errors": "x{n} = (1 +\nprint 'old' = = 2\n",
    "fields": "rows.field{n} = {n}\nrows.show()\n",
    "aliases": "from numpy import zeros as zeros{n}\ndef make{n}():\n    return zeros{n}(1)\n",
    "globals": "x{n} = 0\ndef set{n}():\n    global x{n}\n    x{n} = 1\n",
    "exits": "try:\n    x{n} = np.load('a')\nexcept OSError:\n    exit()\n",
    "unrolled": "@tf.function\ndef f{n}(x):\n    for i in range(999):\n        x += tf.sin(x)\n",
    "findings": FINDING,
    "fixable": FIXABLE + "print({n})\n",
    "half-fixable": FIXABLE + FIXABLE.replace("data", "kept")[:-1] + "  # tensortune: ignore\n",
    "fixable-magics": "!echo {n}\n" + FIXABLE,
    "suppressed": FINDING[:-1] + "  # tensortune: ignore[TT302]\n" + FINDING,
    "commented": FIXABLE[:-1] + "  # tensortune: ignore[TT101]\n",
}
"""The text of each cell, by the name of the case. `{n}` is the cell's number."""
ONLY_IN_NOTEBOOKS = {"errors"}
MOST_GROWTH = 1.5
"""Of the time for one cell, from the shorter file to the longer."""


def write_case(folder: Path, case: str, count: int, suffix: str) -> None:
    texts = [START, *(CELLS[case].format(n=n) for n in range(count))]
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in texts]
    content = json.dumps({"cells": cells}, indent=1) if suffix == ".ipynb" else "".join(texts)
    (folder / "pyproject.toml").touch()
    (folder / f"long{suffix}").write_text(content)


def seconds(case: str, count: int, suffix: str, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_case(Path(folder), case, count, suffix)
        return measure([*CHECK, *flags], Path(folder)).cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CELLS, help="default: all")
    parser.add_argument("--cells", type=int, nargs=2, default=[2000, 8000], metavar=("FEW", "MANY"))
    parser.add_argument("--script", action="store_true", help="write the cells as one .py file")
    parser.add_argument("--diff", action="store_true", help="also apply the fixes, in memory")
    arguments = parser.parse_args()
    few, many = arguments.cells
    suffix = ".py" if arguments.script else ".ipynb"
    flags = ["--diff"] * arguments.diff
    cases = [case for case in CELLS if not (arguments.script and case in ONLY_IN_NOTEBOOKS)]
    print(f"{'':<16} {few:>8,} {many:>8,}  growth for one cell")
    worst = 0.0
    for case in arguments.case or cases:
        short, long = (seconds(case, count, suffix, flags) for count in (few, many))
        growth = (long / many) / (short / few)
        print(f"{case:<16} {short:>7.2f}s {long:>7.2f}s  {growth:.2f}x", flush=True)
        worst = max(worst, growth)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
