import tensorflow as tf
losses = {"a": tf.constant(1.0), "b": tf.constant(2.0)}
parts = losses.values()
def total():
    return tf.add_n(parts)
for step in range(6):
    losses["a"] = losses["a"] + 1
    print(tf.function(total)())
