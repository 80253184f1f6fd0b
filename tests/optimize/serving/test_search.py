"""The choice of a model, a batch size, threads and copies."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from driver_passes import unary
from harness import invoke

from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Agreement, Ratio, Speed, Status, Trial
from tensortune.core.results.serving import Point
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.selection import contenders
from tensortune.optimize.serving import search
from tensortune.optimize.serving.load_test import layouts
from tensortune.optimize.types import Artifact, Options

MODEL = Artifact(Path("model"), "onnx", {}, (), {}, ())


@pytest.mark.parametrize(
    ("threads", "cores", "expected"),
    [
        (None, 1, {1: [1]}),
        (None, 2, {1: [1, 2], 2: [1]}),
        (None, 12, {1: [1, 8], 2: [1, 6], 4: [1, 3], 8: [1], 12: [1]}),
        (4, 2, {4: [1]}),
        (2, 8, {2: [1, 4]}),
    ],
)
def test_copies_fill_the_cores(threads, cores, expected):
    assert layouts(MODEL, threads, cores) == expected


def tuning(monkeypatch, jitter=lambda size: 1, fails=lambda copies: False, **options):
    """A call takes 1 ms, and 0.1 ms for each item on one thread. Trial 0 is twice as slow."""

    def fleet(trial, artifact, threads, most, timeout):
        def measure(copies, samples, size, seconds):
            if seconds > search.SECONDS and fails(copies):
                raise ChildError("out of memory")
            time = (0.001 + 0.0001 * size / threads**0.5) * (2 - trial)
            p99 = time * (jitter(size) if seconds > search.SECONDS else 1)
            return Point(trial, size, threads, copies, time, p99, copies * size / time, 100)

        return nullcontext(SimpleNamespace(measure=measure))

    monkeypatch.setattr(search, "fleet", fleet)
    monkeypatch.setattr(search, "available_cores", lambda: 2)
    request = Options(**options)
    samples = Samples({"x": Field("float32", (None, 1))}, {}, [], request, False)
    sizes = request.batch_sizes or [1, 16]
    tuner = search.Search({1: MODEL, 0: MODEL}, samples, sizes, request, 1, print)
    return tuner.tuning([1])


@pytest.mark.parametrize(
    ("options", "setting", "keeps"),
    [
        ({"objective": "latency"}, (1, 1, 1), True),
        ({"objective": "latency", "batch_sizes": [64]}, (64, 2, 1), True),
        ({"objective": "throughput"}, (512, 1, 2), True),
        ({"objective": "throughput", "threads": 2, "batch_sizes": [3, 7]}, (7, 2, 1), True),
        ({"latency_budget": 5}, (16, 1, 2), True),
        ({"latency_budget": 1.1}, (1, 2, 1), True),
        ({"latency_budget": 0.5}, (1, 2, 1), False),
    ],
)
def test_choice(monkeypatch, options, setting, keeps):
    found = tuning(monkeypatch, **options)
    point = found.chosen
    assert (point.trial, point.batch_size, point.threads, point.copies) == (1, *setting)
    assert found.keeps_budget == keeps
    assert {each.trial for each in found.points} == {0, 1}


def test_setting_that_misses_the_budget_when_measured_again_gives_way(monkeypatch):
    found = tuning(monkeypatch, lambda size: 3 if size >= 16 else 1, latency_budget=5)
    assert (found.chosen.batch_size, found.keeps_budget) == (8, True)


def test_small_batch_is_tried_if_all_larger_ones_miss_the_budget_again(monkeypatch):
    found = tuning(monkeypatch, lambda size: 1000 if size > 2 else 1, latency_budget=200)
    assert found.keeps_budget and found.chosen.batch_size <= 2


def test_setting_that_fails_when_measured_again_gives_way(monkeypatch):
    found = tuning(monkeypatch, fails=lambda copies: copies > 1, objective="throughput")
    assert (found.chosen.threads, found.chosen.copies) == (2, 1)


@pytest.mark.parametrize(("may_keep", "expected"), [(True, [2, 0, 1]), (False, [2, 1])])
def test_original_may_win_under_load_and_lower_precision_must_earn_it(may_keep, expected):
    def trial(target, factor, status=Status.VERIFIED, **fields):
        speed = Speed(1, 1, 1, 1, 11, Ratio(factor, factor, factor), (1 / factor,) * 11)
        return Trial("c", target, status, speeds=(speed,), **fields)

    lossy = trial("onnx", 3, agreements=(Agreement("y", "worst cosine", 1, None),))
    trials = [trial("pytorch", 1, Status.ORIGINAL), lossy, trial("torchscript", 2)]
    assert contenders(trials, 1, may_keep) == expected


@pytest.mark.framework
@pytest.mark.browser
def test_budget_out_of_reach_gives_the_closest_and_a_plot(folder, monkeypatch, visit_html):
    monkeypatch.setattr(search, "SECONDS", 0.05)
    monkeypatch.setattr(search, "CONFIRMING_SECONDS", (0.1, 0.1))
    monkeypatch.setattr(search, "available_cores", lambda: 2)
    sizes = ["--batch-size", "1", "--batch-size", "8", "--threads", "1"]
    result = invoke("optimize", unary("a.onnx"), "-o", "out", "--latency-budget", "1e-5", *sizes)
    assert result.exit_code == 0, result.output
    assert "Nothing meets the budget" in result.stdout
    found = json.loads(Path("out/report.json").read_text())["tuning"]
    settings = {(point["batch_size"], point["copies"]) for point in found["points"]}
    assert (settings, found["keeps_budget"]) == ({(1, 1), (8, 1), (1, 2), (8, 2)}, False)
    assert found["chosen"]["p99_seconds"] == min(each["p99_seconds"] for each in found["points"])
    page = visit_html(Path("out/report.html").read_text())
    assert page.locator(".load .dot").count() == 4
    assert page.locator(".load .choice").count() == page.locator(".load .budget").count() == 1
