"""What is claimed of onnxruntime, and its profile, against the real one."""

from itertools import pairwise

import numpy as np
import onnx
import pytest
from onnx_models import all_nodes, feeds_of, ones, opened, parsed, saved, session

from tensortune.core.process.worker import call_in_child
from tensortune.graph.analyze import explain_model
from tensortune.graph.formats.onnx.reader import read
from tensortune.graph.inputs import InputOptions
from tensortune.graph.profiling.timings import Job

pytestmark = pytest.mark.framework

WEIGHTS = {
    "kernel": ones(16, 16, 3, 3),
    "matrix": ones(16, 16),
    "vector": ones(16) * 2,
    "channels": ones(16, 1, 1) * 2,
    "border": [0, 0, 1, 1, 0, 0, 1, 1],
    "more_channels": [0, 1, 1, 1, 0, 0, 1, 1],
    "last": [-1],
    "half": np.float32(0.5),
    "one": np.float32(1),
    "two": np.float32(2),
    "three": np.float32(3),
    "root": np.float32(2**0.5),
    "cubic": np.float32(0.044715),
    "slope": np.float32(0.7978846),
}
CONV, MATMUL = "Conv(_, kernel)", "MatMul(_, matrix)"
NORM = "BatchNormalization(_, vector, vector, vector, vector)"
ACTIVATIONS = "Relu LeakyRelu Elu Selu Gelu Sigmoid HardSigmoid HardSwish Tanh Softplus".split()
CHAINS = [
    *[("2, 16, 8, 8", f"{CONV}; {op}(_)") for op in ACTIVATIONS if op != "HardSwish"],
    *[("2, 16", f"Gemm(_, matrix); {op}(_)") for op in ACTIVATIONS],
    ("2, 16, 8, 8", f"{CONV}; Mul(_, channels); Add(_, channels); {NORM}; Clip(_, one, two)"),
    *[("2, 16, 8, 8", f"{CONV}; {op}(_, two)") for op in ("Add", "Mul", "Div")],
    ("2, 16, 8, 8", f"{CONV}; Sub(_, channels)"),
    *[("16, 2", f"Transpose(_); {op}(_, matrix)") for op in ("MatMul", "Gemm")],
    ("2, 16, 8, 8", f"{CONV}; Add(channels, _)"),
    ("2, 16, 8, 8", f"Pad(_, border); {CONV}; Relu(_)"),
    ("2, 16, 8, 8", f"Pad(_, border, one); {CONV}"),
    ("2, 15, 8, 8", f"Pad(_, more_channels); {CONV}"),
    ("2, 16, 8, 8", f'Pad <mode = "reflect"> (_, border); {CONV}'),
    ("2, 16, 8, 8", f"ConvTranspose(_, kernel); {NORM}"),
    ("2, 16, 8, 8", "ConvTranspose(_, kernel); Relu(_)"),
    *[
        (shape, f"{MATMUL}; {rest}")
        for shape in ("n, 16", "2, 16, 16", "n, 16, 16")
        for rest in (
            *["Add(vector, _)", "Add(_, two)", "Add(_, vector); Relu(_)", "Relu(_)", NORM],
            *["Div(_, two)", "Div(two, _)", "Mul(_, vector)", "Mul(_, two); Add(_, vector)"],
        )
    ],
    ("2, 16", f"{MATMUL}; {NORM}; Relu(_)"),
    ("2, 16", "Div(_, root); Erf(_); Add(_, one); Mul(x, _); Mul(_, half)"),
    ("2, 16", "Div(_, root); Erf(_); Add(_, one); Mul(x, _)"),
    ("2, 16", "Mul(_, half); Div(x, root); Erf(_); Add(_, one); Mul(t0, _)"),
    (
        "2, 16",
        "Mul(_, half); Pow(x, three); Mul(_, cubic); Add(x, _); Mul(_, slope); Tanh(_);"
        "Add(_, one); Mul(t0, _)",
    ),
    ("2, 16", "Mul(_, two); Sigmoid(_); Mul(x, _)"),
    ("2, 16", "Mul(_, two); Sigmoid(_); Mul(_, three)"),
    ("2, 16", "Add(_, vector); Mul(_, vector); Relu(_)"),
    (
        "2, 16",
        "Pow(_, three); Mul(_, cubic); Add(x, _); Mul(_, slope); Tanh(_); Add(_, one); Mul(x, _);"
        "Mul(_, half)",
    ),
    (
        "2, 16",
        "Pow(_, two); ReduceMean(_, last); Add(_, half); Sqrt(_); Div(x, _); Mul(_, vector)",
    ),
    (
        "2, 16",
        "ReduceMean(_, last); Sub(x, _); Pow(_, two); ReduceMean(_, last); Add(_, half); Sqrt(_);"
        "Div(t1, _); Mul(_, vector); Add(_, vector)",
    ),
]


def optimised_ops(model, folder):
    session(onnx.load(model.path), optimized_model_filepath=str(folder / "optimised.onnx"))
    ops = [node.op_type for node in onnx.load(folder / "optimised.onnx").graph.node]
    return [op for op in ops if not op.startswith(("Reorder", "Reshape"))]


def measured(model):
    job = Job(model.path, "onnx", None, feeds_of(model), {}, ())
    return call_in_child("failed", "tensortune.graph.profiling.onnx_runtime", "measure", job)


@pytest.mark.parametrize(("shape", "calls"), CHAINS)
def test_fusions(tmp_path, shape, calls):
    names = ["x", *(f"t{at}" for at in range(calls.count(";") + 1))]
    steps = zip(names, names[1:], calls.split(";"), strict=False)
    nodes = [
        f"{to} = " + call.replace("(_", f"({x}").replace(" _", f" {x}") for x, to, call in steps
    ]
    text = f"g (float[{shape}] x) => (y) {{ {' '.join(nodes)} y = ReduceL2({names[-1]}) }}"
    model = opened(tmp_path, parsed(text, **WEIGHTS))
    chain = model.graph.nodes[:-1]
    # A chain starts after a mean, and after a node that the next does not read.
    breaks = (
        at
        for at, (node, onward) in enumerate(pairwise(chain), 1)
        if node.op == "ReduceMean" or node.outputs[0] not in onward.inputs
    )
    start = max(breaks, default=0)
    assert model.runtime.fuses(chain[start:]) == (len(optimised_ops(model, tmp_path)) == 2)


def test_duplicates_and_constants_are_removed(tmp_path):
    text = "g (float[2] x) => (y) { a = Sin(x)  b = Sin(x)  c = Cos(one)  y = Sum(a, b, c) }"
    model = opened(tmp_path, parsed(text, one=ones(2)))
    ops = optimised_ops(model, tmp_path)
    assert model.runtime.merges_duplicates == (ops.count("Sin") == 1)
    assert model.runtime.folds_constants == ("Cos" not in ops)


@pytest.mark.parametrize("size", [8, 9])
@pytest.mark.parametrize(
    "body",
    [
        "a = Pow(x, u)  b = Pow(x, v)  y = Sin(a)  z = Cos(b)",
        "y = Pow(x, u)  b = Pow(x, u)  z = Cos(b)",
        "a = Pow(x, u)  z = Pow(x, u)  y = Sin(a)",
        "a = Pow(x, u)  b = Pow(x, u)  y = Identity(a)  z = Identity(b)",
        "a = Pow(x, u)  b = Pow(x, u)  y = Flatten(a)  z = Cos(b)",
    ],
)
def test_twins_are_said_to_be_merged_only_if_they_are(tmp_path, body, size):
    text = f"g (float[{size}] x) => (y, z) {{ {body} }}"
    model = opened(tmp_path, parsed(text, u=ones(size), v=ones(size)))
    [finding] = explain_model(model, InputOptions()).findings
    assert finding.is_removed_by_runtime == (optimised_ops(model, tmp_path).count("Pow") == 1)


def test_each_reader_may_have_its_own_dequantiser(tmp_path):
    body = "a = DequantizeLinear(x, s)  b = DequantizeLinear(x, s)  y = Sin(a)  z = Cos(b)"
    model = opened(tmp_path, parsed(f"g (int8[4] x) => (y, z) {{ {body} }}", s=np.float32(2)))
    assert optimised_ops(model, tmp_path).count("DequantizeLinear") == 2
    assert not explain_model(model, InputOptions()).findings


def test_dead_nodes_are_run(tmp_path):
    model = opened(tmp_path, "g (float[2] x) => (y) { dead = Sin(x)  y = Cos(x) }")
    names = {each.name for each in measured(model).nodes}
    assert model.runtime.skips_dead_nodes == ("dead" not in names)


def test_fused_nodes_are_traced_back_to_their_products(tmp_path):
    text = """g (float[1, 16, 32, 32] x) => (y) {
        first = Conv <pads = [1, 1, 1, 1]> (x, kernel)   a = Relu(first)
        second = Conv <pads = [1, 1, 1, 1]> (a, kernel)   b = Add(a, second)   c = Relu(b)
        pooled = GlobalAveragePool(c)   flat = Flatten(pooled)
        product = MatMul(flat, matrix)   d = Add(product, vector)   y = Tanh(d)
    }"""
    proto = parsed(text, **{name: WEIGHTS[name] for name in ("kernel", "matrix", "vector")})
    path = saved(tmp_path, proto, save_as_external_data=True, location="weights")
    timings = measured(read(path, InputOptions()))
    products = {t.name: t.seconds for t in timings.nodes if t.op.endswith(("Conv", "Gemm"))}
    assert list(products) == ["first", "second", "product"]
    assert products["first"] > 0 and timings.seconds > 0 and timings.runs >= 5
    assert timings.runtime.startswith("onnxruntime 1.")
    assert {each.name for each in tmp_path.iterdir()} == {"model.onnx", "weights"}


def test_a_loops_time_leaves_out_its_body(tmp_path):
    text = """g (float[256, 256] x) => (y) <int64 count = {8}> {
        [same] y = Loop(count, "", x) <body = b (int64 i, bool go, float[256, 256] v) => (on, w) {
            on = Identity(go)   [same] w = MatMul(x, v)
        }>
    }"""
    model = opened(tmp_path, text)
    seconds = {each.name: each.seconds for each in measured(model).nodes}
    assert seconds.keys() <= {node.name for node in all_nodes(model)}
    assert seconds["same"] < seconds["same#2"]


def test_text_inputs(tmp_path):
    path = saved(tmp_path, parsed("g (string[2] x) => (y) { y = Cast <to = 1> (x) }"))
    job = Job(path, "onnx", None, {"x": np.array([b"1", b"2.5"])}, {}, ())
    timings = call_in_child("failed", "tensortune.graph.profiling.onnx_runtime", "measure", job)
    assert [each.name for each in timings.nodes] == ["y"]
