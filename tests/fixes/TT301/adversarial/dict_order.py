import tensorflow as tf
def first(parts):
    return tf.stack(list(parts.values()))
a, b = tf.constant(1.0), tf.constant(2.0)
for step in range(6):
    parts = {"a": a, "b": b} if step % 2 else {"b": b, "a": a}
    print(tf.function(first)(parts))
