"""`tensortune run` on the real frameworks gives exact counts and lines.

In a program under `watched/`, `# expect: KIND COUNT CODE TEXT` asks for an event on its line whose
reason holds the text; the code `-` is none and `*` is any. `# expect: not measured` asks for such
an entry. There may be no others. `WATCHED_PYTHON` names another interpreter to try the probes on.
"""

import json
import os
import re
import sys

import pytest
from harness import EXAMPLE, ROOT, run_process

pytestmark = [pytest.mark.framework, pytest.mark.alone]

PROGRAMS = sorted((ROOT / "tests" / "watched").glob("*.py"))
EVENT = re.compile(r"# expect: ([a-z-]+) (\d+) (\S+) (.*?)(?:  #|$)")
PYTHON = os.environ.get("WATCHED_PYTHON", sys.executable)


def watch(script, folder):
    options = ["--python", PYTHON, "--format", "json", "--output", "report.json"]
    process = run_process("run", *options, script, cwd=folder, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads((folder / "report.json").read_text())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program(program, tmp_path):
    lines = dict(enumerate(program.read_text().splitlines(), 1))
    (tmp_path / program.name).write_text(program.read_text())
    report = watch(program.name, tmp_path)

    wanted = {(n, m[1]): m.groups()[1:] for n in lines if (m := EVENT.search(lines[n]))}
    events = {(event["line"], event["kind"]): event for event in report["events"]}
    counts = {key: event["count"] for key, event in events.items()}
    assert counts == {key: int(count) for key, (count, _, _) in wanted.items()}, events
    for key, (_, code, text) in wanted.items():
        assert events[key]["path"] == program.name
        assert text in events[key]["reason"]
        assert code in ("*", events[key]["code"] or "-")
        assert 0 < events[key]["seconds"] < report["seconds"]
    gaps = {gap["line"] for gap in report["not_measured"]}
    hidden = {n for n in lines if "# expect: not measured" in lines[n]}
    assert gaps == hidden, report["not_measured"]


def test_example_confirms_what_check_foresaw(tmp_path):
    events = watch(EXAMPLE / "train.py", tmp_path)["events"]
    found = {e["code"]: e for e in events if e["kind"] != "input-wait"}
    assert {code: event["count"] for code, event in found.items()} == {
        "TT101": 20,
        "TT301": 6,
        "TT302": 30,
    }
    assert all([f["code"] for f in found[code]["confirms"]] == [code] for code in found)
    assert [e["seconds"] for e in events] == sorted((e["seconds"] for e in events), reverse=True)
