"""The input pipeline of the network."""

import tensorflow as tf
from glyphs import SIZE

BATCH_SIZE = 128


def augment(image, label):
    image = tf.image.resize_with_crop_or_pad(image, SIZE + 1, SIZE + 1)
    image = tf.image.random_crop(image, (SIZE, SIZE, 1))
    return tf.image.random_brightness(image, max_delta=0.1), label


def normalise(image, label):
    return tf.cast(image, tf.float32) / 255.0 - 0.5, label


def make_batches(images, labels, training):
    dataset = tf.data.Dataset.from_tensor_slices((images, labels))
    if training:
        dataset = dataset.shuffle(len(labels))
        dataset = dataset.map(augment)  # TT202: random ops keep this map on one core.
    dataset = dataset.map(normalise)  # TT201: one call could normalise a whole batch.
    return dataset.batch(BATCH_SIZE).prefetch(tf.data.AUTOTUNE)
