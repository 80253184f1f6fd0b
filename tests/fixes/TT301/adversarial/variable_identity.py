"""Two variables share a trace, which has compared the first with its capture."""
import tensorflow as tf

a, b = tf.Variable(1.0), tf.Variable(2.0)
for step in range(6):
    @tf.function
    def decay(w):
        if w is a:
            return w * 1.0
        return w * 0.5
    if step < 3:
        print(decay(a))
    else:
        print(decay(b))
