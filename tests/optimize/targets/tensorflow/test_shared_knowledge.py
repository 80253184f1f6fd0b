"""What `graph` and `optimize` both know of TensorFlow: operator traits and per-request work."""

import numpy as np
import pytest

from tensortune.graph.analyses.structure import Structure, is_compute
from tensortune.graph.analyze import explain
from tensortune.graph.formats.detect import read
from tensortune.graph.formats.tf import roles
from tensortune.graph.inputs import InputOptions

pytestmark = pytest.mark.framework
ATTRIBUTES = {
    "Bucketize": {"boundaries": [0.3, 0.6]},
    "StaticRegexReplace": {"pattern": "1", "rewrite": "x"},
    "StringToHashBucket": {"num_buckets": 99},
    "StringToHashBucketFast": {"num_buckets": 99},
    "StringToHashBucketStrong": {"num_buckets": 99, "key": [1, 2]},
}


def sample(op, argument, shape):
    """Return values of the first type that an operator's input allows."""
    import tensorflow as tf

    attribute = next((each for each in op.attr if each.name == argument.type_attr), None)
    allowed = [argument.type] if argument.type else attribute.allowed_values.list.type
    choices = tf.float32, tf.int32, tf.complex64, tf.bool, tf.string
    dtype = next(each for each in choices if not allowed or each.as_datatype_enum in allowed)
    values = np.random.default_rng(len(argument.name)).uniform(0, 1, shape)
    if dtype == tf.string:
        return tf.as_string(values)
    if dtype == tf.bool:
        return tf.constant(values > 0.5)
    return tf.cast(1 + 9 * values if dtype == tf.int32 else values, dtype)


def run(name, inputs):
    import tensorflow as tf

    return getattr(tf.raw_ops, name)(**inputs, **ATTRIBUTES.get(name, {})).numpy()


def assert_same(first, second, name):
    if first.dtype.kind in "fc":
        np.testing.assert_allclose(first, second, rtol=1e-5, err_msg=name)
    else:
        np.testing.assert_array_equal(first, second, err_msg=name)


def test_pointwise_operators_take_one_tensor_and_map_each_element():
    from tensorflow.python.framework import op_def_registry

    for name in roles.POINTWISE.split():
        op = op_def_registry.get(name)
        (argument,) = op.input_arg
        values = sample(op, argument, (3, 4))
        whole = run(name, {argument.name: values})
        assert_same(run(name, {argument.name: values[1:2, 2:]}), whole[1:2, 2:], name)


def test_broadcasting_operators_repeat_a_single_row_of_any_input():
    import tensorflow as tf
    from tensorflow.python.framework import op_def_registry

    for name in roles.BROADCASTING.split():
        op = op_def_registry.get(name)
        inputs = {each.name: sample(op, each, (3, 4)) for each in op.input_arg}
        for key, values in inputs.items():
            tiled = run(name, inputs | {key: tf.tile(values[:1], [3, 1])})
            assert_same(run(name, inputs | {key: values[:1]}), tiled, name)


@pytest.mark.parametrize("library", ["keras", "tf_keras"])
@pytest.mark.parametrize("names", [["user", "history", "age"], ["history"], ["item"]])
def test_graph_reports_the_work_that_optimize_does_once(folder, library, names):
    import frozen_models as models

    from tensortune.optimize.targets.tensorflow.passes.per_request.rewrite import (
        levels,
        take_one_row,
    )

    path = models.save_keras(folder / "towers", models.two_towers(models.KERASES[library]))
    explanation = explain(path, InputOptions(), per_request=names)
    (finding,) = (each for each in explanation.findings if each.code == "TT606")
    reported = {explanation.steps[index].name for index in finding.nodes}

    frozen = models.frozen_of(path)
    one_row = levels(frozen, names).one_row
    nodes = Structure(read(path, InputOptions())).nodes
    once = {node.name for node in nodes if is_compute(node) and f"{node.name}:0" in one_row}
    assert once
    assert once <= reported

    # The rest of the finding are products, of which only the request's columns are repeated.
    split = reported - once
    assert {node.op for node in nodes if node.name in split} <= {"MatMul"}
    counts = [models.ops(each).count("MatMul") for each in (frozen, take_one_row(frozen, names))]
    assert counts[1] - counts[0] == len(split)
