"""Time `tensortune check` on one generated file of growing length.

Exits with 1 if the CPU time grows much faster than the file.
"""

import argparse
import json
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from speed_usage import measure

from tensortune.checker.rules.registry import RULES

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
RULES_START = """pattern = "images/*.jpg"
pixels = np.zeros((1000, 28, 28), "uint8")
batches = tf.data.Dataset.from_tensor_slices(pixels).batch(32)
model = tf.keras.Sequential([tf.keras.layers.Dense(10)])
learning_rate = tf.Variable(0.1)
rates = np.linspace(0.1, 0.001, 100)
optimizer = tf.keras.optimizers.SGD()
network = torch.nn.Linear(784, 10)
criterion = torch.nn.CrossEntropyLoss()
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*examples))
"""
"""Defines the names that the rules' pages take for granted."""
SLOW_EXAMPLE = re.compile(r"^## Slow\n+```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLES = {rule.code: SLOW_EXAMPLE.findall(rule.page)[0] for rule in RULES}
"""Further cases, whose cells all hold the slow example from a rule's page."""
ONLY_IN_NOTEBOOKS = {"errors"}
MAX_GROWTH = 1.5
"""Of the time for one cell, from the shorter file to the longer."""


def write_case(folder: Path, case: str, count: int, suffix: str, in_function: bool = False) -> None:
    if case in EXAMPLES:
        texts = [START + RULES_START, *[EXAMPLES[case]] * count]
    else:
        texts = [START, *(CELLS[case].format(n=n) for n in range(count))]
    if in_function:
        texts[1:] = [f"def main():\n{textwrap.indent(''.join(texts[1:]), '    ')}main()\n"]
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in texts]
    content = json.dumps({"cells": cells}, indent=1) if suffix == ".ipynb" else "".join(texts)
    (folder / "pyproject.toml").touch()
    (folder / f"long{suffix}").write_text(content)


def seconds(case: str, count: int, suffix: str, flags: list[str], in_function: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        write_case(Path(folder), case, count, suffix, in_function)
        return measure([*CHECK, *flags], Path(folder)).cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=[*CELLS, *EXAMPLES], help="default: all")
    parser.add_argument("--cells", type=int, nargs=2, default=[2000, 8000], metavar=("FEW", "MANY"))
    parser.add_argument("--script", action="store_true", help="write the cells as one .py file")
    parser.add_argument("--function", action="store_true", help="put all cells into one function")
    parser.add_argument("--diff", action="store_true", help="also apply the fixes, in memory")
    arguments = parser.parse_args()
    few, many = arguments.cells
    suffix = ".py" if arguments.script else ".ipynb"
    flags = ["--diff"] * arguments.diff
    cases = [
        case for case in (*CELLS, *EXAMPLES) if not (arguments.script and case in ONLY_IN_NOTEBOOKS)
    ]
    print(f"{'':<16} {few:>8,} {many:>8,}  growth for one cell")
    worst = 0.0
    for case in arguments.case or cases:
        short, long = (
            seconds(case, count, suffix, flags, arguments.function) for count in (few, many)
        )
        growth = (long / many) / (short / few)
        print(f"{case:<16} {short:>7.2f}s {long:>7.2f}s  {growth:.2f}x", flush=True)
        worst = max(worst, growth)
    return int(worst > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
