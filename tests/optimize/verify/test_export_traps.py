"""PyTorch models whose exports are wrong on ties, or right only on structured integers."""

import json

import numpy as np
import pytest
from harness import invoke, write
from in_process import verdict

from tensortune.core.results.optimize import Status

pytestmark = pytest.mark.framework
MODELS = """
import torch
from torch import nn

class Nearest(nn.Module):
    def forward(self, points):
        distances = ((points[:, :, None] - points[:, None]) ** 2).sum(-1)
        nearest = distances.topk(3, largest=False).indices
        return points[torch.arange(points.shape[0])[:, None, None], nearest].mean(2)

class Bags(nn.Module):
    def __init__(self, mode="mean", is_closed=False):
        super().__init__()
        self.table = nn.EmbeddingBag(100, 8, mode=mode, include_last_offset=is_closed)

    def forward(self, ids, starts):
        return self.table(ids, starts)

class Packed(nn.Module):
    def __init__(self, most=1000):
        super().__init__()
        self.gru, self.most = nn.GRU(3, 4, batch_first=True), most

    def forward(self, steps, n):
        packed = nn.utils.rnn.pack_padded_sequence(steps, n.clamp(max=self.most), batch_first=True)
        return self.gru(packed)[1][0]

class Alarm(nn.Module):
    def __init__(self, level):
        super().__init__()
        self.level = level

    def forward(self, x):
        result = torch.zeros_like(x)
        result[:, 0] = (x[:, 0] - 900) / 5 > self.level
        return result, torch.ones(3)

IDS = torch.arange(10)
nearest = lambda: (Nearest(), torch.randn(2, 12, 3))
bags = lambda: (Bags(), (IDS, torch.tensor([0, 2, 5, 7])))
closed = lambda: (Bags(is_closed=True), (IDS, torch.tensor([0, 2, 5, 10])))
closed_sum = lambda: (Bags("sum", is_closed=True), (IDS, torch.tensor([0, 2, 5, 10])))
packed = lambda: (Packed(), (torch.randn(3, 9, 3), torch.tensor([4, 3, 2])))
cut_short = lambda: (Packed(8), (torch.randn(3, 9, 3), torch.tensor([4, 3, 2])))
alarm = lambda: (Alarm(2), torch.randn(2, 3))
late_alarm = lambda: (Alarm(2.1), torch.randn(2, 3))
"""


def exported(function):
    write({"traps.py": MODELS})
    options = "--target", "onnx", "--threads", 1, "--format", "json"
    result = invoke("optimize", f"traps.py:{function}", "-o", "out", *options)
    return result.exit_code, json.loads(result.stdout)


def test_export_that_breaks_ties_in_another_way_is_withheld(folder):
    status, report = exported("nearest")
    assert (status, report["chosen"]) == (2, None)
    assert "values that tie" in report["candidates"][0]["reason"]


def test_export_of_bags_is_verified_and_timed_on_rising_offsets(folder):
    import onnxruntime

    status, report = exported("bags")
    assert status == 0
    assert [timing["batch_size"] for timing in report["original"]["timings"]] == [1, 16]
    feeds = {"ids": np.arange(50), "starts": np.arange(0, 50, 2)}
    assert onnxruntime.InferenceSession("out/model.onnx").run(None, feeds)[0].shape == (25, 8)


@pytest.mark.parametrize(
    ("right", "wrong"), [("closed", "closed_sum"), ("packed", "cut_short"), ("alarm", "late_alarm")]
)
def test_code_is_exercised_beyond_its_example(tmp_path, right, wrong):
    path = tmp_path / f"traps_{right}.py"
    path.write_text(MODELS)
    assert verdict(f"{path}:{right}", f"{path}:{right}").reason is None
    assert verdict(f"{path}:{right}", f"{path}:{wrong}").status is Status.DIFFERS
