"""The subclass in use replaces the element-wise method."""

import tensorflow as tf


class Loader:
    def prepare(self, x):
        return x / 255

    def load(self, values):
        return tf.data.Dataset.from_tensor_slices(values).map(self.prepare).batch(8)


class Flattening(Loader):
    def prepare(self, x):
        return tf.reshape(super().prepare(x), [-1])


batches = Flattening().load(tf.ones([100, 2, 2]))
