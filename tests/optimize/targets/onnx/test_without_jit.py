"""`torch.jit` is deprecated: its warnings stay unseen, and ONNX does not depend on it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import invoke, write

pytestmark = pytest.mark.framework
MODEL = """
import torch

def build():
    return torch.nn.Linear(8, 4), (torch.randn(2, 8),)
"""
REMOVAL = """
import sys, torch._dynamo, torch.onnx

for name in "script trace trace_module freeze load save optimize_for_inference".split():
    delattr(torch.jit, name)
for name in "symbolic_helper symbolic_opset10 symbolic_opset13".split():
    sys.modules[f"torch.onnx.{name}"] = None
"""
"""Each child process runs the model's file before it builds anything."""


def test_onnx_is_still_made_where_it_is_gone(folder):
    write({"m.py": MODEL + REMOVAL})
    result = invoke("optimize", "m.py:build", "-o", "out", "--threads", "1", "--batch-size", "2")
    assert result.exit_code == 0, result.output
    found = json.loads(Path("out/report.json").read_text())["candidates"]
    statuses = {each["name"]: each["status"] for each in found}
    assert (statuses["exported by dynamo"], statuses["frozen"]) == ("verified", "failed")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("command", [["graph", "m.pt", "--profile"], ["compare", "m.pt", "m.pt"]])
def test_its_warnings_reach_no_user(folder, command):
    import torch

    torch.jit.trace(torch.nn.Linear(8, 4), torch.ones(2, 8)).save("m.pt")
    done = subprocess.run(
        [sys.executable, "-m", "tensortune", *command, "--batch-size", "2"],
        env=os.environ | {"PYTHONWARNINGS": "always"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "torch.jit" not in done.stdout + done.stderr
