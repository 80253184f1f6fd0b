"""A model of each format runs on bfloat16, which samples hold as float32."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from harness import invoke

from tensortune.graph.inputs import InputOptions, numpy_type, read_sample
from tensortune.optimize.model_files import open_artifact
from tensortune.optimize.runtimes.client import Runner

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def as_onnx():
    text = """<ir_version: 9, opset_import: ["": 18]> g (bfloat16[n, 2] x) => (bfloat16[n, 2] y) {
        wide = Cast<to=1>(x)  twice = Add(wide, wide)  y = Cast<to=16>(twice)
    }"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    return "m.onnx"


def as_saved_model():
    import tensorflow as tf

    serve = tf.function(lambda x: {"y": x + x})
    signature = serve.get_concrete_function(tf.TensorSpec([None, 2], tf.bfloat16, "x"))
    tf.saved_model.save(tf.Module(), "m", signature)
    return "m"


def doubling():
    import torch

    layer = torch.nn.Linear(2, 2, bias=False).bfloat16()
    layer.weight.data = 2 * torch.eye(2).bfloat16()
    return layer.eval(), (torch.ones(3, 2).bfloat16(),)


def as_torchscript():
    import torch

    torch.jit.trace(*doubling()).save("m.pt")
    return "m.pt"


def as_pt2():
    import torch

    torch.export.save(torch.export.export(*doubling()), "m.pt2")
    return "m.pt2"


@pytest.mark.framework
@pytest.mark.parametrize("write", [as_onnx, as_saved_model, as_torchscript, as_pt2])
def test_input_is_rounded_and_the_output_widened(folder, write):
    model = open_artifact(Path(write()), InputOptions())
    (name,) = model.inputs
    with Runner(model, 1, None) as runner:
        (found,) = runner.run({name: np.float32([[1.001, -3.02]] * 3)}).values()
    assert (found.dtype, found.tolist()) == (np.float32, [[2, -6.03125]] * 3)
    profiled = invoke("graph", str(model.path), "--profile", "--format", "json")
    assert json.loads(profiled.stdout)["profile"]["operators"], profiled.output


def test_types_that_another_package_adds_to_numpy_are_not_its_own():
    names = ["bfloat16", "int4", "string", None, "float16", "bool"]
    assert list(map(numpy_type, names)) == [None] * 4 + [np.float16, np.bool_]


def test_saved_sample_is_read(folder):
    np.savez("s.npz", x=np.array([1.5, -3], ml_dtypes.bfloat16))
    np.testing.assert_array_equal(
        read_sample(Path("s.npz"))["x"], np.float32([1.5, -3]), strict=True
    )
