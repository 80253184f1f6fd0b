"""The subclass supplies the heavy, random work for the base class's map."""

import tensorflow as tf


class Loader:
    def __init__(self, pattern):
        self.files = tf.data.Dataset.list_files(pattern)

    @property
    def shuffled(self):
        return self.files.shuffle(100)

    def prepare(self, path):
        raise NotImplementedError

    def load(self):
        return self.shuffled.map(self.prepare)  # expect: TT202


class Photos(Loader):
    def prepare(self, path):
        return tf.image.random_hue(tf.io.decode_jpeg(tf.io.read_file(path)), 0.1)


photos = Photos("*.jpg").load()
