"""TT302: another op with no gradient, fed by the value alone."""
import tensorflow as tf

w = tf.Variable(2.0)
@tf.function
def f(t):
    return w * tf.truncatemod(tf.cast(t, tf.float32), 0.5)
for step in range(6):
    with tf.GradientTape() as tape:
        y = f(step / 3)
    print(tape.gradient(y, w))
