"""A fallback is built only if nothing for its target has verified."""

import os
from pathlib import Path

import frame_passes
import pytest

from tensortune.optimize.models import Call, Recipe, Request
from tensortune.optimize.optimizing import optimize

pytestmark = pytest.mark.framework


def test_a_fallback_follows_only_a_withheld_candidate(folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    original = frame_passes.unary(folder / "slow.onnx", "Abs")
    recipes = [
        Recipe("wrong", "onnx", Call("frame_passes", "wrong_on_negatives")),
        Recipe("needed", "onnx", Call("frame_passes", "good"), is_fallback=True),
        Recipe("needless", "onnx", Call("frame_passes", "good"), is_fallback=True),
        Recipe("elsewhere", "other", Call("frame_passes", "declines"), is_fallback=True),
    ]
    request = Request(batch_sizes=[1], threads=1)
    result = optimize(original, folder / "out", request, lambda _: {}, print, recipes)
    assert [each.name for each in result.trials] == ["original", "wrong", "needed", "elsewhere"]
