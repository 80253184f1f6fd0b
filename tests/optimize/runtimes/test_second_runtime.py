"""A descriptor and a loader are all that a further runtime for a known format needs."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from driver_passes import unary
from harness import SUPPORT, invoke

from tensortune.optimize.candidates.recipes import recipes_for
from tensortune.optimize.runtimes.registry import RUNTIMES
from tensortune.optimize.runtimes.spec import RuntimeSpec
from tensortune.optimize.types import Artifact, Options

REFERENCE = RuntimeSpec("reference", ("onnx",), ("onnx",), "reference_runtime")
QUICK = ["-o", "out", "--batch-size", "1", "--threads", "1"]


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(RUNTIMES, REFERENCE.name, REFERENCE)
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)


def targets(format, **options):
    original = Artifact(Path("m"), format, {}, (), {}, ())
    return list(
        dict.fromkeys(recipe.target for recipe in recipes_for(original, Options(**options)))
    )


@pytest.mark.parametrize(
    ("format", "options", "expected"),
    [
        ("onnx", {}, ["onnx", "reference"]),
        ("onnx", {"target": "reference"}, ["reference"]),
        ("onnx", {"target": "onnx"}, ["onnx"]),
        ("onnx", {"triton": True}, ["onnx"]),
        ("eager", {"target": "reference"}, ["onnx", "reference"]),
        ("saved_model", {}, ["tensorflow", "onnx", "reference"]),
    ],
)
@pytest.mark.framework
def test_it_is_tried_on_whatever_can_take_its_format(format, options, expected):
    assert targets(format, **options) == expected


@pytest.mark.framework
def test_it_is_verified_timed_and_written(folder):
    result = invoke("optimize", unary("a.onnx"), "--target", "reference", *QUICK)
    assert result.exit_code == 0, result.output
    report = json.loads(Path("out/report.json").read_text())
    chosen = report["candidates"][report["chosen"]]
    assert (chosen["target"], chosen["runtime"]) == ("reference", "Reference 1")
    assert chosen["status"] == "verified" and chosen["timings"]
    assert Path("out/model.onnx").read_bytes() == Path("a.onnx").read_bytes()


@pytest.mark.framework
def test_what_it_lacks_is_named(folder, monkeypatch):
    monkeypatch.setitem(RUNTIMES, "reference", replace(REFERENCE, packages=("no_such_package",)))
    command = "optimize", unary("a.onnx"), "--target", "reference", *QUICK
    assert "pip install no_such_package" in invoke(*command).stderr
    assert "no backend is written for reference" in invoke(*command, "--triton").stderr
