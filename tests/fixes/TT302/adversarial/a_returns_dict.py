"""TT302: a captured dict of metrics is returned and updated between calls."""
import tensorflow as tf
logs = {"seen": 0}
@tf.function
def train(x, step):
    return x * step, logs
for step in range(6):
    logs["seen"] += 8
    print(train(tf.constant([1.0]), step))
