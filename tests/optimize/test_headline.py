"""The closing sentence claims only what was measured."""

import json
import re
import subprocess
import sys
from collections import namedtuple
from types import SimpleNamespace

import pytest
from driver_passes import unary
from harness import invoke

from tensortune.core.results.optimize import Comparison, Status, Trial
from tensortune.optimize import evaluation
from tensortune.optimize.bench import disturbance, latency
from tensortune.report.optimize.messages import verdict

Times = namedtuple("Times", "user system idle steal")


@pytest.mark.parametrize(
    ("cores", "threads", "others", "is_disturbed"),
    [
        (2, None, 0.1, False),
        (2, None, 0.9, True),
        (2, 1, 1, False),
        (2, 1, 1.7, True),
        (16, 4, 9, False),
    ],
)
def test_only_work_that_takes_needed_cores_disturbs(
    monkeypatch, cores, threads, others, is_disturbed
):
    clock = SimpleNamespace(now=0)

    def cpu_times(percpu):
        return [Times(clock.now * (others + 0.3) / cores, 0, clock.now * 5, 0)] * cores

    def own():
        return SimpleNamespace(user=clock.now * 0.15, system=0, children_user=0, children_system=0)

    process = SimpleNamespace(cpu_times=own, children=lambda recursive: [process])
    monkeypatch.setattr(disturbance, "own_cores", lambda: set(range(cores)))
    monkeypatch.setattr(disturbance, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(disturbance.psutil, "cpu_times", cpu_times)
    monkeypatch.setattr(disturbance.psutil, "Process", lambda: process)
    watch = disturbance.Watch(threads)
    clock.now = 10
    assert watch.is_disturbed() == is_disturbed


def compared(monkeypatch, *disturbances):
    """Each look at the cores gives the next answer, and the last one stays."""
    answers = list(disturbances)
    monkeypatch.setattr(disturbance, "LOOK_SECONDS", 0)
    monkeypatch.setattr(latency, "SECONDS_PER_MODEL", 0)
    monkeypatch.setattr(
        disturbance.Watch, "is_disturbed", lambda _: answers.pop(0) if answers[1:] else answers[0]
    )
    models = unary("slow.onnx", "Abs", repeats=300), unary("fast.onnx", "Abs")
    return json.loads(invoke("compare", *models, "--batch-size", 2, "--format", "json").stdout)


@pytest.mark.framework
@pytest.mark.parametrize(
    ("disturbances", "clock"),
    [([False], "wall"), ([False, True, False], "wall"), ([True], "cpu"), ([False, True], "cpu")],
)
def test_disturbed_timing_is_repeated_and_then_goes_by_cpu_time(
    folder, monkeypatch, disturbances, clock
):
    report = compared(monkeypatch, *disturbances)
    assert report["clock"] == clock
    assert ("CPU times on one thread" in report["summary"]) == (clock == "cpu")
    low, high = report["candidates"][0]["speedup_interval"]
    assert f"({low:.2f} to {high:.2f}) at batch size 2" in report["summary"]


@pytest.mark.framework
def test_no_speedup_is_given_where_no_clock_holds(folder, monkeypatch):
    monkeypatch.setattr(evaluation, "has_fine_cpu_clock", lambda: False)
    report = compared(monkeypatch, True)
    [other] = report["candidates"]
    assert (report["clock"], other["speedup"], other["change"]) == ("disturbed", None, "unknown")
    assert other["timings"][0]["speedup"] is None
    assert "cannot be told" in report["summary"]
    assert not re.search(r"times as fast|no change", report["summary"])


def test_real_work_on_every_core_is_noticed():
    """The watching process is no parent of the busy ones, whose time would count as its own."""
    look = f"from {disturbance.__name__} import becomes_quiet; print(becomes_quiet(None))"
    spin = [sys.executable, "-c", "while True: pass"]
    busy = [subprocess.Popen(spin) for _ in disturbance.own_cores()]
    try:
        assert subprocess.check_output([sys.executable, "-c", look], text=True) == "False\n"
    finally:
        for process in busy:
            process.kill()
            process.wait()


@pytest.mark.parametrize("status", [None, Status.SKIPPED, Status.DIFFERS, Status.VERIFIED])
def test_original_is_called_the_fastest_only_beside_a_model_that_was_timed(status):
    speeds = (latency.speed([[1.0]] * 11, [[1.0]] * 11, 1),) * (status is Status.VERIFIED)
    trials = [Trial("original", "onnx", Status.ORIGINAL)]
    trials += [Trial("other", "onnx", status, speeds=speeds)] if status else []
    comparison = Comparison("optimize", "m", tuple(trials), 1, 0, None, None, (), {}, (), 0, "out")
    assert ("already the fastest" in verdict(comparison)) == (status is Status.VERIFIED)
