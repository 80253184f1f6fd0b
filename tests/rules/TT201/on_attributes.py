"""The dataset is kept on `self` between the map and the batch."""

import tensorflow as tf


class Data:
    def __init__(self, values):
        self.train = tf.data.Dataset.from_tensor_slices(values).map(lambda x: x / 255)  # expect: TT201
        self.test = tf.data.Dataset.from_tensor_slices(values).map(lambda x: x / 255)

    def batches(self):
        return self.train.batch(8)
