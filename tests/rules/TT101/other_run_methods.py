"""A strategy, a subprocess and a project's own runner all have `run`, and none is a session."""

import subprocess
import tensorflow as tf


class Stage:
    def run(self, value):
        return value.numpy()


def train(strategy, step, batches):
    for images, labels in batches:
        losses = strategy.run(step, args=(tf.cast(images, tf.float32), labels))
        subprocess.run(["nvidia-smi"])
        Stage().run(tf.reduce_mean(losses))


def evaluate(pipeline, batches):
    for batch in batches:
        print(pipeline.run(tf.cast(batch, tf.float32)).numpy())
