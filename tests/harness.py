"""Write small projects and check them."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

from tensortune.checker.engine.run import check
from tensortune.cli.main import main

ROOT = Path(__file__).parents[1]
SUPPORT = ROOT / "tests" / "optimize" / "support"
"""The models and passes that the tests of `optimize` share."""
EXAMPLE = ROOT / "examples" / "digits"
COMMAND = [sys.executable, "-m", "tensortune"]
STEP = "import tensorflow as tf\n@tf.function\ndef step(n):\n    return n\n"
LOOP = "for i in range(100):\n    step(i)\n"
WARNING = STEP + LOOP
"""Gives TT302 at line 6, column 5."""
ROWS = "import tensorflow as tf\nrows = tf.data.Dataset.range(100)\n"
SLOW_MAP = ROWS + "rows = rows.map(lambda x: x * 2).batch(8)\n"
"""Gives TT201 at line 3, with a safe fix."""
FAST_MAP = ROWS + "rows = rows.batch(8).map(lambda x: x * 2)\n"


def notebook(*sources, **options):
    """A source that starts with `>` becomes a Markdown cell."""
    code = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}
        if source.startswith(">")
        else {**code, "metadata": {}, "source": source.splitlines(keepends=True)}
        for source in sources
    ]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, **{"indent": 1, "ensure_ascii": False, **options}) + "\n"


def example_files():
    return {path.name: path.read_text() for path in sorted(EXAMPLE.glob("*.*"))}


def write(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def check_files(files, **options):
    """Check these files as a project of their own, reported from its root."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        write({"pyproject.toml": "", **files}, folder)
        os.chdir(folder)
        try:
            return check(["."], **options)
        finally:
            os.chdir(before)


def spans(report):
    return [(f.code, f.level, f.line, f.column, f.end_line, f.end_column) for f in report.findings]


def invoke(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def json_report(*arguments):
    return json.loads(invoke("check", "--format", "json", *arguments).stdout)


def run_process(*arguments, env=None, **streams):
    """Run the command in a process, for what depends on real streams or on start-up."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})}
    return subprocess.run([*COMMAND, *arguments], env=environment, timeout=120, **streams)
