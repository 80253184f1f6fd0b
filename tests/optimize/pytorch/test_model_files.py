"""TorchScript files and exported programs as sources."""

import importlib
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from tensortune.core.errors import UsageError
from tensortune.graph.inputs import InputOptions, parse_specifications
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.pytorch.references import plain_name
from tensortune.optimize.runtimes.client import runtime_of

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]


@pytest.fixture(autouse=True)
def torch(monkeypatch):
    """The reader's child would import torch again for each file."""
    import torch

    def here(_, module, function, *arguments):
        return getattr(importlib.import_module(module), function)(*arguments)

    monkeypatch.setattr("tensortune.graph.formats.torch.torchscript.reader.call_in_child", here)
    with torch.enable_grad():  # Puts back what the runtimes turn off.
        yield torch


def described(path, *flags, signature=None):
    from tensortune.optimize.pytorch.signature import describe

    file = open_artifact(path, InputOptions(signature=signature))
    given = InputOptions(specifications=parse_specifications(flags), signature=signature)
    return describe(path, given, {}, file)


def shapes(artifact):
    return {name: slot.shape for name, slot in artifact.inputs.items()}


def run(artifact):
    runtime = importlib.import_module(runtime_of(artifact).loader)
    return runtime.load(artifact, None).bind(artifact.examples[0])()


def result_of(artifact):
    """The source must give what the runtime does, under the same names."""
    from tensortune.optimize.pytorch.loader import open_source
    from tensortune.optimize.pytorch.source import named_outputs

    source = open_source(artifact)
    assert open_source(artifact) is source
    result = source.call(source.tensors(artifact.examples[0]))
    named = named_outputs(result)
    assert list(named) == list(map(plain_name, artifact.outputs))
    for ours, theirs in zip(named.values(), run(artifact), strict=True):
        np.testing.assert_allclose(ours.detach(), theirs, atol=1e-6)
    return result


def exported(torch, path, forward, arguments, keywords=None, free=None):
    module = type("Net", (torch.nn.Module,), {"forward": forward})()
    torch.export.save(torch.export.export(module, arguments, keywords, dynamic_shapes=free), path)
    return path


def test_a_traced_file_brings_its_shapes(torch, tmp_path):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.table, self.rnn = torch.nn.Embedding(30, 6), torch.nn.GRU(6, 4)

        def forward(self, ids, h0):
            return dict(zip(("all", "last"), self.rnn(self.table(ids), h0), strict=True))

    example = torch.ones(9, 3).long(), torch.ones(1, 3, 4)
    torch.jit.trace(Net().eval(), example, strict=False).save(tmp_path / "m.pt")
    artifact = described(tmp_path / "m.pt")
    assert shapes(artifact) == {"ids": ("length", "batch"), "h0": (1, "batch", 4)}
    assert (artifact.axes["length"][0], artifact.hints["ids"].range) == (9, (0, 29))
    assert artifact.outputs == ("output.all", "output.last")
    assert artifact.results["output.last"].shape == (1, "batch", 4)
    last = result_of(artifact)["last"].detach()
    np.testing.assert_array_equal(run(replace(artifact, outputs=("last",)))[0], last)
    assert shapes(described(tmp_path / "m.pt", "ids:5,n"))["ids"] == (5, "batch")


def test_a_scripted_file_asks_for_shapes_and_keeps_odd_outputs(torch, tmp_path):
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.dropout = torch.nn.Dropout()

        def forward(self, batch: dict[str, torch.Tensor], times: int, flag: bool):
            x = self.dropout(batch["x"]) * times
            return (x if flag else -x), x.size(1), [row for row in x]  # noqa: C416

        @torch.jit.export
        def doubled(self, y):
            return y * 2

    path = tmp_path / "m.pt"
    torch.jit.script(Net()).save(path)
    with pytest.raises(UsageError, match="needs values for batch"):
        described(path)
    artifact = described(path, "batch.x:batch,5", "times::2..2")
    assert shapes(artifact) == {"times": (), "flag": (), "batch.x": ("batch", 5)}
    assert "training mode" in artifact.remarks[0]
    np.testing.assert_array_equal(abs(run(artifact)[0]), abs(2 * artifact.examples[0]["batch.x"]))
    assert result_of(artifact)["output_1"] == 5
    other = described(path, "y:batch,2", signature="doubled")
    np.testing.assert_array_equal(result_of(other)["output"], 2 * other.examples[0]["y"])


def test_optimize_for_inference_is_applied_after_loading(torch, tmp_path):
    module = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4)).eval()
    torch.jit.trace(module, torch.ones(1, 3, 8, 8)).save(tmp_path / "m.pt")
    artifact = described(tmp_path / "m.pt")
    with torch.profiler.profile() as profile:
        outputs = run(replace(artifact, settings={"optimize_for_inference": True}))
    assert not any("batch_norm" in event.name for event in profile.events())
    np.testing.assert_allclose(outputs[0], run(artifact)[0], atol=1e-5)


def test_an_exported_program_keeps_names_structure_and_ranges(torch, tmp_path):
    def forward(self, X, pair, scale, *, extra):
        total = X * scale + pair[0] - pair[1]
        return {"logits": total, "states": (None, total, extra["bias"] + 1), "rows": X.shape[0]}

    n, length = torch.export.Dim("n"), torch.export.Dim("length", min=6, max=12)
    axes = {0: n, 1: length}
    arguments = torch.ones(3, 8), (torch.ones(3, 8), torch.ones(3, 8)), 2
    keywords, free = {"extra": {"bias": torch.ones(4)}}, (axes, (axes, axes), None, {"bias": None})
    artifact = described(exported(torch, tmp_path / "m.pt2", forward, arguments, keywords, free))
    ((name, sizes),) = artifact.axes.items()
    tied = dict.fromkeys(["X", "pair.0", "pair.1"], ("batch", name))
    assert shapes(artifact) == tied | {"extra.bias": (4,)}
    assert sizes[0] == 8 and 6 <= min(sizes) < 8 < max(sizes) <= 12
    assert artifact.outputs == ("logits", "states.1", "states.2", "rows")
    assert artifact.fetches[:2] == ("sub", "sub")
    result, x = result_of(artifact), artifact.examples[0]
    assert result["states"][0] is None
    np.testing.assert_allclose(result["logits"], 2 * x["X"] + x["pair.0"] - x["pair.1"], atol=1e-6)


@pytest.mark.parametrize(
    ("forward", "names"),
    [
        (lambda self, x: x + 1, ("output",)),
        (lambda self, x: (x + 1, [-x]), ("output_0", "output_1.0")),
    ],
    ids=["tensor", "tuple"],
)
def test_a_fixed_export_stays_fixed(torch, tmp_path, forward, names):
    artifact = described(exported(torch, tmp_path / "m.pt2", forward, (torch.ones(2, 3),)))
    assert (artifact.outputs, shapes(artifact), artifact.axes) == (names, {"x": (2, 3)}, {})
    result_of(artifact)
    with pytest.raises(UsageError, match=r"fails on x \(float32"):
        described(artifact.path, "x:5,3")


def test_the_class_of_a_result_is_not_needed(torch, tmp_path):
    path = exported(torch, tmp_path / "m.pt2", lambda self, x: {"a": -x}, (torch.ones(2),))
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "n.pt2", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith("models/model.json"):
                program = json.loads(content)
                call = program["graph_module"]["module_call_graph"][0]["signature"]
                call["out_spec"] = call["out_spec"].replace("builtins.dict", "not_installed.Output")
                content = json.dumps(program)
            new.writestr(name, content)
    assert list(result_of(described(tmp_path / "n.pt2"))) == ["a"]


def test_a_torch_that_is_too_old_for_an_exported_program_is_named(monkeypatch, tmp_path):
    import torch

    from tensortune.graph.loaders.torch_export import Program

    monkeypatch.setattr(torch, "__version__", "2.8.0+cu128")
    with pytest.raises(UsageError, match=r"needs torch 2\.9 or later, not 2\.8\.0"):
        Program(tmp_path / "m.pt2", None)
