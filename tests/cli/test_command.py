"""The command's flags, formats and exit statuses."""

import json
from pathlib import Path

import pytest
from harness import EXAMPLE, LOOP, STEP, WARNING, example_files, invoke, json_report, write

from tensortune import __version__
from tensortune.checker.engine import run
from tensortune.checker.rules.registry import RULES
from tensortune.graph.rules import RULES as GRAPH_RULES

pytestmark = pytest.mark.usefixtures("folder")

CODES = ["TT101", "TT201", "TT202", "TT301", "TT302"]
NOTE = STEP + "@tf.function\ndef outer():\n    for i, _ in enumerate(layers):\n        step(i)\n"
DISMISSED = STEP + "for flag in [True, False]:\n    step(flag)\n"


@pytest.fixture
def example(folder):
    write(example_files())


def codes(*arguments):
    return sorted(finding["code"] for finding in json_report(*arguments)["findings"])


def test_version():
    result = invoke("--version")
    assert (result.exit_code, result.stdout) == (0, f"tensortune {__version__}\n")


@pytest.mark.parametrize("command", [[], ["check"], ["rule"]])
def test_help(command):
    result = invoke(*command, "-h")
    assert result.exit_code == 0
    assert result.stdout.startswith("Usage:")


def test_rule_lists_each_rule_on_a_line():
    rows = [line.split()[:2] for line in invoke("rule").stdout.splitlines()]
    assert rows == [[rule.code, rule.name] for rule in [*RULES, *GRAPH_RULES]]


@pytest.mark.parametrize("selector", ["TT202", "tt202", "serial-map", "serial", "TT2"])
def test_rule_explains_by_code_name_or_prefix(selector):
    documents = {rule.code: rule.document for rule in RULES}
    output = invoke("rule", selector).stdout
    assert documents["TT202"] in output
    assert documents["TT302"] not in output


@pytest.mark.parametrize(
    ("source", "flags", "status"),
    [
        ("", [], 0),
        (WARNING, [], 1),
        (WARNING, ["--format", "json"], 1),
        (WARNING, ["--ignore", "TT302"], 0),
        (WARNING, ["--no-cache", "--jobs", "2"], 1),
        (NOTE, [], 0),
        (NOTE, ["--fail-on", "note"], 1),
        (NOTE, ["--fail-on", "note", "--level", "warning"], 0),
        (DISMISSED, ["--fail-on", "note", "--level", "all"], 0),
    ],
)
def test_exit_status(source, flags, status):
    write({"a.py": source})
    result = invoke("check", *flags)
    assert (result.exit_code, result.stderr) == (status, "")


@pytest.mark.parametrize(
    ("flags", "levels"),
    [
        (["--level", "warning"], ["warning"]),
        ([], ["warning", "note"]),
        (["--level", "all"], ["warning", "note", "dismissed"]),
    ],
)
def test_level_hides_findings_but_the_summary_counts_them(flags, levels):
    write({"a.py": WARNING, "b.py": NOTE, "c.py": DISMISSED})
    assert [finding["level"] for finding in json_report(*flags)["findings"]] == levels
    for form in ("text", "concise"):
        output = invoke("check", "--format", form, *flags).stdout
        assert output.count(" TT302 ") == len(levels)
        assert "3 files: 1 warning, 1 note, 1 dismissed" in output


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], CODES),
        (["--select", "TT101"], ["TT101"]),
        (["--select", "tt3"], ["TT301", "TT302"]),
        (["--select", "serial-map, TT101"], ["TT101", "TT202"]),
        (["--select", "TT101", "--select", "map"], ["TT101", "TT201"]),
        (["--ignore", "TT2,TT3"], ["TT101"]),
        (["--select", "TT2", "--ignore", "TT202"], ["TT201"]),
    ],
)
def test_select_and_ignore(example, flags, expected):
    assert codes(*flags) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "missing.py"], "missing.py does not exist"),
        (["check", "a.py/inner"], "does not exist"),
        (["check", "x" * 300], "does not exist"),
        (["check", "--select", "TT999"], "'TT999'"),
        (["check", "--ignore", "seral-map"], "Did you mean serial-map?"),
        (["check", "--tensorflow-version", "latest"], "'latest' is no TensorFlow version"),
        (["check", "--tensorflow-version", ""], "'' is no TensorFlow version"),
        (["check", "--exclude", "!"], "'!' is not a valid pattern"),
        (["check", "--jobs", "0"], "--jobs"),
        (["check", "--level", "error"], "'error'"),
        (["check", "--format", "xml"], "'xml'"),
        (["check", "--output", "missing/report.txt"], "Cannot write missing"),
        (["check", "--output", "a.py"], "a.py is Python source"),
        (["check", "--frobnicate"], "--frobnicate"),
        (["rule", "TT999"], "'TT999'"),
        (["chek"], "chek"),
    ],
)
def test_wrong_usage_names_its_cause(arguments, cause):
    write({"a.py": WARNING})
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert Path("a.py").read_text() == WARNING


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 2), (KeyboardInterrupt, 130)])
def test_failure_is_never_mistaken_for_findings(monkeypatch, error, status):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(run.CheckRun, "report", fail)
    assert invoke("check").exit_code == status


def test_text_shows_the_line_the_chain_and_the_advice():
    write({"a.py": WARNING})
    finding, summary = invoke("check").stdout.split("\n\n")
    headline, source, marks, *chain, advice, fix = finding.splitlines()
    assert headline.startswith("a.py:6:5: warning TT302 ")
    assert (source, marks) == ("  6 | step(i)", "    | ^^^^^^^")
    assert chain[-1].startswith("  a.py:5:1: ")
    assert chain[-1].endswith("for i in range(100):")
    assert advice.startswith("  instead: ")
    assert fix.startswith("  unsafe fix: Pass `tf.constant")
    assert summary.startswith("Checked 1 file: 1 warning, 0 notes, 0 dismissed.")


@pytest.mark.parametrize(
    ("before", "columns"), [("x = '数据'; ", 12), ("x =\t1; ", 10), (f"x = '{'a' * 300}'; ", 20)]
)
def test_marks_stand_under_the_span(before, columns):
    write({"a.py": f"{STEP}for i in range(100):\n    {before}step(i)\n"})
    source, marks = invoke("check").stdout.splitlines()[1:3]
    assert source.endswith("step(i)")
    assert marks == f"    | {' ' * columns}^^^^^^^"


def test_concise_gives_a_line_a_finding(example):
    *lines, summary = invoke("check", "--format", "concise").stdout.splitlines()
    assert sorted(line.split()[2] for line in lines) == CODES
    assert summary.startswith("Checked 6 files: 5 warnings")


def test_json_keys_and_values():
    write({"a.py": WARNING, "b.py": b"\xff\n"})
    report = json_report()
    (finding,), (skip,) = report["findings"], report["skipped"]
    expected = {"code": "TT302", "name": "varying-python-argument", "level": "warning"}
    expected |= {"path": "a.py", "cell": None, "line": 6, "column": 5}
    expected |= {"end_line": 6, "end_column": 12}
    assert report["version"] == 1
    counts = {"files": 1, "warning": 1, "note": 0, "dismissed": 0}
    assert report["summary"] == counts | {"suppressed": 0, "baselined": 0, "fixed": 0}
    assert finding.pop("fix")["safety"] == "unsafe"
    assert finding.items() >= expected.items()
    assert finding.keys() - expected.keys() == {"fingerprint", "message", "advice", "related"}
    assert [link["role"] for link in finding["related"]] == ["definition", "loop"]
    assert finding["related"][0].keys() == {"role", "path", "cell", "line", "column", "message"}
    assert skip.pop("reason")
    assert skip == {"path": "b.py", "kind": "undecodable", "partial": False}


def test_json_is_ordered_by_place_whatever_the_arguments(example):
    findings = json_report("--level", "all", "train.py", ".", "pipeline.py")["findings"]
    places = [(f["path"], f["line"], f["column"], f["code"]) for f in findings]
    assert len(places) > 5
    assert places == sorted(set(places))


def test_paths_are_relative_to_the_working_folder(monkeypatch, folder):
    write({"project/src/a.py": WARNING, "elsewhere/b.txt": ""})
    monkeypatch.chdir("elsewhere")
    (finding,) = json_report(folder / "project")["findings"]
    assert {each["path"] for each in [finding, *finding["related"]]} == {"../project/src/a.py"}


def test_output_goes_to_the_file_alone():
    result = invoke("check", EXAMPLE, "--format", "json", "--output", "report.json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert json.loads(Path("report.json").read_text()) == json_report(EXAMPLE)


def test_fingerprints_are_distinct_and_survive_moved_lines(monkeypatch):
    def fingerprints():
        return [finding["fingerprint"] for finding in json_report()["findings"]]

    write({"pyproject.toml": "", "src/a.py": WARNING + LOOP})
    before = fingerprints()
    write({"src/a.py": "# A comment.\n\n" + WARNING + "\n" + LOOP.replace("(i)", "( i )")})
    monkeypatch.chdir("src")
    assert len(set(before)) == 2
    assert fingerprints() == before
