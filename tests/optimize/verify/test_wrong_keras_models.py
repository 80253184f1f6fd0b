"""Keras layers hide the values that matter in variables and in tables."""

from unittest import mock

import numpy as np
import pytest
from in_process import verdict

from tensortune.core.results.optimize import Status

pytestmark = pytest.mark.framework
MEAN, SPREAD = np.array([1013.0, 290, 2015]), np.array([8.0, 12, 5])


@pytest.fixture
def keras():
    """TensorFlow's threads cannot be set once it has run in this process."""
    import keras
    import tensorflow as tf

    setters = [f"set_{kind}_op_parallelism_threads" for kind in ("intra", "inter")]
    with mock.patch.multiple(tf.config.threading, **dict.fromkeys(setters, mock.DEFAULT)):
        yield keras


def normalised(keras, is_wrong):
    layer = keras.layers.Normalization()
    rows = np.random.default_rng(0).normal(MEAN, SPREAD, (64, 3))
    layer.adapt(rows + 0.1 if is_wrong else rows)
    return [keras.Input((3,)), layer, keras.layers.Dense(4, "tanh")]


def batch_normalised(keras, is_wrong):
    mean = keras.initializers.Constant(1013.1 if is_wrong else 1013)
    layer = keras.layers.BatchNormalization(moving_mean_initializer=mean)
    return [keras.Input((3,)), layer, keras.layers.Activation("tanh")]


def embedded(keras, is_wrong):
    table = np.random.default_rng(0).normal(size=(500, 2))
    table[300:400] *= 1.1 if is_wrong else 1
    return [keras.Input((4,), dtype="int32"), keras.layers.Embedding(500, 2, weights=[table])]


def vectorised(keras, is_wrong):
    words = ["green", "red"] if is_wrong else ["red", "green"]
    layer = keras.layers.TextVectorization(vocabulary=words, output_sequence_length=3)
    return [keras.Input((1,), dtype="string"), layer, keras.layers.Embedding(4, 2)]


@pytest.mark.parametrize("layers", [normalised, batch_normalised, embedded, vectorised])
def test_samples_reach_what_a_layer_stores(folder, keras, layers):
    right, wrong = str(folder / "right"), str(folder / "wrong")
    for path in (right, wrong):
        keras.utils.set_random_seed(0)
        keras.Sequential(layers(keras, path == wrong)).export(path, verbose=False)
    assert verdict(right, right).reason is None
    assert verdict(right, wrong).status is Status.DIFFERS
