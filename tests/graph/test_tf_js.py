import codecs
import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from tf_graphs import nodes

from tensortune.core.errors import UsageError
from tensortune.graph.formats.tf import tfjs
from tensortune.graph.inputs import InputOptions
from tensortune.graph.profiling.tfjs import measure
from tensortune.graph.profiling.timings import Job

OUTLINE = Path(__file__).parent / "data" / "mobilenet_v2_outline.json.gz"
"""The converter's `model.json` for Keras's MobileNetV2, with its integers but not its weights."""
SHARD = 4 * 2**20


@pytest.fixture
def mobilenet(folder):
    outline = json.loads(gzip.decompress(OUTLINE.read_bytes()))
    data = bytearray(outline["size"])
    for offset, text in outline["integers"].items():
        data[int(offset) : int(offset) + len(text) // 2] = bytes.fromhex(text)
    for n, name in enumerate(outline["model"]["weightsManifest"][0]["paths"]):
        (folder / name).write_bytes(data[n * SHARD : (n + 1) * SHARD])
    (folder / "model.json").write_bytes(codecs.BOM_UTF8 + json.dumps(outline["model"]).encode())
    return folder / "model.json"


def test_every_shape_of_mobilenet_is_known(mobilenet):
    model = tfjs.read(mobilenet, InputOptions())
    ports = [(port.name, port.tensor.shape) for port in (*model.inputs, *model.outputs)]
    assert ports == [("x", (1, 96, 96, 3)), ("output_0", (1, 1000))]
    assert all(tensor.bytes for each in model.graph.nodes for tensor in each.outputs)
    # Keras counts 3,538,984. Folding leaves one of each batch norm's four vectors.
    assert sum(t.elements for t in model.stored if t.is_parameter) == 3_538_984 - 3 * 17_056 - 1000
    assert sum(each.multiply_adds or 0 for each in model.graph.nodes) // 10**6 == 56


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is missing"),
        (lambda path: os.truncate(path, 1000), "is truncated"),
        (lambda path: path.write_text("version https://git-lfs.github.com"), "is a Git LFS"),
    ],
)
@pytest.mark.parametrize("shard", ["group1-shard1of4.bin", "group1-shard4of4.bin"])
def test_a_damaged_shard_is_named(mobilenet, shard, damage, cause):
    damage(mobilenet.with_name(shard))
    with pytest.raises(UsageError, match=f"{shard} {cause}"):
        tfjs.read(mobilenet, InputOptions())


def small(folder, **changes):
    """A reshape whose quantised sizes lie behind a string and other weights, in two shards."""
    free = {"shape": {"dim": [{"size": "-2"}, {"size": "6"}]}}
    graph = [
        {"name": "x", "op": "Placeholder", "attr": {"shape": free}},
        *({"name": name, "op": "Const"} for name in ("text", "halves", "sizes")),
        {"name": "y", "op": "Reshape", "input": ["x", "sizes"]},
    ]
    quantised = {"dtype": "uint8", "scale": 0.5, "min": -1}
    weights = [
        {"name": "text", "dtype": "string", "shape": [1]},
        {
            "name": "halves",
            "dtype": "float32",
            "shape": [300],
            "quantization": {"dtype": "float16"},
        },
        {"name": "sizes", "dtype": "int32", "shape": [2], "quantization": quantised},
    ]
    data = b"\2\0\0\0hi" + np.ones(300, "f2").tobytes() + bytes([0, 8])
    (folder / "a.bin").write_bytes(data[:-1])
    (folder / "b.bin").write_bytes(data[-1:])
    manifest = [{"paths": ["a.bin", "b.bin"], "weights": weights}]
    description = {"modelTopology": {"node": graph}, "weightsManifest": manifest, **changes}
    (folder / "model.json").write_text(json.dumps(description))
    return folder / "model.json"


def test_quantised_constants_are_read(folder):
    model = tfjs.read(small(folder), InputOptions(batch_size=2))
    assert nodes(model)["y"].outputs[0].shape == (4, 3)
    assert [tensor.name for tensor in model.stored if tensor.is_parameter] == ["halves:0"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"modelTopology": {"model_config": {}}}, "layers model.*tensorflowjs_converter"),
        ({"modelTopology": None}, "not a TensorFlow.js graph model"),
        ({"modelTopology": {"node": 3}}, "not a valid"),
        ({"weightsManifest": [{"paths": ["../a.bin"], "weights": []}]}, "outside its folder"),
        ({"weightsManifest": []}, "no weight for its constant text"),
    ],
)
def test_a_bad_description_is_refused(folder, changes, cause):
    with pytest.raises(UsageError, match=cause):
        tfjs.read(small(folder, **changes), InputOptions())


def variants(value):
    yield from (None, "x", -1, 1.5, 10**30, float("inf"), [], [[]], {})
    if isinstance(value, dict):
        yield from ({**value, key: each} for key in value for each in variants(value[key]))
    elif isinstance(value, list):
        for n, item in enumerate(value):
            yield from ([*value[:n], each, *value[n + 1 :]] for each in variants(item))


def test_no_wrong_value_or_truncation_gives_a_traceback(folder):
    path = small(folder)
    text, refused = path.read_text(), 0
    cuts = [text[:length] for length in range(0, len(text), 20)]
    for each in [*cuts, *map(json.dumps, variants(json.loads(text)))]:
        path.write_text(each)
        try:
            tfjs.read(path, InputOptions())
        except UsageError as error:
            assert str(folder) in str(error)
            refused += 1
    assert refused > len(cuts)


@pytest.mark.browser
def test_tensorflow_js_only_skips_dead_nodes(folder):
    graph = [
        ("x", "Placeholder", []),
        ("w", "Const", []),
        ("dead", "Exp", ["x"]),
        ("fixed", "Exp", ["w"]),
        ("product", "MatMul", ["x", "fixed"]),
        ("relu", "Relu", ["product"]),
        ("one", "Sin", ["relu"]),
        ("twin", "Sin", ["relu"]),
        ("y", "AddV2", ["one", "twin"]),
    ]
    topology = {"node": [{"name": n, "op": op, "input": inputs} for n, op, inputs in graph]}
    weights = [
        {"paths": ["a.bin"], "weights": [{"name": "w", "dtype": "float32", "shape": [2, 2]}]}
    ]
    path = small(folder, modelTopology=topology | {"versions": {}}, weightsManifest=weights)
    job = Job(path, "tfjs", None, {"x": np.ones((2, 2), "f4")}, {"x": "x:0"}, ("y:0",))
    ran = {each.name for each in measure(job).nodes}
    model = tfjs.read(path, InputOptions())
    assert model.runtime.merges_duplicates == (not {"one", "twin"} <= ran)
    assert model.runtime.skips_dead_nodes == ("dead" not in ran)
    assert model.runtime.folds_constants == ("fixed" not in ran)
    chain = [nodes(model)["product"], nodes(model)["relu"]]
    assert model.runtime.fuses(chain) == (not {"product", "relu"} <= ran)
