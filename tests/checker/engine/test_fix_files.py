"""Fixes keep every other byte, and write a file whole or not at all."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import FAST_MAP, ROWS, SLOW_MAP, WARNING, invoke, json_report, write

from tensortune.checker.engine import fix_loop

pytestmark = pytest.mark.usefixtures("folder")

BEFORE = (
    ROWS + "# {0}\f\nrows = rows.map(lambda x: x * 2)  # {0}  \nx = '{0}'; rows = rows.take(9)\n"
)
BEFORE += "rows = rows.batch(8)\nprint('{0}')"
AFTER = ROWS + "# {0}\f\nx = '{0}'; rows = rows.take(9)\nrows = rows.batch(8)\n"
AFTER += "rows = rows.map(lambda x: x * 2)  # {0}  \nprint('{0}')"
SAVED = {
    "utf-8": ("", "数据😀\u2028\x85"),
    "utf-8-sig": ("", "é"),
    "latin-1": ("# coding: latin-1\n", "café\x85"),
    "gbk": ("# coding: gbk\n", "数据"),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", SAVED)
def test_encoding_and_line_ends_stay(encoding, ending):
    head, word = SAVED[encoding]
    before, after = (
        (head + text.format(word)).replace("\n", ending).encode(encoding)
        for text in (BEFORE, AFTER)
    )
    write({"a.py": before})
    assert invoke("check", "--fix").exit_code == 0
    assert Path("a.py").read_bytes() == after


def test_mixed_line_ends_stay():
    write({"a.py": SLOW_MAP.replace("\n", "\r\n", 1) + "x = 1\r"})
    invoke("check", "--fix")
    assert Path("a.py").read_bytes() == (FAST_MAP.replace("\n", "\r\n", 1) + "x = 1\r").encode()


def test_encoding_that_does_not_give_its_bytes_back_is_refused():
    before = b"# coding: cp932\n# \x87\x90\n" + SLOW_MAP.encode()
    write({"a.py": before})
    result = invoke("check", "--fix")
    assert (result.exit_code, Path("a.py").read_bytes()) == (2, before)
    assert "a.py was not fixed: cp932" in result.stderr


def test_mode_and_link_stay_and_nothing_is_left_behind(folder):
    write({"real/code.txt": SLOW_MAP})
    os.chmod("real/code.txt", 0o750)
    os.utime("real/code.txt", (1, 1))
    os.symlink("real/code.txt", "a.py")
    invoke("check", "--fix")
    status = os.stat("a.py")
    assert os.readlink("a.py") == "real/code.txt"
    assert (Path("a.py").read_text(), status.st_mode & 0o777) == (FAST_MAP, 0o750)
    assert status.st_mtime > 1
    assert sorted(path.name for path in folder.rglob("*")) == ["a.py", "code.txt", "real"]


def test_report_and_status_are_of_what_remains():
    write({"a.py": SLOW_MAP, "b.py": WARNING})
    report = json_report("--fix")
    assert [finding["path"] for finding in report["findings"]] == ["b.py"]
    assert report["summary"]["fixed"] == 1
    assert invoke("check", "--fix").exit_code == 1
    assert invoke("check", "--fix", "--unsafe-fixes").exit_code == 0


@pytest.mark.parametrize("flags", [[], ["--unsafe-fixes"], ["--diff", "--fix"], ["b.py", "--fix"]])
def test_nothing_else_writes(flags):
    write({"a.py": SLOW_MAP, "b.py": ""})
    invoke("check", *flags)
    assert Path("a.py").read_text() == SLOW_MAP


@pytest.mark.parametrize("rest", ["x = = 1\n", "print 'old'\n"])
def test_file_that_was_not_read_as_it_stands_has_no_fix(rest):
    write({"a.py": SLOW_MAP + rest})
    (finding,) = json_report("--fix", "--unsafe-fixes")["findings"]
    assert (finding["fix"], Path("a.py").read_text()) == (None, SLOW_MAP + rest)


def test_read_only_file_is_named_and_the_others_are_fixed():
    write({"a.py": SLOW_MAP, "b.py": SLOW_MAP})
    os.chmod("a.py", 0o444)
    result = invoke("check", "--fix")
    assert (Path("a.py").read_text(), Path("b.py").read_text()) == (SLOW_MAP, FAST_MAP)
    assert (result.exit_code, result.stderr) == (2, "a.py was not fixed: it is read-only.\n")
    assert "a.py:3" in result.stdout


@pytest.mark.parametrize(("owner", "step"), [(fix_loop.FixLoop, "add_round"), (os, "fsync")])
def test_file_that_changes_meanwhile_keeps_that_change(monkeypatch, folder, owner, step):
    real = getattr(owner, step)

    def edit_first(*arguments):
        Path("a.py").write_text(SLOW_MAP + "# Saved meanwhile.\n")
        return real(*arguments)

    write({"a.py": SLOW_MAP})
    monkeypatch.setattr(owner, step, edit_first)
    result = invoke("check", "--fix")
    assert Path("a.py").read_text() == SLOW_MAP + "# Saved meanwhile.\n"
    assert (result.exit_code, os.listdir()) == (2, ["a.py"])
    assert "changed during the run" in result.stderr


def test_full_disk_leaves_the_file_whole(monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    write({"a.py": SLOW_MAP})
    monkeypatch.setattr(os, "fsync", fail)
    result = invoke("check", "--fix")
    assert (result.exit_code, Path("a.py").read_text(), os.listdir()) == (2, SLOW_MAP, ["a.py"])
    assert "No space left" in result.stderr


@pytest.mark.parametrize("name", ["a.py", "two words.py", 'odd"\n@@ name.py', "数据.py"])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\n"), ("latin-1", "\r\n")])
def test_git_applies_the_diff_as_fix_would(name, encoding, ending):
    head, word = SAVED[encoding]
    before, after = (
        (head + text.format(word)).replace("\n", ending).encode(encoding)
        for text in (BEFORE, AFTER)
    )
    write({name: before})
    subprocess.run(["git", "init", "-q"], check=True)
    result = invoke("check", "--diff")
    assert (result.exit_code, Path(name).read_bytes()) == (1, before)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=result.stdout_bytes, check=True)
    assert Path(name).read_bytes() == after
    result = invoke("check", "--diff")
    assert (result.exit_code, result.stdout) == (0, "")


def test_diff_holds_nothing_that_a_terminal_obeys():
    write({"a.py": SLOW_MAP + "# \x1b[2J\x07\n"})
    assert r" # \x1b[2J\x07" in invoke("check", "--diff").stdout.splitlines()


def test_many_fixes_in_one_file_take_one_run():
    line = "rows = tf.data.Dataset.range(9){}\n"
    write({"a.py": ROWS + line.format(".map(tf.square).batch(4)") * 300})
    assert json_report("--fix")["summary"]["fixed"] == 300
    assert Path("a.py").read_text() == ROWS + line.format(".batch(4).map(tf.square)") * 300


@pytest.mark.parametrize("flags", ["--diff", "--fix", "--fix --format json"])
def test_run_says_what_it_left_unfixed(folder, flags):
    unsafe = SLOW_MAP.replace("x * 2", "x * factor")
    write({"a.py": unsafe, "b.py": SLOW_MAP + "print 1\n", "c.py": SLOW_MAP + "x = = 1\n"})
    result = invoke("check", *flags.split())
    assert result.output.count("`--fix --unsafe-fixes` would fix 1 finding") == 1
    assert "b.py gets no fixes: it is Python 2" in result.stderr
    assert "c.py gets no fixes: it was only partly read" in result.stderr
