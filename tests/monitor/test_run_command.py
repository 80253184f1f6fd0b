"""A script behaves under `tensortune run` as it does under `python`."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import psutil
import pytest
from harness import COMMAND, invoke, run_process, write

REPORT = ("--format", "json", "--output", "report.json")
INSPECT = """\
import os, sys
print(sys.argv, __name__, __file__, __package__, sys.path, os.getcwd(), sys.stdin.read())
print(sorted(name for name in globals()), sys.flags, sys.getrecursionlimit())
print("to standard error", file=sys.stderr)
"""
WAIT = """\
import pathlib, signal, sys, time
{}
pathlib.Path("ready").touch()
time.sleep(60)
"""
COUNT_SIGNALS = """\
seen = []
def count(number, frame):
    seen.append(number)
    if len(seen) == 1:
        time.sleep(1.5)
        sys.exit(40 + len(seen))
signal.signal(signal.SIGINT, count), signal.signal(signal.SIGTERM, count)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="signals")


def both(*arguments, env=None):
    """Return how the arguments fare under `python`, and under `tensortune run`."""
    options = {"input": "typed", "text": True}
    environment = {**os.environ, **(env or {})}
    plain = subprocess.run(
        [sys.executable, *arguments], capture_output=True, env=environment, **options
    )
    watched = run_process("run", *REPORT, *arguments, env=env, **options)
    return [(each.returncode, each.stdout, each.stderr) for each in (plain, watched)]


def report():
    return json.loads(Path("report.json").read_text())


@pytest.mark.parametrize(
    "arguments",
    [
        ["sub dir/main.py", "--epochs", "2", "--", "--output", "x", "-m", "--help", "é *", ""],
        ["-m", "package.main", "--python", "-h"],
        ["-m", "package"],
        ["package"],
    ],
    ids=["script", "module", "package", "folder"],
)
def test_script_sees_what_it_would_under_python(folder, arguments):
    names = ["sub dir/main.py", "package/main.py", "package/__main__.py"]
    write(dict.fromkeys(names, INSPECT))
    plain, watched = both(*arguments)
    assert watched == plain
    assert plain[0] == 0
    assert "typed" in plain[1]


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("import sys; sys.exit(3)", 3),
        ("import sys; sys.exit('a message')", 1),
        ("def f(): 1 / 0\nf()", 1),
        ("def f(:", 1),
        ("import torch", 1),
        ("import os; os._exit(7)", 7),
        pytest.param("raise KeyboardInterrupt", -2, marks=posix),
        pytest.param("import os; os.kill(os.getpid(), 9)", -9, marks=posix),
    ],
)
def test_status_and_traceback_are_pythons(folder, source, status):
    write({"main.py": source, "torch.py": "raise ImportError('a broken install')"})
    plain, watched = both("main.py")
    assert watched == plain
    assert report()["exit_code"] == plain[0] == status


def test_users_own_modules_come_first(folder):
    own = {f"{name}.py": f"print('own {name}')" for name in ("json", "mmap", "inspect")}
    write({**own, "hooks/sitecustomize.py": "print('own start-up')"}, "project")
    write({"project/main.py": "import json, mmap, inspect, sitecustomize; print(sitecustomize)"})
    search = os.pathsep.join([str(folder / "project/hooks"), os.environ.get("PYTHONPATH", "")])
    plain, watched = both("project/main.py", env={"PYTHONPATH": search})
    assert watched[1] == "own start-up\n" + plain[1]  # The first line is tensortune's own start.
    assert plain[1].count("own ") == 4


def test_interpreter_needs_no_tensortune(folder):
    venv.create("env")
    write({"main.py": "import importlib.util as u, sys; print(sys.prefix, u.find_spec('click'))"})
    process = run_process("run", "--python", "env", *REPORT, "main.py", text=True)
    assert process.stdout.split() == [str(folder / "env"), "None"]
    assert "neither TensorFlow nor PyTorch" in report()["not_measured"][0]["reason"]


@posix
def test_interpreter_that_ignores_the_probes_is_not_called_healthy(folder):
    write({"main.py": "", "python": f'#!/bin/sh\nexec "{sys.executable}" -I "$@"\n'})
    Path("python").chmod(0o755)
    text = run_process("run", "--python", "./python", "main.py", text=True).stderr
    assert text.startswith("tensortune: Nothing was measured")
    assert "did not start" in text


def test_probes_that_cannot_attach_are_named(folder):
    write({"main.py": "import torch; print(torch.__loader__)", "torch.py": "__version__ = '99'"})
    process = run_process("run", *REPORT, "main.py", text=True)
    assert (process.returncode, process.stderr) == (0, "")
    assert "SourceFileLoader" in process.stdout
    gaps = {gap["kind"]: gap["reason"] for gap in report()["not_measured"]}
    assert {"retrace", "input-wait"} <= gaps.keys()
    assert "torch 99 could not attach" in gaps["retrace"]


def started(handlers=""):
    write({"main.py": WAIT.format(handlers)})
    process = subprocess.Popen(
        [*COMMAND, "run", *REPORT, "main.py"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("ready").exists() or len(psutil.Process(process.pid).children()) < 2:
        assert process.poll() is None
        time.sleep(0.05)
    return process


@posix
@pytest.mark.parametrize("send", ["kill", "killpg"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_signal_arrives_once_and_the_report_follows(folder, name, send):
    process = started(COUNT_SIGNALS)
    getattr(os, send)(process.pid, signal.Signals[name])
    assert process.wait(30) == report()["exit_code"] == 41


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_run_ends_by_the_signal_that_ended_the_script(folder, name):
    process = started("signal.signal(signal.SIGHUP, signal.SIG_DFL)")
    number = signal.Signals[name]
    is_heeded = name == "SIGINT" or signal.getsignal(number) != signal.SIG_IGN
    (os.kill if is_heeded else os.killpg)(process.pid, number)  # `nohup` hides one from us.
    assert process.wait(30) == report()["exit_code"] == -number


@posix
def test_killing_the_command_kills_the_script(folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))
    process = started()
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "missing.py does not exist.$"),
        (["python", "main.py"], "leave out `python`"),
        (["book.ipynb"], "is a notebook"),
        (["--python", "nowhere", "main.py"], "--python: nowhere is neither"),
        (["--format", "json", "main.py"], "needs --output"),
        (["--output", "-", "main.py"], "needs a file"),
        (["--output", "nowhere/report.txt", "main.py"], "there is no folder"),
        (["--output", "main.py", "main.py"], "is Python source"),
    ],
)
def test_wrong_usage_is_refused_before_the_script_runs(folder, arguments, message):
    write({"main.py": "open('ran', 'w')", "book.ipynb": "{}"})
    result = invoke("run", *arguments)
    assert result.exit_code == 2
    assert re.search(message, result.stderr)
    assert not Path("ran").exists()


def test_report_that_cannot_be_written_goes_to_standard_error(folder):
    write({"main.py": "import os; os.rmdir('out')"})
    Path("out").mkdir()
    process = run_process("run", "--output", "out/report.txt", "main.py", text=True)
    assert process.returncode == 2
    assert "Cannot write" in process.stderr
    assert "tensortune: Nothing was measured" in process.stderr
