"""The work grows linearly with a file. Calls are counted, as times depend on the machine."""

import difflib
import importlib
import itertools
import sys
import threading
from pathlib import Path

import pytest
from harness import ROOT
from hypothesis import given
from hypothesis import strategies as st

from tensortune.checker.engine import diagnostics, diffs
from tensortune.checker.engine.run import check
from tensortune.checker.rules.registry import RULES

pytestmark = pytest.mark.usefixtures("folder")

CELLS = 250
READ = "plain rebound loops magics errors fields aliases globals exits".split()
FIXED = ["fixable", "half-fixable", "commented"]
CASES = [*((case, ".ipynb") for case in READ + FIXED), ("fixable", ".py")]


def calls_of_check():
    counter = itertools.count()

    def count(frame, event, argument):
        next(counter)

    threading.setprofile(count)
    sys.setprofile(count)
    try:
        check(["."], no_cache=True, jobs=1, diff=True)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return next(counter)


@pytest.mark.parametrize(("case", "suffix"), CASES)
def test_later_cells_cost_no_more_than_earlier_ones(case, suffix, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    growth, calls = importlib.import_module("growth"), []
    for count in (1, CELLS, 2 * CELLS, 3 * CELLS):  # The first fills the tables that are kept.
        growth.write_case(Path(), case, count, suffix)
        calls.append(calls_of_check())
    earlier, later = calls[2] - calls[1], calls[3] - calls[2]
    assert CELLS < later < 1.05 * earlier


LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"d\n"]), max_size=40)


@given(LINES, LINES)
def test_patch_of_a_short_file_is_that_of_difflib(old, new):
    rows = difflib.diff_bytes(difflib.unified_diff, old, new, b"a/a.py", b"b/a.py")
    assert b"".join(diffs.file_diffs(Path("a.py"), b"".join(old), b"".join(new))) == b"".join(rows)


def test_patch_finds_its_place_after_more_new_lines_than_it_compares_at_once():
    kept, added = (
        b"".join(b"%s%d\n" % (name, n) for n in range(3 * diffs.WINDOW_LINES))
        for name in (b"kept", b"added")
    )
    (patch,) = diffs.file_diffs(Path("a.py"), kept, added + kept)
    assert (patch.count(b"\n+added"), patch.count(b"\n-")) == (3 * diffs.WINDOW_LINES, 0)


COPIES = 40


@pytest.mark.parametrize("in_function", [False, True], ids=["script", "function"])
@pytest.mark.parametrize("code", [rule.code for rule in RULES])
def test_later_copies_of_a_slow_example_cost_no_more_to_judge(code, in_function, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(diagnostics.Text, "fix", lambda *_: None)
    growth, calls = importlib.import_module("growth"), []
    for count in (1, COPIES, 2 * COPIES, 3 * COPIES):
        growth.write_case(Path(), code, count, ".py", in_function)
        calls.append(calls_of_check())
    earlier, later = calls[2] - calls[1], calls[3] - calls[2]
    assert COPIES < later < 1.02 * earlier
