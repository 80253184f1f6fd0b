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
def analysed_components(folder, monkeypatch):
    """Every file reaches limits: out of order, and one of them twice."""
    components = []

    def run_rules(task, real=incremental.run_rules):
        results = real(task)
        components.append(task.component)
        for path in reversed(task.component):
            for line, code in [(7, "TT302"), (2, "TT101"), (7, "TT302")]:
                if code in task.codes:
                    results.limits.append(Limit(path, None, line, code, REASON))
        return results

    monkeypatch.setattr(incremental, "run_rules", run_rules)
    files = dict.fromkeys(["one/a.py", "one/b.py", "two/c.py"], "import tensorflow")
    write({".git/HEAD": "", **files})
    return components


def places(*arguments):
    return [(limit["path"], limit["line"]) for limit in json_report(*arguments)["limits"]]


def test_each_is_listed_once_in_order():
    assert places("one") == [("one/a.py", 2), ("one/a.py", 7), ("one/b.py", 2), ("one/b.py", 7)]
    first = {"path": "one/a.py", "cell": None, "line": 2, "code": "TT101", "reason": REASON}
    assert json_report()["limits"][0] == first


def test_they_survive_the_cache(analysed_components):
    cold = tensortune.check().limits
    analysed_components.clear()
    assert tensortune.check().limits == cold
    assert (len(cold), analysed_components) == (6, [])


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
