import tensorflow as tf


class Loader:
    def __init__(self):
        self.dataset = tf.data.Dataset.range(5)
        self.dataset = self.dataset.map(lambda number: number * 2)
        self.dataset = self.dataset.batch(2)


print(list(Loader().dataset))
