"""TT301: a captured list is only returned, which is converted outside the trace's events."""
import tensorflow as tf
history = []
for step in range(6):
    history.append(step)
    @tf.function
    def report(x):
        return x * 2, history
    print(report(tf.ones([1])))
