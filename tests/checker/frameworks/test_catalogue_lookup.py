import subprocess
import sys

import pytest

from tensortune.checker.frameworks.tensorflow.catalogue import (
    Op,
    find_op,
    major_version_of,
    short_name,
    version_marker_words,
)


@pytest.mark.parametrize(
    ("qualified", "expected"),
    [
        ("tensorflow.nn.relu", "nn.relu"),
        ("tensorflow.compat.v1.nn.relu", "nn.relu"),
        ("tensorflow.compat.v2.compat.v1.Session", "Session"),
        ("tensorflow.compat.v1", ""),
        ("tensorflow.compat.as_str", "compat.as_str"),
        ("tensorflow.linalg.matmul", "linalg.matmul"),
        ("tensorflow.python.ops.math_ops.matmul", "matmul"),
        ("tensorflow.python.ops.nn_ops.relu", "nn.relu"),
        ("tensorflow.python.framework.constant_op.constant", "constant"),
        ("tensorflow.python.framework.ops.Graph", "Graph"),
        ("tensorflow.python.client.session.Session.run", "Session.run"),
        ("tensorflow.python.ops.math_ops.unheard_of", "python.ops.math_ops.unheard_of"),
        ("tensorflow_probability.math.log1mexp", None),
        ("numpy.matmul", None),
    ],
)
def test_short_name(qualified, expected):
    assert short_name(qualified) == expected


@pytest.mark.parametrize(
    ("spelling", "canonical"),
    [
        ("linalg.matmul", "matmul"),
        ("batch_matmul", "matmul"),
        ("mul", "multiply"),
        ("compat.v1.random_normal", "random.normal"),
        ("image.decode_jpeg", "io.decode_jpeg"),
        ("image.resize_images", "image.resize"),
        ("python.ops.state_ops.assign", "assign"),
        ("contrib.layers.conv2d", "contrib.slim.conv2d"),
    ],
)
def test_aliases_share_one_entry(spelling, canonical):
    op = find_op(f"tensorflow.{spelling}")
    assert op.name == canonical
    assert op == find_op(f"tensorflow.{canonical}")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("matmul", ""),
        ("image.resize", ""),
        ("random.stateless_uniform", ""),
        ("zeros", "constant"),
        ("split", "several"),
        ("assign", "stateful"),
        ("io.read_file", "stateful"),
        ("debugging.assert_equal", "stateful"),
        ("summary.scalar", "stateful"),
        ("raw_ops.ApplyAdam", "stateful"),
        ("nn.dropout", "stateful random"),
        ("placeholder", "stateful distinct"),
        ("train.Saver", "stateful distinct"),
        ("layers.dense", "stateful distinct"),
        ("metrics.accuracy", "stateful distinct several"),
    ],
)
def test_flags(name, flags):
    op = find_op(f"tensorflow.{name}")
    assert {flag for flag in Op._fields[1:] if getattr(op, flag)} == set(flags.split())


@pytest.mark.parametrize(
    "qualified",
    [
        "tensorflow",
        "tensorflow.nn",
        "tensorflow.Session",
        "tensorflow.Variable.assign",
        "tensorflow.data.Dataset.range",
        "tensorflow.gfile.Exists",
        "tensorflow.keras.layers.Dense",
        "tensorflow.train.get_or_create_global_step",
        "torch.matmul",
    ],
)
def test_other_names_are_not_ops(qualified):
    assert find_op(qualified) is None


VERSIONS = {
    1: """read_file Session Session.run contrib.anything train.AdamOptimizer layers.dense mul
        app.flags.FLAGS losses.softmax_cross_entropy metrics.auc""",
    2: """summary.create_file_writer data.AUTOTUNE optimizers.Adam random.set_seed
        losses.MeanSquaredError config.list_physical_devices""",
    None: """matmul function GradientTape compat.v1.Session compat.v2.optimizers.Adam
        estimator.Estimator keras.layers.Dense feature_column.input_layer summary.scalar
        data.experimental.AUTOTUNE losses.mean_squared_error initializers.zeros SessionLike
        train.experimental.LossScale python.client.session.Session""",
}


@pytest.mark.parametrize(
    ("name", "version"),
    [(name, version) for version, names in VERSIONS.items() for name in names.split()],
)
def test_major_version(name, version):
    assert major_version_of(f"tensorflow.{name}") == version
    if version:
        assert version_marker_words(version).keys() & set(name.split("."))


def test_other_packages_have_no_version():
    assert major_version_of("requests.Session") is None


def test_lookup_leaves_tensorflow_unimported():
    program = (
        "import sys; from tensortune.checker.frameworks.tensorflow.catalogue import find_op;"
        "print(find_op('tensorflow.add').name, 'tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "add False\n"
