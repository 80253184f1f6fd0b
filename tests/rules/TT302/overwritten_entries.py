"""The numbers in a container are replaced by tensors before the call."""

import tensorflow as tf


@tf.function
def step(inputs): ...


for n in range(100):
    inputs = {"step": n}
    inputs["step"] = tf.constant(inputs["step"])
    step(inputs)
    raw = {"step": n}
    step({key: tf.constant(value) for key, value in raw.items()})
