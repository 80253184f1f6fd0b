"""How well the network reads digits that it has not seen."""

import numpy as np
import tensorflow as tf


def evaluate(model, batches):
    @tf.function  # TT301: made, and so traced, again after every epoch.
    def is_correct(logits, labels):
        return tf.equal(tf.argmax(logits, axis=1), labels)

    hits = [is_correct(model(images), labels) for images, labels in batches]
    return np.concatenate(hits).mean()
