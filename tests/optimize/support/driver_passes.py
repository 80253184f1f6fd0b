"""Small ONNX models, and passes that write them: good, wrong, crashing and hanging ones."""

import os
import signal
import time

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tensortune.optimize.types import Inapplicable

WIDTH = 8


def write_onnx(path, nodes, inputs, constants=None, output="y"):
    values = [helper.make_tensor_value_info(name, *each) for name, each in inputs.items()]
    stored = [numpy_helper.from_array(np.asarray(a), name) for name, a in (constants or {}).items()]
    result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
    made = [
        helper.make_node(op, ins, [out], **(rest[0] if rest else {}))
        for op, ins, out, *rest in nodes
    ]
    graph = helper.make_graph(made, "main", values, [result], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.save(model, path)
    return path


def unary(path, op="Relu", repeats=1, names=("x", "y"), batch="n"):
    """Repeating an operator that changes nothing more makes a slow model with equal outputs."""
    source, output = names
    links = [source, *(f"t{n}" for n in range(repeats - 1)), output]
    nodes = [(op, [links[n]], links[n + 1]) for n in range(repeats)]
    return write_onnx(path, nodes, {source: (TensorProto.FLOAT, [batch, WIDTH])}, output=output)


def good(folder):
    unary(folder / "model.onnx", "Abs")
    return ["Dropped what was repeated."]


def wrong_on_negatives(folder):
    unary(folder / "model.onnx", "Relu")
    return []


def fixed_batch(folder):
    nodes = [("Reshape", ["x", "shape"], "rows"), ("Abs", ["rows"], "y")]
    inputs = {"x": (TensorProto.FLOAT, ["n", WIDTH])}
    write_onnx(folder / "model.onnx", nodes, inputs, {"shape": [1, WIDTH]})
    return []


def renames(folder):
    unary(folder / "model.onnx", "Abs", names=("x", "other"))
    return []


def retypes(folder):
    nodes = [("Cast", ["x"], "narrow", {"to": TensorProto.FLOAT}), ("Abs", ["narrow"], "y")]
    write_onnx(folder / "model.onnx", nodes, {"x": (TensorProto.DOUBLE, ["n", WIDTH])})
    return []


def endless_model(folder):
    flags = [helper.make_tensor_value_info(n, t, []) for n, t in (("i", 7), ("go", 9), ("on", 9))]
    rows = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("a", "b")]
    nodes = [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Abs", ["a"], ["b"])]
    body = helper.make_graph(nodes, "body", [*flags[:2], rows[0]], [flags[2], rows[1]])
    inputs = {"x": (TensorProto.FLOAT, ["n", WIDTH])}
    loop = ("Loop", ["", "true", "x"], "y", {"body": body})
    write_onnx(folder / "model.onnx", [loop], inputs, {"true": True})
    return []


def crashes(folder):
    (folder / "model.onnx").write_text("half")
    os.kill(os.getpid(), signal.SIGSEGV)


def hangs(folder):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(3600)


def raises(folder):
    print("noise on standard output")
    raise KeyError("kernel")


def declines(folder):
    raise Inapplicable("there is nothing to fuse")
