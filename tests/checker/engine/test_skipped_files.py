"""What cannot be read is named with its cause, and the rest is still checked."""

import errno
import os
from pathlib import Path

import pytest
from harness import WARNING, invoke, json_report, write

from tensortune.checker.engine import loader
from tensortune.checker.engine.run import check
from tensortune.core.results.check import Level

pytestmark = pytest.mark.usefixtures("folder")


def assert_skipped(kind, cause):
    write({"good.py": WARNING})
    report = json_report()
    (skip,) = report["skipped"]
    assert (skip["path"], skip["kind"], skip["partial"]) == ("bad.py", kind, False)
    assert cause in skip["reason"]
    assert [finding["path"] for finding in report["findings"]] == ["good.py"]
    for form in ("text", "concise"):
        result = invoke("check", "--format", form)
        assert result.exit_code == 1
        assert f"bad.py: skipped: {skip['reason']}" in result.stdout
    assert invoke("check", "bad.py").exit_code == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n\nx = 'caf\xe9'\n", "line 3 is not valid utf-8"),
        (b"# caf\xe9\n", "encoding"),
        (b"# coding: klingon\n", "klingon"),
        (b"# coding: hex\n", "hex"),
        (b"# coding: ascii\nx = '\xe9'\n", "line 2 is not valid ascii"),
        (WARNING.encode("utf-16"), "UTF-16"),
        (bytes(range(256)), "binary"),
    ],
)
def test_undecodable(content, cause):
    write({"bad.py": content})
    assert_skipped("undecodable", cause)


def test_too_large():
    write({"bad.py": "weights = [0.5,"})
    os.truncate("bad.py", 50_000_000)
    assert_skipped("too-large", "50 MB is over the limit")


def test_unreadable(monkeypatch):
    def read_bytes(path, real=Path.read_bytes):
        if path.name == "bad.py":  # Permissions would not stop a superuser.
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    write({"bad.py": WARNING})
    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    assert_skipped("unreadable", "Permission denied")


def test_text_that_is_not_python():
    write({"bad.py": "<p>Not found</p>\n" * 500})
    assert_skipped("syntax", "line 1")


def test_failure_on_one_file_does_not_end_the_run(monkeypatch):
    def lower_module(parsed, real=loader.lower_module):
        if "poison" in parsed.text:
            raise KeyError("poison")
        return real(parsed)

    write({"bad.py": "poison = 1\n"})
    monkeypatch.setattr(loader, "lower_module", lower_module)
    assert_skipped("internal-error", "KeyError")


def test_partly_read_file_that_was_asked_for_is_no_failure():
    write({"a.py": "x = = 1\ny = 2\n"})
    result = invoke("check", "a.py")
    assert result.exit_code == 0
    assert "a.py: partly checked" in result.stdout


def test_too_many_tokens():
    write({"bad.py": "weights = [" + "1," * 600_000 + "]"})
    assert_skipped("too-large", "limit of 1,000,000 tokens")


def test_large_but_simple_file_is_checked():
    write({"blob.py": "BLOB = b'" + "A" * 3_000_000 + "'\n" + WARNING})
    report = check(["blob.py"], jobs=1)
    assert report.skipped == ()
    assert "blob.py" in [finding.path for finding in report.shown(Level.WARNING)]


def test_no_break_spaces_lose_nothing():
    write({"clean/train.py": WARNING, "pasted/train.py": WARNING.replace(" ", "\xa0")})
    clean, pasted = (check([folder], jobs=1) for folder in ("clean", "pasted"))
    assert pasted.skipped == ()
    assert clean.findings
    assert [(f.code, f.line, f.column) for f in pasted.findings] == [
        (f.code, f.line, f.column) for f in clean.findings
    ]


@pytest.mark.parametrize("flags", ["--format=text", "--format=concise", "--diff"])
def test_files_outside_the_paths_share_one_line(flags):
    write({f"{name}.py": b"\xff" for name in ("a", "b", "c", "d", "src/e")} | {".git/HEAD": ""})
    lines = [line for line in invoke("check", "src", flags).output.splitlines() if ".py" in line]
    assert len(lines) == 2
    assert lines[0].startswith("src/e.py: ")
    assert "4 files outside the given paths (a.py, b.py, c.py, ...)" in lines[1]
    assert len(json_report("src")["skipped"]) == 5


def test_named_file_that_is_excluded_is_pointed_out():
    write({"a.py": WARNING})
    result = invoke("check", "a.py", "--exclude", "a.py")
    assert (result.exit_code, result.stderr) == (0, "a.py is excluded, and was not checked.\n")
