"""The SARIF log: its schema, and the rules of the standard that a schema cannot express."""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote_to_bytes

import jsonschema
import pytest
from harness import EXAMPLE, example_files, invoke, json_report, notebook, write
from samples import (
    HOSTILE,
    LIMITS,
    LOOP,
    RULES,
    SAFE,
    TOO_LARGE,
    UNSAFE,
    externals,
    finding,
    hostile,
    in_notebook,
    mixed,
    rendered,
    report,
    survey,
)

from tensortune.core.results.check import Edit, Level

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture(scope="module")
def validator():
    path = externals.sarif_schema(sys.prefix) or pytest.fail(externals.NO_SCHEMA, pytrace=False)
    schema = json.loads(Path(path).read_bytes())
    return jsonschema.validators.validator_for(schema)(schema)


def log_of(report):
    return json.loads(rendered("sarif", report, Level.DISMISSED))


def run_of(report):
    (run,) = log_of(report)["runs"]
    return run


def result_of(finding):
    (result,) = run_of(report(finding))["results"]
    return result


def applied(fix, text):
    """Apply a fix as a client would."""
    starts = [0, *(match.end() for match in re.finditer(r"\r\n|\n|\r", text))]
    (change,) = fix["artifactChanges"]
    for replacement in reversed(change["replacements"]):
        region = replacement["deletedRegion"]
        start, end = (
            starts[region[f"{x}Line"] - 1] + region[f"{x}Column"] - 1 for x in ("start", "end")
        )
        text = text[:start] + replacement["insertedContent"]["text"] + text[end:]
    return text


@pytest.mark.schema
@pytest.mark.parametrize(
    "sample",
    [
        report(rules=()),
        report(finding(related=(LOOP, LOOP), fix=replace(SAFE, edits=())), rules=()),
        mixed(),
        survey(),
        *map(hostile, HOSTILE),
    ],
)
def test_log_is_valid(validator, sample):
    validator.validate(log_of(sample))


@pytest.mark.schema
def test_schema_is_strict_enough_to_tell(validator):
    log = log_of(mixed())
    log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"] = 0
    assert not validator.is_valid(log)


def test_results_point_at_rules_with_help():
    run = run_of(mixed())
    rules = run["tool"]["driver"]["rules"]
    assert [rule["help"]["markdown"] for rule in rules] == [rule.page for rule in RULES]
    codes = [each.code for each in mixed().findings]
    assert [rules[result["ruleIndex"]]["id"] for result in run["results"]] == codes
    assert run["columnKind"] == "unicodeCodePoints"


def test_only_a_failure_has_a_level():
    results = [result_of(finding(level=level)) for level in Level]
    assert [(result.get("kind", "fail"), result["level"]) for result in results] == [
        ("fail", "warning"),
        ("fail", "note"),
        ("informational", "none"),
    ]


def test_place_identity_and_evidence():
    result = result_of(finding())
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "train.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 6, "startColumn": 5, "endLine": 6, "endColumn": 12},
    }
    assert result["partialFingerprints"] == {"tensortune/v1": "5d1c0b7e"}
    lines = {
        str(link["id"]): link["physicalLocation"]["region"]["startLine"]
        for link in result["relatedLocations"]
    }
    links = re.findall(r"\[(.*?)\]\((\d+)\)", result["message"]["text"])
    assert [(text, lines[target]) for text, target in links] == [
        ("`step` is compiled", 3),
        ("repeated by this loop", 5),
    ]


def test_message_makes_no_placeholder_and_no_link():
    result = result_of(finding(message=r"{0} x[i](1) \[", advice="", related=()))
    assert result["message"]["text"] == r"{{0}} x\[i\](1) \\\[."


@pytest.mark.parametrize("path", ["a b/#1?%41.py", "c:d.py", "训练.py", "caf\udce9.py", "a\n.py"])
def test_uri_gives_the_bytes_of_the_file_name(path):
    (location,) = result_of(finding(path=path))["locations"]
    uri = location["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"([A-Za-z0-9._~/-]|%[0-9A-F]{2})+", uri)
    assert unquote_to_bytes(uri) == os.fsencode(path)


def test_absolute_path_is_a_file_uri(folder):
    (location,) = result_of(finding(path=(folder / "a b.py").as_posix()))["locations"]
    assert location["physicalLocation"]["artifactLocation"] == {"uri": (folder / "a b.py").as_uri()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_fix_keeps_the_line_ends_of_the_file(line_end):
    before = "for i in x:\n    f('\U0001f600', g(1))\n".replace("\n", line_end)
    after = "y = g(1)\nfor i in x:\n    f('\U0001f600', y)\n".replace("\n", line_end)
    Path("train.py").write_bytes(before.encode())
    edits = (Edit(None, 1, 1, 1, 1, "y = g(1)\n"), Edit(None, 2, 12, 2, 16, "y"))
    (fix,) = result_of(finding(fix=replace(SAFE, edits=edits)))["fixes"]
    assert applied(fix, before) == after


def test_unsafe_fix_says_so_to_people_and_to_programs():
    result = result_of(finding(fix=UNSAFE))
    (fix,) = result["fixes"]
    assert fix["description"]["text"].startswith("Unsafe fix, review before applying: Wrap")
    assert fix["description"]["text"] in result["message"]["text"]
    assert fix["properties"]["safety"] == result["properties"]["fixSafety"] == "unsafe"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", ["lines", "one string", "one line"])
def test_notebook_result_is_at_the_line_of_its_json_that_holds_the_code(layout, line_end):
    document = json.loads(notebook("> Title\n", "a\n" * 4 + "LOOP\n", "b\n" * 5 + "SITE\nc"))
    for cell in document["cells"] if layout == "one string" else ():
        cell["source"] = "".join(cell["source"])
    lines = json.dumps(document, indent=None if layout == "one line" else 1).split("\n")
    Path("nb.ipynb").write_bytes(line_end.join(lines).encode())
    result = result_of(in_notebook())
    for word, place in (("SITE", result["locations"][0]), ("LOOP", result["relatedLocations"][1])):
        assert word in lines[place["physicalLocation"]["region"]["startLine"] - 1]


def test_notebook_names_its_cell_and_has_no_replacement():
    result = result_of(in_notebook())
    (location,), (_, in_cell) = result["locations"], result["relatedLocations"]
    assert location["physicalLocation"]["region"] == {"startLine": 1}  # The file is gone.
    assert location["properties"]["cell"] == 3
    assert location["properties"]["cellRegion"]["startLine"] == 6
    assert "nb.ipynb:cell 3:6:5" in result["message"]["text"]
    assert "nb.ipynb:cell 2:5:1" in in_cell["message"]["text"]
    assert "primaryLocationLineHash" in result["partialFingerprints"]
    assert "fixes" not in result


@pytest.mark.parametrize(
    ("sample", "successful", "messages"),
    [
        (report(notices=("No fix was written",)), True, ["No fix was written"]),
        (report(limits=LIMITS[:1]), True, ["nb.ipynb:cell 3:6: TT302 was cut short"]),
        (mixed(), True, ["huge.py: skipped", "old.py: partly checked"]),
        (report(skipped=(replace(TOO_LARGE, requested=True),)), False, ["huge.py: skipped"]),
        (survey(), False, ["all/gan/huge.py: skipped", "all/broken: failed"]),
    ],
)
def test_what_was_not_done_is_a_notification(sample, successful, messages):
    (invocation,) = run_of(sample)["invocations"]
    texts = [each["message"]["text"] for each in invocation["toolExecutionNotifications"]]
    assert [text.rsplit(": ", 1)[0] for text in texts] == messages
    assert invocation["executionSuccessful"] is successful


def log_of_command(*arguments):
    return json.loads(invoke("check", "--format", "sarif", *arguments).stdout)


@pytest.mark.schema
def test_command_writes_a_valid_log_of_the_same_findings(validator):
    log = log_of_command(EXAMPLE, "--level", "all")
    validator.validate(log)
    (run,) = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [
        (rules[result["ruleIndex"]]["id"], result["partialFingerprints"]["tensortune/v1"])
        for result in run["results"]
    ] == [(f["code"], f["fingerprint"]) for f in json_report(EXAMPLE, "--level", "all")["findings"]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("code", ["TT201", "TT202", "TT301", "TT302"])
def test_client_makes_the_same_change_as_the_command(code, line_end):
    files = {name: text.replace("\n", line_end) for name, text in example_files().items()}
    write(files)
    (run,) = log_of_command("--select", code)["runs"]
    ((fix,),) = [result["fixes"] for result in run["results"]]
    name = fix["artifactChanges"][0]["artifactLocation"]["uri"]
    invoke("check", "--select", code, "--fix", "--unsafe-fixes")
    assert Path(name).read_bytes().decode() == applied(fix, files[name]) != files[name]
