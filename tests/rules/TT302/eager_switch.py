"""With `run_functions_eagerly` on for the whole script, nothing is traced."""

import tensorflow as tf

tf.config.run_functions_eagerly(True)


@tf.function
def step(n): ...


for n in range(100):
    step(n)
