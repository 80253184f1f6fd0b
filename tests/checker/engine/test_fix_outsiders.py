"""A fix is not safe where code that was not analysed may notice it."""

from pathlib import Path

import pytest
from harness import ROWS, invoke, json_report, notebook, write

pytestmark = pytest.mark.usefixtures("folder")

MAP, BATCH = "scaled = rows.map(lambda v: v * 2)\n", "batches = scaled.batch(32)\n"
KEPT = ROWS + MAP + BATCH
REBOUND = ROWS + MAP + "scaled = scaled.batch(32)\n"
LOCAL = ROWS + f"def make():\n    {MAP}    return scaled.batch(32)\n"
READ = "print(next(iter(scaled)))\n"
READER = "from pkg.data import scaled\n" + READ
FLIP = """import tensorflow as tf
def load(path):
    return tf.image.random_flip_left_right(tf.io.decode_jpeg(tf.io.read_file(path)))
print(list(tf.data.Dataset.list_files("*.jpg").map(load)))
"""


def safety(files, *arguments):
    write({".git/HEAD": "", **files})
    reports = [json_report(*arguments) for _ in ("first", "cached")]
    assert reports[0] == reports[1]
    (finding,) = reports[0]["findings"]
    return finding["fix"]["safety"]


def test_plain_script_or_notebook_keeps_its_safe_fix():
    assert safety({"pkg/data.py": KEPT}) == "safe"
    cells = notebook("!ls scaled\n%matplotlib inline", KEPT, "> %run a.ipynb", "# %run b.ipynb")
    assert safety({"a.ipynb": cells}, "a.ipynb") == "safe"


@pytest.mark.parametrize(
    "magic",
    [
        "!echo {sum(scaled)}",
        "out = !echo $scaled",
        "%timeit -n1 list(scaled)",
        "%%R -i scaled\nprint(1)",
        "%run -i reader.py",
        "get_ipython().run_cell_magic('time', '', 'x = 1\\nscaled.take(1)\\n')",
        "get_ipython().run_line_magic('run', 'reader.ipynb')",
        "get_ipython().system('echo {sum(scaled)}')",
    ],
)
def test_magic_that_may_read_the_name(magic):
    assert safety({"a.ipynb": notebook(KEPT, magic)}) == "unsafe"
    between = notebook(ROWS + MAP, magic, "scaled = scaled.batch(32)")
    assert safety({"a.ipynb": between}) != "safe"
    assert safety({"a.ipynb": notebook(REBOUND, magic)}) == "safe"


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("prep.ipynb", "%run prep.ipynb"),
        ("01 my-prep.ipynb", '%run "./01 my-prep.ipynb"'),
        ("lib/data.py", "%run -i lib/data.py --fast"),
        ("data.py", "run data"),
        ("data.py", "get_ipython().run_line_magic('run', 'data.py')"),
        ("data.py", "name = 'da' + 'ta'\n%run $name"),
    ],
)
def test_file_that_a_notebook_runs(name, run):
    text = notebook(KEPT) if name.endswith(".ipynb") else KEPT
    assert safety({name: text, "train.ipynb": notebook("%run other.py $size", READ)}) == "safe"
    assert safety({"train.ipynb": notebook(run, READ)}) == "unsafe"


def test_notebook_that_runs_another_shares_its_names():
    assert safety({"a.ipynb": notebook("%run helpers.ipynb", KEPT, "show()")}) == "unsafe"


HIDDEN = {
    "excluded": ({"main.py": READER}, "--exclude", "main.py"),
    "git-ignored": ({"old/main.py": READER, ".gitignore": "old/"},),
    "partly read": ({"main.ipynb": notebook("from pkg import data", "print(data.scaled = = )")},),
    "undecodable": ({"main.py": b"x = '\xe9'\n" + READER.encode()},),
    "outside the package": ({"main.py": READER, "pkg/pyproject.toml": ""}, "pkg/data.py"),
    "on several lines": ({"m.py": "from pkg import (\n    data,\n)"}, "--exclude", "m.py"),
    "by a string": ({"m.py": "import runpy\nrunpy.run_path('pkg/data.py')"}, "--exclude", "m.py"),
    "by a string in analysed code": ({"m.py": "import runpy\nrunpy.run_path('pkg/data.py')"},),
    "by a computed name": (
        {"m.py": "import importlib, sys\nimportlib.import_module(sys.argv[1])"},
    ),
    "a command without a suffix": ({"bin/show": "#!/usr/bin/env python3\n" + READER},),
    "by an ambiguous name": ({"app/m.py": "from data import scaled", "old/data.py": ""},),
    "through a package": (
        {"m.py": "from pkg import scaled", "pkg/__init__.py": "from .data import *"},
        "--exclude",
        "m.py",
    ),
}


@pytest.mark.parametrize("case", HIDDEN.values(), ids=HIDDEN)
def test_reader_that_was_not_analysed(case):
    files, *arguments = case
    assert safety({"pkg/data.py": KEPT, **files}, *arguments) == "unsafe"
    invoke("check", "--fix", *arguments)
    assert Path("pkg/data.py").read_text() == KEPT
    for text in (REBOUND, LOCAL):
        assert safety({"pkg/data.py": text}, *arguments) == "safe"


def test_cached_fix_follows_a_file_that_is_not_read():
    files = {"pkg/data.py": KEPT, ".gitignore": "main.py", "main.py": "data = scaled = 1"}
    assert safety(files) == "safe"
    assert safety({"main.py": READER}) == "unsafe"
    assert "the unbatched dataset mapped: main.py may run" in invoke("check").stdout
    assert safety({"main.py": ""}) == "safe"


@pytest.mark.parametrize(
    "files",
    [
        {"a.ipynb": notebook("%run setup.ipynb", FLIP)},
        {"other/b.ipynb": notebook("tf.random.set_seed(1)", "%run ../a.ipynb")},
    ],
)
def test_run_may_set_a_seed(files):
    assert safety({"a.ipynb": notebook(FLIP)}) == "safe"
    assert safety(files) == "unsafe"
    plain = FLIP.replace("tf.image.random_flip_left_right", "")
    assert safety({"a.ipynb": notebook("%run setup.ipynb", plain)}) == "safe"
