"""The text and JSON of a run."""

import json
from dataclasses import replace

import click
from run_samples import EVENT, HEALTHY, HOSTILE, ODD, SLOW, rendered

from tensortune.core.results.run import Line


def text(report):
    return click.unstyle(rendered("text", report))


def test_healthy_run_is_one_line():
    assert text(HEALTHY) == "tensortune: Nothing lost in this run of 21 s.\n"


def test_gap_or_costly_first_traces_qualify_it():
    report = replace(HEALTHY, not_measured=SLOW.not_measured, needed_seconds=9.0, exit_code=-15)
    assert text(report).splitlines() == [
        "tensortune: Nothing lost in what was measured in this run of 21 s, which SIGTERM ended.",
        "Not measured: recompile: It broke.",
        "Not counted as lost: 2 first or second traces and compilations, which took 9.0 s.",
    ]


def test_only_the_costliest_are_spelt_out():
    events = tuple(replace(EVENT, place=Line("train.py", n)) for n in range(13))
    shown = text(replace(HEALTHY, events=events))
    assert shown.startswith("tensortune: 13 lines lost 52 s")
    assert shown.count("retrace TT302 lost 4.0 s") == 10
    assert "3 more lost 12 s" in shown


def test_users_text_stays_text():
    assert text(ODD).replace("\n", "").isprintable()
    assert json.loads(rendered("json", ODD))["events"][0]["reason"] == HOSTILE


def test_json_keys():
    document = json.loads(rendered("json", SLOW))
    assert (document["version"], document["exit_code"]) == (1, 0)
    assert document["events"][0] == {
        "kind": "retrace",
        "path": "train.py",
        "cell": None,
        "line": 6,
        "count": 20,
        "seconds": 4.0,
        "reason": "Why.",
        "advice": "Do so.",
        "code": "TT302",
        "confirms": None,
    }
    assert document["not_measured"] == [
        {"kind": "recompile", "path": None, "cell": None, "line": None, "reason": "It broke"}
    ]
    assert document["steps"]["timeline"][1] == {"time": 2.0, "seconds": 0.02}
