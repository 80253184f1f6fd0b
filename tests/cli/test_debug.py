"""`--debug` shows the tracebacks that a report otherwise sums up in one line."""

import os

import pytest
from harness import WARNING, invoke, run_process, write

from tensortune.checker.engine import loader
from tensortune.cli.main import main
from tensortune.core.debug import VARIABLE
from tensortune.core.process.worker import Child, ChildError


@pytest.mark.parametrize("name", main.commands)
def test_every_command_takes_it(name):
    assert "--debug" in invoke(name, "--help").output


@pytest.mark.parametrize("arguments", [["--debug", "rule", "XX1"], ["rule", "XX1", "--debug"]])
def test_a_usage_error_gets_its_traceback(arguments):
    result = invoke(*arguments)
    assert result.exit_code == 2 and "Traceback" in result.stderr
    assert VARIABLE not in os.environ
    assert "Traceback" not in invoke("rule", "XX1").stderr


def test_a_failure_on_one_file_is_shown_even_after_it_was_cached(folder, monkeypatch):
    def broken_lowering(*arguments):
        raise KeyError("tag")

    write({"a.py": WARNING})
    invoke("check")
    monkeypatch.setattr(loader, "lower_module", broken_lowering)
    assert "in broken_lowering" in invoke("check", "--debug").stderr
    assert "Traceback" not in invoke("check", "--no-cache").stderr


@pytest.mark.parametrize("is_debugging", [True, False])
def test_a_child_shows_its_traceback_and_its_output(monkeypatch, capfd, is_debugging):
    monkeypatch.setenv(VARIABLE, "1" if is_debugging else "")
    with Child() as child, pytest.raises(ChildError, match="JSONDecodeError"):
        child.call("builtins", "exec", "print('a log line', flush=True)")
        child.call("json", "loads", "{")
    shown = capfd.readouterr().err
    assert ("a log line" in shown, "in raw_decode" in shown) == (is_debugging, is_debugging)


def test_a_probe_that_cannot_attach_shows_why(folder):
    write({"torch/__init__.py": "", "main.py": "import torch"})
    assert b"Traceback" in run_process("run", "--debug", "main.py").stderr
    assert b"Traceback" not in run_process("run", "main.py").stderr
