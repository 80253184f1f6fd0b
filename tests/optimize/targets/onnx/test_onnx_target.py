"""Exports keep a PyTorch model's meaning and interface, and optimisers keep an ONNX file's."""

import importlib
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import SUPPORT
from onnx_metadata import metadata_of, with_metadata

from tensortune.graph.inputs import InputOptions
from tensortune.optimize.candidates.recipes import recipes_for
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.targets import plans_for
from tensortune.optimize.targets.onnx import graphs, plan
from tensortune.optimize.types import BuildContext, Inapplicable, Options

pytestmark = pytest.mark.framework
MODELS = SUPPORT / "onnx_target_models.py"
TRACED = "exported by tracing"
MASKS = {
    "right": [1, 1, 1, 1, 0, 0, 0],
    "left": [0, 0, 0, 1, 1, 1, 1],
    "holes": [1, 0, 1, 1, 0, 0, 1],
}


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def described(path):
    from tensortune.optimize.pytorch.signature import describe

    if isinstance(path, str):
        return describe(Path(f"{MODELS}:{path}"), InputOptions(), {}, None)
    return describe(path, InputOptions(), {}, open_artifact(path, InputOptions()))


def build(name, original, place, examples=(), calibration=(), verified=None, **asked):
    """Return the file and the notes."""
    recipes = [r for p in plans_for(original.format) for r in p.recipes(original, Options(**asked))]
    (recipe,) = (each for each in recipes if each.name == name)
    folder = place / name
    folder.mkdir()
    context = BuildContext([*original.examples, *examples], calibration, verified or {})
    function = getattr(importlib.import_module(recipe.build.module), recipe.build.function)
    notes = function(folder, context, *recipe.build.arguments)
    assert set(os.listdir(folder)) <= {"model.onnx", "model.onnx.data"}
    return folder / "model.onnx", " ".join(notes)


def run(path, arrays):
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, dict(arrays)), strict=True))


def eager(original, arrays):
    from tensortune.optimize.pytorch.loader import open_source
    from tensortune.optimize.pytorch.source import named_outputs

    source = open_source(original)
    outputs = named_outputs(source.call(source.tensors(arrays)))
    return {name: tensor.detach().numpy() for name, tensor in outputs.items()}


def assert_same(found, expected, tolerance=2e-5):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=tolerance, strict=True)


def shapes(values):
    return {
        each.name: [axis.dim_param or axis.dim_value for axis in each.type.tensor_type.shape.dim]
        for each in values
    }


def operators(path):
    return graphs.operators(graphs.outline(path))


def from_text(path, text, opset=18, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> {text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in weights.items())
    onnx.save(model, path)
    return open_artifact(path, InputOptions())


def cosine(found, expected):
    found, expected = (each.reshape(len(each), -1) for each in (found, expected))
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(expected, axis=1)
    return ((found * expected).sum(axis=1) / lengths).min()


def texts(mask):
    ids = np.random.default_rng(0).integers(50, size=(3, 7))
    return {"input_ids": ids, "attention_mask": np.array([mask, [1] * 7, mask])}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """An ONNX original."""
    original = described("bert")
    path, _ = build("exported", original, tmp_path_factory.mktemp("bert"), [texts(MASKS["left"])])
    assert_same(run(path, texts(MASKS["holes"])), eager(original, texts(MASKS["holes"])))
    return replace(open_artifact(path, InputOptions()), examples=original.examples)


def test_the_exports_come_before_the_optimisers_and_free_sizes_before_fixed_ones():
    recipes = recipes_for(described("gate"), Options(target="onnx"))
    assert [(each.name, each.is_fallback) for each in recipes[:5]] == [
        ("exported", False),
        (TRACED, True),
        ("exported at one size", True),
        (f"{TRACED} at one size", True),
        ("graph optimiser", False),
    ]


@pytest.mark.parametrize("name", ["exported", TRACED])
def test_an_export_keeps_every_name_and_its_free_axes(name, tmp_path):
    original = described("awkward")
    path, _ = build(name, original, tmp_path)
    onnx.checker.check_model(path, full_check=True)
    assert MODELS.name.encode() not in path.read_bytes()
    graph = onnx.load(path).graph
    inputs, outputs = shapes(graph.input), shapes(graph.output)
    assert list(inputs) == ["unused", "x", "mask"]
    batch, length = inputs["mask"]
    assert inputs["x"] == outputs["copy"] == [batch, length, 4]
    assert (outputs["weight"], outputs["constant"]) == ([batch, length, 3], [2])
    arrays = {"unused": normal(3, 7), "x": normal(3, 8, 4), "mask": normal(3, 8)}
    assert_same(run(path, arrays), eager(original, arrays))


def test_an_output_cannot_take_the_name_of_an_input_that_it_differs_from(tmp_path):
    with pytest.raises(Inapplicable, match="one name: x"):
        build("exported", described("shadowing"), tmp_path)


@pytest.mark.parametrize("name", ["exported", TRACED])
def test_a_size_that_depends_on_values_is_not_declared_as_fixed(name, tmp_path):
    path, _ = build(name, described("positives"), tmp_path)
    assert shapes(onnx.load(path).graph.output) == {"output": ["output_0"]}
    assert run(path, {"x": np.float32([[1, -200, 3, 4]])})["output"].tolist() == [1, 3]


def test_a_branch_on_values_is_right_on_both_sides_and_never_frozen(tmp_path):
    original = described("gate")
    path, notes = build(TRACED, original, tmp_path)
    assert operators(path)["If"] == 1
    assert "onnx_target_models.py:" in notes
    for sign in (1, -1):
        arrays = {"x": sign * np.abs(normal(3, 16))}
        assert_same(run(path, arrays), eager(original, arrays))
    with pytest.raises(Inapplicable, match=r"models.py:\d+ depends on tensor values"):
        build("exported", original, tmp_path)


def test_a_loop_over_a_size_stays_a_loop(tmp_path):
    original = described("halving")
    path, _ = build(TRACED, original, tmp_path, [{"x": normal(3, 4)}])
    assert operators(path)["Loop"] == 1
    assert_same(run(path, {"x": normal(1, 9)}), eager(original, {"x": normal(1, 9)}))


def test_a_scripted_file_keeps_its_branch(tmp_path):
    import torch

    from tensortune.optimize.pytorch.loader import open_source
    from tensortune.optimize.pytorch.signature import describe

    code, file = described("gate"), tmp_path / "gate.pt"
    torch.jit.script(open_source(code).module).save(file)
    original = describe(file, InputOptions(), code.examples[0], open_artifact(file, InputOptions()))
    path, _ = build("exported", original, tmp_path)
    for sign in (1, -1):
        arrays = {"x": sign * np.abs(normal(3, 16))}
        assert_same(run(path, arrays), eager(code, arrays))


def test_an_exported_program_keeps_its_condition_and_its_free_batch(tmp_path):
    import torch

    from tensortune.optimize.pytorch.loader import open_source

    module, free = open_source(described("conditional")).module, [{0: torch.export.Dim("batch")}]
    program = torch.export.export(module, (torch.rand(2, 4),), dynamic_shapes=free)
    torch.export.save(program, tmp_path / "model.pt2")
    path, _ = build("exported", described(tmp_path / "model.pt2"), tmp_path)
    x = np.abs(normal(5, 4))
    for given, expected in ((x, np.sin(x)), (-x, np.cos(x))):
        (found,) = run(path, {"x": given}).values()
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(("name", "cause"), [("exported", "free size"), (TRACED, "adaptive")])
def test_adaptive_pooling_is_exported_at_one_size_with_a_free_batch(name, cause, tmp_path):
    original = described("pooling")
    with pytest.raises(Inapplicable, match=cause):
        build(name, original, tmp_path)
    path, _ = build(f"{name} at one size", original, tmp_path)
    assert shapes(onnx.load(path).graph.input) == {"input": ["batch", 3, 10, 10]}
    arrays = {"input": normal(5, 3, 10, 10)}
    assert_same(run(path, arrays), eager(original, arrays))


def test_the_transformer_layers_of_torch_are_exported_at_any_length(tmp_path):
    original = described("encoder")
    path, _ = build("exported", original, tmp_path)
    arrays = {"src": normal(3, 8, 16)}
    assert_same(run(path, arrays), eager(original, arrays))


def test_attention_of_an_export_is_fused_and_right_on_any_mask(bert, tmp_path):
    path, _ = build("fused attention", bert, tmp_path)
    assert (operators(path)["Attention"], operators(path)["Softmax"]) == (2, 0)
    for mask in (*MASKS.values(), [0] * 7):
        assert_same(run(path, texts(mask)), run(bert.path, texts(mask)))


def test_attention_is_fused_and_right_on_the_masks_that_the_default_gets_wrong(tmp_path):
    from onnxruntime.transformers.optimizer import optimize_by_fusion

    from tensortune.optimize.targets.onnx.sessions import operators_as_run

    traced, _ = build(TRACED, described("bert"), tmp_path, [texts(MASKS["left"])])
    bert = replace(open_artifact(traced, InputOptions()), examples=[texts(MASKS["right"])])
    ours, notes = build("fused attention", bert, tmp_path)
    assert (operators(ours)["Attention"], operators(ours)["Softmax"]) == (2, 0)
    assert "SkipLayerNormalization" not in operators_as_run(ours)
    assert "onnxruntime's own operators: Attention, BiasGelu." in notes
    default = graphs.save(optimize_by_fusion(onnx.load(bert.path), "bert", 4, 32).model, tmp_path)
    for kind, mask in MASKS.items():
        arrays, is_token = texts(mask), texts(mask)["attention_mask"] == 1
        expected = run(bert.path, arrays)
        assert_same(run(ours, arrays), expected)
        errors = run(default, arrays)["last_hidden_state"] - expected["last_hidden_state"]
        assert (np.abs(errors[is_token]).max() > 0.1) == (kind != "right")


def test_attention_without_a_mask_is_fused(tmp_path):
    original, arrays = described("vit"), {"pixel_values": normal(3, 3, 8, 8)}
    verified = {
        "exported": open_artifact(
            build("exported", original, tmp_path, [arrays])[0], InputOptions()
        )
    }
    path, _ = build("fused attention", original, tmp_path, verified=verified)
    assert (operators(path)["Attention"], operators(path)["Softmax"]) == (2, 0)
    assert_same(run(path, arrays), eager(original, arrays))


def test_attention_of_a_kind_that_cannot_be_fused_is_given_up_unread(tmp_path):
    text = """g (float[n, 4, 4] x) => (float[n, 4, 4] y) {
        all = MatMul(x, w)
        queries, keys, values = Split<axis=2, num_outputs=3>(all)
        scores = MatMul(queries, keys)
        shares = Softmax(scores)
        y = MatMul(shares, values)
    }"""
    original = from_text(tmp_path / "m.onnx", text, w=normal(4, 12))
    external = {"save_as_external_data": True, "location": "w", "size_threshold": 0}
    onnx.save(onnx.load(original.path), original.path, **external)
    (tmp_path / "w").unlink()
    with pytest.raises(Inapplicable, match="does not know its kind of attention"):
        build("fused attention", original, tmp_path)


RESIDUAL = """g (float[n, s, 32] x, float[n] unused) => (float[n, s, 32] y) {
    product = MatMul(x, w)
    sum = Add(product, x)
    y = LayerNormalization(sum, gain, gain)
}"""


@pytest.mark.parametrize("name", ["graph optimiser", "onnxslim"])
@pytest.mark.parametrize("is_large", [False, True])
def test_external_data_is_read_and_only_written_for_a_large_model(
    name, is_large, tmp_path, monkeypatch
):
    from tensortune.optimize.targets.onnx.sessions import operators_as_run

    monkeypatch.setattr(graphs, "LARGEST_FILE", 1000 if is_large else graphs.LARGEST_FILE)
    (home := tmp_path / "home").mkdir()
    original = from_text(home / "m.onnx", RESIDUAL, w=normal(32, 32), gain=normal(32))
    onnx.save(onnx.load(original.path), original.path, save_as_external_data=True, location="w")
    path, notes = build(name, original, tmp_path)
    assert sorted(os.listdir(home)) == ["m.onnx", "w"]
    assert "SkipLayerNormalization" in operators_as_run(original.path)
    assert "SkipLayerNormalization" not in operators_as_run(path)
    assert "own operators" not in notes
    assert path.with_name("model.onnx.data").exists() == is_large
    arrays = {"x": normal(2, 3, 32), "unused": normal(2)}
    expected = run(original.path, arrays)
    (home / "w").unlink()
    assert_same(run(path, arrays), expected)


EVERY_CANDIDATE = {
    **dict.fromkeys(["graph optimiser", "onnxslim", "fused attention", plan.SHAPED], "fp32"),
    **dict.fromkeys(["dynamic int8", "calibrated int8"], "int8"),
    "fp16": "fp16",
}


def candidate(name, original, place):
    calibration, precision = [texts(MASKS["right"])], EVERY_CANDIDATE[name]
    return build(
        name, original, place, calibration=calibration, precision=precision, device="cuda"
    )[0]


def test_shapes_that_cannot_be_inferred_leave_no_file_behind(folder):
    text = "g (float[n] x) => (float[n] y) { inner = own.Op(x) y = Abs(inner) }"
    original = from_text(folder / "m.onnx", text, opset='18, "own": 1')
    with pytest.raises(Inapplicable, match="cannot infer"):
        build(plan.SHAPED, original, folder, device="cuda")
    assert sorted(each.name for each in folder.rglob("*")) == [plan.SHAPED, "m.onnx"]


def test_the_file_for_tensorrt_declares_every_rank_and_no_size(bert, tmp_path):
    from tensortune.optimize.targets.onnx.sessions import inner_values

    model = onnx.load(path := candidate(plan.SHAPED, bert, tmp_path))
    declared, arrays = shapes(model.graph.value_info), texts(MASKS["holes"])
    inner = {name for node in model.graph.node for name in node.output} - set(bert.outputs)
    (values,) = inner_values(onnx.load(bert.path), sorted(inner), [arrays])
    assert declared == {name: [0] * v.ndim for name, v in zip(sorted(inner), values, strict=True)}
    assert_same(run(path, arrays), run(bert.path, arrays))


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("name", ["onnxslim", "fused attention"])
def test_external_data_is_read_through_the_links_of_a_cache(name, link, bert, tmp_path):
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    stored = tmp_path / "blobs" / "m.onnx"
    onnx.save(onnx.load(bert.path), stored, save_as_external_data=True, location="m.data")
    for own, blob in (("m.onnx", "4f"), ("m.data", "9c")):
        link(stored.with_name(own).rename(stored.with_name(blob)), tmp_path / "snapshot" / own)
    path = candidate(name, replace(bert, path=tmp_path / "snapshot" / "m.onnx"), tmp_path)
    arrays = texts(MASKS["holes"])
    assert_same(run(path, arrays), run(bert.path, arrays))


@pytest.mark.parametrize("name", EVERY_CANDIDATE)
def test_metadata_is_kept(name, bert, tmp_path, monkeypatch):
    from tensortune.optimize.targets.onnx import optimizers

    onnx.save(with_metadata(onnx.load(bert.path)), own := tmp_path / "m.onnx")
    monkeypatch.setattr(optimizers, "_work", lambda path: path)  # Each then counts as new.
    path = candidate(name, replace(bert, path=own), tmp_path)
    assert metadata_of(path) == metadata_of(own)


@pytest.mark.parametrize("name", ["graph optimiser", "onnxslim", "fused attention"])
def test_a_candidate_that_would_run_as_the_original_does_is_not_built(name, tmp_path):
    text = "g (float[n] x) => (float[n] y) { same = Identity(x) y = Abs(same) }"
    with pytest.raises(Inapplicable):
        build(name, from_text(tmp_path / "m.onnx", text), tmp_path)


def test_an_input_that_is_per_request_takes_one_row(tmp_path):
    text = (
        "g (float[n, 2] user, float[n, 1] item) => (float[n, 3] y) {y = Concat<axis=1>(user, item)}"
    )
    original = from_text(tmp_path / "m.onnx", text)
    path, _ = build("graph optimiser", original, tmp_path, per_request=["user"])
    found = run(path, {"user": np.float32([[1, 2]]), "item": np.float32([[3], [4]])})
    assert found["y"].tolist() == [[1, 2, 3], [1, 2, 4]]


def test_the_items_are_counted_along_the_axis_that_shares_the_name(tmp_path):
    text = "g (float[n, 1] user, float[t, n, 1] steps) => (float[t, n, 1] y) {y = Add(user, steps)}"
    original = from_text(tmp_path / "m.onnx", text)
    path, _ = build("graph optimiser", original, tmp_path, per_request=["user"])
    found = run(path, {"user": np.float32([[1]]), "steps": np.zeros((2, 3, 1), np.float32)})
    assert found["y"].tolist() == [[[1]] * 3] * 2


def test_lower_precision_is_only_planned_when_asked_and_a_file_needs_no_torch(tmp_path):
    original = from_text(tmp_path / "m.onnx", "g (float[n] x) => (float[n] y) { y = Abs(x) }")
    lossy = {"fp32": [], "int8": ["dynamic int8", "calibrated int8"], "fp16": ["fp16"]}
    for precision, names in lossy.items():
        recipes = list(plan.recipes(original, Options(precision=precision)))
        assert [each.name for each in recipes if each.is_lossy] == names
        assert not any("torch" in each.needs for each in recipes)
    with pytest.raises(Inapplicable, match="two or more real samples: give --inputs"):
        build("calibrated int8", original, tmp_path, precision="int8")


@pytest.mark.parametrize(
    ("name", "precision", "kernel", "least"),
    [
        ("dynamic int8", "int8", "QAttention", 0.99),
        ("calibrated int8", "int8", "MatMulIntegerToFloat", 0.98),
        ("fp16", "fp16", "Cast", 0.9999),
    ],
)
def test_lower_precision_agrees_on_padded_text(name, precision, kernel, least, bert, tmp_path):
    from tensortune.optimize.targets.onnx.sessions import operators_as_run

    fused = {plan.FUSED: open_artifact(build(plan.FUSED, bert, tmp_path)[0], InputOptions())}
    calibration = [*bert.examples, texts(MASKS["right"])]
    path, _ = build(name, bert, tmp_path, (), calibration, fused, precision=precision)
    assert kernel in operators_as_run(path)
    assert path.stat().st_size < 0.9 * bert.path.stat().st_size
    found, expected = (run(each, texts(MASKS["left"])) for each in (path, bert.path))
    assert found["last_hidden_state"].dtype == np.float32
    assert least < cosine(found["last_hidden_state"], expected["last_hidden_state"])


@pytest.mark.parametrize("product", ["MatMul(x, w)", "Gemm<transB=1>(x, turned)"])
def test_calibration_keeps_an_outlying_channel_from_drowning_the_rest(product, tmp_path):
    sizes = np.float32([300, *[1] * 31])
    w = normal(32, 24) / sizes[:, None]
    text = f"g (float[n, 32] x) => (float[n, 24] y) {{ y = {product} }}"
    original = from_text(tmp_path / "m.onnx", text, w=w, turned=w.T)
    x, errors = normal(50, 32, seed=1) * sizes, []
    for calibration in ([], [{"x": normal(50, 32, seed=2) * sizes}]):
        (place := tmp_path / str(len(errors))).mkdir()
        path, _ = build("dynamic int8", original, place, (), calibration, precision="int8")
        errors.append(np.abs(run(path, {"x": x})["y"] - x @ w).mean())
        assert all(
            each.data_type != 1 for each in onnx.load(path).graph.initializer if each.dims[1:]
        )
    assert errors[1] < errors[0] / 5


@pytest.mark.parametrize("opset", [9, 11])
@pytest.mark.parametrize(("product", "shape"), [("MatMul", (8, 8)), ("Conv", (8, 8, 1))])
def test_an_old_opset_is_calibrated(opset, product, shape, tmp_path):
    text = f"""g (float[n, 8, 8] x) => (float[n, 8, 8] y) {{
        product = {product}(x, w)
        y = Softmax(product)
    }}"""
    original = from_text(tmp_path / "m.onnx", text, opset, w=normal(*shape) / 8)
    seen, new = {"x": normal(40, 8, 8, seed=1)}, {"x": normal(3, 8, 8, seed=2)}
    path, _ = build("calibrated int8", original, tmp_path, (), [seen], precision="int8")
    assert operators(path)["DequantizeLinear"]
    assert_same(run(path, new), run(original.path, new), 0.002)


def test_convolutions_are_only_quantised_with_calibration(tmp_path):
    from tensortune.optimize.targets.onnx.sessions import operators_as_run

    original = described("convnet")
    verified = {"exported": open_artifact(build("exported", original, tmp_path)[0], InputOptions())}
    calibration, arrays = [{"input": normal(8, 3, 12, 12, seed=1)}], {"input": normal(4, 3, 12, 12)}
    with pytest.raises(Inapplicable, match="too few of its weights"):
        build("dynamic int8", original, tmp_path, (), calibration, verified, precision="int8")
    path, _ = build(
        "calibrated int8", original, tmp_path, (), calibration, verified, precision="int8"
    )
    assert operators_as_run(path)["QLinearConv"] == 2
    assert operators(verified["exported"].path)["GlobalAveragePool"] == 1
    assert_same(run(path, arrays), eager(original, arrays), 0.01)


@pytest.mark.parametrize("groups", [1, 2])
def test_calibration_takes_out_the_shift_that_rounded_weights_cause(groups, tmp_path):
    """Each small weight is rounded to zero, and together they add 0.25 or more."""
    w = np.full((2, 64 // groups, 2), 0.004, np.float32)
    w[:, 0, 0] = 1
    text = f"g (float[n, 64, 9] x) => (float[n, 2, 8] y) {{ y = Conv<group={groups}>(x, w) }}"
    original = from_text(tmp_path / "m.onnx", text, w=w)
    means = np.float32([1, 2]).repeat(32)[:, None]
    seen, new = ({"x": means + normal(8, 64, 9, seed=seed) / 10} for seed in (0, 1))
    path, _ = build("calibrated int8", original, tmp_path, (), [seen], precision="int8")
    errors = run(path, new)["y"] - run(original.path, new)["y"]
    assert np.abs(errors.mean(axis=(0, 2))).max() < 0.02


@pytest.mark.parametrize(
    ("model", "shape", "kernel"),
    [("gate", (3, 16), "MatMulInteger"), ("recurrent", (3, 7, 16), "DynamicQuantizeLSTM")],
    ids=["gate", "recurrent"],
)
def test_lower_precision_reaches_into_branches_and_cells(model, shape, kernel, tmp_path):
    original, x = described(model), np.abs(normal(*shape))
    verified = {TRACED: open_artifact(build(TRACED, original, tmp_path)[0], InputOptions())}
    for name, precision in (("fp16", "fp16"), ("dynamic int8", "int8")):
        path, _ = build(name, original, tmp_path, (), [{"x": x}], verified, precision=precision)
        for arrays in ({"x": x}, {"x": -x}):
            assert_same(run(path, arrays), eager(original, arrays), 0.05)
    assert kernel in operators(path)


def test_fp16_keeps_masks_and_sums_of_squares_finite(tmp_path):
    text = """g (float[n, 4] x, float[n, 4] mask) => (float[n, 4] masked, float[n, 1] length) {
        bias = Mul(mask, lowest)
        masked = Add(x, bias)
        squares = Pow(x, two)
        total = ReduceSum(squares, last)
        length = Sqrt(total)
    }"""
    weights = {"lowest": np.float32(-3e38), "two": np.float32(2), "last": np.array([1])}
    original = from_text(tmp_path / "m.onnx", text, **weights)
    path, _ = build("fp16", original, tmp_path, precision="fp16")
    graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    types = {each.name: each.type.tensor_type.elem_type for each in graph.value_info}
    assert types["bias"] == onnx.TensorProto.FLOAT16
    found = run(path, {"x": np.float32([[-500] * 4]), "mask": np.float32([[0, 0, 1, 1]])})
    assert found["length"].tolist() == [[1000]]
    assert found["masked"][0, 0] == -500
    assert -np.inf < found["masked"][0, 3] < -1e4
