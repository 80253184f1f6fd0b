"""The swap is right only if shapes that the code does not show agree."""

import tensorflow as tf


def pipelines(values, mean):
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x, y: x * y).batch(8)  # expect: TT201 note
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: x - mean).batch(8)  # expect: TT201 note
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: tf.image.resize(x, [64, 64])).batch(8)  # expect: TT201 note
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x: x + tf.constant([1, 2, 3])).batch(8)  # expect: TT201 note
    yield tf.data.Dataset.from_tensor_slices(values).map(lambda x, _: x / 255).batch(8)  # expect: TT201
    yield tf.data.Dataset.from_generator(values).map(lambda x, _: x / 255).batch(8)  # expect: TT201 note
