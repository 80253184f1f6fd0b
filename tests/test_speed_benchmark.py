"""The speed benchmark counts whole process trees and judges fairly. Times are never asserted."""

import importlib
import os
import sys

import pytest
from harness import EXAMPLE, ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the benchmark needs POSIX")


@pytest.fixture
def speed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("speed")


def test_memory_of_a_grandchild_counts(speed, folder):
    parent = (
        "import subprocess, sys; subprocess.run([sys.executable, '-c', 'b\"x\" * 300_000_000'])"
    )
    assert speed.measure([sys.executable, "-c", parent], folder).memory > 300e6


@pytest.mark.parametrize("arguments", [["-c", "1 / 0"], ["-c", "exit(2)"], ["-m", "not_a_tool"]])
def test_failure_is_not_taken_for_a_fast_run(speed, folder, arguments):
    with pytest.raises(SystemExit, match="failed with status"):
        speed.measure([sys.executable, *arguments], folder)


def test_commands_that_take_turns_run_to_their_ends(speed, folder):
    commands = [[sys.executable, "-c", f"open('{name}', 'w')"] for name in "ab"]
    assert len(speed.cpu_in_turns(commands, [1, 2], folder)) == 2
    assert sorted(path.name for path in folder.iterdir()) == ["a", "b"]


def test_every_command_runs(speed):
    usages = [speed.measure(command, EXAMPLE) for command in speed.COMMANDS.values()]
    assert all(usage.memory > 1e6 for usage in usages)


@pytest.mark.parametrize(
    ("cpu", "wall", "memory", "cached", "misses"),
    [
        (3.9, 1.6, 9e8, 0.2, 0),
        (4.1, 1.6, 9e8, 0.2, 1),
        (3.9, 1.8, 9e8, 0.2, 1),
        (3.9, 1.6, 11e8, 0.2, 1),
        (3.9, 1.6, 9e8, 0.3, 1),
        (3.9, 1.6, 9e8, 0.8, 2),
    ],
)
def test_a_miss_gives_status_1(speed, monkeypatch, capsys, cpu, wall, memory, cached, misses):
    def measure(command, folder):
        files = len(list(folder.rglob("*.py")))
        if "tensortune" in command:
            return speed.Usage(
                cpu * files, (wall if "--no-cache" in command else cached) * files, memory
            )
        return speed.Usage(files, files, 1)

    monkeypatch.setattr(speed, "measure", measure)
    monkeypatch.setattr(speed, "cpu_in_turns", lambda *_: [1, cpu])
    monkeypatch.setattr(sys, "argv", ["speed.py", str(EXAMPLE), "--scale", "."])
    assert speed.main() == min(misses, 1)
    output = capsys.readouterr().out
    assert output.count("target missed") == misses
    assert "10.00x" in output


@pytest.mark.parametrize(
    ("cpu", "memory", "misses"), [(3.9, 9e8, 0), (4.1, 9e8, 1), (3.9, 11e8, 1)]
)
def test_a_library_has_targets_for_time_and_memory(speed, monkeypatch, folder, cpu, memory, misses):
    monkeypatch.setattr(speed, "measure", lambda *_: speed.Usage(cpu, cpu, memory))
    monkeypatch.setattr(speed, "cpu_in_turns", lambda *_: [1, cpu])
    targets = speed.on_library(EXAMPLE, folder, 1)
    assert sum(measured > limit for _, measured, limit in targets) == misses
    assert list((folder / EXAMPLE.name).glob("*.py"))


@pytest.mark.parametrize(("each", "status"), [(1e3, 0), (1e6, 1)])
def test_survey_whose_memory_grows_gives_status_1(speed, monkeypatch, each, status):
    survey = importlib.import_module("survey")

    def measure(command, folder):
        return speed.Usage(1, 1, 5e7 + each * len(list(folder.iterdir())))

    assert speed.measure(survey.SURVEY, EXAMPLE.parent).memory > 1e6
    monkeypatch.setattr(survey, "measure", measure)
    monkeypatch.setattr(sys, "argv", ["survey.py", "--copies", "20"])
    assert survey.main() == status
