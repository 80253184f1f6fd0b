"""A model loaded or cloned in the pass is a new model; new weights are not."""

import tensorflow as tf


def evaluate(paths, x):
    shared = tf.keras.Sequential([tf.keras.layers.Dense(1)])
    for path in paths:
        loaded = tf.keras.models.load_model(path)
        tf.function(lambda y: loaded(y))(x)  # expect: TT301 dismissed
        saved = tf.saved_model.load(path)
        tf.function(lambda y: saved.signatures["serving_default"](y))(x)  # expect: TT301 dismissed
        clone = tf.keras.models.clone_model(shared)
        tf.function(clone.call)(x)  # expect: TT301 dismissed
        shared.load_weights(path)
        tf.function(lambda y: shared(y))(x)  # expect: TT301
