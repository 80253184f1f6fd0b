"""The JSON report."""

import json

import pytest
from samples import HOSTILE, hostile, in_notebook, rendered, report, survey


def test_fix_cell_and_counts():
    document = json.loads(
        rendered("json", report(in_notebook(), suppressed=1, baselined=2, fixed=3))
    )
    assert list(document) == ["version", "findings", "skipped", "limits", "summary"]
    (found,) = document["findings"]
    assert (found["cell"], [link["cell"] for link in found["related"]]) == (3, [None, 2])
    span = {"cell": 3, "line": 6, "end_line": 6}
    assert found["fix"] == {
        "safety": "safe",
        "message": "Wrap `i` in a tensor",
        "edits": [
            {**span, "column": 10, "end_column": 10, "text": "tf.constant("},
            {**span, "column": 11, "end_column": 11, "text": ")"},
        ],
    }
    levels = {"warning": 1, "note": 0, "dismissed": 0}
    aside = {"suppressed": 1, "baselined": 2, "fixed": 3}
    assert document["summary"] == {"files": 2, **levels, **aside}


def test_survey_has_a_table_of_projects_and_one_of_rules():
    document = json.loads(rendered("json", survey()))
    broken, _, gan, _ = document["projects"]
    assert broken["error"] == "it ran out of memory"
    levels = {"warning": 1, "note": 1, "dismissed": 1}
    rest = {"skipped": 1, "seconds": 12.346, "error": None}
    assert gan == {"path": "all/gan", "files": 1200, **levels, **rest}
    keys = ["code", "name", "warning", "note", "dismissed", "projects"]
    assert [[rule[key] for key in keys] for rule in document["rules"]] == [
        ["TT201", "map-before-batch", 0, 0, 1, 0],
        ["TT202", "serial-map", 0, 1, 0, 1],
        ["TT302", "varying-python-argument", 2, 0, 0, 2],
    ]


@pytest.mark.parametrize("text", HOSTILE, ids=ascii)
def test_text_comes_back_unchanged(text):
    output = rendered("json", hostile(text))
    document = json.loads(output)
    assert document["findings"][0]["message"] == document["projects"][0]["path"] == text
    assert output == json.dumps(document, indent=2) + "\n"
