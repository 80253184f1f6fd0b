"""Notebooks are checked cell by cell, and fixed without touching anything but their code."""

import json
from pathlib import Path

import nbformat
import pytest
from harness import (
    FAST_MAP,
    LOOP,
    ROWS,
    SLOW_MAP,
    STEP,
    check_files,
    invoke,
    json_report,
    notebook,
    write,
)

from tensortune.checker.frontend import source

pytestmark = pytest.mark.usefixtures("folder")

MAGICS = [
    "%matplotlib inline",
    "!pip install 'tensorflow>=2' \\\n  numpy  # It's slow.",
    "!echo ''' (",
    "files = !ls data",
    "a, b = !echo 1 2",
    "t = %timeit -o f()",
    "%time x = 1",
    "tf.data?",
    "??tf.data",
    "pip install -q tensorflow",
    "cd ..",
    "for i in range(3):\n    !echo $i",
    "x = (7\n     % 2\n     != 1)\n!ls",
    "x = '''\n!not a command\n'''\n!ls",
    "ls = 1\nls -= 1\n!ls",
    "#@title Settings\nrate = 0.1  #@param {type:'number'}",
]


def places(report):
    assert report.skipped == ()
    return [(f.code, f.cell, f.line, f.column) for f in report.findings if f.level == "warning"]


def test_places_count_all_cells_and_lines_within_one():
    report = check_files({"a.ipynb": notebook("> Title", STEP, "", "> Text", "x = 1\n" + LOOP)})
    (finding,) = report.findings
    assert (finding.cell, finding.line, finding.end_line, finding.source) == (
        5,
        3,
        3,
        ("    step(i)",),
    )
    assert [(link.cell, link.line) for link in finding.related] == [(2, 3), (5, 2)]


@pytest.mark.parametrize("magic", MAGICS)
def test_magics_are_read_in_a_cell_and_in_an_exported_script(magic):
    line = magic.count("\n") + 3
    cells = notebook(STEP, f"{magic}\n{LOOP}")
    assert places(check_files({"a.ipynb": cells})) == [("TT302", 2, line, 5)]
    assert places(check_files({"a.py": f"{STEP}{magic}\n{LOOP}"})) == [("TT302", None, line + 4, 5)]


@pytest.mark.parametrize("head", ["%%time", "%%capture out", "\n%%timeit -n1", "#@title A\n%%time"])
def test_python_under_a_cell_magic_is_checked(head):
    found = places(check_files({"a.ipynb": notebook(STEP, f"{head}\n{LOOP}")}))
    assert found == [("TT302", 2, head.count("\n") + 3, 5)]


@pytest.mark.parametrize("head", ["%%bash", "%%html", "%%writefile other.py"])
def test_other_cell_magics_hide_their_body(head):
    assert places(check_files({"a.ipynb": notebook(STEP, f"{head}\n{LOOP}it's (")})) == []


@pytest.mark.parametrize(
    ("cell", "line", "column"),
    [
        ("for i in range(100):\n    %time step(i)", 2, 11),
        ("for i in range(100):\n    y = %time step(i)", 2, 15),
        ("  for i in range(100):\n    step(i)", 2, 5),
        ("for i in range(100):\r\n    s = '\ud800😀'; step(i)", 2, 15),
    ],
)
def test_columns_are_those_of_the_cell(cell, line, column):
    text = notebook(STEP, cell, ensure_ascii=True)
    assert places(check_files({"a.ipynb": text})) == [("TT302", 2, line, column)]


def test_broken_cell_spoils_no_other():
    report = check_files({"a.ipynb": notebook(STEP, "x = ('''", LOOP, "y = ''')")})
    (skip,) = report.skipped
    assert (skip.kind, skip.partial) == ("syntax", True)
    assert "1 of cell 2" in skip.reason
    assert [finding.cell for finding in report.findings] == [3]


def test_bracket_left_open_on_the_first_line_costs_only_that_line():
    report = check_files({"a.ipynb": notebook(STEP, "x = (1 +\n" + LOOP)})
    assert [(finding.cell, finding.line) for finding in report.findings] == [(2, 3)]
    assert "line 1 of cell 2" in report.skipped[0].reason


def test_modules_of_the_project_are_imported_and_notebooks_are_not():
    files = {
        "steps.py": STEP,
        "plain.ipynb": notebook(STEP),
        "notebooks/a.ipynb": notebook(
            "import sys\nsys.path.append('..')", "from steps import step", LOOP
        ),
        "b.py": "from plain import step\n" + LOOP,
    }
    (finding,) = check_files(files).findings
    assert (finding.path, finding.related[0].path, finding.related[0].cell) == (
        "notebooks/a.ipynb",
        "steps.py",
        None,
    )


def test_function_may_have_run_before_a_later_cell_replaced_what_it_calls():
    train = "def step(n): pass\ndef train():\n    for i in range(100):\n        step(i)\ntrain()"
    report = check_files({"a.ipynb": notebook(train, STEP)})
    assert places(report) == []


@pytest.mark.parametrize(
    ("first", "level"),
    [
        ("", "note"),
        ("%tensorflow_version 1.x", "warning"),
        ("!pip install -q tensorflow==2.16.1", "dismissed"),
    ],
)
def test_version_that_a_notebook_installs_counts(first, level):
    code = "import tensorflow as tf\ntf.data.Dataset.list_files('*').map(tf.io.read_file)"
    assert [f.level for f in check_files({"a.ipynb": notebook(first, code)}).findings] == [level]


def test_format_3_and_source_as_one_string():
    cells = [{"cell_type": "heading"}, {"cell_type": "code", "input": SLOW_MAP}]
    write({"a.ipynb": json.dumps({"worksheets": [{"cells": cells}], "nbformat": 3})})
    before = Path("a.ipynb").read_text()
    assert json_report()["findings"][0]["cell"] == 2
    invoke("check", "--fix")
    assert Path("a.ipynb").read_text() == before.replace(*map(json.dumps, (SLOW_MAP, FAST_MAP)))


def test_other_kernels_hold_no_python():
    text = notebook("x <- c(1, 2) %>% sum()").replace(
        '"metadata": {},\n "nb', '"metadata": {"kernelspec": {"language": "R"}},\n "nb'
    )
    assert places(check_files({"a.ipynb": text})) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1 column 1"),
        ("[]", "no list of cells"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1"),
        ('{"cells": [\n<<<<<<< HEAD\n', "line 2"),
        (notebook("x = 1").encode("utf-16"), "UTF-8"),
    ],
)
def test_file_that_is_no_notebook_is_named(content, cause):
    write({"a.ipynb": content})
    result = invoke("check", "a.ipynb")
    assert result.exit_code == 2
    assert cause in result.stdout


def test_only_code_counts_toward_the_size_limit(monkeypatch):
    monkeypatch.setattr(source, "SIZE_LIMIT", 1000)
    image = '"outputs": [{"data": {"image/png": "' + "A" * 5000 + '"}}]'
    files = {
        "a.ipynb": notebook(SLOW_MAP).replace('"outputs": []', image),
        "b.ipynb": notebook("x = 1\n" * 200),
    }
    report = check_files(files)
    assert [(skip.path, skip.kind) for skip in report.skipped] == [("b.ipynb", "too-large")]
    assert {finding.path for finding in report.findings} == {"a.ipynb"}


CELLS = {
    "in one cell": (
        ["> é", "!ls\n" + SLOW_MAP + "x = 'é <'"],
        ["> é", "!ls\n" + FAST_MAP + "x = 'é <'"],
    ),
    "across cells": (
        [ROWS + "rows = rows.map(tf.square)", "> Text", "rows = rows.batch(8)"],
        [ROWS[:-1], "> Text", "rows = rows.batch(8)\nrows = rows.map(tf.square)"],
    ),
    "last line moves": (
        [ROWS + "rows = rows.map(tf.square)  # <é>\nrows = rows.batch(8)  # <😀>"],
        [ROWS + "rows = rows.batch(8)  # <😀>\nrows = rows.map(tf.square)  # <é>"],
    ),
    "under a cell magic": (
        [ROWS + "a = tf.ones([2])", "%%time\nfor i in range(9):\n    print(tf.exp(a))"],
        [
            ROWS + "a = tf.ones([2])",
            "%%time\nexp_result = tf.exp(a)\nfor i in range(9):\n    print(exp_result)",
        ],
    ),
}
SAVERS = {
    "Jupyter": notebook,
    "one line": lambda *cells: notebook(
        *cells, indent=None, separators=(",", ":"), ensure_ascii=True
    ),
    "Windows": lambda *cells: "\ufeff" + notebook(*cells, indent=2).replace("\n", "\r\n"),
    "other escapes": lambda *cells: notebook(*cells).replace("<", "\\u003c"),
}


@pytest.mark.parametrize("saved", SAVERS.values(), ids=SAVERS)
@pytest.mark.parametrize(("before", "after"), CELLS.values(), ids=CELLS)
def test_fix_changes_only_the_code(before, after, saved):
    write({"a.ipynb": saved(*before)})
    assert invoke("check", "--fix").exit_code == 0
    assert Path("a.ipynb").read_bytes() == saved(*after).encode()
    nbformat.validate(json.loads(Path("a.ipynb").read_bytes()))


def test_output_that_quotes_the_code_stays():
    output = json.dumps([{"output_type": "stream", "source": SLOW_MAP.splitlines(True), "n": 0}])
    outputs = f'"outputs": {output.replace("0}", "1.50}")}'
    write({"a.ipynb": notebook(SLOW_MAP).replace('"outputs": []', outputs)})
    invoke("check", "--fix")
    assert Path("a.ipynb").read_text() == notebook(FAST_MAP).replace('"outputs": []', outputs)


def test_dataset_that_a_magic_uses_is_not_changed_under_it():
    cells = notebook(
        ROWS + "rows = rows.map(tf.square)\n%timeit -n1 list(rows)\nrows = rows.batch(8)"
    )
    write({"a.ipynb": cells})
    invoke("check", "--fix")
    assert Path("a.ipynb").read_text() == cells


def test_diff_shows_the_cell():
    write({"a.ipynb": notebook("> Title", SLOW_MAP)})
    rows = invoke("check", "--diff").stdout.splitlines()
    assert rows[0].startswith("--- a/a.ipynb:cell 2")
    assert "+" + FAST_MAP.splitlines()[-1] in rows


def with_language(name, *cells):
    return json.dumps(
        json.loads(notebook(*cells)) | {"metadata": {"language_info": {"name": name}}}
    )


@pytest.mark.parametrize("language", ["pyspark", "Python3", "ipython", ""])
def test_every_python_kernel_is_read(language):
    assert len(places(check_files({"a.ipynb": with_language(language, STEP, LOOP)}))) == 1


def test_named_notebook_in_another_language_is_not_reported_clean():
    write({"a.ipynb": with_language("julia", "x = 1")})
    assert json_report()["summary"]["files"] == 0
    result = invoke("check", "a.ipynb")
    assert result.exit_code == 0  # The hook names every notebook.
    assert "julia" in result.stdout


def test_suffixes_have_no_case():
    assert len(places(check_files({"A.IPYNB": notebook(STEP, LOOP), "B.PY": STEP + LOOP}))) == 2


@pytest.mark.parametrize("name", ["A.IPYNB", "a.ipynb.bak", "a"])
def test_named_notebook_may_have_any_suffix(name):
    write({name: notebook(SLOW_MAP)})
    assert invoke("check", name).exit_code == 1
    invoke("check", name, "--fix")
    assert Path(name).read_text() == notebook(FAST_MAP)


def test_source_that_is_a_list_of_one_text_stays_one():
    def saved(text):
        return json.dumps({"cells": [{"cell_type": "code", "source": [text]}]})

    write({"a.ipynb": saved(SLOW_MAP)})
    invoke("check", "--fix")
    assert Path("a.ipynb").read_text() == saved(FAST_MAP)
