"""What the reader makes of small ONNX models, and of bad files."""

import contextlib
import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_models import all_nodes, ones, opened, parameter_count, parsed, saved, shapes

from tensortune.core.errors import UsageError
from tensortune.graph.formats.onnx.operators import MICROSOFT, ROLES
from tensortune.graph.formats.onnx.reader import read
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Effect, Origin, Role

DENSE = "g (float[n, 64] x) => (float[n, 32] y) { t = MatMul(x, w)\n y = Add(t, b) }"
FUNCTION = '<domain: "my", opset_import: ["": 20, "my": 1]>'
NESTED = """g (float[n, 4] x, bool c) => (y) <int64 three = {3}> {
    outer = Relu(x)
    y = If(c) <
        then_branch = a () => (t) { t = my.Twice <alpha = 0.5> (outer) },
        else_branch = b () => (t) {
            t = Loop(three, "", x) <body = c (int64 i, bool go, v) => (go, next) {
                noise = RandomUniformLike(v)
                next = Add(noise, outer)
            }>
        }>
}"""
NESTED += f"""{FUNCTION} Twice <alpha> (a) => (c) {{
    b = LeakyRelu <alpha: float = @alpha> (a)
    c = Add(b, b)
}}"""


def dense():
    return parsed(DENSE, w=ones(64, 32), b=ones(32))


def test_inputs_and_initializers_are_tensors(tmp_path):
    model = opened(tmp_path, dense(), batch_size=5)
    assert [(n.name, n.role, n.multiply_adds) for n in model.graph.nodes] == [
        ("t", Role.MATMUL, 5 * 64 * 32),
        ("y", Role.ADD, None),
    ]
    ports = [(p.name, p.declared, p.tensor.shape) for p in (*model.inputs, *model.outputs)]
    assert ports == [("x", ("n", 64), (5, 64)), ("y", ("n", 32), (5, 32))]
    assert parameter_count(model) == 65 * 32
    assert [each.content is None for each in model.stored] == [True, False]


@pytest.mark.parametrize(("version", "origin"), [(3, Origin.CONSTANT), (10, Origin.VARIABLE)])
def test_an_initializer_that_is_listed_as_an_input_is_none(tmp_path, version, origin):
    proto = dense()
    proto.ir_version = version
    proto.graph.input.append(helper.make_tensor_value_info("w", 1, [64, 32]))
    model = opened(tmp_path, proto)
    assert [port.name for port in model.inputs] == ["x"]
    assert model.stored[0].origin is origin


def test_branches_loops_and_functions(tmp_path):
    model = opened(tmp_path, NESTED, batch_size=2)
    relu, branch = model.graph.nodes
    then, otherwise = branch.subgraphs
    assert (branch.role, then.name, otherwise.name) == (Role.BRANCH, "then", "else")
    assert [(n.op, n.scope) for n in then.nodes] == [("LeakyRelu", ("Twice",)), ("Add", ("Twice",))]
    assert [each.name for each in branch.inputs] == ["c", "outer", "three", "x"]
    assert relu.outputs[0] in otherwise.nodes[0].inputs
    assert branch.effect is otherwise.nodes[0].effect is Effect.RANDOM
    assert branch.outputs[0].shape == (2, 4)
    assert len({node.name for node in all_nodes(model)}) == len(all_nodes(model)) == 7


def test_a_function_takes_arguments_and_defaults_and_may_return_its_input(tmp_path):
    text = f"""g (float[2, 3, 4] x) => (a, b, c) {{
        a, c = my.F <at = 2> (x)
        b = my.F(x)
    }} {FUNCTION} F <at: int = 0> (v) => (flat, v) {{ flat = Flatten <axis: int = @at> (v) }}"""
    model = opened(tmp_path, text)
    assert [port.tensor.shape for port in model.outputs] == [(6, 4), (1, 24), (2, 3, 4)]
    assert [node.is_made_up for node in model.graph.nodes] == [False, True, False]


@pytest.mark.parametrize(
    ("callee", "cause"), [(lambda at: 0, "recursive"), (lambda at: at + 1, "1,000,000 nodes")]
)
def test_functions_cannot_blow_up(tmp_path, callee, cause):
    text = "g (float[1] x) => (y) { y = my.F0(x) }" + "".join(
        f"{FUNCTION} F{at} (a) => (c) {{ b = my.F{callee(at)}(a)\n c = my.F{callee(at)}(b) }}"
        for at in range(40)
    )
    with pytest.raises(UsageError, match=cause):
        opened(tmp_path, text)


def test_an_unsorted_graph_with_a_cycle_is_returned(tmp_path):
    text = "g (float[3] x) => (y) { b = Neg(a)\n a = Relu(x)\n y = Add(b, z)\n z = Abs(y) }"
    assert shapes(opened(tmp_path, text)) == {"b": (3,), "a": (3,), "y": None, "z": None}


def test_a_long_chain_with_one_name(tmp_path):
    proto = parsed("g (float[3] t0) => (t5000) {}")
    steps = (helper.make_node("Neg", [f"t{at}"], [f"t{at + 1}"], "same") for at in range(5000))
    proto.graph.node.extend(steps)
    model = opened(tmp_path, proto)
    assert len({node.name for node in model.graph.nodes}) == 5000
    assert model.outputs[0].tensor.shape == (3,)


@pytest.mark.parametrize(
    ("call", "role", "effect"),
    [
        ("Gather(x, ids)", Role.LOOKUP, Effect.NONE),
        ("Gather <axis = -2> (x, ids)", Role.LOOKUP, Effect.NONE),
        ("Gather <axis = 1> (x, ids)", Role.MOVE, Effect.NONE),
        ("Dropout(x)", Role.ALIAS, Effect.NONE),
        ('Dropout(x, "", no)', Role.ALIAS, Effect.NONE),
        ('Dropout(x, "", yes)', Role.ELEMENTWISE, Effect.RANDOM),
        ('Dropout(x, "", maybe)', Role.ELEMENTWISE, Effect.RANDOM),
        ("Bernoulli(x)", Role.OTHER, Effect.RANDOM),
        ("Multinomial(x)", Role.OTHER, Effect.RANDOM),
        ("RandomNormalLike(x)", Role.MOVE, Effect.RANDOM),
        ("SplitToSequence(x)", Role.MOVE, Effect.NONE),
        ("ai.onnx.ml.Normalizer(x)", Role.REDUCTION, Effect.NONE),
        ("com.microsoft.FastGelu(x)", Role.ACTIVATION, Effect.NONE),
        ("my.Relu(x)", Role.OTHER, Effect.UNKNOWN),
    ],
)
def test_roles_and_effects(tmp_path, call, role, effect):
    text = f"g (float[4, 4] x, int64[2] ids, bool maybe) => (y) {{ y = {call} }}"
    (node,) = opened(tmp_path, parsed(text, yes=True, no=False)).graph.nodes
    assert (node.role, node.effect) == (role, effect)


@pytest.mark.parametrize(
    ("inputs", "call", "count"),
    [
        ("float[5, 2, 3] a, float[3, 7] b", "MatMul(a, b)", 5 * 2 * 3 * 7),
        ("float[3, 2] a, float[7, 3] b", "Gemm <transA = 1, transB = 1> (a, b)", 2 * 3 * 7),
        ("uint8[2, 3] a, uint8[3, 7] b", "MatMulInteger(a, b)", 2 * 3 * 7),
        ("float[5, 2, 3] a, float[3, 7] b", 'Einsum <equation = "...ij,jk->...ik"> (a, b)', 210),
        ("float[1, 4, 9] a, float[6, 2, 3] b", "Conv <group = 2> (a, b)", 6 * 7 * 2 * 3),
        ("float[1, 4, 9] a, float[4, 6, 3] b", "ConvTranspose(a, b)", 4 * 9 * 6 * 3),
        (
            "uint8[1, 4, 9] a, uint8[6, 4, 3] b, float s, uint8 z",
            "QLinearConv(a, s, z, b, s, z, s, z)",
            6 * 7 * 4 * 3,
        ),
        (
            "float[5, 2, 3] a, float[1, 16, 3] w, float[1, 16, 4] r",
            "LSTM <hidden_size = 4> (a, w, r)",
            5 * 2 * 16 * (3 + 4),
        ),
        (
            "float[2, 5, 8] a, float[8, 24] w",
            "com.microsoft.Attention <num_heads = 2> (a, w)",
            2 * 5 * 8 * 24 + 2 * (2 * 5 * 5 * 8),
        ),
        (
            "float[2, 5, 8] q, float[2, 3, 8] k",
            "com.microsoft.MultiHeadAttention <num_heads = 2> (q, k, k)",
            2 * (2 * 5 * 3 * 8),
        ),
        ("float[5, 2] a", "ai.onnx.ml.LinearRegressor <coefficients = [1.0, 2.0]> (a)", 10),
        ("float[2, k] a, float[3, j] b", "MatMul(a, b)", None),
    ],
)
def test_multiply_adds(tmp_path, inputs, call, count):
    (node,) = opened(tmp_path, f"g ({inputs}) => (y) {{ y = {call} }}").graph.nodes
    assert node.multiply_adds == count


def test_attributes_and_contents_tell_nodes_apart(tmp_path):
    text = """g (float[2, 2] x) => (a) {
        a = Softmax <axis = 0> (x)   b = Softmax <axis = 0> (x)   c = Softmax <axis = 1> (x)
        d = Constant <value_float = 2.0> ()   e = Constant <value = float {2}> ()
        f = Constant <value_floats = [2.0]> ()
        g = Clip(x, d)   h = Clip(x, "", d)
    }"""
    a, b, c, d, e, f, g, h = opened(tmp_path, text).graph.nodes
    assert a.attributes == b.attributes != c.attributes
    assert d.outputs[0].content == e.outputs[0].content != f.outputs[0].content
    assert d.attributes == e.attributes != f.attributes
    assert g.inputs == h.inputs and g.attributes != h.attributes


def test_weights_are_told_from_settings(tmp_path):
    text = """g (float[1, 4] x) => (y) {
        w = DequantizeLinear <axis = 0> (quantised, scales, zeros)
        a = MatMul(x, w)   b = Add(a, bias)   c = Add(b, epsilon)   d = Reshape(c, sizes)
        y = Resize(d, "", factors)
    }"""
    weights = {"quantised": ones(4, 1, dtype="int8"), "bias": ones(1)}
    settings = {"scales": ones(4), "zeros": ones(4, dtype="int8"), "epsilon": ones(1)}
    proto = parsed(text, **weights, **settings, sizes=[1, 1], factors=ones(2))
    assert {t.name for t in opened(tmp_path, proto).stored if t.is_parameter} == set(weights)


def test_packed_weights_are_counted_one_by_one(tmp_path):
    call = "com.microsoft.MatMulNBits <K = 32, N = 3, bits = 4, block_size = 16> (x, w, scales)"
    text = f"g (float[1, 32] x) => (y) {{ y = {call} }}"
    model = opened(tmp_path, parsed(text, w=ones(3, 2, 8, dtype="uint8"), scales=ones(6)))
    assert (parameter_count(model), model.stored[0].bytes) == (32 * 3, 48)


def test_a_sparse_initializer_has_its_dense_shape(tmp_path):
    proto = parsed(DENSE, b=ones(32))
    parts = numpy_helper.from_array(ones(2), "w"), numpy_helper.from_array(np.array([0, 9]))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [64, 32]))
    model = opened(tmp_path, proto)
    assert (model.outputs[0].tensor.shape, parameter_count(model)) == ((1, 32), 65 * 32)


@pytest.mark.parametrize(
    ("name", "scopes", "block"),
    [
        ("/encoder/layer.0/attention/MatMul", None, "encoder layer.0 attention"),
        ("/layer1/layer1.0/conv1/Conv", None, "layer1.0 conv1"),
        ("StatefulPartitionedCall/model/dense/MatMul", None, "model dense"),
        ("/embeddings/norm/Mul/LayerNormFusion/", None, "embeddings norm"),
        ("MatMul_3", None, ""),
        ("n", ["", "encoder", "encoder.layer.0", "encoder.layer.0.q", "op"], "encoder layer.0 q"),
        ("n", ["", "m", "m.layer1", "m.layer1.0", "m.layer1.0.conv", "op"], "m layer1.0 conv"),
        ("n", ["", "0", "0.1", "op"], "0.1"),
    ],
)
def test_blocks(tmp_path, name, scopes, block):
    proto = dense()
    proto.graph.node[0].name = name
    if scopes:
        proto.graph.node[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=str(scopes))
    assert opened(tmp_path, proto).graph.nodes[0].scope == tuple(block.split())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "weights is missing"),
        (lambda path: path.write_bytes(bytes(100)), "weights is truncated: it has 100 of 8,192"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "LFS"),
    ],
)
def test_external_data_is_checked(tmp_path, spoil, cause):
    path = saved(tmp_path, dense(), save_as_external_data=True, location="weights")
    assert parameter_count(read(path, InputOptions())) == 65 * 32
    spoil(tmp_path / "weights")
    with pytest.raises(UsageError, match=cause):
        read(path, InputOptions())


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("location", "../weights", "outside its folder"),
        ("location", "w" * 5000, "Cannot read"),
        ("offset", "-1", "no valid place"),
    ],
    ids=["outside", "long", "negative"],
)
def test_a_bad_place_of_external_data(tmp_path, key, value, cause):
    proto = dense()
    path = saved(tmp_path, proto, save_as_external_data=True, location="weights")
    proto.graph.initializer[0].external_data.add(key=key, value=value)
    path.write_bytes(proto.SerializeToString())
    with pytest.raises(UsageError, match=cause):
        read(path, InputOptions())


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [("y = Neg(ghost)", "ghost, which nothing gives"), ("y = Neg(x) y = Abs(x)", "y twice")],
)
def test_broken_references(tmp_path, nodes, cause):
    with pytest.raises(UsageError, match=rf"model\.onnx.*{cause}"):
        opened(tmp_path, f"g (float[1] x) => (y) {{ {nodes} }}")


def test_every_truncation_is_refused(tmp_path):
    proto = parsed(DENSE, w=ones(64, 1), b=ones(1))
    del proto.opset_import[1:]
    whole, path = proto.SerializeToString(), tmp_path / "cut.onnx"
    for end in range(len(whole)):
        path.write_bytes(whole[:end])
        with pytest.raises(UsageError, match=r"cut\.onnx"):
            read(path, InputOptions())


def test_damage_gives_a_model_or_a_message(tmp_path):
    whole, path = parsed(NESTED).SerializeToString(), tmp_path / "damaged.onnx"
    chance, opened_count = random.Random(0), 0
    for _ in range(1000):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        path.write_bytes(damaged)
        with contextlib.suppress(UsageError):
            assert all(isinstance(node.name, str) for node in all_nodes(read(path, InputOptions())))
            opened_count += 1
    assert 0 < opened_count < 1000


def test_every_operator_with_a_role_in_the_standard_exists():
    missing = {op for domain, op in ROLES if domain != MICROSOFT and not onnx.defs.has(op, domain)}
    assert missing == {"SimplifiedLayerNormalization"}  # onnxruntime adds it.
