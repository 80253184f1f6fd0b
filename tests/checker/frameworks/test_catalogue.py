import importlib
import json
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

from tensortune.checker.frameworks.tensorflow import catalogue
from tensortune.checker.frameworks.tensorflow.catalogue import find_op, major_version_of

pytestmark = pytest.mark.framework

TOOL = Path(__file__).parents[3] / "tools" / "derive_catalogue.py"
COMMITTED = Path(catalogue.__file__).with_suffix(".json")

# Each gives the arguments of a call from a float matrix `x` and a variable `v` of its shape.
OPS = {
    "FIFOQueue": lambda x, v: (2, x.dtype),
    "Print": lambda x, v: (x, [x]),
    "TFRecordReader": lambda x, v: (),
    "TensorArray": lambda x, v: (x.dtype, 2),
    "Variable": lambda x, v: (x,),
    "assert_equal": lambda x, v: (x, x),
    "assert_type": lambda x, v: (x, x.dtype),
    "assign": lambda x, v: (v, x),
    "assign_add": lambda x, v: (v, x),
    "cast": lambda x, v: (x, "int32"),
    "clip_by_global_norm": lambda x, v: ([x], 1.0),
    "concat": lambda x, v: ([x, x], 0),
    "constant": lambda x, v: (1,),
    "decode_csv": lambda x, v: ("1,2", [0, 0]),
    "get_variable": lambda x, v: ("w", [2]),
    "global_variables_initializer": lambda x, v: (),
    "gradients": lambda x, v: (x, x),
    "group": lambda x, v: (x, x),
    "image.decode_jpeg": lambda x, v: (b"",),
    "losses.mean_squared_error": lambda x, v: (x, x),
    "matmul": lambda x, v: (x, x),
    "meshgrid": lambda x, v: (x, x),
    "metrics.precision_at_thresholds": lambda x, v: (x, x, [0.5]),
    "nn.moments": lambda x, v: (x, [0]),
    "nn.relu": lambda x, v: (x,),
    "nn.top_k": lambda x, v: (x,),
    "placeholder": lambda x, v: ("float32",),
    "read_file": lambda x, v: ("name",),
    "scatter_update": lambda x, v: (v, [0, 1], x),
    "split": lambda x, v: (x, 2),
    "stack": lambda x, v: ([x, x],),
    "summary.scalar": lambda x, v: ("loss", 1.0),
    "train.Saver": lambda x, v: (),
    "train.exponential_decay": lambda x, v: (0.1, 1, 10, 0.5),
    "train.string_input_producer": lambda x, v: (["name"],),
    "variables_initializer": lambda x, v: ([v],),
}

NOT_OPS = {
    "FixedLenFeature": lambda x, v: ([], x.dtype),
    "VarLenFeature": lambda x, v: (x.dtype,),
    "assert_scalar": lambda x, v: (x.graph.get_tensor_by_name("scalar:0"),),
    "broadcast_static_shape": lambda x, v: (x.shape, x.shape),
    "compat.as_bytes": lambda x, v: ("text",),
    "constant_initializer": lambda x, v: (1.0,),
    "control_dependencies": lambda x, v: ([x],),
    "get_collection": lambda x, v: ("variables",),
    "get_static_value": lambda x, v: (x,),
    "global_variables": lambda x, v: (),
    "initializers.he_normal": lambda x, v: (),
    "is_tensor": lambda x, v: (x,),
    "losses.get_losses": lambda x, v: (),
    "name_scope": lambda x, v: ("scope",),
    "nest.flatten": lambda x, v: ([x],),
    "ragged.constant_value": lambda x, v: ([[1], []],),
    "set_random_seed": lambda x, v: (1,),
    "train.AdamOptimizer": lambda x, v: (),
    "train.ExponentialMovingAverage": lambda x, v: (0.9,),
    "train.get_global_step": lambda x, v: (),
    "trainable_variables": lambda x, v: (),
    "truncated_normal_initializer": lambda x, v: (),
    "variable_scope": lambda x, v: ("scope",),
}

# Each gives the arguments of a call from an image.
DRAWS = {
    "image.adjust_brightness": lambda image: (image, 0.1),
    "image.random_brightness": lambda image: (image, 0.5),
    "image.random_crop": lambda image: (image, [2, 2, 3]),
    "image.random_flip_left_right": lambda image: (image,),
    "image.random_jpeg_quality": lambda image: (image, 10, 90),
    "image.stateless_random_brightness": lambda image: (image, 0.5, [1, 2]),
    "nn.dropout": lambda image: (image, 0.5),
    "nn.softmax": lambda image: (image,),
    "random.normal": lambda image: ([4],),
    "random.shuffle": lambda image: (image,),
    "random.stateless_normal": lambda image: ([4], [1, 2]),
    "random.uniform": lambda image: ([4],),
}


@pytest.fixture(scope="module")
def tf():
    return importlib.import_module("tensorflow")


@pytest.fixture(scope="module")
def committed():
    return json.loads(COMMITTED.read_bytes())


def call_in_new_graph(tf, function, make_arguments):
    """The number of nodes that the call adds, and its result."""
    with tf.Graph().as_default() as graph:
        tf.constant(1, name="scalar")
        arguments = make_arguments(tf.ones([2, 2]), tf.Variable(tf.zeros([2, 2])))
        before = graph.version
        result = function(*arguments)
        return graph.version - before, result


def test_committed_file_is_what_the_tool_derives(tmp_path, committed):
    derived = tmp_path / "catalogue.json"
    subprocess.run([sys.executable, TOOL, "--output", derived], check=True, cwd=tmp_path)
    assert json.loads(derived.read_bytes()) == committed


@pytest.mark.parametrize("name", OPS)
def test_ops_add_nodes(tf, name):
    added, result = call_in_new_graph(tf, attrgetter(name)(tf.compat.v1), OPS[name])
    assert added > 0
    assert find_op(f"tensorflow.{name}").several == isinstance(result, list | tuple | dict)


@pytest.mark.parametrize("name", NOT_OPS)
def test_calls_that_add_no_node_are_left_out(tf, name):
    added, _ = call_in_new_graph(tf, attrgetter(name)(tf.compat.v1), NOT_OPS[name])
    assert added == 0
    assert find_op(f"tensorflow.{name}") is None


@pytest.mark.parametrize("name", DRAWS)
def test_random_flag_tells_whether_results_vary(tf, name):
    arguments = DRAWS[name](tf.random.uniform([8, 8, 3]))
    results = {attrgetter(name)(tf)(*arguments).numpy().tobytes() for _ in range(40)}
    assert find_op(f"tensorflow.{name}").random == (len(results) > 1)


@pytest.mark.parametrize(
    ("name", "settings"), [("dense", (2,)), ("batch_normalization", ()), ("flatten", ())]
)
def test_layers_are_distinct_if_they_make_variables(tf, name, settings):
    layers = importlib.import_module("tf_keras.api._v1.keras.__internal__.legacy.layers")
    with tf.Graph().as_default():
        getattr(layers, name)(tf.ones([2, 2]), *settings)
        made_variables = bool(tf.compat.v1.global_variables())
    assert find_op(f"tensorflow.layers.{name}").distinct == made_variables


def test_version_1_markers_are_gone_from_the_top_level(tf, committed):
    def exists(name):
        try:
            attrgetter(name)(tf)
        except AttributeError:
            return False
        return True

    old_names = [name for name, version in committed["versions"].items() if version == 1]
    assert "Session" in old_names
    assert [name for name in old_names if exists(name)] == []
    assert exists("optimizers.Adam")
    assert major_version_of("tensorflow.optimizers.Adam") == 2
