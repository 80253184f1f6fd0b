"""What `tensortune run` reports of a real program, however that ends."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import run_process, write

pytestmark = [pytest.mark.framework, pytest.mark.alone]

TRACING = """\
import os, signal, sys, torch
network, x = torch.nn.Linear(2, 2), torch.ones(2)
for _ in range(6):
    torch.jit.trace(network, x)
"""
LOADING = """\
import time, torch
class Files(torch.utils.data.Dataset):
    def __len__(self):
        return 12
    def __getitem__(self, index):
        time.sleep(0.01)
        return len(open(__file__).read())
loader = torch.utils.data.DataLoader(Files())
for batch in loader:
    pass
def unused(network, rows):
    for row in rows:
        torch.jit.trace(network, row)
for _ in range(6):
    getattr(torch.jit, "tr" + "ace")(torch.nn.functional.relu, batch)
"""
FAILING = {
    "torch": "import torch\nfor _ in torch.utils.data.DataLoader([0], collate_fn=abs): pass\n",
    "tensorflow": "import tensorflow as tf\ntf.function(lambda x: x + 'a')(tf.ones(1))\n",
    "graph": "import tensorflow as tf\ndef pick(x, i): return tf.gather(x, i)\n"
    "tf.function(pick)(tf.ones(2), tf.constant(5))\n",
}


def watch(source):
    write({"main.py": source})
    process = run_process("run", "--format", "json", "-o", "report.json", "main.py", text=True)
    return process, json.loads(Path("report.json").read_text())


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("raise ValueError", 1),
        ("os.chdir('/'); sys.exit(3)", 3),
        ("os.kill(os.getpid(), signal.SIGTERM)", -15),
        ("os.kill(os.getpid(), signal.SIGKILL)", -9),
    ],
)
def test_events_outlast_the_program(folder, ending, status):
    process, report = watch(TRACING + ending)
    assert process.returncode == report["exit_code"] == status
    assert [(e["path"], e["line"], e["count"]) for e in report["events"]] == [("main.py", 4, 6)]


@pytest.mark.parametrize("source", FAILING.values(), ids=FAILING)
def test_traceback_through_a_probe_does_not_show_it(folder, source):
    watched, _ = watch(source)
    plain = subprocess.run([sys.executable, "main.py"], capture_output=True, text=True)
    frames = [re.findall(r"line \d+, in .*", each.stderr) for each in (watched, plain)]
    assert frames[0] == frames[1] != []


def test_report_says_what_check_foresaw(folder):
    _, report = watch(LOADING)
    confirms = [(e["line"], f["code"], f["line"]) for e in report["events"] for f in e["confirms"]]
    assert confirms == [(9, "TT506", 8)]
    assert {event["line"] for event in report["events"]} == {9, 15}
    assert [(f["code"], f["line"]) for f in report["unconfirmed"]] == [("TT502", 13)]


def test_file_that_was_edited_meanwhile_is_not_quoted(folder):
    write({"main.py": TRACING + "open(__file__, 'w').write('other\\n' * 9)"})
    text = run_process("run", "main.py", text=True).stderr
    assert "main.py:4: retrace TT502 lost" in text
    assert "main.py has changed since the run began" in text
    assert "| other" not in text


def test_healthy_program_gets_one_line_and_a_timeline(folder):
    source = "import torch\nfor _ in range(50): torch.ones(1, requires_grad=True).sum().backward()"
    _, report = watch(source)
    assert (report["events"], report["not_measured"]) == ([], [])
    assert (report["steps"]["line"], report["steps"]["count"]) == (2, 50)
    [line] = run_process("run", "main.py", text=True).stderr.splitlines()
    assert line.startswith("tensortune: Nothing lost in this run of ")
