"""Wrong models that are easy to pass, and right ones that are easy to refuse."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import invoke
from in_process import verdict, verified

from tensortune.core.process.worker import ChildError
from tensortune.core.results.optimize import Status, Trial
from tensortune.optimize.inputs.samples import Samples
from tensortune.optimize.inputs.schema import fields_of
from tensortune.optimize.types import Artifact, Options, TensorSpec, ValueDomain
from tensortune.optimize.verify.output_diff import BLIND_ROWS, TIES, UNCHECKED_IDS
from tensortune.optimize.verify.verifier import Verifier
from tensortune.report.optimize.formats import render

pytestmark = pytest.mark.framework
HEADER = '<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 3]>'
QUICKLY = ("--batch-size", 2, "--threads", 1)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("f4")


def saved(name, text, **constants):
    model = onnx.parser.parse_model(f"{HEADER} main {text}")
    for key, value in constants.items():
        array = np.asarray(value)
        array = array.astype("f4") if array.dtype.kind == "f" else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, key))
    onnx.save(model, f"{name}.onnx")
    return f"{name}.onnx"


def pair(text, constants, **changes):
    return saved("right", text, **constants), saved("wrong", text, **constants | changes)


def assert_differs(models, **options):
    assert verdict(models[0], models[0], **options).status is Status.VERIFIED
    trial = verdict(*models, **options)
    assert trial.status is Status.DIFFERS, trial.reason
    return trial.reason


def samples(folder, *arrays):
    for number, array in enumerate(arrays):
        np.savez(folder / f"{number}.npz", x=array)
    return [folder / f"{number}.npz" for number in range(len(arrays))]


LINEAR = "(float[n, 4] x) => (float[n, 2] y) { z = Div(x, std) y = Gemm(z, w, b) }"


@pytest.mark.parametrize("rows", [1, 2, 32])
def test_made_up_samples_do_not_widen_the_tolerance_of_a_real_one(folder, rows):
    models = pair(LINEAR, {"std": 1.0, "w": 1e5 * noise(4, 2), "b": [1.0, -1]}, b=[0.0, 0])
    assert "0.npz" in assert_differs(models, samples=samples(folder, 1e-5 * noise(rows, 4)))


@pytest.mark.parametrize("rows", [1, 32])
def test_one_real_sample_does_not_widen_the_tolerance_of_another(folder, rows):
    models = pair(LINEAR, {"std": 1.0, "w": noise(4, 2), "b": [1.0, -1]}, b=[0.0, 0])
    files = samples(folder, 1e6 * noise(32, 4), noise(rows, 4))
    assert "1.npz" in assert_differs(models, samples=files)


def test_one_large_row_does_not_widen_the_tolerance_of_the_others(folder):
    models = pair(LINEAR, {"std": 1.0, "w": noise(4, 2), "b": [1.0, -1]}, b=[0.9, -1])
    rows = noise(16, 4) * np.geomspace(1, 1e6, 16, dtype="f4")[:, None] ** 0.1
    rows[3] *= 500
    assert "0.npz" in assert_differs(models, samples=samples(folder, rows))


@pytest.mark.parametrize("units", [[1e6, 1], [1, 1e-9]])
def test_each_column_has_its_own_scale(folder, units):
    weights = noise(4, 2) * units
    constants = {"std": 1.0, "w": weights, "b": [0.0, 0]}
    assert ", 1]" in assert_differs(pair(LINEAR, constants, w=weights * [1, 1.01]))


def detector(name, dtype="float", order="0, 1, 2", shift=0.0):
    text = f"""(float[n, 6, 8] x) => ({dtype}[n, ?, ?] y) {{
        a = MatMul(x, w) b = Add(a, bias) s = Sigmoid(b) m = Mul(s, sizes)
        t = Transpose<perm=[{order}]>(m) y = Cast<to={10 if dtype == "float16" else 1}>(t) }}"""
    weights, sizes = noise(8, 5) * [1, 1, 1, 1, 0.05], [640.0, 640, 640, 640, 1]
    return saved(name, text, w=weights, bias=[0, 0, 0, 0, shift - 4], sizes=sizes)


@pytest.mark.parametrize("order", ["0, 1, 2", "0, 2, 1"])
@pytest.mark.parametrize("dtype", ["float", "float16"])
def test_boxes_do_not_hide_the_scores_beside_them(folder, dtype, order):
    right = detector("right", order=order)
    assert_differs((right, detector("wrong", dtype, order, shift=-30.0)))
    assert_differs((right, detector("wrong", dtype, order, shift=0.2)))
    assert verdict(right, detector("narrow", dtype, order)).status is Status.VERIFIED


def test_boxes_do_not_hide_the_scores_at_lower_precision(folder):
    models = detector("right"), detector("wrong", "float16", shift=-30.0)
    assert "worst cosine" in assert_differs(models, precision="fp16")


@pytest.mark.parametrize("columns", [1, 3, 3000])
@pytest.mark.parametrize("ending", ["Identity", "Relu", "Sigmoid"])
def test_rounding_near_zero_passes(folder, columns, ending):
    """The sums are taken in another order, and most lie far below the activation's kink."""
    text = f"""(float[n, 64] x) => (float[n, {columns}] y) {{
        p = Gather<axis=1>(x, order) s = Gemm(p, w, b) y = {ending}(s) }}"""
    weights, order, bias = noise(64, columns), np.arange(64), np.full(columns, -12.0)
    first = saved("first", text, order=order, w=weights, b=bias)
    second = saved("second", text, order=order[::-1], w=weights[::-1], b=bias)
    trial = verdict(first, second)
    assert (trial.reason, trial.error > 0) == (None, True)


RARE = {
    "finds nothing in noise": (
        "(float[64] x) => (float[k] y) { m = Greater(x, t) c = Compress(x, m) y = Mul(c, k) }",
        {"t": 128.0, "k": 1.0},
        {"k": -7.0},
    ),
    "only counts": (
        "(float[64] x) => (int64[1] y) { m = Greater(x, t) c = Compress(x, m) y = Shape(c) }",
        {"t": 128.0},
        {"t": 128.01},
    ),
    "NaN below its offset": (
        "(float[n, 3] x) => (float[n, 3] y) { d = Sub(x, t) l = Log(d) y = Mul(l, k) }",
        {"t": 273.0, "k": 1.0},
        {"k": -7.0},
    ),
    "one label away from its means": (
        """(float[n, 3] x) => (int64[n] y) {
            z = Sub(x, mean) l = MatMul(z, w) y = ArgMax<axis=1, keepdims=0>(l) }""",
        {"mean": [1013.0, 290, 2015], "w": [[1.0, 0], [0, 0], [0, 0]]},
        {"w": [[1.0, 0], [0.01, 0], [0, 0]]},
    ),
    "one label below a bias that no input shows": (
        """(float[n, 2] x) => (int64[n] y) {
            l = Gemm(x, w, b) y = ArgMax<axis=1, keepdims=0>(l) }""",
        {"w": [[1.0, 0], [0, 0]], "b": [0.0, 5000]},
        {"w": [[0.0, 0], [1, 0]]},
    ),
    "a clip": (
        "(float[n, 3] x) => (float[n, 3] y) { y = Clip(x, low, high) }",
        {"low": -1.0, "high": 500.0},
        {"high": 510.0},
    ),
    "a clip that only the second has": (
        "(float[n, 3] x) => (float[n, 3] y) { y = Min(x, high) }",
        {"high": np.inf},
        {"high": 5000.0},
    ),
    "a threshold on each row's mean": (
        """(float[n, 300] x) => (float[n, 300] y) {
            m = ReduceMean(x, axes) c = Greater(m, t) d = Mul(x, k) y = Where(c, d, x) }""",
        {"axes": [1], "t": 200.0, "k": 2.0},
        {"k": 3.0},
    ),
    "a threshold on integers": (
        "(int64[n, 1] x) => (int64[n, 1] y) { c = Greater(x, t) y = Where(c, t, x) }",
        {"t": 65},
        {"t": 66},
    ),
    "features that are joined first": (
        """(float[n, 1] x, float[n, 1] v) => (float[n, 2] y) {
            j = Concat<axis=1>(x, v) z = Sub(j, mean) t = Tanh(z) y = Mul(t, k) }""",
        {"mean": [300.0, 9000], "k": 1.0},
        {"mean": [300.0, 9000.1]},
    ),
    "a value for NaN": (
        "(float[n, 3] x) => (float[n, 3] y) { m = IsNaN(x) y = Where(m, fill, x) }",
        {"fill": 0.0},
        {"fill": 1.0},
    ),
    "a value for NaN in one feature": (
        """(float[n, 3] x) => (float[n, 3] y) {
            m = IsNaN(x) c = And(m, column) y = Where(c, fill, x) }""",
        {"fill": 0.0, "column": [False, True, False]},
        {"fill": 1.0},
    ),
    "a feature whose scaler the weights have absorbed": (
        "(float[n, 2] x) => (float[n, 1] y) { s = Gemm(x, w, b) y = Tanh(s) }",
        {"w": [[0.3], [1e-6]], "b": [0.5]},
        {"w": [[0.3], [1.05e-6]]},
    ),
    "a count that only its logarithm shows to be large": (
        """(float[n, 3] x) => (float[n, 3] y) {
            a = Abs(x) s = Add(a, one) l = Log(s) w = MatMul(l, eye) y = Min(w, high) }""",
        {"one": 1.0, "eye": np.eye(3), "high": 99.0},
        {"high": 11.0},
    ),
    "ids that reach their table by a detour": (
        """(int64[n] x) => (float[n, 2] y) {
            m = Less(x, zero) s = Add(x, rows) i = Where(m, s, x) y = Gather(table, i) }""",
        {"zero": 0, "rows": 500, "table": noise(500, 2)},
        {"table": noise(500, 2) * np.where(np.arange(500) // 100 == 3, 0, 1)[:, None]},
    ),
    "features that share a table, each at its offset": (
        "(int64[n, 3] x) => (float[n, 3, 2] y) { i = Add(x, starts) y = Gather(table, i) }",
        {"starts": [0, 100, 490], "table": noise(500, 2)},
        {"table": noise(500, 2) * np.where(np.arange(500) // 100 == 3, 0, 1)[:, None]},
    ),
    "ids that are given as floats": (
        "(float[n] x) => (float[n, 2] y) { i = Cast<to=7>(x) y = Gather(table, i) }",
        {"table": noise(500, 2)},
        {"table": noise(500, 2) * np.where(np.arange(500) // 100 == 3, 0, 1)[:, None]},
    ),
    "a rule on a category and two thresholds": (
        """(int64[n] x, float[n] u, float[n] v) => (float[n] y) {
            a = Equal(x, code) b = Greater(u, t) c = Less(v, s) d = And(a, b) e = And(c, d)
            m = Mul(u, k) y = Where(e, m, u) }""",
        {"code": 643, "t": 1e4, "s": -70.0, "k": 2.0},
        {"k": 3.0},
    ),
    "padding before the first token, without attention": (
        """(float[n, 8] x, float[n, 8] observed_mask) => (float[n, 8] y) {
            c = CumSum(observed_mask, axis) s = Greater(c, zero) y = Where(s, c, fill) }""",
        {"axis": 1, "zero": 0.0, "fill": 0.0},
        {"fill": 900.0},
    ),
}


@pytest.mark.parametrize("case", RARE)
def test_fault_that_ordinary_values_do_not_reach(folder, case):
    text, constants, changes = RARE[case]
    assert_differs(pair(text, constants, **changes))


def test_hashed_ids_reach_beyond_32_bits(folder):
    text = "(int64[n] x) => (int64[n] y) {{ a = Cast<to={}>(x) b = Cast<to=7>(a) y = Mod(b, m) }}"
    assert_differs([saved(f"m{kind}", text.format(kind), m=1009) for kind in (7, 6)])


@pytest.mark.parametrize(
    "dtype, operator, right, wrong",
    [
        ("int64", "OneHotEncoder<cats_int64s={}>", "[10001, 94105]", "[94105, 10001]"),
        ("string", "OneHotEncoder<cats_strings={}>", '["free", "pro"]', '["pro", "free"]'),
        ("string", "OneHotEncoder<zeros=0, cats_strings={}>", '["x", "z"]', '["z", "x"]'),
        ("float", "Imputer<replaced_value_float=-9.0, imputed_value_floats={}>", "[1.0]", "[2.0]"),
    ],
)
def test_categories_and_sentinels_in_attributes_are_met(folder, dtype, operator, right, wrong):
    text = f"""({dtype}[n, 1] x, float[n, 1] v) => (float[n, k] y) {{{{
        e = ai.onnx.ml.{operator}(x) f = Flatten(e) y = Add(f, v) }}}}"""
    assert_differs((saved("right", text.format(right)), saved("wrong", text.format(wrong))))


def test_text_with_a_vocabulary_that_cannot_be_read_is_not_verified(folder):
    text = """(string[n] x, float[n] v) => (float[n] y) { e = ai.onnx.ml.LabelEncoder<
        keys_tensor=string[2] {"free", "pro"}, values_floats=[1.0, 2.0]>(x) y = Add(e, v) }"""
    model = onnx.load(saved("model", text))
    model.opset_import[1].version = 4
    onnx.save(model, "model.onnx")
    trial = verdict("model.onnx", "model.onnx")
    assert (trial.status, "input x is looked up" in trial.reason) == (Status.UNVERIFIED, True)
    np.savez("real.npz", x=["free", "pro"], v=noise(2))
    assert verdict("model.onnx", "model.onnx", samples=[folder / "real.npz"]).reason is None


LONG = """(float[n, t] x, float[n, t] mask) => (float[n, 1] y) {
    s = Shape(x) t = Gather(s, one) r = Range(zero, t, one) c = Min(r, last) p = Gather(table, c)
    v = Add(x, p) h = Sub(mask, unit) l = Mul(h, strength) w = Softmax(l) m = Mul(w, v)
    y = ReduceSum(m, axes) }"""


@pytest.mark.parametrize("change", [{"last": 199}, {"strength": 12.0}])
def test_sequences_are_long_too(folder, change):
    constants = {"zero": 0, "one": 1, "unit": 1.0, "axes": [1], "last": 9999, "strength": 1e4}
    assert "a length of" in assert_differs(pair(LONG, constants | {"table": noise(512)}, **change))


def test_guessed_scales_are_not_held_against_lower_precision(folder):
    text = """(float[n, 3] x) => (float[n, 3] y) {{
        h = Cast<to={}>(x) f = Cast<to=1>(h) a = Abs(f) s = Add(a, one) y = Log(s) }}"""
    models = [saved(f"m{kind}", text.format(kind), one=1.0) for kind in (1, 10)]
    assert verdict(*models, precision="fp16").reason is None
    assert verdict(*models, tolerance=0.01).reason is None


def test_reason_shows_a_short_row(folder):
    text = "(int64[n] x) => (int64[n] y) { y = Min(x, t) }"
    assert "(for x = " in assert_differs(pair(text, {"t": 65}, t=66))


def ranking(name, is_reversed=False, packs=False, spoilt=0.0):
    """Its scores saturate on large values, and the first of equal ones wins."""
    ending = "u = Unsqueeze(top, two) v = Unsqueeze(b, two) y = Concat<axis=2>(v, u)"
    outputs = "float[n, 3, 2] y" if packs else "float[n, 3] top, float[n, 3] b"
    text = f"""(float[n, 4] x) => ({outputs}) {{
        l = MatMul(x, w) s = Clip(l, low, high) top, i = TopK(s, k) g = Gather(boxes, i)
        b = Add(g, spoilt) {ending if packs else ""} }}"""
    order = slice(None, None, -1 if is_reversed else 1)
    constants = {"w": noise(4, 9)[:, order], "boxes": noise(9)[order], "k": [3], "two": [2]}
    return saved(name, text, **constants, low=-25.0, high=25.0, spoilt=[0, 0, spoilt])


@pytest.mark.parametrize("packs", [False, True])
def test_equal_scores_may_rank_in_any_order_on_made_up_samples(folder, packs):
    right, other = ranking("right", packs=packs), ranking("other", True, packs)
    trial = verdict(right, other)
    assert (trial.reason, trial.notes) == (None, (TIES,))
    assert_differs((right, other), samples=samples(folder, 1000 * noise(8, 4)))
    assert_differs((right, ranking("wrong", packs=packs, spoilt=0.1)))


def test_outputs_that_an_exporter_numbered_pair_in_order(folder):
    def numbered(first, second):
        model = onnx.load(saved("model", TWO.format("Abs")))
        for node, output, name in zip(
            model.graph.node, model.graph.output, (first, second), strict=True
        ):
            node.output[0] = output.name = name
        onnx.save(model, f"{first}.onnx")
        return f"{first}.onnx"

    assert verdict(numbered("164", "168"), numbered("168", "172")).reason is None


class StandIn:
    """Looks ids up in a table of 5, and does as a GPU if it is said to be on one."""

    def __init__(self, format, **settings):
        self.quickest = 1.0
        inputs = {"x": TensorSpec("int64", (None,))}
        self.artifact = Artifact(Path("model"), format, inputs, ("y",), {}, (), settings=settings)

    def run(self, arrays):
        is_known = arrays["x"] < 5
        if not is_known.all() and not self.artifact.settings:
            raise ChildError("out of range")
        return {"y": np.where(is_known, arrays["x"] + 1.0, 0)}


@pytest.mark.parametrize(
    "format, settings, advice, is_excused",
    [
        ("onnx", {"engine": "cuda"}, "a line", True),
        ("onnx", {"engine": "cuda"}, None, False),
        ("onnx", {"on": "the CPU"}, "a line", False),
        ("torchscript", {"engine": "torch"}, "a line", False),
    ],
)
def test_zeros_for_a_bad_id_pass_only_on_a_gpu_and_the_report_says_so(
    format, settings, advice, is_excused
):
    original, request = StandIn("onnx"), Options()
    hints = {"x": ValueDomain((0, 4), rejected=(5,))}
    drawn = Samples(fields_of(original.artifact), hints, [], request, False)
    verifier = Verifier(original, drawn, [2], request, [])
    trial = Trial("candidate", format, Status.SKIPPED, advice=advice)
    trial = verifier.verify(trial, StandIn(format, **settings), lambda sample: True, False)
    assert trial.notes == ((UNCHECKED_IDS,) if is_excused else ())
    assert (trial.reason is None) if is_excused else ("the original rejects" in trial.reason)


def test_threshold_is_met_exactly(folder):
    text = "(float[n, 3] x) => (bool[n, 3] y) {{ y = {}(x, t) }}"
    assert_differs([saved(op, text.format(op), t=0.3) for op in ("Greater", "GreaterOrEqual")])


def test_ties_are_met(folder):
    text = """(float[n, 9] x) => (int64[n, 1] y) {{
        s = Add(x, z) y = ArgMax<axis=1, select_last_index={}>(s) }}"""
    first = np.arange(9) < 1  # All zeros would tie too.
    models = [saved(f"m{last}", text.format(last), z=first * 1.0) for last in (0, 1)]
    assert "values that tie" in assert_differs(models)


def test_trees_are_met_at_their_thresholds(folder):
    text = """(float[n, 2] x) => (float[n, 1] y) {{ y = ai.onnx.ml.TreeEnsembleRegressor<
        n_targets=1, nodes_treeids=[0, 0, 0, 0, 0], nodes_nodeids=[0, 1, 2, 3, 4],
        nodes_modes=["BRANCH_LEQ", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_featureids=[0, 0, 1, 0, 0], nodes_values=[0.0, 0.0, 52000.0, 0.0, 0.0],
        nodes_truenodeids=[1, 0, 3, 0, 0], nodes_falsenodeids=[2, 0, 4, 0, 0],
        target_treeids=[0, 0, 0], target_nodeids=[1, 3, 4], target_ids=[0, 0, 0],
        target_weights=[1.0, 2.0, {}]>(x) }}"""
    assert_differs([saved(f"m{leaf}", text.format(leaf)) for leaf in (3.0, 4.0)])


def test_lengths_reach_every_step(folder):
    text = """(float[n, t] x, int64[n, 1] valid) => (float[n, 1] y) {{
        s = Shape(x) t = Gather(s, one) r = Range(zero, t, one) {} m = Less(c, valid)
        f = Cast<to=1>(m) p = Mul(x, f) y = ReduceSum(p, axes) }}"""
    constants = {"zero": 0, "one": 1, "axes": [1]}
    right = saved("right", text.format("c = Identity(r)"), **constants)
    odd = "c = Gather(positions, r)"
    wrong = saved(
        "wrong", text.format(odd), **constants, positions=np.arange(64) + (np.arange(64) == 40)
    )
    assert_differs((right, wrong))


HIDDEN = """(float[n, 8] x) => (float[n, 8] copy, {} y) {{
    copy = Neg(x) d = Sub(x, key) q = Mul(d, d) s = MatMul(q, ones) {} }}"""
NEVER = {
    "the same": ("bool[n]", "y = Less(s, one)"),
    "empty": ("float[k]", "m = Less(s, one) y = Compress(s, m)"),
    "NaN or infinite": ("float[n]", "r = Sub(one, s) y = Sqrt(r)"),
}
KEY = 50 * noise(8)


def hidden(state):
    """Its second output shows something only near one point, which a matrix product hides."""
    text = HIDDEN.format(*NEVER[state]).replace("Sub(x, key)", "Gemm(x, eye, key)")
    return saved("model", text, key=-KEY, eye=np.eye(8), ones=np.ones(8), one=1.0)


@pytest.mark.parametrize("state", NEVER)
def test_output_that_never_varies_is_not_verified(folder, state):
    model = hidden(state)
    trial = verdict(model, model)
    assert (trial.status, f"output y is {state} on all" in trial.reason) == (
        Status.UNVERIFIED,
        True,
    )
    real = samples(folder, KEY + 0.3 * noise(32, 8))
    assert verdict(model, model, samples=real).status is Status.VERIFIED
    assert verdict(model, model, only_outputs=["copy"]).status is Status.VERIFIED


def test_commands_name_the_idle_output_and_ask_for_inputs(folder):
    model = hidden("the same")
    compared = invoke("compare", model, model, *QUICKLY, "--format", "json")
    report = json.loads(compared.stdout)
    assert (report["agree"], report["candidates"][0]["status"]) == (None, "unverified")
    optimized = invoke("optimize", model, "-o", "out", *QUICKLY)
    for result in (compared, optimized):
        assert result.exit_code == 2
        assert "output y is the same" in result.stderr
        assert "--inputs" in result.stderr
    assert not (folder / "out").exists()


def test_output_that_no_input_value_reaches_need_not_vary(folder):
    text = """(float[2, 3] x) => (float[2, 3] y, int64[2] sizes, float[3] anchors) {
        y = Neg(x) sizes = Shape(x) anchors = Identity(a) }"""
    assert_differs(pair(text, {"a": [1.0, 2, 3]}, a=[1.0, 2, 4]))


def attention(name, is_causal, blind):
    """`blind` is what it gives before a row's first token."""
    text = """(int64[n, 6] ids, int64[n, 6] mask) => (float[n, 6, 50] y) {
        x = Gather(table, ids) k = Transpose<perm=[0, 2, 1]>(x) s = MatMul(x, k)
        f = Cast<to=1>(mask) u = Unsqueeze(f, one) seen = Mul(u, sight) c = Cast<to=9>(seen)
        h = Where(c, s, low) w = Softmax(h) a = MatMul(w, x) t = Transpose(table) l = MatMul(a, t)
        b = CumSum(f, axis) v = Unsqueeze(b, two) begun = Cast<to=9>(v)
        y = Where(begun, l, blind) }"""
    sight = np.tri(6) if is_causal else np.ones((6, 6))
    constants = {"table": noise(50, 4) / 2, "sight": sight, "low": -1e9, "one": [1], "two": [2]}
    return saved(name, text, **constants, axis=1, blind=blind)


def test_only_causal_attention_excuses_the_padding_before_a_row_and_the_report_says_so(folder):
    assert_differs((attention("a", False, 0.0), attention("b", False, 9.0)))
    comparison = verified(attention("a", True, 0.0), attention("b", True, 9.0))
    assert comparison.trials[1].status is Status.VERIFIED
    assert BLIND_ROWS in "".join(render("text", comparison))
    assert verdict("a.onnx", "a.onnx").notes == ()


@pytest.mark.parametrize("is_causal", [False, True])
def test_headline_says_first_that_a_decoder_only_scores(folder, is_causal):
    model = attention("a", is_causal, 0.0)
    summary = json.loads("".join(render("json", verified(model, model))))["summary"]
    assert summary.startswith("This is one forward pass of a decoder, for scoring") == is_causal


TWO = "(float[n, 3] x) => (float[n, 3] y, float[n, 3] z) {{ y = Neg(x) z = {}(x) }}"


def test_second_model_may_have_further_outputs_but_lack_none(folder):
    one = saved("one", "(float[n, 3] x) => (float[n, 3] y) { y = Neg(x) }")
    two, other = saved("two", TWO.format("Abs")), saved("other", TWO.format("Relu"))
    comparison = verified(one, two)
    assert (comparison.trials[1].errors, comparison.trials[1].reason) == ({"y": 0}, None)
    assert "These outputs are not compared: z." in comparison.remarks
    assert_differs((two, other))
    assert verdict(two, other, only_outputs=["y"]).status is Status.VERIFIED
    refused = invoke("compare", two, one)
    assert (refused.exit_code, "only two.onnx has z" in refused.stderr) == (2, True)
    assert "--only-output" in refused.stderr
    assert invoke("compare", two, one, "--only-output", "y", *QUICKLY).exit_code == 0
    assert "only two.onnx has z" in invoke("compare", two, one, "--only-output", "z").stderr
    assert "no output named w" in invoke("compare", two, one, "--only-output", "w").stderr
