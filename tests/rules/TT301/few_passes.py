"""Under five passes cost little, unless an outer loop repeats them."""

import tensorflow as tf


def evaluate():
    return tf.function(lambda: tf.ones([2]))()  # expect: TT301 dismissed


def validate():
    return tf.function(lambda: tf.ones([2]))()  # expect: TT301


for _ in ("train", "test"):
    evaluate()
for _ in range(100):
    for _ in ("train", "test"):
        validate()
