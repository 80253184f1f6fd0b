"""A result rejects the sizes for which it does not hold, and the check costs it no fusion."""

import importlib
import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from tensortune.optimize.types import Artifact, BuildContext, Inapplicable, TensorSpec

pytestmark = [pytest.mark.framework, pytest.mark.filterwarnings("ignore")]
WIDTH = 32


def noise(*shape):
    return np.random.default_rng(shape).normal(size=(*shape, WIDTH)).astype("float32")


EXAMPLES = [{"x": noise(2, 8)}, {"x": noise(1, 5)}, {"x": noise(3, 12)}]


@pytest.fixture
def torch(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import torch

    torch.manual_seed(0)
    return torch


def artifact(path=Path("model.py"), format="eager"):
    inputs, results = {"x": TensorSpec("float32", ("batch", "length", WIDTH))}, ("output",)
    slots = {"output": TensorSpec("float32", None)}
    return Artifact(path, format, inputs, results, {"x": "x"}, results, slots, examples=EXAMPLES)


def module_of(torch, forward, **layers):
    class Model(torch.nn.Module):
        def forward(self, x):
            return forward(self, x)

    module = Model()
    for name, layer in layers.items():
        setattr(module, name, layer)
    return module.eval()


def exported(module, exporter="torchscript.to_onnx"):
    from tensortune.optimize.pytorch.source import Input, Source

    source = Source(module, {"x": Input("x")})
    export = importlib.import_module(f"tensortune.optimize.targets.{exporter}.export").export
    return export(source, EXAMPLES, artifact())


def runner(model):
    import onnxruntime

    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda x: session.run(None, {"x": x.numpy()})[0]


def require_only(torch, module, result, taken, refused, cause):
    with torch.no_grad():
        for x in (torch.tensor(noise(4, length)) for length in taken):
            np.testing.assert_allclose(result(x), module(x), 1e-4, 1e-4)
        for length in refused:
            with pytest.raises(Exception, match=cause):
                result(torch.tensor(noise(4, length)))


def test_a_size_that_cannot_vary_is_not_checked_and_attention_is_still_fused(torch):
    from tensortune.optimize.targets.onnx.attention import _fused
    from tensortune.optimize.targets.onnx.graphs import operators

    def attend(self, x):
        x = self.before(x)
        rows, length, _ = x.shape
        q, k, v = (f(x).view(rows, length, 2, 16).transpose(1, 2) for f in (self.q, self.k, self.v))
        shares = (q @ k.transpose(-1, -2) / math.sqrt(q.size(-1))).softmax(-1)
        return self.after(x + self.o((shares @ v).transpose(1, 2).reshape(rows, length, WIDTH)))

    layers = {name: torch.nn.Linear(WIDTH, WIDTH) for name in "qkvo"}
    layers |= {name: torch.nn.LayerNorm(WIDTH) for name in ("before", "after")}
    module = module_of(torch, attend, **layers)
    model, _ = exported(module)
    assert not operators(model)["Slice"]
    fused = _fused(model, EXAMPLES[0])
    assert operators(fused)["Attention"] == 1
    require_only(torch, module, runner(fused), [1, 40], [], None)


def test_attention_that_is_spelt_out_with_a_mask_of_ones_and_zeros_is_fused(torch):
    from tensortune.optimize.targets.onnx.attention import _fused
    from tensortune.optimize.targets.onnx.graphs import operators

    def attend(self, x):
        q, k, v = (f(x).unflatten(-1, (2, 16)).transpose(1, 2) for f in (self.q, self.k, self.v))
        bias = (1 - (x[:, None, None, :, 0] > -1).float()) * -1e4
        shares = (q @ k.transpose(-1, -2) / math.sqrt(q.size(-1)) + bias).softmax(-1)
        return (shares @ v).transpose(1, 2).flatten(2)

    module = module_of(torch, attend, **{name: torch.nn.Linear(WIDTH, WIDTH) for name in "qkv"})
    fused = _fused(exported(module, "onnx")[0], EXAMPLES[0])
    assert (operators(fused)["Attention"], operators(fused)["Softmax"]) == (1, 0)
    require_only(torch, module, runner(fused), [9, 40], [], None)


def test_the_check_copies_no_logits_and_outlives_the_optimisers(torch, tmp_path):
    import onnx

    from tensortune.optimize.targets.onnx.optimizers import slim
    from tensortune.optimize.targets.onnx.sessions import simplify

    def score(self, x):
        padded = torch.nn.functional.pad(x, (0, 0, 0, -x.size(1) % 16))
        return self.head(padded / math.sqrt(padded.size(1)))

    module = module_of(torch, score, head=torch.nn.Linear(WIDTH, 500))
    model, _ = exported(module)
    assert [node.op_type for node in model.graph.node[-3:]] == ["Slice", "MatMul", "Add"]
    onnx.save(model, tmp_path / "model.onnx")
    for each in (model, simplify(tmp_path / "model.onnx"), slim(deepcopy(model))):
        require_only(torch, module, runner(each), [1, 16], [17], "out of data")


def of_a_library(torch, expression, **layers):
    library = {"__name__": "transformers.scaling"}
    return module_of(torch, eval(f"lambda self, x: {expression}", library), **layers)


def test_dynamos_export_refuses_the_lengths_beyond_a_librarys_branch(torch):
    from tensortune.optimize.targets.onnx.optimizers import slim

    head = torch.nn.Linear(WIDTH, 500)
    module = of_a_library(torch, "self.head(x / 2 if x.size(1) > 20 else x + 1)", head=head)
    model, notes = exported(module, "onnx")
    assert notes == ["As exported, it raises an error unless axis 1 of x is 0 to 20."]
    last = next(node for node in model.graph.node if "output" in node.output)
    assert last.op_type != "Gather"  # The check copies the input, and no logits.
    for each in (model, slim(deepcopy(model))):
        require_only(torch, module, runner(each), [1, 20], [21], "outside_the_exported_range")


def test_dynamos_export_checks_a_librarys_guard_at_its_smallest_output(torch):
    module = of_a_library(torch, "x.sum(1) if 3 < x.size(1) != 77 else x[:, 0]")
    model, notes = exported(module, "onnx")
    assert "`x.size(1) != 77`" in notes[0]
    require_only(torch, module, runner(model), [4, 76], [3, 77], "outside_the_exported_range")


def test_dynamo_declines_a_librarys_short_cut_for_one_token(torch):
    with pytest.raises(Inapplicable, match="the axis length has size 1"):
        exported(of_a_library(torch, "x / 2 if x.size(1) == 1 else x + 1"), "onnx")


@pytest.mark.parametrize(
    "forward",
    [
        lambda _, x: x / 2 if x.size(1) == 1 else x + 1,
        lambda _, x: x / 2 if x.size(1) > 500 else x + 1,
        lambda _, x: x / math.sqrt(x.size(1)),
    ],
)
def test_dynamo_declines_own_code_that_depends_on_a_free_size(torch, forward):
    line = f"test_assumed_sizes.py:{forward.__code__.co_firstlineno} depends on a shape"
    with pytest.raises(Inapplicable, match=line):
        exported(module_of(torch, forward), "onnx")


def test_dynamo_declines_to_fix_a_number_of_pieces(torch):
    module = module_of(torch, lambda _, x: sum(piece.mean(1) for piece in x.split(16, dim=1)))
    with pytest.raises(Inapplicable, match="== 1` of a free size"):
        exported(module, "onnx")


def test_dynamos_export_rounds_a_negative_size_down_and_passes_checks(torch):
    def forward(_, x):
        assert x.size(1) > 0
        return x * -(-x.size(1) // 2)

    module = module_of(torch, forward)
    require_only(torch, module, runner(exported(module, "onnx")[0]), [1, 6, 7], [], None)


def test_dynamos_export_keeps_every_form_of_attention(torch):
    attend = torch.nn.functional.scaled_dot_product_attention

    def forward(_, x):
        q = x.unflatten(-1, (4, 8)).transpose(1, 2)
        k, v, scores = q * 2, q + 1, x[:, None, :, :1] * x[:, None, None, :, 0]
        results = [
            attend(q, k, v, is_causal=True),
            attend(q, k, v, scores, scale=0.3),
            attend(q, k, v, scores > 0.5),  # Some queries see no key.
            attend(q, k[:, :2], v[:, :2], enable_gqa=True),
            attend(x, x * 2, x + 1)[:, None, :, :8].expand_as(q),
        ]
        return torch.stack(results)

    module = module_of(torch, forward)
    require_only(torch, module, runner(exported(module, "onnx")[0]), [1, 9], [], None)


def test_the_results_of_a_program_keep_to_its_declared_range(torch, tmp_path):
    import onnx

    from tensortune.optimize.targets.onnx import export
    from tensortune.optimize.targets.torchscript.pipeline import build
    from tensortune.optimize.types import Options

    module = module_of(torch, lambda _, x: x + 1 if 4 <= x.size(1) <= 20 else x / 2)
    free = {"x": {0: torch.export.Dim("rows"), 1: torch.export.Dim("length", min=4, max=20)}}
    program = torch.export.export(module, (torch.tensor(noise(2, 8)),), dynamic_shapes=free)
    torch.export.save(program, tmp_path / "model.pt2")
    original, context = artifact(tmp_path / "model.pt2", "pt2"), BuildContext(EXAMPLES)
    told = "As exported, it raises an error unless axis 1 of x is 4 to 20."
    assert told in build(tmp_path, context, original)
    assert told in export.build(tmp_path, context, original, Options())
    on_onnx = runner(onnx.load(tmp_path / "model.onnx"))
    for result in (torch.jit.load(tmp_path / "model.pt"), on_onnx):
        require_only(torch, module, result, [4, 20], [3, 21], "outside.the.*range")


def test_a_guard_that_is_no_range_is_named(torch, tmp_path):
    from tensortune.optimize.targets.torchscript.pipeline import build

    module = module_of(torch, lambda _, x: x + 1 if x.size(1) % 7 else x / 2)
    free = {"x": dict.fromkeys((0, 1), torch.export.Dim.AUTO)}
    program = torch.export.export(module, (torch.tensor(noise(2, 8)),), dynamic_shapes=free)
    torch.export.save(program, tmp_path / "model.pt2")
    notes = build(tmp_path, BuildContext(EXAMPLES), artifact(tmp_path / "model.pt2", "pt2"))
    assert any("drops the export's guards" in note and "x.size(1) % 7" in note for note in notes)


def test_onnxslim_keeps_a_branch_on_one_length(torch):
    from tensortune.optimize.targets.onnx.optimizers import slim

    def forward(self, x):
        return x / 2 if x.size(1) == 77 else x + 1

    module = module_of(torch, forward)
    require_only(torch, module, runner(slim(exported(module)[0])), [1, 77, 78], [], None)
