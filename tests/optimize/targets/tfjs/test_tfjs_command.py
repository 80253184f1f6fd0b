"""`optimize` on a TensorFlow.js model, and the page that it writes."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, invoke, write
from tfjs_models import Net

from tensortune.core.process.browser.server import Outcomes, serving
from tensortune.core.results.optimize import Ratio, Start, Status, Trial
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.output_dir import copy_model
from tensortune.optimize.ranking import best_trial
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.targets.tfjs import plan
from tensortune.optimize.targets.tfjs.pipeline import Measure, build
from tensortune.optimize.types import BuildContext

MOBILENET = ROOT / "benchmarks" / "models" / "mobilenet_v2_tfjs"
WAVE = {"x": np.sin(0.37 * np.arange(96 * 96 * 3)).astype("float32").reshape(1, 96, 96, 3)}


def narrowing(layers=12):
    """Stock kernels compile anew for each layer's shape."""
    net = Net()
    x = net.input(1, 6, 6, layers + 2)
    for width in range(layers + 2, 2, -1):
        x = net.conv(x, (1, 1, width, width - 1), fused="Elu")
    return net.write(Path("stock"))


@pytest.mark.browser
def test_mobilenet_matches_tensorflow_with_few_programs(folder, cached_tensorflow_js):
    build(folder, BuildContext([WAVE]), open_artifact(MOBILENET, InputOptions()), Measure.PLANNED)
    with Runner(open_artifact(folder, InputOptions()), None, None) as runner:
        [found], start = runner.run(WAVE)["output_0"], runner.start_anew(WAVE, 1, False)
    expected = np.fromfile(MOBILENET / "expected_output.bin", "float32")
    assert np.abs(found - expected).max() < 1e-4
    assert start["first"]["programs"] <= 32
    assert (start["steady"]["draws"], start["steady"]["textures"]) == (57, 0)


@pytest.mark.browser
def test_command_writes_a_loader_a_report_and_a_page(
    folder, cached_tensorflow_js, browser, monkeypatch
):
    last = replace(plan.PLAN, recipes=lambda *given: list(plan.recipes(*given))[-1:])
    monkeypatch.setattr(plan, "PLAN", last)
    result = invoke("optimize", narrowing(), "-o", "fast")
    assert result.exit_code == 0, result.output
    files = "compare group1-shard1of1.bin loader.js model.json report.html report.json"
    assert sorted(os.listdir("fast")) == files.split()
    report = json.loads(Path("fast/report.json").read_text())
    ours, theirs = report["candidates"][0]["start"], report["original"]["start"]
    assert (ours["programs"], ours["first_draws"], ours["draws"]) == (4, 15, 15)
    assert theirs["programs"] > 12
    assert 0 < ours["texture_reads"] < theirs["texture_reads"]
    assert theirs["download_bytes"] == sum(each.stat().st_size for each in Path("stock").iterdir())
    assert "installed with npm" in result.stdout
    assert ("software WebGL" in result.stdout) == ("SwiftShader" in result.stdout)

    served = {each.relative_to("fast").as_posix(): each for each in Path("fast").rglob("*.*")}
    with serving(served, Outcomes()) as address, browser.new_page(bypass_csp=True) as page:
        page.goto(f"{address}compare/index.html")
        page.get_by_role("button").click()
        page.locator("tbody tr").first.wait_for(timeout=90_000)
        told = page.get_by_role("status").inner_text()
        assert page.locator("tbody td").count() == 12
    assert float(told.rpartition("at most ")[2].rstrip(".")) < 1e-4


@pytest.mark.browser
def test_a_result_is_not_optimised_again(folder):
    original = open_artifact(narrowing(1), InputOptions())
    build(folder, BuildContext([{"x": np.zeros((1, 6, 6, 3))}]), original, Measure.PLANNED)
    result = invoke("optimize", "model.json", "-o", "fast")
    assert (result.exit_code, "is a result of optimize" in result.stderr) == (2, True)


@pytest.mark.browser
def test_another_version_of_tensorflow_js_is_named(folder):
    package = "node_modules/@tensorflow/tfjs"
    write({f"{package}/dist/tf.min.js": "", f"{package}/package.json": '{"version": "4.2.0"}'})
    result = invoke("optimize", narrowing(1), "-o", "fast")
    assert result.exit_code == 2
    assert "is 4.2.0. Run `npm install @tensorflow/tfjs@4.22.0`" in result.stderr


def test_kept_original_comes_with_its_shards(folder):
    copy_model(open_artifact(narrowing(1), InputOptions()), Path("kept"))
    assert sorted(os.listdir("kept")) == ["model.json", "weights.bin"]


@pytest.mark.parametrize(
    ("harm", "told"),
    [
        (lambda: os.remove("stock/weights.bin"), "weights.bin"),
        (lambda: write({"stock/model.json": '{"modelTopology": {"model_config": {}}}'}), "Convert"),
        (lambda: None, "CHROMIUM is set to none-such"),
    ],
    ids=["shard", "layers", "browser"],
)
def test_what_is_missing_is_named(folder, monkeypatch, harm, told):
    monkeypatch.setenv("CHROMIUM", "none-such")
    path = narrowing(1)
    harm()
    result = invoke("optimize", path, "-o", "fast")
    assert (result.exit_code, os.listdir()) == (2, ["stock"])
    assert told in result.stderr


def started(seconds, reads):
    ratio = Ratio(*[6 / seconds] * 3)
    start = Start(0, seconds, ratio, (seconds,) * 3, 1, 1, 1, reads, 0, 1)
    return Trial("c", "tfjs", Status.VERIFIED, start=start)


@pytest.mark.parametrize(
    ("others", "chosen"),
    [
        ([(1, 9), (2, 1)], 1),
        ([(1, 9), (1.02, 5)], 2),
        ([(1, 5), (1.02, 5)], 2),
        ([(1.02, 5), (1, 9)], 1),
        ([(1, 5), (1.5, 5)], 2),
        ([(6, 1)], 0),
    ],
)
def test_start_decides_and_then_texture_reads(others, chosen):
    original = replace(started(6, 9), status=Status.ORIGINAL)
    assert best_trial([original, *(started(*each) for each in others)], may_keep=True) == chosen
