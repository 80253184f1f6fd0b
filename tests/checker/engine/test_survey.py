"""`--each`: many projects, each on its own."""

import multiprocessing
import os
import signal
import time
from pathlib import Path

import pytest
from harness import FAST_MAP, LOOP, SLOW_MAP, STEP, WARNING, invoke, json_report, write

from tensortune.checker.engine import run, survey

pytestmark = pytest.mark.usefixtures("folder")


def test_projects_do_not_see_one_another():
    write({".git/HEAD": "", "one/steps.py": STEP, "two/a.py": "from steps import step\n" + LOOP})
    assert len(json_report()["findings"]) == 1
    assert json_report("--each")["findings"] == []


def test_findings_are_those_of_separate_runs_in_order():
    names = ["a", "a-b", "a.b", "b"]
    write({f"all/{name}/x.py": WARNING + SLOW_MAP for name in names})
    write({"all/.hidden/x.py": WARNING, "all/env/x.py": WARNING, "all/env/pyvenv.cfg": ""})
    alone = [finding for name in names for finding in json_report(f"all/{name}")["findings"]]
    report = json_report("--each", "all")
    assert report["findings"] == sorted(alone, key=lambda finding: finding["path"])
    assert report["summary"]["warning"] == 8
    assert len(report["projects"]) == 4


def test_progress_goes_to_standard_error_and_tables_end_the_report():
    write({"one/a.py": WARNING, "two/readme.txt": ""})
    result = invoke("check", "--each")
    assert result.exit_code == 1
    assert [line.split(":")[0] for line in result.stderr.splitlines()] == [
        "Checked 1 of 2 projects",
        "Checked 2 of 2 projects",
    ]
    tables = result.stdout.partition("instead:")[2]
    assert all(word in tables for word in ("one", "two", "TT101", "TT302"))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "status -9"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: time.sleep(600), "took over"),
    ],
)
def test_bad_project_is_named_and_the_others_are_checked(monkeypatch, fault, cause):
    def discover(root, *arguments, real=run.discover):
        return fault() if root.name == "bad" else real(root, *arguments)

    write({"bad/a.py": WARNING, "good/a.py": WARNING})
    monkeypatch.setattr(run, "discover", discover)
    monkeypatch.setattr(survey, "multiprocessing", multiprocessing.get_context("fork"))
    monkeypatch.setattr(survey, "TIMEOUT_SECONDS", 5)
    report = json_report("--each")
    (skip,) = report["skipped"]
    assert (skip["path"], cause in skip["reason"]) == ("bad", True)
    assert [finding["path"] for finding in report["findings"]] == ["good/a.py"]


def test_workers_that_start_afresh_give_the_same(monkeypatch):
    write({"one/a.py": WARNING, "two/a.py": SLOW_MAP})
    expected = json_report("--each", "--exclude", "b.py")["findings"]
    monkeypatch.setattr(survey, "multiprocessing", multiprocessing.get_context("spawn"))
    assert json_report("--each", "--exclude", "b.py", "--no-cache")["findings"] == expected


def test_projects_settings_neither_end_the_survey_nor_change_files():
    write({"one/pyproject.toml": "[tool.tensortune]\nselct = []", "two/a.py": SLOW_MAP})
    write({"two/pyproject.toml": "[tool.tensortune]\nfix = true\noutput = 'a.txt'"})
    report = json_report("--each")
    assert "Did you mean select?" in report["skipped"][0]["reason"]
    assert (len(report["findings"]), Path("two/a.py").read_text()) == (1, SLOW_MAP)


def test_diff_and_fix():
    write({"one/a.py": SLOW_MAP, "two/a.py": SLOW_MAP})
    result = invoke("check", "--each", "--diff")
    assert (result.exit_code, result.stdout.count("+++ b/")) == (1, 2)
    assert json_report("--each", "--fix")["summary"]["fixed"] == 2
    assert Path("two/a.py").read_text() == FAST_MAP


@pytest.mark.parametrize(("path", "cause"), [(".", "no subfolders"), ("a.py", "Not a directory")])
def test_path_without_projects_is_an_error(path, cause):
    write({"a.py": WARNING})
    result = invoke("check", "--each", path)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_survey_fails_only_if_every_project_does():
    write({f"{name}/pyproject.toml": "[tool.tensortune]\nselct = []" for name in "ab"})
    assert invoke("check", "--each").exit_code == 2
    write({"c/a.py": ""})
    assert invoke("check", "--each").exit_code == 0
