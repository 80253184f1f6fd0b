"""`tensortune optimize` on PyTorch code, from the command to the file."""

import json
import os
from pathlib import Path

import pytest
from harness import invoke

from tensortune.core.errors import UsageError
from tensortune.optimize.candidates.recipes import recipes_for
from tensortune.optimize.types import Artifact, Options, TensorSpec

pytestmark = pytest.mark.framework
QUICKLY = ("--batch-size", 2, "--threads", 1, "--format", "json")
MIXED = """import torch
from torch import nn

class Gate(nn.Module):
    def forward(self, x):
        if x.mean() > 3:
            return x * 2
        return x - 1 if x.abs().sum() >= 0 else x

class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate, self.cell = Gate(), nn.GRUCell(6, 4)

    def forward(self, x, user, **options):
        state = None
        for step in self.gate(x).unbind(1):
            state = self.cell(torch.cat([step, user], 1), state)
        return {"state": (lambda y: y * options.get("scale", 2))(state)}

def build():
    return Model(), {"user": torch.randn(2, 2), "x": torch.randn(2, 3, 4)}
"""
THROUGH_NUMPY = """import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return torch.from_numpy(x.numpy().cumsum(1))

def build():
    return Model(), torch.randn(2, 3)
"""


def optimized(code, *options):
    Path("my model.py").write_text(code)
    result = invoke("optimize", "my model.py:build", "-o", "my result", *QUICKLY, *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_mixed_mode_reloads_and_takes_one_row_for_each_request(folder):
    import torch

    report = optimized(MIXED, "--target", "torchscript", "--per-request", "user")
    notes = " ".join(report["candidates"][0]["notes"])
    assert "a branch that depends on tensor values, in `gate` (my model.py:6)" in notes
    assert "a loop that depends on a shape, in the root module (my model.py:17)" in notes
    assert any("my model.py:8 in `gate` was never false" in each for each in report["remarks"])
    code = {}
    exec(MIXED, code)
    torch.manual_seed(0)
    original, loaded = code["build"]()[0], torch.jit.load("my result/model.pt")
    for batch, length, offset in (1, 1, 0), (5, 11, 5), (3, 40, -5):
        x, user = torch.randn(batch, length, 4) + offset, torch.randn(1, 2)
        torch.testing.assert_close(loaded(user=user, x=x), original(x, user.expand(batch, 2)))


def test_code_that_nothing_converts_is_not_called_the_fastest(folder):
    report = optimized(THROUGH_NUMPY)
    assert report["kept_original"]
    assert report["summary"].startswith("No other model was made and verified, so none was timed.")
    assert "fastest" not in report["summary"]
    assert all("my model.py:5" in each["reason"] for each in report["candidates"])
    assert sorted(os.listdir("my result")) == ["report.html", "report.json"]


@pytest.mark.parametrize(
    ("user", "item", "cause"),
    [
        ((5, "batch"), ("batch", 4), "not the first axis of user"),
        ((8, 4), (8, 4), "no other input has a free batch"),
    ],
)
def test_a_request_whose_items_cannot_be_counted_is_refused(user, item, cause):
    inputs = {"user": TensorSpec("float32", user), "item": TensorSpec("float32", item)}
    original = Artifact(Path("model.py:build"), "eager", inputs, ("output",), {}, ())
    with pytest.raises(UsageError, match=cause):
        recipes_for(original, Options(per_request=["user"]))
