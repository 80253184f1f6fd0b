import tensorflow as tf
losses = {"a": tf.constant(1.0), "b": tf.constant(2.0)}
parts = losses.values()
@tf.function
def total(step):
    return tf.add_n(parts), tf.cast(step, tf.float32)
for step in range(6):
    losses["a"] = losses["a"] + 1
    print(total(step))
