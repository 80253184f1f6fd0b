"""Annotations, read back by the grammar of the Actions runner."""

import re
from dataclasses import replace
from urllib.parse import unquote

import pytest
from samples import (
    HOSTILE,
    PARTIAL,
    TOO_LARGE,
    UNSAFE,
    finding,
    hostile,
    in_notebook,
    mixed,
    rendered,
    report,
    survey,
)

from tensortune.core.results.check import Level


def unescaped(text, codes):
    return re.sub(f"%({codes})", lambda match: unquote(match[0]), text)


def commands(report, lowest=Level.NOTE):
    output = rendered("github", report, lowest)
    assert "##[" not in output
    found = []
    for line in re.split(r"[\r\n]", output):
        if match := re.match(r"\s*::(\S+) (.*?)::(.*)", line):
            pairs = (pair.split("=", 1) for pair in match[2].split(","))
            properties = {key: unescaped(value, "0D|0A|25|3A|2C") for key, value in pairs}
            found.append((match[1], properties, unescaped(match[3], "0D|0A|25")))
    return found


def test_warning_has_its_span_evidence_advice_and_fix():
    ((name, properties, message),) = commands(report(finding(fix=UNSAFE)))
    span = {"line": "6", "endLine": "6", "col": "5", "endColumn": "12"}
    assert name == "warning"
    assert properties == {"file": "train.py", **span, "title": "TT302 varying-python-argument"}
    assert message.splitlines() == [
        "train.py:6:5: warning TT302 Each `i` forces a trace",
        "  steps.py:3:1: `step` is compiled",
        "  train.py:5:1: repeated by this loop",
        "  instead: Pass a tensor.",
        "  unsafe fix: Wrap `i`; check its dtype",
    ]


def test_lower_levels_are_notices_and_the_summary_is_plain():
    names = [name for name, _, _ in commands(mixed(), Level.DISMISSED)]
    assert names[:3] == ["notice", "notice", "warning"]
    assert rendered("github", mixed()).splitlines()[-1].startswith("Checked 2 files: 3 warnings")


def test_span_of_several_lines_has_no_columns():
    ((_, properties, _),) = commands(report(finding(end_line=8)))
    assert (set(properties), properties["endLine"]) == ({"file", "line", "endLine", "title"}, "8")


def test_notebook_is_annotated_as_a_whole_and_the_message_names_the_cell():
    ((_, properties, message),) = commands(report(in_notebook()))
    assert set(properties) == {"file", "title"}
    assert message.startswith("nb.ipynb:cell 3:6:5: warning")


def test_what_was_not_checked_is_annotated():
    skipped = (PARTIAL, replace(TOO_LARGE, requested=True))
    found = commands(replace(survey(), findings=(), skipped=skipped))
    assert [(name, properties.get("file"), text) for name, properties, text in found] == [
        ("warning", "old.py", "old.py: partly checked: line 3 does not parse"),
        ("error", "huge.py", "huge.py: skipped: 11 MB is over the limit"),
        ("error", None, "all/broken: failed: it ran out of memory"),
    ]


@pytest.mark.parametrize("path", ["a,line=9::b.py", "100%0A%.py", "a\r\nb\t.py", "训练 1.py"])
def test_file_name_reaches_the_runner_unchanged(path):
    ((_, properties, message),) = commands(report(finding(path=path, message="50%0A")))
    assert (properties["file"], properties["line"]) == (path, "6")
    assert "TT302 50%0A\n" in message


@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_no_text_adds_a_command_or_a_property(text):
    def outline(report):
        return [(name, list(keys), text.count("\n")) for name, keys, text in commands(report)]

    assert outline(hostile(text)) == outline(hostile("x"))
