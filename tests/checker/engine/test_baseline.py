"""A baseline hides what it records, wherever that moves, and nothing else."""

import json
import shutil
from pathlib import Path

import pytest
from harness import LOOP, ROWS, SLOW_MAP, STEP, WARNING, invoke, json_report, notebook, write

pytestmark = pytest.mark.usefixtures("folder")

VERSION_1 = """{"format": "tensortune-baseline", "version": 1, "relative_to": "baseline",
 "findings": [
  {"path": "pkg/a.py", "code": "TT302", "function": "Trainer.fit", "source": "step((i,\\"a\\"))",
   "count": 1}]}"""
"""As the first release wrote it. Every later one has to read it."""
METHOD = STEP + "class Trainer:\n    def fit(self):\n        for i in range(100):\n            {}\n"


def record(files, *arguments):
    write(files)
    assert invoke("check", "--write-baseline", "known.json", *arguments).exit_code == 0


def new(*arguments, baseline="known.json"):
    findings = json_report("--baseline", baseline, *arguments)["findings"]
    return [(finding["path"], finding["line"]) for finding in findings]


def test_released_format_is_read_and_still_written():
    write({"known.json": VERSION_1, "pkg/a.py": METHOD.format("step((i, 'a'))")})
    assert new() == []
    record({})
    assert json.loads(Path("known.json").read_text()) == json.loads(VERSION_1)


def test_survives_moved_lines_and_formatting():
    record({"a.py": METHOD.format("step((i, 'a'))")})
    write(
        {"a.py": "# New.\n\n" + METHOD.format('step(\n(i, "a"),  # Why.\n)').replace("\n", "\r\n")}
    )
    result = invoke("check", "--baseline", "known.json")
    assert result.exit_code == 0
    assert json_report("--baseline", "known.json")["summary"]["baselined"] == 1


def test_survives_moved_cells():
    record({"a.ipynb": notebook(STEP, LOOP)})
    write({"a.ipynb": notebook("> Title", STEP, "x = 1", LOOP)})
    assert new() == []


def test_new_finding_shows_beside_an_old_one():
    record({"a.py": WARNING})
    write({"a.py": WARNING + "    step(i + 1)\n    step(i)\n", "b.py": WARNING})
    assert new() == [("a.py", 7), ("a.py", 8), ("b.py", 6)]


def test_level_is_no_part_of_the_identity_but_dismissed_findings_are_not_recorded():
    code = "import tensorflow as tf\ntf.data.Dataset.list_files('*').map(tf.io.read_file)\n"
    record({"a.py": code})
    assert new("--tensorflow-version", "1.15") == []
    record({}, "--tensorflow-version", "2.16")
    assert new("--tensorflow-version", "1.15") == [("a.py", 2)]


@pytest.mark.parametrize("marker", [".git/HEAD", "unmarked.txt"])
def test_holds_from_any_folder_and_in_a_copy(marker, monkeypatch, folder):
    write({marker: "", "sub/pyproject.toml": "", "sub/a.py": WARNING}, "project")
    monkeypatch.chdir("project")
    record({})
    shutil.copytree(".", folder / "copy")
    monkeypatch.chdir(folder / "copy" / "sub")
    assert new(baseline="../known.json") == new("a.py", baseline="../known.json") == []


def test_baseline_outside_the_project_holds_for_a_copy():
    record({"one/pyproject.toml": "", "one/a.py": WARNING}, "one")
    shutil.copytree("one", "two")
    assert new("two") == []


def test_projects_of_a_survey_are_told_apart():
    record({"one/.git": "", "one/a.py": WARNING, "two/.git": ""}, "--each")
    write({"two/a.py": WARNING})
    assert new("--each") == [("two/a.py", 6)]


def test_writing_for_a_part_keeps_the_rest():
    record({"a.py": WARNING, "b.py": WARNING + SLOW_MAP, "c.py": WARNING, "d.py": WARNING})
    Path("c.py").unlink()
    record({"b.py": SLOW_MAP, "d.py": b"\xff"}, "b.py", "--select", "TT3")
    record({}, "--select", "TT3")
    entries = json.loads(Path("known.json").read_text())["findings"]
    assert [(e["path"], e["code"]) for e in entries] == [
        ("a.py", "TT302"),
        ("b.py", "TT201"),
        ("d.py", "TT302"),
    ]


def test_recorded_findings_are_not_fixed():
    record({"a.py": SLOW_MAP})
    assert new("--fix") == []
    assert Path("a.py").read_text() == SLOW_MAP


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_as_windows_saves_it(encoding):
    record({"a.py": WARNING})
    write({"known.json": Path("known.json").read_text().replace("\n", "\r\n").encode(encoding)})
    assert new() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{\n<<<<<<< HEAD", "line 2"),
        ('{"version": 1, "findings": []}', "no baseline"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "upgrade"),
        (VERSION_1.replace('"count"', '"n"'), "Entry 1"),
    ],
)
@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
def test_other_file_is_an_error_and_stays(flag, content, cause):
    write({"known.json": content, "a.py": WARNING})
    result = invoke("check", flag, "known.json")
    assert (result.exit_code, Path("known.json").read_text()) == (2, content)
    assert cause in result.stderr


def test_missing_baseline_is_an_error():
    result = invoke("check", "--baseline", "known.json")
    assert result.exit_code == 2
    assert "--write-baseline" in result.stderr


def test_equal_findings_past_the_count_are_not_fixed_and_say_why():
    old = "old = rows.map(tf.square).batch(3)\n"
    record({"a.py": ROWS + old})
    text = ROWS + "new = rows.take(9).map(tf.square).batch(9)\n" + old
    write({"a.py": text})
    (finding,) = json_report("--baseline", "known.json", "--fix", "--unsafe-fixes")["findings"]
    assert "an earlier one may be the new one" in finding["message"]
    assert (finding["fix"], Path("a.py").read_text()) == (None, text)


def test_writing_keeps_the_entries_of_files_that_were_left_out():
    record({"a.py": WARNING, "v/b.py": WARNING, "w/c.py": WARNING})
    record({"a.py": "", ".gitignore": "w/"}, "--exclude", "v")
    entries = json.loads(Path("known.json").read_text())["findings"]
    assert [entry["path"] for entry in entries] == ["v/b.py", "w/c.py"]


def test_empty_name_turns_the_setting_off():
    record({"pyproject.toml": "[tool.tensortune]\nbaseline = 'known.json'", "p/a.py": WARNING})
    assert json_report()["findings"] == []
    assert new(baseline="") == new("--each", baseline="") == [("p/a.py", 6)]
