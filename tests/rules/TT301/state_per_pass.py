"""A new metric, generator or iterator owns state, as a variable does."""

import tensorflow as tf


def evaluate(batches):
    mean = tf.keras.metrics.Mean()

    @tf.function  # expect: TT301 dismissed
    def step(x):
        mean.update_state(x)

    for batch in batches:
        step(batch)


def sample(seed):
    generator = tf.random.Generator.from_seed(seed)
    return tf.function(lambda: generator.normal([2]))()  # expect: TT301 dismissed


for seed in range(100):
    evaluate(tf.data.Dataset.range(100))
    sample(seed)
