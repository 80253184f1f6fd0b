"""The readers, the runtime's facts and the profiler, against TensorFlow itself."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from tf_graphs import assert_well_formed, nodes

from tensortune.core.errors import UsageError
from tensortune.graph.analyses.edges import Edges
from tensortune.graph.analyze import explain_model
from tensortune.graph.formats import tf as package
from tensortune.graph.formats.detect import read
from tensortune.graph.formats.tf import attributes, roles, schemas
from tensortune.graph.formats.tf.runtime_optimizations import COMPOSED, TENSORFLOW
from tensortune.graph.formats.tf.shapes.inference import RULES
from tensortune.graph.inputs import InputOptions
from tensortune.graph.ir import Node, Role
from tensortune.graph.profiling.feeds import feeds
from tensortune.graph.profiling.profiler import profile
from tensortune.graph.profiling.timings import Job

pytestmark = pytest.mark.framework

HERE = Path(__file__).parent
GIVEN = InputOptions(batch_size=5)
STATIC = ["cnn", "transformer", "recurrent", "old_recurrent"]
NAMES = [*STATIC, "recommender", "flow", "assorted", "examples"]
CALLS = re.compile(r"^(StatefulPartitionedCall(_\d+)?/)+")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow")
    subprocess.run([sys.executable, HERE / "tf_models.py", folder], check=True)
    return folder


def truth(models, name):
    return json.loads((models / f"{name}.json").read_text())


def parameters(model):
    return sum(tensor.elements for tensor in model.stored if tensor.is_parameter)


def test_the_schemas_are_current(tmp_path):
    tool = HERE.parents[1] / "tools" / "derive_tf_schemas.py"
    subprocess.run([sys.executable, tool, "--output", tmp_path], check=True)
    shipped = Path(package.__file__).parent
    assert (tmp_path / "schemas.binpb").read_bytes() == (shipped / "schemas.binpb").read_bytes()
    # Builds for other processors register a few more or fewer private operators.
    fresh, old = (json.loads((f / "definitions.json").read_text()) for f in (tmp_path, shipped))
    private = {name for name in fresh.keys() ^ old.keys() if name.startswith("_")}
    assert {name for name in fresh | old if fresh.get(name) != old.get(name)} == private


def test_the_tables_name_real_operators_and_types():
    import tensorflow as tf

    assert [op for op in {*roles.ROLES, *RULES} if not schemas.definition(op)] == []
    for number, name in attributes.DTYPES.items():
        assert tf.as_dtype(number).name.removeprefix("q").startswith(name)


@pytest.mark.parametrize("suffix", ["", ".pb"])
@pytest.mark.parametrize("name", NAMES)
def test_shapes_are_those_that_tensorflow_computes(models, name, suffix):
    model = read(models / f"{name}{suffix}", GIVEN)
    assert_well_formed(model)
    real = truth(models, name)["shapes"]
    tensors = {tensor.name: tensor for node in model.graph.nodes for tensor in node.outputs}
    if not suffix:  # Freezing starts one call further in, and adds nodes of its own.
        tensors = {CALLS.sub("", key): tensor for key, tensor in tensors.items()}
        real = {
            CALLS.sub("", k): v for k, v in real.items() if CALLS.match(k) or name == "examples"
        }
        real = {key: real[key] for key in real.keys() & tensors.keys() if "Identity" not in key}
    assert len(real) > 8
    for key, (dtype, shape) in real.items():
        tensor = tensors[key]
        sizes = [shape[n] if size is None else size for n, size in enumerate(tensor.shape)]
        assert (tensor.dtype, sizes) == (dtype, shape), key
        assert name not in STATIC or None not in tensor.shape, key
    products = [n for n in nodes(model).values() if n.role in (Role.MATMUL, Role.CONVOLUTION)]
    assert products and all(node.multiply_adds for node in products)


@pytest.mark.parametrize("name", NAMES)
def test_counts_are_tensorflows(models, name):
    real, frozen = truth(models, name), read(models / f"{name}.pb", GIVEN)
    assert parameters(read(models / name, GIVEN)) == real["parameters"]
    # Freezing drops the number of rows that a `Normalization` has seen, which Keras counts.
    assert parameters(frozen) == real["parameters"] - (name == "cnn")
    assert (
        name == "examples" or sum(not n.is_made_up for n in nodes(frozen).values()) == real["nodes"]
    )


def test_products_are_counted_as_by_hand(models):
    found = {
        n.scope[-1]: n.multiply_adds
        for n in nodes(read(models / "cnn", GIVEN)).values()
        if n.multiply_adds
    }
    assert found["stem"] == 5 * 16 * 16 * 8 * 3 * 3 * 3
    assert found["depthwise_conv2d"] == 5 * 16 * 16 * 16 * 3 * 3
    assert found["up"] == 5 * 6 * 6 * 8 * 3 * 3 * 4
    assert found["head"] == 5 * (22 * 22 * 4 + 4) * 10


def test_an_estimator_export_keeps_its_features_and_its_unused_nodes(models):
    model = read(models / "examples", GIVEN)
    assert len(model.graph.nodes) + model.setup_nodes == truth(models, "examples")["nodes"]
    served = nodes(read(models / "examples.pb", GIVEN))
    assert nodes(model).keys() - served.keys() == {"unused_square", "unused_exp"}
    sparse = [("int64", (None, 2)), ("int64", (None,)), ("int64", (2,))]
    features = {key: [(t.dtype, t.shape) for t in each] for key, each in model.features.items()}
    assert features == {"item": sparse, "user": sparse, "price": [("float32", (5, 1))]}


def nesting(graph):
    return [
        (node.role, [nesting(each) for each in node.subgraphs])
        for node in Edges(graph).order
        if node.subgraphs
    ]


@pytest.mark.parametrize("name", ["flow", "flow.pb", "frames.pb", "lowered.pb"])
def test_functions_and_frames_nest_alike(models, name):
    model = read(models / name, GIVEN)
    assert_well_formed(model)
    inner = [(Role.BRANCH, [[], []])]
    loop = Role.LOOP, [[], inner] if name.startswith("flow") else [inner]
    assert nesting(model.graph) == [(Role.BRANCH, [[loop], []]), (Role.BRANCH, [[], [], []])]
    assert len(model.inputs) == 1
    assert [port.tensor.shape for port in model.outputs] == [(5, 4), (None, 4)]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "is missing"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "is truncated"),
        (lambda path: path.write_text("version https://git-lfs.github.com"), "is a Git LFS"),
    ],
)
@pytest.mark.parametrize("file", ["saved_model.pb", "variables.index", "variables.data-*"])
def test_a_damaged_file_is_named(models, tmp_path, file, damage, cause):
    damage(path := next(shutil.copytree(models / "flow", tmp_path / "copy").rglob(file)))
    with pytest.raises(UsageError, match=f"{path.name} {cause}"):
        read(tmp_path / "copy", GIVEN)


@pytest.mark.parametrize(
    "file", ["flow/saved_model.pb", "flow/variables/variables.index", "frames.pb", "assorted.pb"]
)
def test_no_corruption_gives_a_traceback(models, tmp_path, file):
    shutil.copytree(models / "flow", tmp_path / "flow")
    whole, chance, survivors = (models / file).read_bytes(), random.Random(0), 0
    for attempt in range(120):
        data, place = bytearray(whole), chance.randrange(len(whole))
        data[place] = chance.randrange(128)
        (tmp_path / file).write_bytes(data if attempt % 4 else whole[:place])
        with suppress(UsageError):
            assert_well_formed(read(tmp_path / Path(file).parts[0], GIVEN))
            survivors += 1
    assert 0 < survivors < 120


@pytest.mark.parametrize("name", [*STATIC, "recommender", "flow", "frames.pb", "lowered.pb"])
def test_a_profile_names_the_views_nodes(models, name):
    from tensortune.graph.profiling.tf_session import measure

    model = read(models / name, GIVEN)
    tensors = {port.name: port.tensor.name for port in model.inputs}
    fetches = tuple(port.tensor.name for port in model.outputs)
    job = Job(model.path, model.format, model.signature, feeds(model, GIVEN), tensors, fetches)
    timings, known = measure(job).nodes, nodes(model)
    products = [each for each in timings if re.search("MatMul|Conv2D", each.op)]
    assert products and all(each.name in known and each.seconds > 0 for each in products)
    assert sum(each.name in known for each in timings) > 0.7 * len(timings)


def test_a_folder_named_like_a_pattern_is_profiled(models, tmp_path):
    model = read(shutil.copytree(models / "flow", tmp_path / "run[1]"), GIVEN)
    assert profile(model, GIVEN)[0].operators


def optimised(build):
    """Return the operators that a session really runs for `build(x)`."""
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4, 4, 4])
        result = tf.math.lgamma(build(tf, x))
        options, metadata = v1.RunOptions(output_partition_graphs=True), v1.RunMetadata()
        session.run(result, {x: np.ones((1, 4, 4, 4))}, options, metadata)
    idle = ("_Arg", "_Retval", "Const", "Reshape", "Lgamma")
    return [n.op for graph in metadata.partition_graphs for n in graph.node if n.op not in idle]


def test_tensorflow_merges_skips_and_folds():
    def build(tf, x):
        tf.cos(x)
        return tf.atan2(tf.atan2(tf.sin(x), tf.sin(x)), tf.tan(tf.constant([1.0, 2, 3, 4])))

    ops = optimised(build)
    said = TENSORFLOW.merges_duplicates, TENSORFLOW.skips_dead_nodes, TENSORFLOW.folds_constants
    assert said == (ops.count("Sin") == 1, "Cos" not in ops, "Tan" not in ops)


@pytest.mark.parametrize("is_resource", [False, True])
def test_tensorflow_merges_fetched_twins_unless_they_read_a_resource(tmp_path, is_resource):
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4])
        weight = v1.get_variable("weight", [4, 4], use_resource=is_resource)
        session.run(weight.initializer)
        twins = {"y": x @ weight, "z": x @ weight}
        v1.saved_model.simple_save(session, str(tmp_path), {"x": x}, twins)
    explanation = explain_model(read(tmp_path, GIVEN), GIVEN, is_profiled=True)
    [finding] = explanation.findings
    [products] = [each.nodes for each in explanation.profile.operators if "MatMul" in each.name]
    assert finding.is_removed_by_runtime == (products == 1) == (not is_resource)


def test_tensorflow_leaves_a_transposition_to_the_product():
    def build(tf, x):
        return tf.reshape(x, [-1, 4]) @ tf.transpose(x[0, 0])

    chain = [Node(op, op, Role.OTHER) for op in ("Transpose", "MatMul")]
    assert TENSORFLOW.fuses(chain) == ("Transpose" not in optimised(build))


def test_tensorflow_fuses_the_chains_that_it_is_said_to():
    def weights(*shape):
        return np.random.default_rng(0).random(shape, "f4")

    def build(tf, x):
        ops, row = tf.raw_ops, weights(4)
        norm = {"scale": row, "offset": row, "mean": row, "variance": row, "is_training": False}
        steps = {
            "MatMul": lambda x: tf.reshape(x, [-1, 4]) @ weights(4, 4),
            "Conv2D": lambda x: tf.nn.conv2d(x, weights(3, 3, 4, 4), 1, "SAME"),
            "BiasAdd": lambda x: tf.nn.bias_add(x, row),
            "FusedBatchNormV3": lambda x: ops.FusedBatchNormV3(x=x, **norm).y,
        }
        for op in chain:
            x = steps[op](x) if op in steps else x.graph.create_op(op, [x]).outputs[0]
        return x

    starts = ("MatMul", "BiasAdd"), ("Conv2D", "BiasAdd"), ("Conv2D", "FusedBatchNormV3")
    ends = (), ("Relu",), ("Relu6",), ("Elu",), ("LeakyRelu",), ("Selu",)
    others = ("Conv2D", "Relu"), sorted(COMPOSED), ("Exp", "Erf", "Sin")
    for chain in [*(a + b for a, b in product(starts, ends)), *others]:
        is_said = TENSORFLOW.fuses([Node(op, op, Role.OTHER) for op in chain])
        assert is_said == (len(optimised(build)) == 1), chain
