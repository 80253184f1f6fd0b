"""The text and concise reports."""

from dataclasses import replace

import pytest
from samples import SAFE, UNSAFE, finding, in_notebook, mixed, rendered, report, survey

from tensortune.core.results.check import Level, Surveyed

TABLES = """\
Project     Files  Warnings  Notes  Skipped  Seconds
all/broken  failed: it ran out of memory
all/clean       3         0      0        0      0.0
all/gan      1200         1      1        1     12.3
all/gan-2      10         1      0        0      2.0

Rule                           Warnings  Notes  Projects
TT201 map-before-batch                0      0         0
TT202 serial-map                      0      1         1
TT302 varying-python-argument         2      0         2
"""


def test_warning_in_a_notebook_names_its_cells_and_its_fix():
    assert rendered("text", report(in_notebook())).splitlines() == [
        "nb.ipynb:cell 3:6:5: warning TT302 Each `i` forces a trace",
        "  6 | step(i)",
        "    | ^^^^^^^",
        "  steps.py:3:1: `step` is compiled: def step(n):",
        "  nb.ipynb:cell 2:5:1: repeated by this loop: for i in range(100):",
        "  instead: Pass a tensor.",
        "  safe fix: Wrap `i` in a tensor",
        "",
        "Checked 2 files: 1 warning, 0 notes, 0 dismissed.",
        "`--fix` would fix 1 finding.",
    ]


def test_note_marks_its_fix():
    assert "\n\ndata.py:6:5: note TT202 One core [unsafe fix]\n" in rendered("text", mixed())


def test_concise_has_a_line_for_each_and_one_for_the_summary():
    assert rendered("concise", mixed()).splitlines() == [
        "data.py:6:5: note TT202 One core [unsafe fix]",
        "nb.ipynb:cell 3:6:5: warning TT302 Each `i` forces a trace [safe fix]",
        "train.py:6:5: warning TT302 Each `i` forces a trace [unsafe fix]",
        "zoo/input.py:6:5: warning TT201 Each `i` forces a trace",
        "huge.py: skipped: 11 MB is over the limit",
        "old.py: partly checked: line 3 does not parse",
        "Checked 2 files: 3 warnings, 1 note, 1 dismissed; 1 skipped. `--level all` lists them "
        "all. `--fix` would fix 1 finding, and 2 more with `--unsafe-fixes`.",
    ]


@pytest.mark.parametrize(
    ("counts", "ending"),
    [
        ({}, "."),
        ({"baselined": 4}, "; 4 baselined."),
        ({"suppressed": 1, "baselined": 2, "fixed": 3}, "; 1 suppressed, 2 baselined, 3 fixed."),
    ],
)
def test_summary_counts_what_was_set_aside(counts, ending):
    text = rendered("text", report(notices=("For standard error",), **counts))
    assert text == f"Checked 2 files: 0 warnings, 0 notes, 0 dismissed{ending}\n"


def test_only_the_fixes_of_shown_findings_are_offered():
    both = report(finding(fix=UNSAFE), finding(level=Level.NOTE, fix=SAFE))
    text = rendered("text", both, Level.WARNING)
    assert text.endswith("\n`--fix --unsafe-fixes` would fix 1 finding.\n")


@pytest.mark.parametrize("form", ["text", "concise"])
def test_survey_ends_with_its_tables(form):
    text = rendered(form, survey())
    assert text.endswith(f"\n\n{TABLES}")
    assert (
        "1,213 files in 4 projects: 2 warnings, 1 note, 1 dismissed; 1 skipped, 1 project" in text
    )


def test_survey_of_nothing_has_its_heads():
    assert "\nProject  Files  Warnings" in rendered("text", report(projects=()))


def test_wide_and_long_names_leave_the_columns_in_line():
    projects = [Surveyed(name, 1, 0, {}, 0.0) for name in ("训练", "abcd", "x" * 300)]
    lines = rendered("text", replace(survey(), projects=tuple(projects))).splitlines()
    wide, plain = (next(x for x in lines if x.startswith(name)) for name in ("训练", "abcd"))
    assert wide.replace("训练", "abcd") == plain
    assert len(plain) < 120
