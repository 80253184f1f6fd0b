"""`tensortune compare`, and what `optimize` refuses at once."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from driver_passes import WIDTH, fixed_batch, unary, write_onnx
from harness import COMMAND, invoke
from onnx import TensorProto, helper
from playwright.sync_api import expect

QUICKLY = ("--batch-size", 2, "--threads", 1)
FLOATS = (TensorProto.FLOAT, ["n", WIDTH])


def compared(*arguments, status=0):
    result = invoke("compare", *arguments, *QUICKLY, "--format", "json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def refusal(*arguments):
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    return result.stderr


@pytest.mark.framework
def test_equal_models_under_other_names(folder):
    np.savez("mine.npz", x=np.ones((3, WIDTH)))
    models = unary("a.onnx"), unary("b.onnx", repeats=3, names=("in", "out"))
    report = compared(*models, "--inputs", "mine.npz")
    [other] = report["candidates"]
    assert (report["agree"], report["user_samples"], other["errors"]) == (True, 1, {"y": 0})
    assert [timing["batch_size"] for timing in other["timings"]] == [2]
    assert "shapes and order decided: in for x" in report["remarks"][0]


@pytest.mark.framework
def test_models_that_differ_on_negatives_alone_give_status_1_unless_the_range_spares_them(folder):
    models = unary("a.onnx", "Relu"), unary("b.onnx", "Abs")
    report = compared(*models, status=1)
    assert not report["agree"]
    assert report["candidates"][0]["timings"]
    assert compared(*models, "--input", f"x:n,{WIDTH}:0..5")["agree"]


@pytest.mark.framework
def test_nan_is_not_a_number_at_any_tolerance(folder):
    write_onnx("b.onnx", [("Sqrt", ["x"], "r"), ("Mul", ["r", "r"], "y")], {"x": FLOATS})
    report = compared(unary("a.onnx", "Abs"), "b.onnx", "--tolerance", "1e30", status=1)
    assert "NaN" in report["summary"]


@pytest.mark.framework
def test_second_model_that_raises_on_some_samples_differs(folder):
    fixed_batch(folder)
    report = compared(unary("a.onnx", "Abs"), "model.onnx", status=1)
    assert "The models differ: the second fails on a batch of 2" in report["summary"]


@pytest.mark.framework
def test_sequence_is_one_output(folder):
    inputs, sizes = {"x": FLOATS}, {"sizes": [1, WIDTH - 1]}
    path = write_onnx(
        "a.onnx", [("SplitToSequence", ["x", "sizes"], "y", {"axis": 1})], inputs, sizes
    )
    model = onnx.load(path)
    model.graph.output[0].CopyFrom(helper.make_tensor_sequence_value_info("y", FLOATS[0], None))
    onnx.save(model, path)
    assert compared(path, path)["agree"]


@pytest.mark.framework
def test_input_of_one_row_is_taken_as_per_request(folder):
    nodes, one_row = [("Add", ["user", "x"], "y")], (TensorProto.FLOAT, [1, WIDTH])
    write_onnx("a.onnx", nodes, {"user": FLOATS, "x": FLOATS})
    write_onnx("b.onnx", nodes, {"user": one_row, "x": FLOATS})
    assert compared("a.onnx", "b.onnx")["per_request"] == ["user"]


@pytest.mark.framework
def test_random_original_is_named_as_such(folder):
    assert "does not agree with itself" in refusal(
        "compare", unary("a.onnx", "RandomNormalLike"), unary("b.onnx")
    )


@pytest.mark.framework
def test_original_that_rejects_all_seeded_samples_asks_for_real_ones(folder):
    inputs, constants = {"x": FLOATS}, {"shape": [7, 11]}
    model = write_onnx("a.onnx", [("Reshape", ["x", "shape"], "y")], inputs, constants)
    assert "Give real inputs with --inputs" in refusal("compare", model, model)


@pytest.mark.framework
@pytest.mark.browser
def test_page_has_plots_and_keeps_names_as_text(folder, visit_html):
    name = "<img src=x>.onnx"
    result = invoke("compare", unary("a.onnx"), unary(name), *QUICKLY, "--format", "html")
    page = visit_html(result.stdout)
    expect(page.locator(".verdict")).to_contain_text("The models agree: verified on")
    expect(page.locator("svg.plot rect")).to_have_count(4)
    expect(page.locator("tbody th")).to_have_text(["a.onnx (onnx)", f"{name} (onnx)"] * 2)


@pytest.mark.framework
def test_termination_ends_the_children_and_removes_their_files(folder):
    (folder / "tmp").mkdir()
    command = [*COMMAND, "compare", unary("a.onnx"), unary("b.onnx")]
    environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        assert any(line.startswith("Timing") for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    assert os.listdir("tmp") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "a.onnx", "gone.onnx"], "gone.onnx does not exist"),
        (["compare", "a.onnx", "two.onnx"], "inputs do not match: only two.onnx has z"),
        (["compare", "a.onnx", "narrow.onnx"], "shapes for input x do not match"),
        (["compare", "text.onnx", "a.onnx"], "types for input x do not match"),
        (["optimize", "a.onnx", "-o", "out", "--compile"], "--compile needs a model as code"),
        (["compare", "a.onnx", "a.onnx", "--tolerance", "nan"], "finite"),
        (["compare", "a.onnx", "a.onnx", "--per-request", "x"], "matches every input"),
        (["compare", "a.onnx", "two.onnx", "--output", "two.onnx"], "a part of the model"),
        (["optimize", "a.onnx"], "Missing option '-o'"),
        (["optimize", "a.onnx", "-o", "out", "--unpack-examples"], "does not parse tf.Example"),
        (["optimize", "a.onnx", "-o", "out", "--output", "gone/r.txt"], "there is no folder"),
    ],
)
def test_wrong_usage(folder, arguments, message):
    unary("a.onnx")
    write_onnx("two.onnx", [("Add", ["x", "z"], "y")], {"x": FLOATS, "z": FLOATS})
    write_onnx("narrow.onnx", [("Relu", ["x"], "y")], {"x": (TensorProto.FLOAT, ["n", 3])})
    write_onnx("text.onnx", [("Identity", ["x"], "y")], {"x": (TensorProto.STRING, ["n", WIDTH])})
    assert message in refusal(*arguments)
    assert not Path("out").exists()


def test_missing_runtime_gives_the_install_command(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install onnxruntime" in refusal("compare", unary("a.onnx"), "a.onnx")
