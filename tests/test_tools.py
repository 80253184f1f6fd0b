"""The commands that set a checkout up. No test here installs anything."""

import importlib
import runpy
import sys
from pathlib import Path

import pytest
from harness import ROOT, write


@pytest.fixture
def environment(monkeypatch, folder):
    """The module, pointed at an empty checkout whose environment runs this Python."""
    monkeypatch.syspath_prepend(ROOT / "tools")
    module = importlib.import_module("environment")
    write({"pyproject.toml": ""})
    monkeypatch.setattr(module, "ROOT", str(folder))
    monkeypatch.setattr(module, "VENV", str(folder / ".venv"))
    monkeypatch.setattr(module, "INSTALLED", str(folder / ".venv" / "installed"))
    monkeypatch.setattr(module, "PYTHON", sys.executable)
    monkeypatch.setattr(module, "_works", lambda command: True)
    return module


@pytest.fixture
def commands(environment, monkeypatch):
    """What was run, in place of running it."""
    ran = []
    monkeypatch.setattr(environment, "run", lambda *command: ran.append(command) or 0)
    return ran


def status_of(tool, *arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", [tool, *arguments])
        runpy.run_path(str(ROOT / "tools" / tool), run_name="__main__")
    return stop.value.code


def test_installs_again_only_when_something_changed(environment, commands):
    for extras in ([], [], ["dev"], []):
        environment.prepare(*extras)
    write({"pyproject.toml": "[project]"})
    environment.prepare()
    assert [command[-1] for command in commands] == [".", ".[dev]", "."]


def test_failed_installation_is_tried_again(environment, monkeypatch):
    monkeypatch.setattr(environment, "run", lambda *command: 1)
    assert "installation failed" in status_of("test.py")
    assert "installation failed" in status_of("test.py")


def test_old_python_is_named(environment, monkeypatch):
    monkeypatch.setattr(environment, "OLDEST_PYTHON", (99, 0))
    assert sys.version.split()[0] in status_of("demo.py")


def test_missing_venv_is_named(environment, monkeypatch):
    monkeypatch.setattr(environment, "_works", lambda command: False)
    assert "python3-venv" in status_of("demo.py")


@pytest.mark.parametrize(("version", "check", "status"), [(0, 1, 0), (0, 2, 2), (1, 1, 2)])
def test_demo_succeeds_if_the_check_ran(environment, monkeypatch, version, check, status):
    statuses = {"install": 0, "--version": version, "check": check}
    monkeypatch.setattr(environment, "run", lambda module, first, *rest: statuses[first])
    assert status_of("demo.py") == status


def test_all_tests_get_the_framework(commands):
    assert status_of("test.py") == 0
    assert (commands[0][-1], commands[1]) == (".[dev,tensorflow]", ("pytest",))


def test_quick_tests_get_none_and_other_arguments_go_to_pytest(commands):
    write({"test_a.py": ""})
    assert status_of("test.py", "-q", "--quick", "-k", "x", "test_a.py::b") == 0
    test = f"{Path('test_a.py').absolute()}::b"
    assert commands[0][-1] == ".[dev]"
    assert commands[1] == ("pytest", "-m", "not framework", "-q", "-k", "x", test)
