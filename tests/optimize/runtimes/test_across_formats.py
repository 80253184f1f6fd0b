"""One network, compared across the formats that can be run."""

import json

import numpy as np
import pytest
from driver_passes import WIDTH, write_onnx
from harness import invoke, write

pytestmark = pytest.mark.framework


def as_onnx():
    nodes = [("Relu", ["x"], "logits")]
    return write_onnx("m.onnx", nodes, {"x": (1, ["n", WIDTH])}, output="logits")


def network():
    import torch

    class Network(torch.nn.Module):
        def forward(self, x):
            return {"logits": x.relu()}

    return torch, Network(), (torch.ones(2, WIDTH),)


def as_pt2():
    torch, module, example = network()
    free = [{0: torch.export.Dim("n")}]
    torch.export.save(torch.export.export(module, example, dynamic_shapes=free), "m.pt2")
    return "m.pt2"


def as_torchscript():
    torch, module, example = network()
    torch.jit.trace(module, example, strict=False).save("m.pt")
    return "m.pt"


def function():
    import tensorflow as tf

    rows = tf.TensorSpec([None, WIDTH], name="x")
    return tf, tf.function(lambda x: {"logits": tf.nn.relu(x)}).get_concrete_function(rows)


def as_saved_model():
    tf, concrete = function()
    tf.saved_model.save(tf.Module(), "saved", concrete)
    return "saved"


def as_frozen_graph():
    write({"m.pb": function()[1].graph.as_graph_def().SerializeToString()})
    return "m.pb"


def as_tfjs():
    floats, shape = {"type": "DT_FLOAT"}, {"dim": [{"size": "-1"}, {"size": str(WIDTH)}]}
    nodes = [
        {"name": "x", "op": "Placeholder", "attr": {"dtype": floats, "shape": {"shape": shape}}},
        {"name": "logits", "op": "Relu", "input": ["x"], "attr": {"T": floats}},
    ]
    topology = {"node": nodes, "versions": {"producer": 1}}
    model = {"format": "graph-model", "modelTopology": topology, "weightsManifest": []}
    write({"model.json": json.dumps(model)})
    return "model.json"


@pytest.mark.parametrize(
    ("export", "runtime"),
    [
        (as_pt2, "PyTorch"),
        (as_torchscript, "PyTorch"),
        (as_saved_model, "TensorFlow 2"),
        (as_frozen_graph, "TensorFlow 2"),
        pytest.param(as_tfjs, "TensorFlow.js", marks=pytest.mark.browser),
    ],
)
def test_format_agrees_with_onnx(folder, export, runtime):
    np.savez("mine.npz", x=np.array([[np.inf, -1, 0, 1, 2, 3, 4, 5]] * 2))
    result = invoke("compare", as_onnx(), export(), "--inputs", "mine.npz", "--format", "json")
    assert result.exit_code == 0, result.output
    [other] = json.loads(result.stdout)["candidates"]
    assert (other["errors"], other["timings"][0]["batch_size"]) == ({"logits": 0}, 2)
    assert other["runtime"].startswith(runtime)
