"""`[tool.tensortune]`, and how flags replace it."""

from pathlib import Path

import pytest
from harness import FAST_MAP, SLOW_MAP, WARNING, invoke, json_report, write

from tensortune.checker.engine.settings import Settings
from tensortune.cli.check import check

pytestmark = pytest.mark.usefixtures("folder")


def configure(text, folder="."):
    files = {"a.py": WARNING, "tests/deep/b.py": WARNING, "c.py": SLOW_MAP}
    write({"pyproject.toml": f"[tool.tensortune]\n{text}\n", **files}, folder)


def paths(*arguments):
    return [finding["path"] for finding in json_report(*arguments)["findings"]]


def test_every_long_flag_is_a_setting():
    flags = {option.opts[0][2:] for option in check.params if option.opts[0].startswith("--")}
    keys = {name.replace("_", "-") for name in Settings.__dataclass_fields__}
    assert keys == flags - {"debug"} | {"per-file-ignores"}  # Every command has `--debug`.


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ('select = ["TT2"]', ["c.py"]),
        ('ignore = "map-before-batch, TT101"', ["a.py", "tests/deep/b.py"]),
        ('exclude = ["tests"]', ["a.py", "c.py"]),
        ('exclude = ["./tests/deep"]', ["a.py", "c.py"]),
        ('per-file-ignores = { "tests/*" = ["TT3"], "c.py" = ["TT302"] }', ["a.py", "c.py"]),
        ('[tool.tensortune.per-file-ignores]\n"b.py" = ["TT302"]', ["a.py", "c.py"]),
        ('per-file-ignores = { "**/deep/*.py" = ["TT302"] }', ["a.py", "c.py"]),
    ],
)
def test_selection_holds_from_any_folder_and_for_named_files(setting, expected, monkeypatch):
    configure(setting)
    assert paths() == paths("a.py", "c.py", "tests/deep/b.py") == expected
    monkeypatch.chdir("tests")
    assert len(paths("..")) == len(expected)


def test_flag_replaces_its_setting():
    configure('select = ["TT2"]\nexclude = ["a.py"]\nformat = "concise"\nfix = true')
    assert paths("--select", "TT3", "--exclude", "tests", "--no-fix") == ["a.py"]
    assert paths("--no-fix", "--ignore", "") == ["c.py"]
    assert invoke("check").exit_code == 0
    assert Path("c.py").read_text() == FAST_MAP


def test_flag_that_repeats_the_default_still_replaces_the_setting():
    configure('level = "all"\nselect = ["TT202"]')
    assert (paths(), paths("--level", "note")) == (["c.py"], [])


def test_paths_in_settings_start_at_their_file(monkeypatch):
    configure('baseline = "known.json"\noutput = "report.txt"')
    invoke("check", "--write-baseline", "known.json")
    monkeypatch.chdir("tests")
    assert invoke("check").exit_code == 0
    assert "0 warnings" in Path("../report.txt").read_text()


def test_package_without_settings_has_those_of_its_repository():
    configure('ignore = ["TT302"]')
    write({".git/HEAD": "", "tests/pyproject.toml": "[project]"})
    assert paths("tests") == []
    write({"tests/.git": ""})
    assert paths("tests") == ["tests/deep/b.py"]


def test_each_project_has_its_own_settings():
    configure('select = ["TT2"]', "one")
    configure('select = ["TT3"]\nexclude = ["tests"]', "two")
    assert paths("one", "two") == paths("--each") == ["one/c.py", "two/a.py"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('selct = ["TT1"]', "Did you mean select?"),
        ('fail_on = "note"', "Did you mean fail-on?"),
        ('select = ["TT102x"]', "No rule is called 'TT102x'"),
        ('ignore = ["serial-mop"]', "Did you mean serial-map?"),
        ('per-file-ignores = { "a.py" = ["TT320"] }', "Did you mean TT3"),
        ('per-file-ignores = ["a.py"]', "is not a table"),
        ('per-file-ignores = { "*.{py,ipynb}" = ["TT3"] }', "no `{a,b}`"),
        ('exclude = ["*.{py,ipynb}"]', "no `{a,b}`"),
        ('per-file-ignores = { "!src/**" = ["TT3"] }', "cannot start with `!`"),
        ('level = "warnings"', "Did you mean warning?"),
        ("tensorflow-version = 2.10", "in quotes"),
        ("jobs = 0", "above 0"),
        ('fix = "yes"', "true or false"),
        ("select = [1]", "is not a string"),
        ('output = "../elsewhere.txt"', "within the project"),
        ("select = [", "Invalid value"),
    ],
)
def test_mistake_is_an_error_that_names_the_cause(setting, words):
    configure(setting)
    result = invoke("check")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "pyproject.toml: " in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize("table", ["tensortune", "tools.tensortune", "tool.tensor-tune"])
def test_misspelt_table_is_an_error(table):
    write({"pyproject.toml": f"[{table}]\nselect = []"})
    assert "[tool.tensortune]" in invoke("check").stderr


def test_file_as_windows_saves_it():
    configure("")
    text = '[tool.tensortune]\r\nselect = ["TT2"]\r\n'
    write({"pyproject.toml": text.encode("utf-8-sig")})
    assert paths() == ["c.py"]
    write({"pyproject.toml": text.encode("utf-16")})
    assert "utf-8" in invoke("check").stderr


def test_faults_of_a_file_without_our_settings_do_not_matter():
    write({"pyproject.toml": "name = {{ template }}", "a.py": WARNING})
    assert paths() == ["a.py"]


@pytest.mark.parametrize("name", ["known.json", "other.json", "link.txt", "pyproject.toml", "A.PY"])
def test_report_overwrites_nothing_that_a_check_reads(name):
    configure('baseline = "known.json"')
    invoke("check", "--write-baseline", "known.json")
    invoke("check", "--write-baseline", "other.json")
    write({"A.PY": WARNING})
    Path("link.txt").symlink_to("pyproject.toml")
    before = Path(name).read_text()
    assert (invoke("check", "-o", name).exit_code, Path(name).read_text()) == (2, before)
    configure(f'output = "{name}"')
    assert "would overwrite" in invoke("check").stderr


def test_report_and_new_baseline_cannot_share_a_file():
    configure("")
    assert invoke("check", "--write-baseline", "b.json", "-o", "b.json").exit_code == 2


def test_typed_fix_beats_a_configured_diff():
    configure("diff = true")
    assert "+++ b/c.py" in invoke("check").stdout
    invoke("check", "--fix")
    assert Path("c.py").read_text() == FAST_MAP


def test_configured_output_is_only_for_the_report():
    configure('output = "report.txt"')
    assert "+++ b/c.py" in invoke("check", "--diff").stdout
    assert "Checked 3 files" in invoke("check", "-o", "-").stdout
    assert not Path("report.txt").exists()
    assert not Path("-").exists()
    invoke("check", "--diff", "-o", "fixes.patch")
    assert "+++ b/c.py" in Path("fixes.patch").read_text()
