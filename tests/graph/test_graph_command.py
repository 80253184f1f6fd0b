"""`tensortune graph` as users call it, on small ONNX files."""

import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from harness import invoke, write
from onnx import TensorProto, helper, numpy_helper

from tensortune.core.durations import short_time

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 90000000\n"
HOSTILE = '\x1b[2J<script>alert("x")</script>\n`&\\N'


def save(path, nodes, inputs, weights):
    values = [helper.make_tensor_value_info(name, *each) for name, each in inputs.items()]
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    stored = [numpy_helper.from_array(np.ones(s, "f4"), name) for name, s in weights.items()]
    graph = helper.make_graph(nodes, "main", values, [output], stored)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path


def node(op, inputs, output, name=None, **attributes):
    return helper.make_node(op, inputs, [output], name or output, **attributes)


@pytest.fixture
def clean(folder):
    nodes = [node("MatMul", ["x", "w"], "dense"), node("Relu", ["dense"], "y")]
    return save("clean.onnx", nodes, {"x": (TensorProto.FLOAT, ["n", 16])}, {"w": (16, 4)})


@pytest.fixture
def ranker(folder):
    names = ["req_a", "req_b", "item_a", "item_b", "item_c"]
    nodes = [node("Gather", [f"{name}_table", name], f"{name}_rows") for name in names]
    nodes += [node("Concat", [f"{name}_rows" for name in names], "all", axis=1)]
    nodes += [node("MatMul", ["all", "w"], "y")]
    weights = {"w": (40, 1), **{f"{name}_table": (50, 8) for name in names}}
    return save("ranker.onnx", nodes, dict.fromkeys(names, (TensorProto.INT64, ["n"])), weights)


def report(*arguments, status=0):
    result = invoke("graph", "--format", "json", *arguments)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def refusal(*arguments):
    result = invoke("graph", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_json_of_a_clean_model(clean):
    found = report(clean, "--batch-size", 2, "--batch-size", 10, "--node", "y")
    head = {key: found[key] for key in ("version", "format", "nodes", "parameters", "arithmetic")}
    assert head == {"version": 1, "format": "onnx", "nodes": 2, "parameters": 64, "arithmetic": 264}
    assert found["inputs"] == [
        {"name": "x", "dtype": "float32", "shape": [2, 16], "declared_shape": ["n", 16]}
    ]
    assert [(m["batch_size"], m["with_reuse"]) for m in found["memory"]] == [(2, 192), (10, 960)]
    assert found["schedule"]["critical_path"] == ["dense", "y"]
    assert found["dependencies"][0]["direct"] == ["dense"]
    assert [(f["code"], f["name"], f["level"], f["nodes"]) for f in found["findings"]] == [
        ("TT604", "fusable-chain", "note", ["dense", "y"])
    ]


def test_warnings_give_status_1(ranker):
    findings = report(ranker, "--per-request", "req_*", status=1)["findings"]
    assert {f["code"]: len(f["nodes"]) for f in findings} == {"TT605": 5, "TT606": 3}


def test_text_fits_a_screen(ranker):
    lines = invoke("graph", ranker, "--per-request", "req_*", "--node", "all").stdout.splitlines()
    assert lines[0] == "ranker.onnx: ONNX, 7 nodes, 2,040 parameters, 8.16 kB stored, 80 operations"
    assert "  needs indirectly 0 nodes" in lines
    assert any(line.startswith("warning TT605 5 embedding lookups") for line in lines)
    assert len(lines) < 30


def test_unknown_sizes_are_counted_and_the_flag_is_named(folder):
    inputs = {"x": (TensorProto.FLOAT, ["n", "length", 16])}
    save("m.onnx", [node("MatMul", ["x", "w"], "y")], inputs, {"w": (16, 4)})
    text = invoke("graph", "m.onnx").stdout
    assert "unknown arithmetic" in text
    assert "is unknown: the model has 2 tensors of unknown size" in text
    assert "--input x:1,N,16" in text
    np.savez("sample.npz", x=np.ones((3, 5, 16), "f4"))
    assert report("m.onnx", "--inputs", "sample.npz")["arithmetic"] == 3 * 5 * 16 * 4 * 2


@pytest.mark.parametrize("format", ["text", "json", "dot", "svg", "html"])
def test_cycle_of_hostile_names_in_every_format(folder, format):
    nodes = [node("Add", ["x", "y"], "a", HOSTILE), node("Relu", ["a"], "y")]
    save("m.onnx", nodes, {"x": (TensorProto.FLOAT, [1])}, {})
    assert invoke("graph", "m.onnx", "--format", format, "-o", "out").exit_code == 1
    text = (folder / "out").read_text()
    assert "alert" in text
    assert "\x1b" not in text
    assert format not in ("svg", "html") or "<script>alert" not in text


def test_folder_with_one_model_opens_it(clean, folder):
    assert report(".")["path"] == clean
    write({"other.onnx": "x"})
    assert "several models: clean.onnx, other.onnx" in refusal(".")


@pytest.mark.parametrize(
    "name", ["m.onnx", "m.pb", "m.pt", "m.pt2", "model.json", "saved_model.pb"]
)
@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "empty"), (LFS, "Git LFS"), ("<!doctype html><p>Sign in", ""), (b"PK\3\4cut", "")],
)
def test_file_that_is_no_model(folder, name, content, cause):
    write({name: content})
    message = refusal(name)
    assert name in message
    assert cause in message


class Planted:
    def __reduce__(self):
        return open, ("planted", "w")


def archive(path, *members):
    with zipfile.ZipFile(path, "w") as file:
        for member in members:
            file.writestr(member, pickle.dumps(Planted()))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("weights.pt", "torch.export.save(torch.export.export("),
        ("legacy.pth", "torch.export.save(torch.export.export("),
        ("hub", "torch.export.save(torch.export.export("),
        ("net.keras", "keras.saving.load_model('net.keras').export("),
        ("net.h5", "keras.saving.load_model('net.h5').export("),
        ("net.weights.h5", "model.load_weights('net.weights.h5'); model.export("),
        ("ckpt-7", "tf.saved_model.save("),
        ("ckpt-7.index", "tf.saved_model.save("),
    ],
)
def test_weights_get_the_line_that_exports_them(folder, name, line):
    archive("weights.pt", "weights/data.pkl")
    archive("net.keras", "config.json", "model.weights.h5")
    write(dict.fromkeys(["net.h5", "net.weights.h5", "hub/model.safetensors"], b"\x89HDF"))
    write({"legacy.pth": pickle.dumps(Planted()), "ckpt-7.index": "x"})
    assert line in refusal(name)
    assert not (folder / "planted").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--node", "dens"], "Did you mean dense?"),
        (["--input", "x:1,5"], "shapes of input x do not agree"),
        (["--signature", "serve"], "has no signatures"),
        (["-o", "clean.onnx"], "a part of the model"),
        (["-o", "gone/report.txt"], "Cannot write"),
    ],
)
def test_wrong_flags(clean, arguments, message):
    assert message in refusal(clean, *arguments)
    assert report(clean)["nodes"] == 2


def test_paths_that_the_system_refuses(clean, folder):
    (folder / "loop").symlink_to("loop")
    for path in "loop", "n" * 300:
        assert path in refusal(path)
        assert path in refusal(path, "-o", "report.txt")
        assert path in refusal(clean, "-o", path)


def test_short_times_are_not_rounded_to_nothing():
    assert list(map(short_time, [2.4e-6, 5e-5, 2e-4])) == ["2.4 µs", "50 µs", "0.20 ms"]


def test_reading_imports_no_framework(clean):
    command = [sys.executable, "-X", "importtime", "-m", "tensortune", "graph", clean]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "onnx" in packages
    assert packages.isdisjoint({"tensorflow", "torch", "onnxruntime"})


def test_rule_explains_the_rules_of_graph():
    assert invoke("rule", "sibling").stdout.startswith("# TT605 sibling-lookups")


@pytest.mark.framework
def test_profile_replaces_the_estimates(ranker):
    found = report(ranker, "--profile", "--batch-size", 64, status=1)
    assert found["time"] == "measured"
    assert {t["name"]: t["nodes"] for t in found["profile"]["operators"]}["Gather"] == 5
    assert sum(each["share"] for each in found["graph"]) == pytest.approx(1)
    assert "A run takes" in invoke("graph", ranker, "--profile").stdout


@pytest.mark.framework
def test_profile_that_fails_names_the_cause(ranker):
    message = refusal(ranker, "--profile", "--input", "req_a:1:900..999")
    assert "ranker.onnx did not run" in message
    assert "out of data bounds" in message


@pytest.mark.parametrize("batch", [[], ["--batch-size", 8]])
@pytest.mark.parametrize(("axis", "is_repeated"), [(0, False), (1, True)])
def test_tower_on_one_row_of_the_request_is_not_repeated(folder, batch, axis, is_repeated):
    nodes = [
        node("Constant", [], "first", value_ints=[0]),
        node("Gather", ["user", "first"], "part", axis=axis),
        node("MatMul", ["part", "w"], "tower"),
        node("Mul", ["tower", "item"], "y"),
    ]
    inputs = dict.fromkeys(["user", "item"], (TensorProto.FLOAT, ["n", 8]))
    save("m.onnx", nodes, inputs, {"w": (1 if axis else 8, 8)})
    findings = report("m.onnx", "--per-request", "user", *batch, status=is_repeated)["findings"]
    assert [f["nodes"] for f in findings] == [["part", "tower"]] * is_repeated
