"""The heavy work lies behind mutual recursion."""

import tensorflow as tf


def shrink(image, times):
    return blur(tf.image.resize(image, [64, 64]), times) if times else image


def blur(image, times):
    return shrink(tf.image.random_jpeg_quality(image, 50, 90), times - 1)


def pipeline(images):
    return tf.data.Dataset.from_tensor_slices(images).map(lambda image: shrink(image, 3))  # expect: TT202
