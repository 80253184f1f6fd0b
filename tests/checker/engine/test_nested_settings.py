"""Each file obeys the nearest `[tool.tensortune]` table, however the check reaches it."""

import json
from pathlib import Path

import pytest
from harness import FAST_MAP, LOOP, ROWS, SLOW_MAP, STEP, WARNING, invoke, json_report, write

import tensortune

pytestmark = pytest.mark.usefixtures("folder")

KEPT = ROWS + "scaled = rows.map(lambda v: v * 2)\nbatches = scaled.batch(32)\n"
"""Its fix is safe unless code that was not analysed imports it."""
UNSAFE = ROWS + "rows = rows.shuffle(10).cache()\nprint(list(rows.repeat(2)))\n"
"""Gives TT203, whose fix changes the order of the rows."""
READS = "import tensorflow as tf\ntf.data.Dataset.list_files('*').map(tf.io.read_file)\n"
"""Gives TT202: a warning on TensorFlow 1.15, dismissed on 2.16, and otherwise a note."""
ROUTES = [["."], ["a", "b"], ["b", "a"], ["a/t.py", "b/t.py"], ["b/t.py", "a/t.py"], [".", "a"]]
every_route = pytest.mark.parametrize("route", ROUTES, ids=" ".join)


def table(folder, text):
    write({"pyproject.toml": f"[tool.tensortune]\n{text}\n"}, folder)


def packages(source, a="", b="", top=""):
    """An import joins the two, so that a check at the top analyses them together."""
    write({".git/HEAD": "", "a/t.py": source, "b/t.py": source, "b/uses.py": "import a.t"})
    for folder, text in {".": top, "a": a, "b": b}.items():
        table(folder, text)


def paths(*arguments):
    return [finding["path"] for finding in json_report(*arguments)["findings"]]


def changed(source):
    return [name for name in ("a/t.py", "b/t.py") if Path(name).read_text() != source]


@every_route
@pytest.mark.parametrize(
    "setting",
    [
        'select = ["TT2"]',
        'ignore = ["TT302"]',
        'exclude = ["t.py"]',
        'exclude = ["/t.py"]',
        'per-file-ignores = { "t.py" = ["TT3"] }',
    ],
)
def test_selection_holds_below_its_table_and_is_not_inherited(setting, route):
    packages(WARNING, a=setting)
    assert paths(*route) == ["b/t.py"]
    packages(WARNING, top=setting)
    assert paths(*route) == ["a/t.py", "b/t.py"]


@every_route
def test_unsafe_fixes_stay_in_the_package_that_asks_for_them(route):
    packages(UNSAFE, a="unsafe-fixes = true")
    assert "b/b/t.py" not in invoke("check", "--diff", *route).stdout
    invoke("check", "--fix", *route)
    assert changed(UNSAFE) == ["a/t.py"]


@every_route
def test_only_the_package_that_asks_for_it_is_fixed(route):
    packages(SLOW_MAP, a="fix = true")
    assert paths(*route) == ["b/t.py"]
    assert changed(SLOW_MAP) == ["a/t.py"]


def test_package_that_asks_for_a_diff_is_not_changed():
    packages(SLOW_MAP, a="fix = true\ndiff = true", b="fix = true")
    invoke("check")
    assert changed(SLOW_MAP) == ["b/t.py"]


@every_route
def test_tensorflow_version(route):
    packages(READS, a='tensorflow-version = "2.16"', b='tensorflow-version = "1.15"')
    assert paths(*route) == ["b/t.py"]


@every_route
def test_level_decides_what_is_shown_and_fixed(route):
    packages(READS, a='level = "warning"')
    assert paths(*route) == [f.path for f in tensortune.check(route).findings] == ["b/t.py"]
    assert json_report(*route)["summary"]["note"] == 2
    for form in ("text", "concise", "sarif", "github", "html"):
        output = invoke("check", "--format", form, *route).stdout
        assert ("a/t.py" in output, "b/t.py" in output) == (False, True)
    invoke("check", "--fix", "--unsafe-fixes", *route)
    assert changed(READS) == ["b/t.py"]


@every_route
def test_package_may_show_more_than_the_others(route):
    packages(READS, a='level = "all"', top='level = "warning"')
    assert paths("--tensorflow-version", "2.16", *route) == ["a/t.py"]


@every_route
def test_note_fails_only_where_its_own_table_says_so(route):
    packages(READS, a='fail-on = "note"')
    assert invoke("check", *route).exit_code == 1
    write({"a/t.py": ""})
    assert invoke("check", *route).exit_code == 0


@every_route
def test_baseline_of_a_package_and_one_that_it_shares(route):
    packages(WARNING, a='baseline = "own.json"')
    invoke("check", "a", "--write-baseline", "a/own.json")
    assert paths(*route) == ["b/t.py"]
    invoke("check", "--write-baseline", "shared.json")
    table(".", 'baseline = "shared.json"')
    assert paths(*route) == ["b/t.py"]
    table("b", 'baseline = "../shared.json"')
    assert paths(*route) == []


def test_writing_a_baseline_keeps_the_entries_of_rules_that_a_package_does_not_run():
    packages(WARNING)
    invoke("check", "--write-baseline", "known.json")
    packages("", a='ignore = ["TT302"]')
    invoke("check", "--write-baseline", "known.json")
    entries = json.loads(Path("known.json").read_text())["findings"]
    assert [entry["path"] for entry in entries] == ["a/t.py"]


@every_route
def test_flags_replace_the_setting_of_every_table(route):
    packages(UNSAFE, a='select = ["TT3"]\nexclude = ["t.py"]', b="fix = true\nunsafe-fixes = true")
    flags = ["--select", "TT2", "--exclude", "", "--no-unsafe-fixes"]
    assert paths(*flags, *route) == ["a/t.py", "b/t.py"]
    assert changed(UNSAFE) == []


def test_run_at_the_top_does_not_edit_what_a_package_excludes():
    packages(SLOW_MAP, a='exclude = ["vendor/"]')
    write({"a/vendor/v.py": SLOW_MAP, "b/vendor/v.py": SLOW_MAP})
    invoke("check", "--fix")
    assert [Path(name, "vendor/v.py").read_text() for name in "ab"] == [SLOW_MAP, FAST_MAP]


def test_file_that_a_package_excludes_may_read_what_a_fix_changes():
    table(".", "")
    table("app", 'exclude = ["main.py"]')
    write({"data.py": KEPT, "app/main.py": ""})
    assert json_report()["findings"][0]["fix"]["safety"] == "safe"
    write({"app/main.py": "from data import scaled\nprint(next(iter(scaled)))\n"})
    assert json_report()["findings"][0]["fix"]["safety"] == "unsafe"


def test_files_of_another_table_are_still_analysed():
    table(".", "")
    table("lib", 'select = ["TT2"]')
    write({"lib/steps.py": STEP, "train.py": "from lib.steps import step\n" + LOOP})
    assert paths() == ["train.py"]


def test_nearest_table_wins_and_a_file_without_one_is_passed_over():
    table(".", "")
    table("a", 'ignore = ["TT302"]')
    table("a/b/c", "")
    write({"a/b/pyproject.toml": "[project]", "a/b/t.py": WARNING, "a/b/c/d/t.py": WARNING})
    assert paths() == paths("a/b/t.py", "a/b/c/d/t.py") == ["a/b/c/d/t.py"]


def test_counts_and_rule_pages_follow_each_table():
    source = WARNING + "# tensortune: ignore-file[TT302]\n"
    packages(source, a='select = ["TT101"]', b='select = ["TT302"]', top='select = ["TT2"]')
    report = tensortune.check()
    assert (report.suppressed, [rule.code for rule in report.rules]) == (1, ["TT101", "TT302"])


@pytest.mark.parametrize("text", ['selct = ["TT1"]', "select = [", 'level = "high"'])
def test_bad_table_is_named_and_nothing_is_changed(text):
    packages(SLOW_MAP, b=text)
    result = invoke("check", "--fix")
    assert (result.exit_code, changed(SLOW_MAP)) == (2, [])
    assert f"{Path('b/pyproject.toml')}: " in result.stderr
    table(".", 'exclude = ["b/"]')
    assert paths() == ["a/t.py"]


def test_survey_reads_the_tables_within_its_projects():
    write({"one/lib/t.py": WARNING, "one/t.py": WARNING})
    table("one/lib", 'ignore = ["TT302"]')
    assert paths("--each") == ["one/t.py"]
