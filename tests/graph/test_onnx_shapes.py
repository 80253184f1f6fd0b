"""Shapes and parameters, against onnxruntime and the exporting framework."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_models import (
    assert_shapes_are_real,
    ones,
    opened,
    parameter_count,
    parsed,
    session,
    shapes,
)

from tensortune.graph.formats.onnx.reader import read
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect

SIZES = """g (float[n, 6] x) => (y) <int64[2] wanted = {-1, 3}, int64 unset = {-1}> {
    sizes = Shape(x)   is_unset = Equal(wanted, unset)   chosen = Where(is_unset, sizes, wanted)
    ratio = Div(sizes, chosen)   y = ConstantOfShape(ratio)   z = Tile(y, chosen)
}"""
LOOP = """g (float[n, 2] x) => (same) <int64 three = {3}, bool yes = {1}> {
    same, grown, all = Loop(three, yes, x, x) <body = b (int64 i, bool go, a, b) => (on, c, d, e) {
        on = %s(go)   c = Neg(a)   d = Concat <axis = 0> (b, x)   e = Abs(a)
    }>
}"""
SCAN = """g (float[n, 5, 3] x, float[n, 3] start) => (last) {
    last, all = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [-1],
        body = b (float[?, ?] sum, float[?, ?] item) => (float[?, ?] next, float[?, ?] out) {
            next = Add(sum, item)   out = Neg(next)
        }>
}"""
BRANCH = """g (float[n, 1] x) => (y) <int64[1] one = {1}> {
    width = Shape <start = 1> (x)   is_one = Equal(width, one)
    y = If(is_one) <then_branch = a () => (t) { t = Squeeze(x, one) },
                    else_branch = b () => (e) { e = Identity(x) }>
}"""
FUSED = """g (float[n, 5, 8] x, int32[n, 5] ids, float[n, 8, 9] image) => (a) {
    a = com.microsoft.Attention <num_heads = 2> (x, qkv, qkv_bias)
    b, "", "", sum = com.microsoft.SkipLayerNormalization(a, x, v, v)
    c = com.microsoft.FusedMatMul <transA = 1> (b, x)
    d = com.microsoft.BiasGelu(c, v)
    e, index = com.microsoft.EmbedLayerNormalization(ids, "", table, table, "", v, v)
    f = com.microsoft.MultiHeadAttention <num_heads = 2> (e, d, d)
    g = com.microsoft.FusedConv <activation = "Relu", strides = [2]> (image, kernel)
    h = com.microsoft.DynamicQuantizeMatMul(f, narrow, scale)
    i = com.microsoft.QuantizeLinear(h, scale, zero)
    j = com.microsoft.QLinearAdd(i, scale, zero, i, scale, zero, scale, zero)
    k = com.microsoft.MatMulNBits <K = 8, N = 4, bits = 4, block_size = 16> (f, packed, scales)
    l = SimplifiedLayerNormalization(x, v)
}"""


def test_sizes_are_followed_through_arithmetic(tmp_path):
    assert shapes(opened(tmp_path, SIZES, batch_size=4))["z"] == (4, 6)


def test_a_free_axis_leaves_the_others_known(tmp_path):
    text = """g (float[n, length, 6] x) => (y) <int64[1] zero = {0}, int64[2] heads = {2, 3}> {
        sizes = Shape <end = 2> (x)   wanted = Concat <axis = 0> (sizes, heads)
        y = Reshape(x, wanted)   wide = Expand(heads, sizes)
        batch = Gather(sizes, zero)   each = ConstantOfShape(batch)
    }"""
    found = shapes(opened(tmp_path, text, batch_size=4))
    assert [found[name] for name in ("y", "wide", "each")] == [(4, None, 2, 3), (4, 2), (4,)]


def test_a_size_that_grows_in_a_loop_is_unknown(tmp_path):
    found = shapes(opened(tmp_path, LOOP % "Identity", batch_size=4))
    assert [found[name] for name in ("same", "grown", "d")] == [(4, 2), (None, 2), (None, 2)]
    assert found["all"] == (3, 4, 2)
    assert shapes(opened(tmp_path, LOOP % "Not", batch_size=4))["all"] == (None, 4, 2)


def test_nested_loops_that_grow_do_not_multiply_passes(tmp_path):
    nodes = "r0 = Concat <axis = 0> (v0, v0)"
    for at in range(25):
        body = f"b (int64 i{at}, bool go{at}, v{at}) => (go{at}, r{at}) {{ {nodes} }}"
        nodes = f'r{at + 1} = Loop(count, "", x) <body = {body}>'
    model = opened(tmp_path, f"g (float[2, 3] x, int64 count) => (r25) {{ {nodes} }}")
    assert model.outputs[0].tensor.shape == (None, 3)


def test_branches_keep_what_they_agree_on(tmp_path):
    text = """g (float[2, 3] x, bool c) => (y) { y = If(c) <
        then_branch = a () => (x) {},
        else_branch = b () => (e) { e = Concat <axis = 1> (x, x) }> }"""
    assert shapes(opened(tmp_path, text))["y"] == (2, None)


@pytest.mark.parametrize(
    ("given", "written", "shape"),
    [
        ("n, 4", "n, 9", (5, 9)),
        ("n, 4", "1, 9", (None, None)),  # The batch axis may have been freed afterwards.
        ("5, 4", "5, 9", (5, 9)),
    ],
)
def test_the_file_is_believed_only_where_no_rule_applies(tmp_path, given, written, shape):
    text = f"g (float[{given}] x) => (y) <float[{written}] t> {{ t = my.Op(x)  y = Neg(t) }}"
    assert shapes(opened(tmp_path, text, batch_size=5)) == {"t": shape, "y": shape}


def test_shapes_from_another_batch_size_are_ignored(tmp_path):
    text = "g (float[5, 4] x) => (float[1, 4] y) <float[1, 9] t> { t = my.Op(x)  y = Neg(x) }"
    model = opened(tmp_path, text)
    assert shapes(model) == {"t": (None, None), "y": (5, 4)}
    assert "ignored" in model.remarks[0]


def test_sequences(tmp_path):
    text = """g (float[3, 4] x) => (y) <int64 at = {1}> {
        all = SplitToSequence <keepdims = 0> (x)   y = SequenceAt(all, at) }"""
    split, pick = opened(tmp_path, text).graph.nodes
    assert (split.outputs[0].dtype, split.outputs[0].bytes) == ("sequence", None)
    assert pick.outputs[0].shape == (4,)


@pytest.mark.framework
@pytest.mark.parametrize("text", [SIZES, SCAN, BRANCH], ids=["sizes", "scan", "branch"])
def test_shapes_are_those_of_the_runtime(tmp_path, text):
    assert_shapes_are_real(opened(tmp_path, text, batch_size=4))


@pytest.mark.framework
def test_the_runtimes_own_operators(tmp_path):
    weights = {"qkv": ones(8, 24), "qkv_bias": ones(24), "v": ones(8), "table": ones(9, 8)}
    weights |= {"kernel": ones(2, 8, 3), "narrow": ones(8, 3, dtype="uint8"), "scale": ones()}
    weights |= {"zero": np.uint8(0), "packed": ones(4, 1, 8, dtype="uint8"), "scales": ones(4)}
    model = opened(tmp_path, parsed(FUSED, **weights), batch_size=2)
    assert_shapes_are_real(model)
    assert {node.effect for node in model.graph.nodes} == {Effect.NONE}


@pytest.mark.framework
def test_minilm_before_and_after_the_runtimes_fusions(tmp_path):
    from huggingface_hub import hf_hub_download

    path = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    proto, fused = onnx.load(path), tmp_path / "fused.onnx"
    session(proto, optimized_model_filepath=str(fused))
    models = [read(each, InputOptions(batch_size=3, other_axes=11)) for each in (path, fused)]
    assert len(models[0].graph.nodes) == len(proto.graph.node)
    assert ("encoder", "layer.0", "attention", "self") in {n.scope for n in models[0].graph.nodes}
    free, real = shapes(read(path, InputOptions(batch_size=3))), shapes(models[0])
    assert free["last_hidden_state"] == (3, None, 384)
    assert all(a in (None, b) for name in real for a, b in zip(free[name], real[name], strict=True))
    for model in models:
        assert_shapes_are_real(model)
        assert parameter_count(model) == 22_713_216 - 385 * 384  # PyTorch's, without the pooler.
        products = sum(node.multiply_adds or 0 for node in model.graph.nodes)
        assert products == 6 * 3 * 11 * (12 * 384 * 384 + 2 * 11 * 384)


@pytest.mark.framework
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
def test_both_of_pytorchs_exporters(tmp_path, dynamo):
    import torch
    from torch import nn

    class Tagger(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(50, 8)
            self.mix = nn.Sequential(nn.Conv1d(8, 8, 3), nn.ReLU(), nn.BatchNorm1d(8))
            self.recur = nn.LSTM(8, 6, batch_first=True, bidirectional=True)
            self.heads = nn.ModuleList([nn.LayerNorm(12), nn.Linear(12, 1)])

        def forward(self, ids):
            x = self.mix(self.embed(ids).transpose(1, 2)).transpose(1, 2)
            return self.heads[1](self.heads[0](self.recur(x)[0])).reshape(ids.shape[0], -1)

    module, path = Tagger().eval(), tmp_path / "tagger.onnx"
    torch.manual_seed(0)
    for each in module.parameters():  # Exporters store equal tensors once.
        nn.init.normal_(each)
    free = {"dynamic_shapes": ({0: "n"},)} if dynamo else {"dynamic_axes": {"ids": {0: "n"}}}
    example = torch.zeros(2, 7, dtype=torch.long)
    torch.onnx.export(module, (example,), path, input_names=["ids"], dynamo=dynamo, **free)
    model = read(path, InputOptions(batch_size=5))
    assert_shapes_are_real(model)
    assert parameter_count(model) == sum(each.numel() for each in module.parameters())
    blocks = {node.op: node.scope for node in model.graph.nodes}
    assert [blocks[op] for op in ("Conv", "LSTM", "MatMul")] == [
        ("mix.0",),
        ("recur",),
        ("heads.1",),
    ]
