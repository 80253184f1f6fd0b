"""The places where a search was cut short reach every report."""

import json
import multiprocessing

import pytest
from harness import invoke, json_report, write

import tensortune
from tensortune.checker.engine import incremental, survey
from tensortune.core.results.check import Limit

REASON = "the calls go too deep"


@pytest.fixture(autouse=True)
def judged_parts(folder, monkeypatch):
    """Every file reaches limits: out of order, and one of them twice."""
    parts = []

    def judge(task, real=incremental.judge):
        judged = real(task)
        parts.append(task.part)
        for path in reversed(task.part):
            for line, code in [(7, "TT302"), (2, "TT101"), (7, "TT302")]:
                judged.limits += [Limit(path, None, line, code, REASON)] * (code in task.codes)
        return judged

    monkeypatch.setattr(incremental, "judge", judge)
    files = dict.fromkeys(["one/a.py", "one/b.py", "two/c.py"], "import tensorflow")
    write({".git/HEAD": "", **files})
    return parts


def places(*arguments):
    return [(limit["path"], limit["line"]) for limit in json_report(*arguments)["limits"]]


def test_each_is_listed_once_in_order():
    assert places("one") == [("one/a.py", 2), ("one/a.py", 7), ("one/b.py", 2), ("one/b.py", 7)]
    first = {"path": "one/a.py", "cell": None, "line": 2, "code": "TT101", "reason": REASON}
    assert json_report()["limits"][0] == first


def test_they_survive_the_cache(judged_parts):
    cold = tensortune.check().limits
    judged_parts.clear()
    assert tensortune.check().limits == cold
    assert (len(cold), judged_parts) == (6, [])


def test_they_cover_the_given_paths_and_rules():
    assert places("one/b.py", "--ignore", "TT101") == [("one/b.py", 7)]
    report = tensortune.check("two", per_file_ignores={"c.py": ["TT3"]})
    assert report.limits == (Limit("two/c.py", None, 2, "TT101", REASON),)


def test_paths_start_at_the_working_folder(monkeypatch):
    monkeypatch.chdir("two")
    assert places() == [("c.py", 2), ("c.py", 7)]


def test_a_survey_lists_those_of_every_project(monkeypatch):
    monkeypatch.setattr(survey, "multiprocessing", multiprocessing.get_context("fork"))
    assert places("--each") == places() != []


@pytest.mark.parametrize("flags", [[], ["--format", "concise"], ["--diff"]])
def test_summary_counts_them_and_the_status_stays(flags):
    result = invoke("check", *flags)
    assert (result.exit_code, "cut short in 6 places" in result.output) == (0, True)


def test_sarif_and_html_name_them():
    (run,) = json.loads(invoke("check", "two", "--format", "sarif").stdout)["runs"]
    (invocation,) = run["invocations"]
    rules = [each["associatedRule"]["id"] for each in invocation["toolExecutionNotifications"]]
    assert (rules, invocation["executionSuccessful"]) == (["TT101", "TT302"], True)
    page = invoke("check", "two", "--format", "html").stdout
    assert "two/c.py:7" in page
    assert REASON in page
