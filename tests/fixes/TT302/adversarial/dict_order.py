import tensorflow as tf
@tf.function
def stack(parts, factor):
    return tf.stack(list(parts.values())), base * factor
base = tf.constant(1.0)
a, b = tf.constant(1.0), tf.constant(2.0)
for step in range(6):
    print(stack({"a": a, "b": b} if step % 2 else {"b": b, "a": a}, step / 2))
