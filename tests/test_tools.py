"""The commands that set a checkout up. No test here installs anything."""

import importlib
import runpy
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from harness import ROOT, write
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

WHOLE_RUN = [
    ("pytest", "-m", "not alone", "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"),
    ("pytest", "-m", "alone"),
]


class Machine:
    """Stands in for the programs on PATH, of which apt-get and npm install what they are asked."""

    def __init__(self, externals):
        self.externals = externals
        self.programs = {"apt-get", "npm"}
        self.user = 0
        self.installed = []

    def which(self, name):
        return name if name in self.programs else None

    def call(self, command, **options):
        if command[0] == "npm":
            self.installed += [each.rsplit("@", 1)[0] for each in command if "@" in each]
            schema = f"{self.externals.SCHEMA_PACKAGE}/{self.externals.SCHEMA_FILE}"
            files = dict.fromkeys([schema, self.externals.ESLINT_FILE], "")
            write(files, Path(command[command.index("--prefix") + 1], "node_modules"))
        elif "install" in command:
            self.installed.append(command[-1])
            self.programs.add({"glslang-tools": "glslangValidator"}.get(command[-1], command[-1]))
        return 0


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    externals = importlib.import_module("externals")
    machine = Machine(externals)
    monkeypatch.setattr(externals.shutil, "which", machine.which)
    monkeypatch.setattr(externals.subprocess, "call", machine.call)
    monkeypatch.setattr(externals.os, "geteuid", lambda: machine.user, raising=False)
    monkeypatch.delenv("CHROMIUM", raising=False)
    return machine


@pytest.fixture
def environment(monkeypatch, folder, machine):
    """The module, pointed at an empty checkout whose environment runs this Python."""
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
    write({"tools/constraints.txt": "click==8.3.0"})
    environment.prepare()
    assert [command[-1] for command in commands] == [".", ".[dev]", ".", "."]


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = (ROOT / "tools" / "constraints.txt").read_text("utf-8").splitlines()[1:]
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    for each in (each for each in map(Requirement, wanted) if each.name != "tensortune"):
        assert pins[canonicalize_name(each.name)] in each.specifier, each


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


def test_all_tests_get_the_frameworks(commands):
    assert status_of("test.py") == 0
    assert commands[0][-1] == ".[dev,tensorflow,torch,optimize,huggingface]"
    assert commands[1:] == WHOLE_RUN


@pytest.mark.parametrize("failing", ["alone", "not alone"])
def test_failure_in_either_part_fails_the_run(commands, environment, monkeypatch, failing):
    monkeypatch.setattr(environment, "run", lambda *command: int(failing in command))
    assert status_of("test.py") == 1


def test_quick_tests_get_none_and_other_arguments_go_to_pytest(commands, machine):
    write({"test_a.py": ""})
    assert status_of("test.py", "-q", "--quick", "-k", "x", "test_a.py::b") == 0
    test = f"{Path('test_a.py').absolute()}::b"
    assert commands[0][-1] == ".[dev]"
    selection = "not framework and not browser and not schema"
    assert commands[1] == ("pytest", "-m", selection, "-q", "-k", "x", test)
    assert machine.installed == []


def test_root_gets_the_browser_and_the_schema_once(commands, machine, capsys):
    machine.programs.remove("npm")
    assert status_of("test.py") == status_of("test.py") == 0
    from_npm = ["@microsoft/jest-sarif", "eslint", "globals"]
    assert machine.installed == ["chromium", "glslang-tools", "npm", *from_npm]
    assert "need" not in capsys.readouterr().err


def test_other_users_are_told_what_is_missing_and_no_test_is_left_out(commands, machine, capsys):
    machine.user, machine.programs = 1000, {"apt-get"}
    status_of("test.py")
    message = capsys.readouterr().err
    assert "need Chromium" in message
    assert "Install npm" in message
    assert (machine.installed, commands[-2:]) == ([], WHOLE_RUN)


def test_browser_can_be_named(commands, machine, monkeypatch):
    machine.programs |= {"chromium", "my-chrome"}
    monkeypatch.setenv("CHROMIUM", "my-chrome")
    status_of("test.py")
    assert machine.externals.browser() == "my-chrome"
    assert "chromium" not in machine.installed
