"""`tools/show_ir.py` prints the IR, and what the analysis knows about one place."""

import runpy
import sys
from textwrap import dedent

import pytest
from harness import EXAMPLE, ROOT
from projects import write_project

PROJECT = {
    "main.py": """
        from lib import scale
        total = 0
        for i in range(10):
            if i > 2:
                total += scale(i)
        """,
    "lib.py": """
        import numpy as np
        def scale(x, by=2):
            return np.multiply(x, by, dtype="f")
        """,
    "binary.py": "\0",
}


@pytest.fixture
def show(folder, monkeypatch, capsys):
    """Run the tool, and return all that it printed."""
    write_project(folder, PROJECT)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["show_ir.py", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(ROOT / "tools" / "show_ir.py"), run_name="__main__")
        assert stop.value.code == status
        return "".join(capsys.readouterr())

    return run


def test_values_are_indented_under_their_regions(show):
    assert show("main.py") == dedent("""\
        module <module>  # line 1
          %0 = IMPORT lib.scale  # bound to scale
          %1 = CONST 0
          %2 = FREE range
          %3 = CONST 10
          %4 = CALL callee=%2 %3  # line 3
          FOR %4:  # line 3
            %5 = LOOP_PHI total initial=%1 update=%12  # bound to total
            %6 = LOOP_PHI i update=%7  # bound to i
            %7 = ELEMENT iterable=%4
            %8 = CONST 2
            %9 = OP '>' %7 %8
            THEN %9:  # line 4
              %10 = CALL callee=%0 %7  # line 5
              %11 = OP '+' %5 %10  # line 5
            %12 = PHI if %9 %11 %5
        """)


def test_a_line_is_explained_with_the_loops_of_other_files(show):
    assert show("lib.py", "--at", "3") == dedent("""\
        in scale:
          %5 = CALL callee=%3 %0 %1 dtype=%4
            points to: Allocation(NumPy value, scale%5, numpy.multiply)
            callees: External(numpy.multiply)
            in the for loop at main.py:3, through scale: variant
            %3 = ATTR multiply base=%2
              points to: External(numpy.multiply)
              library names: numpy.multiply
              in the for loop at main.py:3, through scale: invariant
            %0 = PARAM x
              points to: Allocation(int, <module>%4, builtins.range)
              in the for loop at main.py:3, through scale: variant
            %1 = PARAM by
              points to: Allocation(int, <module>%1)
              in the for loop at main.py:3, through scale: invariant
        """)


@pytest.mark.parametrize(("place", "value"), [("3:16", "%3 = ATTR"), ("3:24", "%5 = CALL")])
def test_a_column_picks_the_innermost_value(show, place, value):
    assert show("lib.py", "--at", place).startswith(f"in scale:\n  {value}")


def test_a_definition_shows_its_callers(show):
    assert "callers: main.py:5" in show("lib.py", "--at", "2")


def test_the_project_can_be_named(show, folder):
    write_project(folder, {"sub/run.py": "from lib import scale\nscale(1)"})
    found = "callees: Function(scale at lib.py:2)"
    assert found in show("sub/run.py", "--at", "2", "--project", ".")
    assert found not in show("sub/run.py", "--at", "2", "--project", "sub")
    assert "does not lie in" in show("lib.py", "--project", "sub", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.py", "does not exist"),
        ("binary.py", "was not read"),
        ("lib.py --at 99", "no call, attribute or definition"),
        ("lib.py --at x", "is not LINE or LINE:COLUMN"),
    ],
)
def test_mistakes_are_named(show, arguments, message):
    assert message in show(*arguments.split(), status=2)


def test_every_file_of_the_example_prints(show):
    files = sorted(EXAMPLE.glob("*.py"))
    assert files
    for file in files:
        assert show(file).startswith("module <module>")
