"""Constants alone are folded in order, and regrouped beside a tensor."""
import tensorflow as tf

@tf.function
def since(step):
    return (tf.cast(step, tf.float32) + 1e8) - 1e8
for step in range(6):
    print(since(step))
