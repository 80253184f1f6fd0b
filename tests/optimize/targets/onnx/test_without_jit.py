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
BUILDS = """
sys.modules["tensortune.optimize.targets.torchscript"] = None
import importlib
from pathlib import Path
from tensortune.graph.inputs import InputOptions
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.pytorch.signature import describe
from tensortune.optimize.targets.onnx import plan
from tensortune.optimize.types import BuildContext, Options

for path in map(Path, sys.argv[1:]):
    file = open_artifact(path, InputOptions()) if path.exists() else None
    original, built = describe(path, InputOptions(), {}, file), {}
    calls = {each.name: each.build for each in plan.recipes(original, Options())}
    for name in ["exported"] if file else ["exported", "fused attention"]:
        (folder := Path("out", original.format, name)).mkdir(parents=True)
        build = getattr(importlib.import_module(calls[name].module), calls[name].function)
        build(folder, BuildContext(original.examples, (), built), *calls[name].arguments)
        built[name] = open_artifact(folder, InputOptions())
"""


def test_onnx_is_still_made_where_it_is_gone(folder):
    write({"m.py": MODEL + REMOVAL})
    result = invoke("optimize", "m.py:build", "-o", "out", "--threads", "1", "--batch-size", "2")
    assert result.exit_code == 0, result.output
    found = json.loads(Path("out/report.json").read_text())["candidates"]
    statuses = {each["name"]: each["status"] for each in found}
    assert (statuses["exported"], statuses["frozen"]) == ("verified", "failed")


def test_a_program_and_a_pretrained_model_need_neither_it_nor_our_package_for_it(folder):
    """One process exports both, as starting each export's own would take most of the time."""
    import torch
    import transformers

    free = [{0: torch.export.Dim("batch")}]
    program = torch.export.export(torch.nn.Linear(8, 4), (torch.ones(2, 8),), dynamic_shapes=free)
    torch.export.save(program, "m.pt2")
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "vocab_size": 9}
    config = transformers.BertConfig(**sizes, num_hidden_layers=1)
    transformers.BertModel(config).save_pretrained("bert")
    done = subprocess.run(
        [sys.executable, "-c", REMOVAL + BUILDS, "m.pt2", "hf:bert"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert sorted(str(each.parent) for each in Path("out").rglob("model.onnx")) == [
        str(Path("out", name))
        for name in ("eager/exported", "eager/fused attention", "pt2/exported")
    ]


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
