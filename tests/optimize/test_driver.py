"""The frame withholds what is wrong, and leaves nothing half written."""

import json
import os
from pathlib import Path

import driver_passes
import pytest
from harness import SUPPORT

from tensortune.core.errors import UsageError
from tensortune.core.results.optimize import Status
from tensortune.optimize.optimize import optimize
from tensortune.optimize.types import Call, Options, Recipe
from tensortune.report.optimize.formats import files_beside_model, render

pytestmark = pytest.mark.framework


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)
    original = driver_passes.unary(Path("slow.onnx"), "Abs", repeats=300)

    def run(*names, needs=(), progress=print, out="out", **options):
        recipes = [Recipe(name, "onnx", Call("driver_passes", name), needs) for name in names]
        request = Options(batch_sizes=[1], threads=1, **options)
        return optimize(original, Path(out), request, files_beside_model, progress, recipes)

    return run


def test_each_bad_pass_is_withheld_with_its_reason_and_the_good_one_wins(run, folder):
    reasons = {
        "wrong_on_negatives": (Status.DIFFERS, "output y differs by"),
        "fixed_batch": (Status.DIFFERS, "it fails on a batch of 2"),
        "renames": (Status.FAILED, "changed the names"),
        "retypes": (Status.FAILED, "changed the type of x to float64"),
        "crashes": (Status.FAILED, "crashed (Segmentation fault)"),
        "raises": (Status.FAILED, "KeyError: 'kernel'"),
        "declines": (Status.SKIPPED, "there is nothing to fuse"),
    }
    result = run(*reasons, "good")
    for trial in result.trials[1:-1]:
        status, reason = reasons[trial.name]
        assert (trial.status, trial.speeds) == (status, ())
        assert reason in trial.reason
    assert result.trials[result.chosen].name == "good"
    assert sorted(os.listdir(folder)) == ["out", "slow.onnx"]
    assert sorted(os.listdir("out")) == ["model.onnx", "report.html", "report.json"]
    report = json.loads((folder / "out/report.json").read_text())
    chosen = report["candidates"][report["chosen"]]
    assert (report["version"], chosen["name"], chosen["error"]) == (1, "good", 0)
    assert chosen["runtime"].startswith("onnxruntime 1.")
    text = "".join(render("text", result))
    assert f"verified on {report['samples']} samples" in text
    assert "Withheld: crashes (onnx): while it was built" in text
    assert "Dropped what was repeated." in text


def test_pass_and_model_that_hang_are_withheld(run, monkeypatch):
    monkeypatch.setattr("tensortune.optimize.candidates.worker.RUN_TIMEOUTS_PER_BUILD", 2)
    result = run("hangs", "endless_model", "good", timeout=5)
    assert [trial.status for trial in result.trials[1:]] == ["failed", "failed", "verified"]
    assert all("gave no answer within" in trial.reason for trial in result.trials[1:3])


def test_nothing_is_written_if_no_candidate_can_meet_the_demand(run, folder):
    result = run("good", needs=("no_such_runtime",), out="new/deep/out", target="tensorflow")
    assert result.chosen is None
    assert result.trials[1].reason.endswith("pip install no_such_runtime")
    assert os.listdir(folder) == ["slow.onnx"]


def test_original_is_kept_if_nothing_is_demanded(run, folder):
    assert run("declines").chosen == 0
    assert (folder / "out/model.onnx").read_bytes() == (folder / "slow.onnx").read_bytes()


def test_tolerance_lets_a_difference_pass(run, folder):
    (folder / "out/.tensortune-of-a-killed-run").mkdir(parents=True)
    inode = (folder / "out").stat().st_ino
    assert run("wrong_on_negatives", tolerance=1000).chosen == 1
    assert (folder / "out").stat().st_ino == inode
    assert (folder / "out/model.onnx").exists()


def test_interruption_leaves_nothing(run, folder):
    def interrupt(message):
        if message.startswith("Timing"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("good", progress=interrupt)
    assert os.listdir(folder) == ["slow.onnx"]


@pytest.mark.parametrize("out", ["slow.onnx", "."])
def test_folder_must_be_new_or_empty(run, out):
    with pytest.raises(UsageError, match="must be a new or an empty folder"):
        run("good", out=out)
