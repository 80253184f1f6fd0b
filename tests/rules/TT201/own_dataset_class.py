"""A project's `Dataset` with the same methods is not TensorFlow's."""

import tensorflow as tf


class Dataset:
    @classmethod
    def from_tensor_slices(cls, values):
        return cls()

    def map(self, function):
        return self

    def batch(self, size):
        return self


batches = Dataset.from_tensor_slices([1]).map(lambda x: tf.cast(x, tf.float32)).batch(8)
