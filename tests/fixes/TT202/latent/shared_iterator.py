"""The map takes from an iterator. In parallel, images and numbers are paired by a race."""

import tensorflow as tf

numbers = iter(tf.data.Dataset.range(1000))
files = [
    tf.io.encode_png(tf.zeros([600 if i % 4 == 0 else 8] * 2 + [3], tf.uint8)) for i in range(48)
]


def load(data):
    image = tf.io.decode_png(data, 3)
    return image[:2, :2] + tf.cast(next(numbers), tf.uint8)


images = tf.data.Dataset.from_tensor_slices(files).map(load)
print([int(image[0, 0, 0]) for image in images])
