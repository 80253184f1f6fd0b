"""A fallback is built only if nothing for its target has verified."""

import os

import driver_passes
import pytest
from harness import SUPPORT

from tensortune.optimize.optimize import optimize
from tensortune.optimize.types import Call, Options, Recipe

pytestmark = pytest.mark.framework


def test_a_fallback_follows_only_a_withheld_candidate(folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)
    original = driver_passes.unary(folder / "slow.onnx", "Abs")
    recipes = [
        Recipe("wrong", "onnx", Call("driver_passes", "wrong_on_negatives")),
        Recipe("needed", "onnx", Call("driver_passes", "good"), is_fallback=True),
        Recipe("needless", "onnx", Call("driver_passes", "good"), is_fallback=True),
        Recipe("elsewhere", "tfjs", Call("driver_passes", "declines"), is_fallback=True),
    ]
    request = Options(batch_sizes=[1], threads=1)
    result = optimize(original, folder / "out", request, lambda _: {}, print, recipes)
    assert [each.name for each in result.trials] == ["original", "wrong", "needed", "elsewhere"]
