"""The table of `keras.backend`, against tf-keras in a graph."""

import inspect

import pytest

from tensortune.checker.frameworks.tensorflow import keras_backend

pytestmark = pytest.mark.framework

SHAPE = (4, 4)
# Each gives the arguments of a call from `p`, which makes a placeholder, and a variable `v`.
# The other functions take matrices.
ARGUMENTS = {
    "arange": lambda p, v: (4,),
    "batch_normalization": lambda p, v: (p(4, 4), p(4), p(4), p(4), p(4)),
    "bias_add": lambda p, v: (p(4, 4), p(4)),
    "cast": lambda p, v: (p(4), "int32"),
    "clip": lambda p, v: (p(4), 0.0, 1.0),
    "constant": lambda p, v: (1.0,),
    "conv1d": lambda p, v: (p(2, 4, 4), p(2, 4, 4)),
    "conv2d_transpose": lambda p, v: (p(2, 4, 4, 4), p(2, 2, 4, 4), (2, 5, 5, 4)),
    "conv3d": lambda p, v: (p(2, 4, 4, 4, 4), p(2, 2, 2, 4, 4)),
    "ctc_batch_cost": lambda p, v: (p(2, 2), p(2, 4, 4), p(2, 1), p(2, 1)),
    "ctc_decode": lambda p, v: (p(2, 4, 4), p(2)),
    "dropout": lambda p, v: (p(4), 0.5),
    "eye": lambda p, v: (4,),
    "function": lambda p, v: ([p(4)], [v.value()]),
    "gather": lambda p, v: (p(4), [0]),
    "gradients": lambda p, v: (v * v, [v]),
    "in_top_k": lambda p, v: (p(1, 4), [0], 1),
    "moving_average_update": lambda p, v: (v, p(4, 4), 0.9),
    "one_hot": lambda p, v: ([0], 3),
    "permute_dimensions": lambda p, v: (p(4, 4), (1, 0)),
    "pool2d": lambda p, v: (p(2, 4, 4, 4), (2, 2)),
    "pool3d": lambda p, v: (p(2, 4, 4, 4, 4), (2, 2, 2)),
    "repeat": lambda p, v: (p(4, 4), 2),
    "repeat_elements": lambda p, v: (p(4, 4), 2, 1),
    "reshape": lambda p, v: (p(4, 4), (16,)),
    "resize_images": lambda p, v: (p(2, 4, 4, 4), 2, 2, "channels_last"),
    "sparse_categorical_crossentropy": lambda p, v: (p(4), p(4, 4)),
    "spatial_2d_padding": lambda p, v: (p(2, 4, 4, 4),),
    "temporal_padding": lambda p, v: (p(2, 4, 4),),
    "tile": lambda p, v: (p(4), [2]),
    "variable": lambda p, v: (1.0,),
    **dict.fromkeys(("concatenate", "stack"), lambda p, v: ([p(4), p(4)],)),
    **dict.fromkeys(("conv2d", "depthwise_conv2d"), lambda p, v: (p(2, 4, 4, 4), p(2, 2, 4, 4))),
    **dict.fromkeys(("reverse", "squeeze"), lambda p, v: (p(1, 4), 0)),
    **dict.fromkeys(("update", "update_add", "update_sub"), lambda p, v: (v, p(4, 4))),
    **dict.fromkeys(
        keras_backend.RANDOM - {"dropout"} | {"ones", "zeros", "placeholder"}, lambda p, v: (SHAPE,)
    ),
    **dict.fromkeys(
        ("random_normal_variable", "random_uniform_variable"), lambda p, v: (SHAPE, 0, 1)
    ),
}


@pytest.fixture
def graph():
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        yield graph


@pytest.fixture
def keras():
    import tf_keras

    return tf_keras


def added_again(graph, action):
    """Return the nodes that a second call adds."""
    action()
    count = len(graph.get_operations())
    action()
    return graph.get_operations()[count:]


@pytest.mark.parametrize("name", sorted(keras_backend.OPS))
def test_op_adds_nodes_of_its_class(name, graph, keras):
    def placeholder(*shape):
        return keras.backend.placeholder(shape)

    function = getattr(keras.backend, name)
    if name in ARGUMENTS:
        arguments = ARGUMENTS[name](placeholder, keras.backend.ones(SHAPE))
    else:
        parameters = inspect.signature(function).parameters.values()
        arguments = [placeholder(*SHAPE) for each in parameters if each.default is each.empty]
    nodes = added_again(graph, lambda: function(*arguments))
    assert nodes

    op, types = keras_backend.backend_op(f"tf_keras.backend.{name}"), {node.type for node in nodes}
    makes_object = name == "function" or not types.isdisjoint(("VarHandleOp", "Placeholder"))
    draws = any("Random" in kind or "Truncated" in kind for kind in types)
    assert op.distinct == makes_object
    assert op.random == (draws and not makes_object)
    assert op.stateful == (makes_object or any(node.op_def.is_stateful for node in nodes))
    assert op.several == isinstance(function(*arguments), list | tuple)


@pytest.mark.parametrize("name", sorted(keras_backend.RUNS))
def test_run_gives_values_and_adds_nothing(name, graph, keras):
    variable, function = keras.backend.variable(3.0), getattr(keras.backend, name)
    given, wanted = ([variable], [3.0]) if name.startswith("batch") else (variable, 3.0)
    assert added_again(graph, lambda: function(given)) == []
    assert function(given) == wanted


def test_function_is_run_without_adding_anything(graph, keras):
    given = keras.backend.placeholder(())
    double = keras.backend.function([given], [given * 2])
    assert added_again(graph, lambda: double([3.0])) == []
    assert double([3.0]) == [6.0]


@pytest.mark.parametrize("name", sorted(keras_backend.MODEL_RUNS))
def test_model_method_adds_nothing(name, graph, keras):
    import numpy as np

    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    data = [np.ones((2, 1))] * (1 if name.startswith("predict") else 2)
    assert added_again(graph, lambda: getattr(model, name)(*data)) == []
